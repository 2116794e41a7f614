// SPDX-License-Identifier: GPL-2.0-only
#include "policy-compiler/parse/selectors.h"

#include "policy-compiler/base/path_glob.h"
#include "policy-compiler/host/unit_files.h"
#include "policy-compiler/language/annotation.h"
#include "policy-compiler/language/path_syntax.h"
#include "policy-compiler/language/unit_names.h"
#include "policy-compiler/objects/object.h"
#include "policy-compiler/parse/pod_selectors.h"
#include "policy-compiler/parse/selector_checks.h"
#include "policy-compiler/parse/yaml_shapes.h"

#include <string.h>

#define INIT_SCOPE "init.scope"

enum {
	KEY_CGROUPS,
	KEY_UNITS,
	KEY_CONTAINERS,
	KEY_PODS,
	KEY_EXCEPT,
	KEYS
};

struct selecting {
	struct pd_parser *parser;
	struct pd_model *model;
	bool except;
	struct pd_error_place place;
};

static int add(const struct selecting *selecting, enum pd_selector_type type, const char *text)
{
	if (selecting->model->selectors.count == PD_MAX_RULES) {
		selecting->parser->exhausted = true;
		return pd_wrong(&selecting->place, "cover many names with one glob", "more than %u selectors",
		                PD_MAX_RULES);
	}
	vec_push(&selecting->model->selectors,
	         (struct pd_selector){type, selecting->except, pd_keep(selecting->parser, pd_strdup(text)),
	                              selecting->place.at});
	return 0;
}

/* systemd writes a dash inside a name as the four characters \x2d, and they must match themselves. */
static char *keep_systemd_escapes(const char *text)
{
	struct pd_text kept = {0};

	while (*text) {
		size_t length = text[0] == '\\' && text[1] ? 2 : 1;

		if (length == 2 && text[1] == 'x')
			pd_text_add(&kept, "\\", 1);
		pd_text_add(&kept, text, length);
		text += length;
	}
	return pd_text_take(&kept);
}

static int add_cgroup(const struct selecting *selecting, const char *text)
{
	AUTO_FREE char *glob = pd_path_normalize(text, &selecting->place);
	unsigned levels = 0;

	if (!glob)
		return -EINVAL;
	if (pd_path_below(glob, "/sys/fs/cgroup"))
		return pd_wrong(&selecting->place, "leave out /sys/fs/cgroup",
		                "a cgroup's path starts at the cgroup root");
	if (pd_path_match(glob, "/"))
		return pd_wrong(&selecting->place, "name the slices or cgroups beneath it",
		                "the root cgroup cannot be %s", selecting->except ? "taken out" : "selected");
	for (const char *name = glob; *name; name += pd_name_length(name) + 1)
		levels += !pd_name_is_tree(name + 1, pd_name_length(name));
	if (levels > PD_MAX_LEVELS)
		return pd_wrong(&selecting->place, "select an ancestor: its whole subtree is confined",
		                "selectors see only the top %u levels, and this has %u", PD_MAX_LEVELS,
		                levels);
	return add(selecting, PD_SELECT_CGROUP, glob);
}

/* A cgroup is named after the real unit. The alias stays selected too, since it may become a unit of its own.
 */
static int follow_alias(const struct selecting *selecting, const char *name)
{
	AUTO_FREE char *real = pd_unit_behind_alias(selecting->parser->host, name);

	if (!real)
		return 0;
	vec_push(&selecting->model->notes,
	         (struct pd_note){
	                 PD_NOTE_STATEMENT,
	                 pd_keep(selecting->parser, pd_format(PD_ALIAS_STATEMENT "%s %s", name, real))});
	return add(selecting, PD_SELECT_UNIT, real);
}

static int add_unit(const struct selecting *selecting, const char *name)
{
	const char *dot = strrchr(name, '.');
	bool may_have_cgroup = strpbrk(dot ? dot : name, "*?[") || pd_unit_has_cgroup(name);

	if (strchr(name, '/'))
		return pd_wrong(&selecting->place, "put a path under 'cgroups'",
		                "a unit's name has no slash");
	if (strpbrk(name, " \t\n,"))
		return pd_wrong(&selecting->place, "make a list: [a.service, b.service]",
		                "'%.80s' is not one unit", name);
	if (pd_name_check(name, strlen(name), &selecting->place))
		return -EINVAL;
	if (!may_have_cgroup)
		return pd_wrong(&selecting->place,
		                "end it with .service, .scope, .slice, .socket, .mount or .swap",
		                "no unit with a cgroup is called '%.80s'", name);
	if (dot && dot > name && dot[-1] == '@')
		return pd_wrong(&selecting->place, "write @*. for all its instances",
		                "the template '%.80s' never runs", name);
	if (!strcmp(name, "-.slice"))
		return pd_wrong(&selecting->place, "name the slices beneath it",
		                "the root cgroup cannot be selected");
	return add(selecting, PD_SELECT_UNIT, name) ?: follow_alias(selecting, name);
}

static int add_containers(const struct selecting *selecting, const char *text)
{
	const char *terms = pd_after_keyword(text, "annotation"), *rest = terms;
	struct pd_annotation_term term;

	if (!strcasecmp(text, "all"))
		return add(selecting,
		           selecting->model->version < 2 ? PD_SELECT_CONTAINERS
		                                         : PD_SELECT_CONTAINERS_AND_BUILDS,
		           "all");
	do {
		if (!rest || !pd_annotation_take_term(&rest, &term))
			return pd_wrong(
			        &selecting->place,
			        "write 'all', or 'annotation KEY=GLOB' with an exact key; 'and KEY=GLOB' may follow",
			        "'%.80s' does not select containers", text);
		if (pd_name_check(term.glob, term.glob_length, &selecting->place))
			return -EINVAL;
	} while (rest);
	return add(selecting, PD_SELECT_ANNOTATION, terms);
}

static int parse_item(struct selecting *selecting, int key, const struct pd_yaml *item)
{
	static int (*const adders[])(const struct selecting *, const char *) = {
	        [KEY_CGROUPS] = add_cgroup,
	        [KEY_UNITS] = add_unit,
	        [KEY_CONTAINERS] = add_containers,
	};
	AUTO_STRINGS struct pd_strings spellings = {0};
	AUTO_FREE char *text = NULL;

	selecting->place.at = item->at;
	if (key == KEY_PODS) {
		text = pd_pod_selector_parse(selecting->parser, item, selecting->except);
		return text ? add(selecting, PD_SELECT_PODS, text) : -EINVAL;
	}
	if (!pd_yaml_text(selecting->place.diagnostics, item, "a selector"))
		return -EINVAL;
	text = key == KEY_CONTAINERS ? pd_strdup(item->text) : keep_systemd_escapes(item->text);
	if (pd_path_check_written(text, &selecting->place) ||
	    pd_braces_expand(text, &selecting->parser->brace_budget, &spellings, &selecting->place))
		return -EINVAL;
	vec_each(spelling, &spellings)
		if (adders[key](selecting, *spelling))
			return -EINVAL;
	return 0;
}

static int parse_group(struct selecting selecting, const struct pd_yaml *node)
{
	const char *const keys[KEYS] = {
	        [KEY_CGROUPS] = pd_selector_key(PD_SELECT_CGROUP),
	        [KEY_UNITS] = pd_selector_key(PD_SELECT_UNIT),
	        [KEY_CONTAINERS] = pd_selector_key(PD_SELECT_CONTAINERS),
	        [KEY_PODS] = pd_selector_key(PD_SELECT_PODS),
	        [KEY_EXCEPT] = "except",
	};
	const struct pd_yaml *fields[KEYS] = {0};
	size_t before = selecting.model->selectors.count;
	int result =
	        pd_yaml_fields(selecting.place.diagnostics, node, selecting.except ? "'except'" : "'select'",
	                       keys, selecting.except ? KEY_EXCEPT : KEYS, fields);

	for (int key = 0; key < KEYS && selecting.parser->options.tenant; key++)
		if (fields[key] && key != KEY_PODS)
			return pd_error_with(selecting.place.diagnostics, fields[key]->at,
			                     "select 'pods' by their labels",
			                     "'%s' is only for a ClusterBoundary", keys[key]);
	for (int key = 0; key < KEY_EXCEPT; key++)
		for (size_t i = 0; i < pd_yaml_count(fields[key]) && !pd_parser_stopped(selecting.parser);
		     i++)
			result = parse_item(&selecting, key, pd_yaml_item(fields[key], i)) ?: result;
	if (!result && !selecting.except && selecting.model->selectors.count == before)
		return pd_error_with(
		        selecting.place.diagnostics, node->at,
		        "name cgroups, units, containers or pods; a boundary for 'bind' or 'run' needs no 'select'",
		        "'select' selects nothing");
	selecting.except = true;
	return fields[KEY_EXCEPT] ? parse_group(selecting, fields[KEY_EXCEPT]) ?: result : result;
}

static bool reaches_init(const struct pd_selector *selector)
{
	if (selector->type == PD_SELECT_UNIT)
		return pd_name_match(selector->text, strlen(selector->text), INIT_SCOPE, strlen(INIT_SCOPE));
	return selector->type == PD_SELECT_CGROUP && pd_path_match(selector->text, "/" INIT_SCOPE);
}

int pd_selectors_parse(struct pd_parser *parser, struct pd_model *model, const struct pd_yaml *node)
{
	const struct selecting selecting = {parser, model, .place = {parser->diagnostics, model->at}};
	const struct pd_selector *selects_init = NULL;

	if (!node && parser->options.tenant)
		return add(&selecting, PD_SELECT_PODS, parser->options.tenant);
	if (!node)
		return 0;
	if (parse_group(selecting, node) || pd_selectors_check(parser->diagnostics, model))
		return -EINVAL;
	vec_each(selector, &model->selectors) {
		if (!reaches_init(selector))
			continue;
		if (selector->except)
			return 0;
		selects_init = selector;
	}
	if (selects_init)
		return pd_error_with(parser->diagnostics, selects_init->at,
		                     "narrow it, or add 'except: {cgroups: /" INIT_SCOPE "}'",
		                     "this selects /" INIT_SCOPE ", and PID 1's cgroup cannot be selected");
	return 0;
}
