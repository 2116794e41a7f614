// SPDX-License-Identifier: GPL-2.0-only
#include "policy-compiler/parse/file_checks.h"

#include "policy-compiler/base/path_glob.h"
#include "policy-compiler/host/facts.h"
#include "policy-compiler/host/symlinks.h"
#include "policy-compiler/language/words.h"
#include "policy-compiler/objects/object.h"

#include <string.h>
#include <sys/stat.h>

/* With fewer, they are more likely versions of one name than a multi-call binary's. */
#define MULTI_CALL_NAMES 3

static bool is_device(uint32_t mode)
{
	return S_ISCHR(mode) || S_ISBLK(mode);
}

static bool restricts(const struct pd_rule *rule)
{
	return rule->effect == PD_DENY || rule->effect == PD_AUDIT;
}

/* Opening one of these opens the file behind it, under that file's own name. */
static bool is_magic_link(const char *glob)
{
	static const char *const links[] = {"/proc/*/exe", "/proc/*/cwd/**", "/proc/*/root/**",
	                                    "/proc/*/fd/*/**", "/proc/*/map_files/*"};

	for (size_t i = 0; pd_path_below(glob, "/proc") && i < ARRAY_SIZE(links); i++)
		if (pd_path_match(links[i], glob) && !pd_path_match("/proc/*/fd/\\*\\*", glob) &&
		    !pd_path_match("/proc/\\*\\*/**", glob))
			return true;
	return false;
}

/* Arguments, or the modes that other languages put after a path. */
static bool has_trailing_words(const struct pd_rule *rule, const char *glob)
{
	static const char *const modes[] = {"r", "w", "rw", "ro", "rx", "rwx", "r,", "w,", "rw,"};
	const char *space = strrchr(glob, ' ');

	return space && (pd_word_find(space + 1, modes, ARRAY_SIZE(modes)) >= 0 ||
	                 (rule->verb == PD_EXECUTE && strstr(strrchr(glob, '/'), " -")));
}

int pd_file_rule_check(struct pd_parser *parser, const struct pd_rule *rule, const char *glob)
{
	const struct pd_error_place place = {parser->diagnostics, rule->at};
	AUTO_TEXT struct pd_text path = {0};
	const char *rest = pd_path_literal_start(glob, &path);
	AUTO_FREE char *resolved = NULL;
	struct pd_node node;

	if (!pd_verb_takes_files(rule->verb))
		return 0;
	if (restricts(rule) && is_magic_link(glob))
		return pd_wrong(&place, "name that file, or use the verb 'inspect'",
		                "%s is judged as the file that it leads to, so this rule would never match",
		                glob);
	if (has_trailing_words(rule, glob))
		pd_warn_with(parser->diagnostics, rule->at,
		             "the verb gives the right, and arguments are never judged",
		             "the words after the space are taken as part of the file's name");
	if (*rest || !pd_looks_at_files(&parser->options))
		return 0;
	resolved = pd_links_resolve(parser->host, path.items, &node);
	if (is_magic_link(resolved)) {
		pd_warn_with(parser->diagnostics, rule->at, "name that file; pipes and sockets need no rule",
		             "%s is judged as the file that it leads to, so this rule never matches", glob);
	} else if (is_device(node.mode) && pd_path_below(glob, "/dev") && !pd_path_below(glob, "/dev/shm")) {
		/* Elsewhere a workload may have put it there, and must not be able to make the policy
		 * invalid. */
		pd_diagnose(parser->diagnostics, PD_SEVERITY_ERROR, rule->at,
		            "%s is a device node, and opening one never asks '%s'", glob,
		            pd_verb_name(rule->verb));
		pd_suggest(parser->diagnostics, "write 'device: %s%s'", resolved,
		           rule->verb == PD_READ && !restricts(rule) ? " ro" : "");
		return -EINVAL;
	}
	return 0;
}

/* Counts the other links beside `link` that lead to `target`, and lists the first few. */
static size_t find_other_names(struct pd_parser *parser, const char *link, const char *target,
                               struct pd_text *names)
{
	const char *name = strrchr(link, '/') + 1;
	AUTO_FREE char *directory = pd_strndup(link, name - link > 1 ? name - link - 1 : 1);
	const struct pd_listing *listing;
	size_t count = 0;

	if (parser->host->list(parser->host, directory, &listing) ||
	    parser->look_up_budget < 10 * listing->count)
		return 0;
	parser->look_up_budget -= 10 * listing->count;
	vec_each(entry, listing) {
		AUTO_FREE char *path = NULL, *resolved = NULL;
		struct pd_node node;

		if (!S_ISLNK(entry->type) || !strcmp(entry->name, name))
			continue;
		path = pd_format("%s/%s", directory, entry->name);
		resolved = pd_links_resolve(parser->host, path, &node);
		if (!strcmp(resolved, target) && count++ < MULTI_CALL_NAMES)
			pd_text_printf(names, "%s%s", count == 1 ? ", such as " : ", ", entry->name);
	}
	return count;
}

static bool warn_of_multi_call(struct pd_parser *parser, const struct pd_rule *rule, const char *glob,
                               const struct pd_links *links)
{
	AUTO_TEXT struct pd_text names = {0};

	vec_each(link, &links->followed) {
		const char *last = strrchr(glob, '/'), *name = strrchr(*link, '/');
		struct pd_node node;
		AUTO_FREE char *target = pd_links_resolve(parser->host, *link, &node);

		if (!S_ISREG(node.mode) || !pd_path_match(last, name) ||
		    pd_path_match(last, strrchr(target, '/')))
			continue;
		if (find_other_names(parser, *link, target, &names) < MULTI_CALL_NAMES &&
		    rule->effect != PD_DENY)
			return false;
		pd_warn_with(parser->diagnostics, rule->at,
		             "the names of a multi-call binary cannot be told apart",
		             "%s is a link to %s, so this rule hits that program under its other names too%s",
		             *link, target, names.count ? names.items : "");
		return true;
	}
	return false;
}

static void warn_of_unseen(struct pd_parser *parser, struct pd_position at, const struct pd_links *links)
{
	AUTO_FREE char *why = pd_unseen_words(links->unseen, links->unseen_error);

	pd_warn_with(parser->diagnostics, at, "if links there matter, add rules that name their targets",
	             "%s, so links in it are not followed", why);
}

void pd_file_rule_tell_silent_mount(struct pd_parser *parser, const struct pd_links *links)
{
	if (links->unseen_error == -ETIMEDOUT)
		warn_of_unseen(parser, (struct pd_position){0}, links);
}

void pd_file_rule_tell_links(struct pd_parser *parser, const struct pd_rule *rule, const char *glob,
                             const struct pd_links *links)
{
	AUTO_TEXT struct pd_text targets = {0};

	if (links->untrusted)
		pd_warn_with(
		        parser->diagnostics, rule->at,
		        "if the link's target is meant, add a rule that names it",
		        "the link %s is not followed, since a user other than root could have planted it",
		        links->untrusted);
	if (links->unseen && (restricts(rule) || parser->options.lint || links->unseen_error == -ETIMEDOUT))
		warn_of_unseen(parser, rule->at, links);
	pd_fact_add_links(&targets, glob, &links->globs);
	if (!targets.count || (rule->verb == PD_EXECUTE && warn_of_multi_call(parser, rule, glob, links)))
		return;
	if (parser->options.lint)
		pd_diagnose(parser->diagnostics, PD_SEVERITY_NOTE, rule->at,
		            "%s runs through a symbolic link, so the rule also covers %s", glob,
		            targets.items);
}
