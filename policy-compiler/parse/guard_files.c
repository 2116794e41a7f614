// SPDX-License-Identifier: GPL-2.0-only
#include "policy-compiler/parse/guard_files.h"

#include "policy-compiler/language/words.h"
#include "policy-compiler/parse/rules.h"
#include "policy-compiler/parse/shipped.h"
#include "policy-compiler/parse/yaml_shapes.h"

#include <string.h>

enum {
	VERSION,
	BECAUSE,
	DENY,
	UNNAMED,
	EXCEPT,
	QUIET,
	OWN,
	BROAD,
	KEYS
};

static const char *const keys[KEYS] = {"version", "because", "deny", "unnamed",
                                       "except",  "quiet",   "own",  "broad"};

struct reading {
	struct pd_parser *parser;
	struct pd_rule_set *set;
	enum pd_guard guard;
};

static const struct pd_shipped_file *find_file(const char *name)
{
	for (const struct pd_shipped_file *file = pd_shipped_files; file->name; file++)
		if (!strcmp(file->name, name))
			return file;
	return NULL;
}

/* A version has a file of its own only for the guards that it changes. */
static const struct pd_shipped_file *file_of(unsigned version, enum pd_guard guard)
{
	AUTO_FREE char *own = pd_format("guards/%u/%s.yaml", version, pd_guard_name(guard));
	AUTO_FREE char *first = pd_format("guards/%s.yaml", pd_guard_name(guard));

	return find_file(own) ?: find_file(first);
}

static int take_mount_roots(const struct reading *reading, const struct pd_yaml *node, enum pd_effect effect)
{
	for (size_t i = 0; i < pd_yaml_count(node); i++) {
		const struct pd_yaml *item = pd_yaml_item(node, i);
		struct pd_rule rule = {effect, PD_READ, reading->guard, .text = item->text, .at = item->at};

		if (!pd_yaml_text(reading->parser->diagnostics, item, "a rule") ||
		    pd_rule_parse(reading->parser, reading->set, rule))
			return -EINVAL;
	}
	return 0;
}

/* Each document holds the rules that have one reason. */
static int take_document(void *context, const struct pd_yaml *root)
{
	const struct reading *reading = context;
	struct pd_parser *parser = reading->parser;
	struct pd_rule_set *set = reading->set;
	const struct pd_yaml *fields[KEYS];
	size_t first_unnamed;

	if (pd_yaml_fields(parser->diagnostics, root, "a guard", keys, KEYS, fields) ||
	    pd_rules_parse(parser, set, fields[DENY], PD_GUARD, reading->guard))
		return -EINVAL;
	first_unnamed = set->rules.count;
	if (pd_rules_parse(parser, set, fields[UNNAMED], PD_GUARD, reading->guard))
		return -EINVAL;
	for (size_t i = first_unnamed; i < set->rules.count; i++) {
		set->rules.items[i].yields = true;
		set->yielding_verbs |= 1ULL << set->rules.items[i].verb;
	}
	return pd_rules_parse(parser, set, fields[EXCEPT], PD_LIFT, reading->guard)
	               ?: pd_rules_parse(parser, set, fields[QUIET], PD_QUIET, reading->guard)
	               ?: take_mount_roots(reading, fields[OWN], PD_OWN)
	               ?: take_mount_roots(reading, fields[BROAD], PD_BROAD);
}

struct pd_rule_set *pd_guard_rules(struct pd_parser *parser, unsigned version, enum pd_guard guard)
{
	struct pd_rule_set **set = &parser->guards[version - 1][guard];
	bool *sought = &parser->guard_sought[version - 1][guard];
	const struct pd_shipped_file *file = *sought ? NULL : file_of(version, guard);
	struct pd_source *source;

	*sought = true;
	if (!file)
		return *set;
	source = pd_keep(parser, pd_alloc(1, sizeof(*source)));
	*source = (struct pd_source){(char *)file->name, (char *)file->text, .shipped = true, .common = true};
	*set = pd_keep(parser, pd_alloc(1, sizeof(**set)));
	**set = (struct pd_rule_set){.path = file->name, .source = source};
	vec_push(&parser->sets, *set);
	pd_yaml_read(source, strlen(file->text), parser->diagnostics, take_document,
	             &(struct reading){parser, *set, guard});
	return *set;
}

struct pd_guard_reason pd_guard_reason_at(const char *source, unsigned line)
{
	const struct pd_shipped_file *file = find_file(source);
	AUTO_FREE char *text = file ? pd_strdup(file->text) : NULL;
	const char *because = NULL;
	bool yields = false;

	for (char *rest = text, *next; line-- && (next = strsep(&rest, "\n"));) {
		const char *key = *next == ' ' || *next == '#' ? "" : strsep(&next, ":");

		if (!strcmp(key, keys[BECAUSE]) && next)
			because = next + 1;
		else if (*key)
			yields = !strcmp(key, keys[UNNAMED]);
	}
	return (struct pd_guard_reason){because ? pd_strdup(because) : NULL, yields};
}

bool pd_guard_yields_at(unsigned version, enum pd_guard guard, unsigned line)
{
	const struct pd_shipped_file *file = file_of(version, guard);
	struct pd_guard_reason reason = pd_guard_reason_at(file ? file->name : "", line);

	free(reason.because);
	return reason.yields;
}
