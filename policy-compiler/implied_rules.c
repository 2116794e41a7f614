// SPDX-License-Identifier: GPL-2.0-only
#include "policy-compiler/implied_rules.h"

#include "policy-compiler/base/path_glob.h"
#include "policy-compiler/language/verb_classes.h"
#include "policy-compiler/language/words.h"
#include "policy-compiler/objects/object.h"
#include "policy-compiler/parse/guard_files.h"

#include <string.h>

static bool is_open_ended(const struct pd_rule *rule)
{
	const struct pd_object *object = &rule->object;

	return rule->verb == PD_CONNECT &&
	       (object->type == PD_OBJECT_ANY ||
	        (object->type == PD_OBJECT_INET && !object->inet.prefix && !object->inet.ports.low &&
	         object->inet.ports.high == PD_MAX_PORT));
}

static bool waives(const struct pd_model *model, enum pd_guard guard)
{
	return (model->waived | model->partly_waived) >> guard & 1;
}

static void lift(struct pd_model *model, struct pd_rule rule, enum pd_guard guard)
{
	rule.effect = PD_LIFT;
	rule.guard = guard;
	if (!(model->waived >> guard & 1))
		vec_push(&model->rules, rule);
}

static bool overlap(struct pd_range a, struct pd_range b)
{
	return a.low <= b.high && b.low <= a.high;
}

static bool may_share_a_name(const struct pd_strings *some, const struct pd_strings *others)
{
	vec_each(one, some) {
		vec_each(other, others) {
			size_t a = strcspn(*one, "*?[\\"), b = strcspn(*other, "*?[\\");

			if (!strncmp(*one, *other, a < b ? a : b))
				return true;
		}
	}
	return false;
}

static bool may_meet(const struct pd_object *a, const struct pd_object *b)
{
	if (a->type != b->type)
		return false;
	if (a->type == PD_OBJECT_ABSTRACT)
		return may_share_a_name(&a->abstract, &b->abstract);
	return a->type == PD_OBJECT_DEVICE && a->device.rights & b->device.rights &&
	       overlap(a->device.type, b->device.type) && overlap(a->device.major, b->device.major) &&
	       overlap(a->device.minor, b->device.minor);
}

/* A lift is of the whole guard, so an allow that reaches what only a waiver may lift names nothing. */
static bool reaches_firm_rule(const struct pd_rule_set *guard, const struct pd_rule *allow)
{
	vec_each(rule, &guard->rules)
		if (rule->effect == PD_GUARD && !rule->yields && rule->verb == allow->verb &&
		    may_meet(&rule->object, &allow->object))
			return true;
	return false;
}

/* A glob names a part of a guarded tree if it spells out the way into that tree. */
static bool names_part(const struct pd_rule_set *guard, enum pd_verb verb, const char *glob)
{
	AUTO_TEXT struct pd_text start = {0};

	pd_path_literal_start(glob, &start);
	vec_each(rule, &guard->rules) {
		if (!rule->yields || rule->verb != verb)
			continue;
		vec_each(guarded, rule->globs)
			if (pd_path_match(*guarded, start.items))
				return true;
	}
	return false;
}

/* Where a link leads was not named, and the workload may have made the link. */
static size_t count_written(const struct pd_boundary_draft *draft, const struct pd_object *object)
{
	vec_each(widening, &draft->widenings)
		if (widening->patterns == object->paths.items)
			return widening->written;
	return object->paths.count;
}

static bool keep_named_paths(struct pd_parser *parser, const struct pd_boundary_draft *draft,
                             const struct pd_rule_set *guard, struct pd_rule *allow)
{
	struct pd_object named = {.type = PD_OBJECT_PATHS};

	for (size_t i = 0, written = count_written(draft, &allow->object); i < written; i++) {
		const struct pd_path_pattern *pattern = &allow->object.paths.items[i];

		if (pattern->view == PD_VIEW_VISIBLE && names_part(guard, allow->verb, pattern->glob))
			vec_push(&named.paths, *pattern);
	}
	if (named.paths.count)
		pd_keep(parser, named.paths.items);
	allow->object = named;
	return named.paths.count;
}

static bool yields_to(const struct pd_rule_set *guard, enum pd_verb verb, enum pd_object_type type)
{
	vec_each(rule, &guard->rules)
		if (rule->yields && rule->verb == verb && rule->object.type == type)
			return true;
	return false;
}

static bool names_peer(const struct pd_rule *allow, enum pd_peer type)
{
	return allow->object.type == PD_OBJECT_PEER && allow->object.peer.type == type;
}

/* Narrows the allow to what it names among the objects for which the guard yields. Returns false if that is
 * nothing. */
static bool narrow_to_named(struct pd_parser *parser, const struct pd_boundary_draft *draft,
                            const struct pd_rule_set *guard, struct pd_rule *allow)
{
	if (names_peer(allow, PD_PEER_BOUNDARY)) {
		allow->conditions = PD_IF_ABSTRACT;
		return yields_to(guard, allow->verb, PD_OBJECT_ABSTRACT);
	}
	if (allow->object.type == PD_OBJECT_HOST_NAME)
		return yields_to(guard, allow->verb, PD_OBJECT_INET);
	if (!yields_to(guard, allow->verb, allow->object.type))
		return false;
	if (allow->object.type == PD_OBJECT_PATHS)
		return keep_named_paths(parser, draft, guard, allow);
	if (allow->verb == PD_KERNEL)
		return allow->object.number.low == PD_KERNEL_USERNS;
	if (allow->object.type == PD_OBJECT_DEVICE && !(allow->object.device.rights &= ~PD_MAY_MAKE))
		return false;
	/* The rule set `terminal` serves version 1 too, and is not meant to open other people's. */
	if (allow->at.source->shipped && pd_object_is_terminal(&allow->object))
		return false;
	return !reaches_firm_rule(guard, allow);
}

static int lift_guards(struct pd_parser *parser, struct pd_boundary_draft *draft, struct pd_rule allow)
{
	struct pd_model *model = &draft->boundary.model;

	if (is_open_ended(&allow)) {
		if (waives(model, PD_GUARD_OPEN_EGRESS))
			return 0;
		return pd_error_with(
		        parser->diagnostics, allow.at,
		        "name a network or a port, or add 'waive: {open-egress: REASON}'",
		        "the guard 'open-egress' refuses an allow with neither address nor port");
	}
	for (enum pd_guard guard = 0; guard < PD_GUARDS; guard++) {
		const struct pd_rule_set *set =
		        model->waived >> guard & 1 ? NULL : pd_guard_rules(parser, model->version, guard);
		struct pd_rule named;

		if (!set || !(set->yielding_verbs >> allow.verb & 1))
			continue;
		named = allow;
		if (narrow_to_named(parser, draft, set, &named))
			lift(model, named, guard);
	}
	/* Version 2 spares the pod in any case. */
	if (pd_verb_takes_peers(allow.verb) &&
	    (names_peer(&allow, PD_PEER_BOUNDARY) || names_peer(&allow, PD_PEER_POD)))
		lift(model, allow, PD_GUARD_OTHER_PROCESSES);
	return 0;
}

/* Under `default: allow`, an allow of the image's code would say nothing. So it becomes the whole list. */
static int close_default(struct pd_parser *parser, struct pd_model *model, struct pd_rule allow)
{
	bool may_mount = model->left_out >> PD_GUARD_MOUNTS & 1;

	vec_each(waiver, &model->spec->waivers)
		may_mount |= waiver->guard == PD_GUARD_MOUNTS;
	if (may_mount)
		return pd_error_with(parser->diagnostics, allow.at,
		                     "keep the guard 'mounts', or name the paths",
		                     "a workload that may mount can make an 'image' of its own");
	vec_each(rule, &model->rules)
		if (rule->personal && rule->object.type == PD_OBJECT_PATHS)
			return pd_error_with(
			        parser->diagnostics, allow.at, "put the two in separate boundaries",
			        "a boundary cannot have rules for both 'image' and 'personal' files");
	if (!model->default_allow)
		return 0;
	if (allow.verb != PD_EXECUTE && allow.verb != PD_LOAD)
		return pd_error_with(parser->diagnostics, allow.at, "write 'default: deny', or delete this",
		                     "under 'default: allow', 'image' is only for 'execute' and 'load'");
	allow.effect = PD_NEEDS_ALLOW;
	allow.object = (struct pd_object){.type = PD_OBJECT_ANY};
	vec_push(&model->rules, allow);
	return 0;
}

int pd_add_implied_rules(struct pd_parser *parser, struct pd_boundary_draft *draft)
{
	struct pd_model *model = &draft->boundary.model;
	int result = 0;

	for (size_t i = 0, written = model->rules.count; i < written; i++) {
		const struct pd_rule rule = model->rules.items[i];

		if (rule.effect == PD_ALLOW)
			result = lift_guards(parser, draft, rule) ?: result;
		if (pd_rule_names_image(&rule))
			result = close_default(parser, model, rule) ?: result;
	}
	return result;
}
