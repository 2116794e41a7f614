// SPDX-License-Identifier: GPL-2.0-only
#include "policy-compiler/examine.h"

#include "policy-compiler/base/path_glob.h"
#include "policy-compiler/host/matches.h"
#include "policy-compiler/host/projected_volumes.h"
#include "policy-compiler/language/file_systems.h"
#include "policy-compiler/language/verb_classes.h"
#include "policy-compiler/language/words.h"
#include "policy-compiler/tables/evaluate.h"

#include <string.h>
#include <sys/stat.h>

/* One glob of a rule, and what has been found for it. */
struct inquiry {
	const struct pd_examiner *examiner;
	const struct pd_rule_note *rule;
	const char *glob;
	struct pd_examination *result;
	struct pd_examination misfit; /* counts only if nothing else matches */
	bool exists;
};

static bool restricts(const struct pd_rule_note *rule)
{
	return rule->effect == PD_DENY || rule->effect == PD_AUDIT;
}

/* Takes the texts over, and keeps only the first fault. */
static void blame(struct pd_examination *examination, char *fault, char *meant)
{
	if (examination->fault) {
		free(fault);
		free(meant);
		return;
	}
	examination->fault = fault;
	examination->meant = meant;
}

static char *respell(const struct pd_rule_note *rule, enum pd_verb verb, const char *glob, const char *end)
{
	const char *type = NULL;

	for (const struct pd_file_system *known = pd_file_systems; known->name && !type; known++)
		type = known->magic == rule->magic ? known->name : NULL;
	return pd_format("%s: %s%s%s%s%s%s%s", pd_verb_name(verb), pd_verb_takes_files(verb) ? "" : "unix ",
	                 rule->subject == PD_SUBJECT_HOST_PATH ? "host " : "", type ? "fs " : "", type ?: "",
	                 type ? " " : "", *end && !strcmp(glob, "/") ? "" : glob, end);
}

/* Whether some rule of this effect holds for the query. */
static bool has_effect(const struct inquiry *inquiry, const struct pd_query *query)
{
	struct pd_answer answer = pd_evaluate(inquiry->examiner->block, query);

	switch (inquiry->rule->effect) {
	case PD_ALLOW:
		return answer.allowed;
	case PD_DENY:
		return !answer.allowed && answer.reason == PD_BY_RULE;
	case PD_AUDIT:
		return answer.audited || !answer.allowed;
	default:
		return false;
	}
}

static bool has_effect_on_path(const struct inquiry *inquiry, enum pd_verb verb, const char *path)
{
	return has_effect(inquiry, &(struct pd_query){
	                                   verb, pd_verb_takes_files(verb) ? PD_KIND_FILE : PD_KIND_UNIX_PATH,
	                                   pd_verb_right(verb), PD_IF_OWNED, .path[PD_VIEW_VISIBLE] = path,
	                                   .peer.type = PD_PEER_UNKNOWN});
}

static bool follows_into_volume(const struct inquiry *inquiry, const struct pd_strings *spellings,
                                const char *target)
{
	AUTO_STRINGS struct pd_strings projected = {0};

	if (!pd_reaches_into_volumes(inquiry->rule->effect, inquiry->rule->verb))
		return false;
	vec_each(spelling, spellings)
		pd_projected_spellings(*spelling, false, &projected);
	vec_each(glob, &projected)
		if (pd_path_match(*glob, target))
			return true;
	return false;
}

static bool covers_target(const struct inquiry *inquiry, const struct pd_file_match *match)
{
	const struct pd_rule_note *rule = inquiry->rule;
	bool askable = rule->subject == PD_SUBJECT_VISIBLE_PATH &&
	               (restricts(rule) || rule->effect == PD_ALLOW) &&
	               (!*match->rest || !strcmp(match->rest, "/**"));
	AUTO_FREE char *named = pd_path_join(match->named, match->rest);
	AUTO_FREE char *target = pd_path_join(match->resolved->path, match->rest);
	AUTO_STRINGS struct pd_strings spellings = {0};

	pd_path_add_spellings(&spellings, named);
	if (pd_strings_have(&spellings, target) || pd_path_match(inquiry->glob, match->resolved->path))
		return true;
	/* A socket is known by the path at which its server bound it, which a client's links do not change.
	 */
	if (inquiry->examiner->container && !pd_verb_takes_files(rule->verb))
		return true;
	if (askable)
		return has_effect_on_path(inquiry, rule->verb, match->resolved->path);
	return !inquiry->examiner->container || follows_into_volume(inquiry, &spellings, target);
}

static void blame_link(struct inquiry *inquiry, const struct pd_file_match *match)
{
	const struct pd_examiner *examiner = inquiry->examiner;
	AUTO_RESOLVED struct pd_resolved target = pd_path_resolve(examiner->host, match->named, true);
	AUTO_FREE char *glob = pd_projected_glob(target.path, match->rest);
	const char *why = "on the host that the loaded rule does not follow";

	if (match->resolved->untrusted)
		why = "that a user other than root could have planted, and those are not followed";
	else if (examiner->container)
		why = "in the container, and those are not followed";
	blame(inquiry->result, pd_format("%s leads to %s through a link %s", match->named, target.path, why),
	      respell(inquiry->rule, inquiry->rule->verb, glob, ""));
}

/* A server removes its old socket and sets the mode of the new one, which are writes. */
static bool is_about_sockets_name(const struct inquiry *inquiry, const char *path)
{
	return inquiry->rule->verb == PD_WRITE &&
	       (inquiry->rule->effect == PD_ALLOW
	                ? has_effect_on_path(inquiry, PD_LISTEN, path)
	                : !restricts(inquiry->rule) || has_effect_on_path(inquiry, PD_CONNECT, path));
}

static bool misses_socket(const struct inquiry *inquiry, const char *path, const char *is,
                          struct pd_examination *examination)
{
	const struct pd_rule_note *rule = inquiry->rule;

	if (is_about_sockets_name(inquiry, path))
		return false;
	blame(examination,
	      pd_format("%s %s a socket, and reaching one never asks '%s'", path, is,
	                pd_verb_name(rule->verb)),
	      respell(rule, PD_CONNECT, inquiry->glob, ""));
	return true;
}

static bool misses_device(struct inquiry *inquiry, const char *path, const struct pd_node *node)
{
	const struct pd_rule_note *rule = inquiry->rule;
	const struct pd_query query = {
	        PD_DEVICE, PD_KIND_DEVICE, PD_MAY_WRITE,
	        .key = {S_ISBLK(node->mode) ? PD_BLOCK : PD_CHAR, node->major, node->minor}};

	/* With the device taken care of, the rule is about the node's name, owner and mode. */
	if (rule->verb == PD_WRITE && has_effect(inquiry, &query))
		return false;
	blame(inquiry->result,
	      pd_format("this matches device nodes such as %s, and opening those asks only 'device'", path),
	      pd_format("device: %s %u:%u%s", S_ISBLK(node->mode) ? "block" : "char", node->major,
	                node->minor, rule->verb == PD_READ && rule->effect == PD_ALLOW ? " ro" : ""));
	return true;
}

/* To allow the listing of a directory is common, and harmless. */
static bool misses_contents(const struct inquiry *inquiry, const char *path, const char *is,
                            struct pd_examination *examination)
{
	const struct pd_rule_note *rule = inquiry->rule;

	if (!restricts(rule) && (!inquiry->examiner->thorough || rule->verb == PD_READ))
		return false;
	blame(examination, pd_format("%s %s a directory, and this rule covers nothing inside it", path, is),
	      respell(rule, rule->verb, inquiry->glob, "/**"));
	return true;
}

static bool misses_type(struct inquiry *inquiry, const char *path, const struct pd_node *node)
{
	const struct pd_rule_note *rule = inquiry->rule;

	if (S_ISDIR(node->mode))
		return misses_contents(inquiry, path, "is", &inquiry->misfit);
	if (!pd_verb_takes_files(rule->verb))
		return !S_ISSOCK(node->mode);
	if (S_ISSOCK(node->mode))
		return misses_socket(inquiry, path, "is", &inquiry->misfit);
	return (S_ISCHR(node->mode) || S_ISBLK(node->mode)) && misses_device(inquiry, path, node);
}

static bool visit(void *context, const struct pd_file_match *match)
{
	struct inquiry *inquiry = context;
	const struct pd_resolved *resolved = match->resolved;

	if (resolved->untrusted || (resolved->linked && !covers_target(inquiry, match))) {
		if (inquiry->examiner->links)
			blame_link(inquiry, match);
		return false;
	}
	inquiry->exists = true;
	return *match->rest || !misses_type(inquiry, match->named, &resolved->node);
}

/* The other places beneath /dev hold files, or the names of things that are not devices. */
static bool is_place_of_devices(const char *glob)
{
	static const char *const others[] = {"/dev/shm", "/dev/mqueue", "/dev/hugepages",      "/dev/pts",
	                                     "/dev/fd",  "/dev/log",    "/dev/termination-log"};
	const char *rest = pd_path_below(glob, "/dev");

	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		if (pd_path_below(glob, others[i]))
			return false;
	return rest && *rest;
}

static bool is_named_like_socket(const char *glob)
{
	static const char *const names[] = {"/**/*.sock",
	                                    "/**/*.socket",
	                                    "/run/**/*_socket",
	                                    "/run/**/socket",
	                                    "/run/systemd/notify",
	                                    "/run/systemd/private",
	                                    "/run/systemd/journal/stdout",
	                                    "/run/systemd/journal/dev-log",
	                                    "/dev/log"};

	/* systemd's own files describe sockets, and are none. */
	if (pd_path_match("/**/systemd/**/*.socket", glob))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (pd_path_match(names[i], glob))
			return true;
	return false;
}

/* Nothing has the name yet, but its spelling may show what will. */
static void examine_spelling(struct inquiry *inquiry, bool final_slash)
{
	const struct pd_rule_note *rule = inquiry->rule;
	const char *glob = inquiry->glob;
	size_t length = strlen(glob);

	if (strchr(",;", glob[length - 1]) && glob[length - 2] != '\\') {
		AUTO_FREE char *trimmed = pd_strndup(glob, length - 1);

		blame(inquiry->result,
		      pd_format("the final '%c' is taken as part of the name", glob[length - 1]),
		      respell(rule, rule->verb, trimmed, ""));
	} else if (final_slash) {
		misses_contents(inquiry, glob, "is written as", inquiry->result);
	} else if (pd_verb_takes_files(rule->verb) && is_named_like_socket(glob)) {
		misses_socket(inquiry, glob, "is named like", inquiry->result);
	}
}

static void examine_place(const struct inquiry *inquiry)
{
	const struct pd_rule_note *rule = inquiry->rule;
	const char *glob = inquiry->glob;

	/* An allow may be for listing a directory there. */
	if (pd_verb_takes_files(rule->verb) && rule->subject != PD_SUBJECT_FS_PATH &&
	    is_place_of_devices(glob) &&
	    (restricts(rule) ||
	     (inquiry->examiner->thorough && (rule->verb != PD_READ || strpbrk(glob, "*?[")))))
		blame(inquiry->result,
		      pd_format("%s is where device nodes appear, and opening those asks only 'device'",
		                glob),
		      pd_strdup("device: char MAJOR:MINOR"));
}

static void search(struct inquiry *inquiry, struct pd_examiner *examiner, const char *glob, bool *found)
{
	bool worth_listing = restricts(inquiry->rule) || is_place_of_devices(glob);
	size_t share = examiner->budget < PD_MAX_SEARCHED ? examiner->budget : PD_MAX_SEARCHED;
	struct pd_file_search search = {examiner->host, examiner->container, worth_listing ? share : 0, visit,
	                                .context = inquiry};

	pd_file_search_run(&search, glob);
	examiner->budget -= worth_listing ? share - search.budget : 0;
	*found |= search.found || search.incomplete;
	inquiry->result->timed_out |= search.timed_out;
	if (inquiry->result->unseen)
		free(search.unseen);
	else
		inquiry->result->unseen = search.unseen;
}

static void search_type(struct inquiry *inquiry, struct pd_examiner *examiner, bool *found)
{
	const struct pd_mounts *mounts;

	if (examiner->host->mounts(examiner->host, &mounts)) {
		*found = true;
		return;
	}
	vec_each(mount, mounts) {
		struct pd_remainders ends = {0};

		if (*found || mount->hidden || pd_file_system_magic(mount->type) != inquiry->rule->magic)
			continue;
		pd_path_remainders(inquiry->glob, mount->root, &ends);
		vec_each(end, &ends) {
			AUTO_FREE char *glob = pd_path_join(mount->point, *end);

			if (!strcmp(*end, "/**"))
				*found = true;
			else
				search(inquiry, examiner, glob, found);
		}
		vec_free(&ends);
	}
}

static void examine_glob(struct pd_examiner *examiner, const struct pd_rule_note *rule, const char *written,
                         struct pd_examination *result)
{
	size_t length = strlen(written);
	bool final_slash = length > 1 && written[length - 1] == '/';
	AUTO_FREE char *glob = pd_strndup(written, length - final_slash);
	struct inquiry inquiry = {examiner, rule, glob, .result = result};
	AUTO_STRINGS struct pd_strings spellings = {0};
	bool found = false;

	if (!examiner->host) {
		found = true;
	} else if (rule->subject == PD_SUBJECT_FS_PATH) {
		search_type(&inquiry, examiner, &found);
	} else {
		/* An image that keeps /bin apart from /usr/bin may have the file in either. */
		if (examiner->container)
			pd_path_add_spellings(&spellings, glob);
		else
			vec_push(&spellings, pd_strdup(glob));
		vec_each(spelling, &spellings)
			search(&inquiry, examiner, *spelling, &found);
	}
	result->may_match |= found;
	if (!found && inquiry.misfit.fault)
		blame(result, inquiry.misfit.fault, inquiry.misfit.meant);
	else
		pd_examination_free(&inquiry.misfit);
	if (examiner->container)
		return;
	if (!inquiry.exists)
		examine_spelling(&inquiry, final_slash);
	if (!inquiry.exists || strstr(glob, "**"))
		examine_place(&inquiry);
}

void pd_examine(struct pd_examiner *examiner, const struct pd_rule_note *rule, struct pd_examination *result)
{
	vec_each(glob, &rule->names)
		examine_glob(examiner, rule, *glob, result);
}

void pd_examination_free(struct pd_examination *examination)
{
	free(examination->fault);
	free(examination->meant);
	free(examination->unseen);
	*examination = (struct pd_examination){0};
}
