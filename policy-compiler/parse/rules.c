// SPDX-License-Identifier: GPL-2.0-only
#include "policy-compiler/parse/rules.h"

#include "policy-compiler/base/path_glob.h"
#include "policy-compiler/host/drivers.h"
#include "policy-compiler/host/facts.h"
#include "policy-compiler/language/path_syntax.h"
#include "policy-compiler/language/words.h"
#include "policy-compiler/objects/object.h"
#include "policy-compiler/parse/file_rule.h"
#include "policy-compiler/parse/yaml_shapes.h"

#include <string.h>

static int add_rule(struct pd_parser *parser, struct pd_rule_set *set, const struct pd_rule *rule)
{
	if (set->rules.count == PD_MAX_RULES) {
		parser->exhausted = true;
		return pd_error_with(parser->diagnostics, rule->at, "cover many names with one glob",
		                     "this is rule %u, and a boundary holds at most %u", PD_MAX_RULES + 1,
		                     PD_MAX_RULES);
	}
	vec_push(&set->rules, *rule);
	return 0;
}

static int parse_abstract(struct pd_parser *parser, struct pd_rule *rule, const char *text,
                          const struct pd_error_place *place)
{
	struct pd_strings *globs = &rule->object.abstract;
	int result = pd_braces_expand(text, &parser->brace_budget, globs, place);

	rule->object.type = PD_OBJECT_ABSTRACT;
	pd_keep(parser, globs->items);
	vec_each(glob, globs) {
		pd_keep(parser, *glob);
		result = result ?: pd_name_check(*glob, strlen(*glob), place);
	}
	return result;
}

static int parse_node(struct pd_parser *parser, struct pd_rule_set *set, struct pd_rule *rule,
                      const char *text, const struct pd_error_place *place)
{
	AUTO_FREE char *glob = NULL, *number = NULL;
	const struct pd_object *object = &rule->object;

	if (pd_object_parse_node(parser->host, text, &rule->object, &glob, place))
		return -EINVAL;
	number = pd_format("%s %u:%u", object->device.type.low == PD_BLOCK ? "block" : "char",
	                   object->device.major.low, object->device.minor.low);
	pd_note_add(parser, set, PD_NOTE_FACT, pd_fact_make(PD_FACT_DEVICE, glob, number));
	return 0;
}

/* Refuses objects that are well formed, but that would not do what they seem to. */
static int check_meaning(const struct pd_rule *rule, const struct pd_error_place *place)
{
	static const uint32_t unspecified[4];
	const struct pd_object *object = &rule->object;

	if (object->type == PD_OBJECT_DEVICE && object->device.rights == PD_MAY_READ &&
	    rule->effect != PD_ALLOW && rule->effect != PD_LIFT && rule->effect != PD_QUIET)
		return pd_wrong(place,
		                "to forbid only writing, allow the device with 'ro' under 'default: deny'",
		                "'ro' narrows what is allowed, so it has no meaning under '%s'",
		                pd_effect_name(rule->effect));
	if (object->type == PD_OBJECT_HOST_NAME && rule->effect != PD_ALLOW)
		return pd_wrong(
		        place, "name the address or the network",
		        "a host name is only for allow, since a workload could reach its addresses without asking");
	if (rule->conditions & PD_IF_OWNED && !pd_object_is_terminal(object))
		return pd_wrong(place, "write 'owned char 136-143:*' for the workload's own terminals",
		                "of devices, only a pseudo-terminal can be 'owned'");
	if (rule->personal &&
	    (object->type != PD_OBJECT_PEER || object->peer.type != PD_PEER_SELF || rule->effect != PD_ALLOW))
		return pd_wrong(place, "write 'ptrace: personal self' under allow",
		                "of peers, only an allowed 'self' can be 'personal'");
	if (object->type == PD_OBJECT_INET && rule->verb != PD_LISTEN &&
	    object->inet.prefix == (object->inet.version == 4 ? 32 : 128) &&
	    !memcmp(object->inet.address, unspecified, sizeof(unspecified)))
		return pd_wrong(
		        place, "write 0.0.0.0/0 or ::/0 for every address, or 127.0.0.1 or ::1 for this host",
		        "no connection has the unspecified address, so this rule would never match");
	return 0;
}

/* `text` is what follows the word `driver`. It makes one rule for each major number, and so perhaps none. */
static int parse_driver(struct pd_parser *parser, struct pd_rule_set *set, struct pd_rule *rule,
                        const char *text, const struct pd_error_place *place)
{
	size_t length = strcspn(text, " ");
	AUTO_FREE char *subject = pd_format("/%.*s", (int)length, text);
	AUTO_FREE char *every_device = pd_format("char *:*%s", text + length);
	CLEANUP(pd_majors_free) struct pd_majors majors = {0};
	AUTO_TEXT struct pd_text numbers = {0};

	if (!length || length > PD_LONGEST_DRIVER || strspn(text, PD_DRIVER_CHARACTERS) != length)
		return pd_wrong(place, "write it as " PD_DRIVER_LIST " does, as in 'driver nvidia-uvm'",
		                "'driver' must be followed by one driver's name");
	if (rule->effect != PD_ALLOW && rule->effect != PD_LIFT && rule->effect != PD_QUIET)
		return pd_wrong(
		        place, "give its number, or leave it to 'default: deny' or the guard 'raw-devices'",
		        "a driver is not for '%s', since it may be loaded and used before the next refresh",
		        pd_effect_name(rule->effect));
	if (pd_object_parse(PD_DEVICE, every_device, &rule->object, place) || check_meaning(rule, place))
		return -EINVAL;
	pd_driver_majors(parser->host, subject + 1, &majors);
	pd_majors_describe(&majors, &numbers);
	pd_note_add(parser, set, PD_NOTE_FACT, pd_fact_make(PD_FACT_DRIVER, subject, numbers.items));
	if (!majors.count && !rule->at.source->shipped)
		pd_warn_with(
		        parser->diagnostics, rule->at, "check the name against " PD_DRIVER_LIST,
		        "the driver '%s' is not loaded, so this matches nothing until a refresh finds it",
		        subject + 1);
	vec_each(major, &majors) {
		rule->object.device.major = (struct pd_range){*major, *major};
		if (add_rule(parser, set, rule))
			return -EINVAL;
	}
	return 0;
}

static int parse_spellings(struct pd_parser *parser, struct pd_rule_set *set, struct pd_rule *rule,
                           const char *object, const struct pd_error_place *place)
{
	AUTO_STRINGS struct pd_strings spellings = {0};

	if (pd_braces_expand(object, &parser->brace_budget, &spellings, place))
		return -EINVAL;
	vec_each(spelling, &spellings) {
		bool node = rule->verb == PD_DEVICE && **spelling == '/';
		const char *driver = rule->verb == PD_DEVICE ? pd_after_keyword(*spelling, "driver") : NULL;

		if (node && !rule->at.source->shipped && parser->options.tenant)
			return pd_wrong(
			        place, "give its number, as in 'char 10:229'",
			        "a Boundary cannot name the host's files, and a device's path is one");
		if (node && !rule->at.source->shipped && parser->options.off_node)
			continue;
		if (driver) {
			if (parse_driver(parser, set, rule, driver, place))
				return -EINVAL;
			continue;
		}
		if (node ? parse_node(parser, set, rule, *spelling, place)
		         : pd_object_parse(rule->verb, *spelling, &rule->object, place))
			return -EINVAL;
		if (rule->object.type == PD_OBJECT_PEER)
			pd_keep(parser, rule->object.peer.boundary);
		if (rule->object.type == PD_OBJECT_HOST_NAME)
			pd_keep(parser, rule->object.inet.host_name);
		rule->note = NULL;
		if (rule->object.type == PD_OBJECT_PEER && rule->object.peer.boundary)
			pd_rule_note_add(parser, set, rule,
			                 (struct pd_rule_note){.subject = PD_SUBJECT_BOUNDARY,
			                                       .names = {&rule->object.peer.boundary, 1, 1}});
		if (check_meaning(rule, place) || add_rule(parser, set, rule))
			return -EINVAL;
	}
	return 0;
}

/* Of an object that has no path. Returns the rest of the rule's text. */
static const char *take_condition(struct pd_rule *rule)
{
	const char *terminal = rule->verb == PD_DEVICE ? pd_after_keyword(rule->text, "owned") : NULL;
	const char *socket = rule->at.source->shipped ? pd_after_keyword(rule->text, "abstract") : NULL;
	const char *task = rule->verb == PD_PTRACE ? pd_after_keyword(rule->text, "personal") : NULL;

	rule->personal = task;
	rule->conditions = terminal ? PD_IF_OWNED : socket ? PD_IF_ABSTRACT : task ? PD_IF_PERSONAL : 0;
	return terminal ?: socket ?: task ?: rule->text;
}

int pd_rule_parse(struct pd_parser *parser, struct pd_rule_set *set, struct pd_rule rule)
{
	const struct pd_error_place place = {parser->diagnostics, rule.at};
	const char *object, *name;

	rule.text = pd_keep(parser, pd_strdup(rule.text));
	object = take_condition(&rule);
	name = pd_unix_name(rule.verb, object);
	if (strchr(rule.text, '\n'))
		return pd_wrong(&place, "make a list, with a dash before each",
		                "a rule cannot span several lines");
	if (!rule.at.source->shipped && rule.effect == PD_LIFT)
		pd_note_add(parser, set, PD_NOTE_STATEMENT,
		            pd_format("waive %s only %s %s", pd_guard_name(rule.guard),
		                      pd_verb_name(rule.verb), rule.text));
	else if (!rule.at.source->shipped)
		pd_note_add(parser, set, PD_NOTE_STATEMENT,
		            pd_format("%s %s %s", pd_effect_name(rule.effect), pd_verb_name(rule.verb),
		                      rule.text));

	if (name && name[0] == '@')
		return parse_abstract(parser, &rule, name + 1, &place) ?: add_rule(parser, set, &rule);
	if (name || pd_verb_takes_files(rule.verb))
		return pd_file_rule_parse(parser, set, &rule, name ? name : object)
		               ?: add_rule(parser, set, &rule);
	return parse_spellings(parser, set, &rule, object, &place);
}

int pd_rules_parse(struct pd_parser *parser, struct pd_rule_set *set, const struct pd_yaml *node,
                   enum pd_effect effect, enum pd_guard guard)
{
	AUTO_FREE char *what = pd_format("'%s'", effect == PD_LIFT ? "only" : pd_effect_name(effect));
	const struct pd_yaml *verbs[PD_VERBS];
	int result = pd_yaml_fields(parser->diagnostics, node, what, pd_verb_names, PD_VERBS, verbs);

	for (enum pd_verb verb = 0; verb < PD_VERBS; verb++) {
		struct pd_rule rule = {.effect = effect, .verb = verb, .guard = guard};

		/* With no rule at all anyone could connect, and an empty list must not mean that. */
		if (effect == PD_ALLOW && verb == PD_ACCEPT && verbs[verb] && !pd_yaml_count(verbs[verb])) {
			rule.text = "self";
			rule.at = verbs[verb]->at;
			result = pd_rule_parse(parser, set, rule) ?: result;
		}
		for (size_t i = 0; i < pd_yaml_count(verbs[verb]); i++) {
			const struct pd_yaml *item = pd_yaml_item(verbs[verb], i);

			if (pd_parser_stopped(parser))
				return -EINVAL;
			rule.text = item->text;
			rule.at = item->at;
			if (!pd_yaml_text(parser->diagnostics, item, "a rule") ||
			    pd_rule_parse(parser, set, rule))
				result = -EINVAL;
		}
	}
	return result;
}
