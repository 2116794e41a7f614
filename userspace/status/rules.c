// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/status/rules.h"

#include "policy-compiler/base/path_glob.h"
#include "policy-compiler/examine.h"
#include "policy-compiler/host/matches.h"
#include "policy-compiler/language/words.h"
#include "policy-compiler/tables/evaluate.h"
#include "policy-compiler/language/verb_classes.h"
#include "policy-compiler/tables/block.h"
#include "userspace/status/roots.h"
#include "userspace/system/clock.h"
#include "userspace/system/host.h"

#include <string.h>

/* Each container that does not answer halves the wait for the next, down to this. */
#define LEAST_PATIENCE_MS 375
#define MAX_LISTED_LINKS 8 /* for one rule */

struct loaded_rule {
	struct pd_rule_note note;
	const char *statement, *file;
	bool examined, accounted_for; /* it may match somewhere, or has an entry already */
};

struct boundary {
	struct pd_rule_survey *survey;
	const struct pd_block *block;
	VEC(struct loaded_rule) rules;
};

/* Moves `next` past `position`, and keeps the last note of its type that comes before that. */
static void catch_up(const struct pd_block *block, enum pd_note_type type, const char *position,
                     const char **next, const char **latest)
{
	for (; *next && *next < position; *next = pd_block_note(block, type, *next))
		*latest = *next;
}

static void read_rules(struct boundary *boundary)
{
	const struct pd_block *block = boundary->block;
	const char *next_statement = pd_block_note(block, PD_NOTE_STATEMENT, NULL), *statement = "";
	const char *next_file = pd_block_note(block, PD_NOTE_RULES_FILE, NULL), *file = NULL;

	for (const char *text = NULL; (text = pd_block_note(block, PD_NOTE_RULE, text));) {
		struct loaded_rule rule = {0};

		catch_up(block, PD_NOTE_STATEMENT, text, &next_statement, &statement);
		catch_up(block, PD_NOTE_RULES_FILE, text, &next_file, &file);
		rule.statement = statement;
		rule.file = file;
		if (pd_rule_note_parse(text, &rule.note))
			vec_push(&boundary->rules, rule);
	}
}

static void report(struct boundary *boundary, struct loaded_rule *rule, const char *instance,
                   const char *reason, const char *meant)
{
	pd_unmatched_add(boundary->survey->unmatched,
	                 (struct pd_unmatched){boundary->block, rule->statement, rule->file, rule->note.line,
	                                       instance, reason, meant});
	rule->accounted_for = true;
}

static void survey_peer(struct boundary *boundary, struct loaded_rule *rule)
{
	const char *name = rule->note.names.items[0];
	const struct pd_block *peer = pd_live_find(boundary->survey->live, name);
	AUTO_FREE char *reason = NULL;

	if (!peer)
		reason = pd_format("no boundary called %s is loaded", name);
	else if (peer->flags & ~boundary->block->flags & PD_BLOCK_AUDIT_MODE)
		reason = pd_format("%s is in audit mode, so its tasks count as 'host'", name);
	if (reason)
		report(boundary, rule, NULL, reason, NULL);
}

struct link_search {
	struct boundary *boundary;
	struct loaded_rule *rule;
	const char *glob;
	unsigned count;
};

static bool covers(const struct link_search *search, const char *path)
{
	const struct pd_rule_note *note = &search->rule->note;
	const struct pd_query query = {note->verb,
	                               pd_verb_takes_files(note->verb) ? PD_KIND_FILE : PD_KIND_UNIX_PATH,
	                               pd_verb_right(note->verb),
	                               PD_IF_OWNED,
	                               .path[PD_VIEW_VISIBLE] = path,
	                               .peer.type = PD_PEER_UNKNOWN};
	struct pd_answer answer = pd_evaluate(search->boundary->block, &query);

	return pd_path_match(search->glob, path) || !answer.allowed ||
	       (note->effect == PD_AUDIT && answer.audited);
}

static bool list_if_not_followed(void *context, const struct pd_file_match *match)
{
	struct link_search *search = context;
	AUTO_RESOLVED struct pd_resolved trusted = {0};
	AUTO_FREE char *reason = NULL;

	if (!match->resolved->linked || covers(search, match->resolved->path))
		return true;
	trusted = pd_path_resolve(search->boundary->survey->host, match->named, false);
	if (!trusted.untrusted || search->count++ >= MAX_LISTED_LINKS)
		return true;
	reason = pd_format(
	        "%s leads to %s through a link that a user other than root could have planted, and those "
	        "are not followed",
	        match->named, match->resolved->path);
	report(search->boundary, search->rule, NULL, reason, NULL);
	return true;
}

/* pd_examine() speaks of a user's link only where the rule spells it out. */
static void survey_matched_links(struct boundary *boundary, struct pd_examiner *examiner,
                                 struct loaded_rule *rule)
{
	struct link_search links = {boundary, .rule = rule};

	vec_each(name, &rule->note.names) {
		size_t share = examiner->budget < PD_MAX_SEARCHED ? examiner->budget : PD_MAX_SEARCHED;
		struct pd_file_search search = {examiner->host, true, share, list_if_not_followed,
		                                .context = &links};
		const char *tree = strstr(*name, "/**");
		AUTO_FREE char *start = pd_strndup(*name, tree ? (size_t)(tree - *name) : strlen(*name));
		AUTO_TEXT struct pd_text literal = {0};
		AUTO_RESOLVED struct pd_resolved spelt = {0};

		if (!*start || !*pd_path_literal_start(start, &literal))
			continue;
		spelt = pd_path_resolve(examiner->host, literal.items, false);
		if (spelt.untrusted)
			continue;
		links.glob = *name;
		pd_file_search_run(&search, start);
		examiner->budget -= share - search.budget;
		free(search.unseen);
	}
	if (links.count > MAX_LISTED_LINKS) {
		AUTO_FREE char *reason =
		        pd_format("it matches %u more such links", links.count - MAX_LISTED_LINKS);

		report(boundary, rule, NULL, reason, NULL);
	}
}

/* Returns false if some file system could not be asked. */
static bool survey_path(struct boundary *boundary, struct pd_examiner *examiner, struct loaded_rule *rule,
                        const char *instance)
{
	AUTO_EXAMINATION struct pd_examination found = {0};

	pd_examine(examiner, &rule->note, &found);
	rule->examined = true;
	rule->accounted_for |= found.may_match;
	if (found.fault) {
		report(boundary, rule, instance, found.fault, found.meant);
	} else if (found.unseen && (rule->note.effect == PD_DENY || found.timed_out)) {
		AUTO_FREE char *reason = pd_format("%s, so a link there would go unnoticed", found.unseen);

		report(boundary, rule, instance, reason, NULL);
	}
	if (!examiner->container && rule->note.subject != PD_SUBJECT_FS_PATH &&
	    (rule->note.effect == PD_DENY || rule->note.effect == PD_AUDIT))
		survey_matched_links(boundary, examiner, rule);
	return !found.timed_out;
}

static bool is_about_workloads_files(const struct pd_rule_note *note)
{
	return note->subject == PD_SUBJECT_VISIBLE_PATH || note->subject == PD_SUBJECT_FS_PATH;
}

static void survey_container(struct boundary *boundary, struct pd_host *root, const char *instance)
{
	struct pd_examiner examiner = {root, boundary->block, .container = true, .links = true,
	                               .budget = PD_EXAMINE_BUDGET};
	unsigned *silent = &boundary->survey->silent_roots;
	int patience = *silent < 16 ? PD_HOST_PATIENCE_MS >> *silent : 0;
	bool answers = true;

	pd_host_set_deadline(root,
	                     pd_now_ms() + (patience > LEAST_PATIENCE_MS ? patience : LEAST_PATIENCE_MS));
	vec_each(rule, &boundary->rules) {
		if (!is_about_workloads_files(&rule->note))
			continue;
		if (answers)
			answers = survey_path(boundary, &examiner, rule, instance);
		else
			rule->accounted_for = true;
	}
	*silent += !answers;
}

static void report_unexamined(struct boundary *boundary, const char *instance)
{
	bool reported = false;

	vec_each(rule, &boundary->rules) {
		if (!is_about_workloads_files(&rule->note))
			continue;
		if (!reported)
			report(boundary, rule, instance,
			       "its mount table is too large, so this container was not examined for any rule",
			       NULL);
		reported = rule->accounted_for = true;
	}
}

bool pd_selects_only_containers(const struct pd_block *block)
{
	bool some = false;

	for (struct pd_stored_selector selector = {0}; pd_block_next_selector(block, &selector);) {
		if (!selector.except && !pd_selector_names_containers(selector.type))
			return false;
		some |= !selector.except;
	}
	return some;
}

/* Returns whether some of the boundary's tasks see the host's files, or probably will. */
static bool survey_containers(struct boundary *boundary, const struct pd_instances *instances)
{
	bool wanted = false, on_host = false, in_container = false;

	vec_each(rule, &boundary->rules)
		wanted |= is_about_workloads_files(&rule->note);
	vec_each(instance, instances) {
		AUTO_ROOTS struct pd_roots roots = {0};

		if (!wanted || instance->block != boundary->block)
			continue;
		pd_roots_find(boundary->survey->host, instance->path, &roots);
		on_host |= roots.shares_hosts;
		in_container |= roots.own.count > 0 || roots.too_many_mounts;
		if (roots.too_many_mounts)
			report_unexamined(boundary, instance->path);
		vec_each(root, &roots.own)
			survey_container(boundary, *root, instance->path);
	}
	return on_host || (!in_container && !pd_selects_only_containers(boundary->block));
}

void pd_survey_rules(struct pd_rule_survey *survey, const struct pd_block *block,
                     const struct pd_instances *instances)
{
	struct pd_examiner examiner = {survey->host, block, .links = true, .budget = PD_EXAMINE_BUDGET};
	struct boundary boundary = {.survey = survey, .block = block};
	bool on_host, was = survey->host->as_tasks_see_it;

	/* A second host would wait again for each mount that does not answer. */
	survey->host->as_tasks_see_it = true;
	read_rules(&boundary);
	on_host = survey_containers(&boundary, instances);
	vec_each(rule, &boundary.rules) {
		const struct pd_rule_note *note = &rule->note;

		/* A deny of a socket holds for the host's name of it too. */
		if (note->subject == PD_SUBJECT_BOUNDARY)
			survey_peer(&boundary, rule);
		else if (on_host || note->subject == PD_SUBJECT_HOST_PATH || !pd_verb_takes_files(note->verb))
			survey_path(&boundary, &examiner, rule, NULL);
		if (note->effect == PD_DENY && note->subject != PD_SUBJECT_BOUNDARY && !rule->accounted_for)
			report(&boundary, rule, NULL,
			       rule->examined
			               ? "nothing that it names exists now"
			               : "no container of this boundary is running, so it names nothing now",
			       NULL);
		pd_rule_note_free(&rule->note);
	}
	vec_free(&boundary.rules);
	survey->host->as_tasks_see_it = was;
}
