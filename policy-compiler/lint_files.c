// SPDX-License-Identifier: GPL-2.0-only
#include "policy-compiler/lint_files.h"

#include "policy-compiler/base/path_glob.h"
#include "policy-compiler/examine.h"
#include "policy-compiler/host/matches.h"
#include "policy-compiler/language/verb_classes.h"
#include "policy-compiler/language/words.h"
#include "policy-compiler/tables/evaluate.h"

#include <string.h>
#include <sys/stat.h>

/* The search of one allowed tree for a link that leads out of what is allowed. */
struct tree {
	struct pd_parser *parser;
	const struct pd_block *block;
	const struct pd_rule *rule;
	const char *glob;
	size_t budget;
};

static size_t budget_left(const struct pd_parser *parser)
{
	return PD_EXAMINE_BUDGET - parser->examined;
}

static struct pd_answer ask(const struct tree *tree, enum pd_verb verb, const char *path)
{
	return pd_evaluate(tree->block, &(struct pd_query){verb, PD_KIND_FILE, pd_verb_right(verb),
	                                                   PD_IF_OWNED, .path[PD_VIEW_VISIBLE] = path});
}

static bool warn_if_it_leaves(const struct tree *tree, const char *link)
{
	AUTO_RESOLVED struct pd_resolved target = pd_path_resolve(tree->parser->host, link, false);
	bool program = S_ISREG(target.node.mode) && target.node.mode & S_IXUSR;
	enum pd_verb verb = program ? tree->rule->verb : PD_READ;
	struct pd_answer answer = ask(tree, verb, target.path);
	AUTO_FREE char *meant = NULL;

	/* Packages link to their own data all the time, and most of it is never read. */
	if (pd_path_below(target.path, "/usr") && verb == PD_READ)
		return false;
	/* What a rule or a guard denies is meant to stay out of reach. */
	if ((!S_ISREG(target.node.mode) && !S_ISDIR(target.node.mode)) || answer.allowed ||
	    answer.reason != PD_BY_DEFAULT || !ask(tree, verb, link).allowed ||
	    ask(tree, PD_WRITE, link).allowed)
		return false;
	meant = pd_path_join(target.path, S_ISDIR(target.node.mode) ? "/**" : "");
	pd_diagnose(tree->parser->diagnostics, PD_SEVERITY_WARNING, tree->rule->at,
	            "the link %s leads out of this tree, to %s, which nothing allows", link, target.path);
	pd_suggest(tree->parser->diagnostics,
	           "name the link in a rule of its own, or add '%s: %s'; to keep it out of reach, deny that",
	           pd_verb_name(verb), meant);
	return true;
}

/* The links there are the kernel's or the distribution's, and say nothing about what the rule was meant for.
 */
static bool is_made_by_others(const char *directory)
{
	return pd_path_below(directory, "/proc") || pd_path_below(directory, "/sys") ||
	       (pd_path_below(directory, "/usr") && !pd_path_below(directory, "/usr/local"));
}

static bool search_tree(struct tree *tree, const char *directory, unsigned depth)
{
	struct pd_host *host = tree->parser->host;
	const struct pd_listing *listing;
	struct pd_node node;

	if (depth > PD_MAX_DEPTH || is_made_by_others(directory) || host->inspect(host, directory, &node) ||
	    pd_node_takes_users_files(&node) || host->list_at_most(host, directory, tree->budget, &listing))
		return false;
	tree->budget -= listing->count;
	vec_each(entry, listing) {
		AUTO_FREE char *path =
		        pd_format("%s/%s", strcmp(directory, "/") ? directory : "", entry->name);

		if (S_ISDIR(entry->type) ? search_tree(tree, path, depth + 1)
		                         : S_ISLNK(entry->type) && pd_path_match(tree->glob, path) &&
		                                   warn_if_it_leaves(tree, path))
			return true;
	}
	return false;
}

static void lint_trees(struct pd_parser *parser, const struct pd_boundary *boundary,
                       const struct pd_rule *rule, const struct pd_rule_note *note)
{
	vec_each(written, &note->names) {
		AUTO_TEXT struct pd_text start = {0};
		const char *rest = pd_path_literal_start(*written, &start);
		struct tree tree = {parser, boundary->block, rule, .budget = PD_MAX_SEARCHED};

		if (!strstr(rest, "**") || budget_left(parser) < PD_MAX_SEARCHED)
			continue;
		AUTO_RESOLVED struct pd_resolved top = pd_path_resolve(parser->host, start.items, false);
		AUTO_FREE char *glob = pd_path_join(top.path, rest);
		bool warned;

		tree.glob = glob;
		warned = S_ISDIR(top.node.mode) && !top.open_to_users && search_tree(&tree, top.path, 0);
		parser->examined += PD_MAX_SEARCHED - tree.budget;
		if (warned)
			return;
	}
}

static void lint_rule(struct pd_parser *parser, const struct pd_boundary *boundary,
                      const struct pd_rule *rule)
{
	bool lint = parser->options.lint;
	struct pd_examiner examiner = {pd_looks_at_files(&parser->options) ? parser->host : NULL,
	                               boundary->block, .thorough = lint,
	                               .budget = lint ? budget_left(parser) : 0};
	AUTO_EXAMINATION struct pd_examination found = {0};
	AUTO_RULE_NOTE struct pd_rule_note note = {0};

	if (!pd_rule_note_parse(rule->note, &note) || note.subject == PD_SUBJECT_BOUNDARY)
		return;
	pd_examine(&examiner, &note, &found);
	if (lint)
		parser->examined = PD_EXAMINE_BUDGET - examiner.budget;
	if (found.fault) {
		pd_diagnose(parser->diagnostics, PD_SEVERITY_WARNING, rule->at, "%s", found.fault);
		pd_suggest(parser->diagnostics, "write '%s'", found.meant);
	}
	if (lint && examiner.host && rule->effect == PD_ALLOW && note.subject == PD_SUBJECT_VISIBLE_PATH &&
	    pd_verb_takes_files(rule->verb) && rule->verb != PD_WRITE && !boundary->model.default_allow)
		lint_trees(parser, boundary, rule, &note);
}

void pd_lint_files(struct pd_parser *parser, const struct pd_boundary *boundary)
{
	vec_each(rule, &boundary->model.rules)
		if (rule->note && parser->diagnostics->count[PD_SEVERITY_WARNING] <= PD_MAX_DIAGNOSTICS)
			lint_rule(parser, boundary, rule);
}
