// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/commands/apply_links.h"

#include "policy-compiler/base/path_glob.h"
#include "policy-compiler/host/facts.h"
#include "policy-compiler/language/rule_note.h"
#include "policy-compiler/language/verb_classes.h"
#include "policy-compiler/language/words.h"
#include "policy-compiler/parse/file_rule.h"
#include "policy-compiler/query/question.h"
#include "policy-compiler/tables/block.h"
#include "userspace/status/rules.h"

#include <string.h>
#include <sys/stat.h>

/* A tenant could otherwise grow a neighbour's tables by a file at each refresh. */
#define MAX_KEPT 64

/* A container may have been given the place under any name, so only a guard or a rule keeps it out. */
static bool may_write(struct pd_host *host, const struct pd_block *block, const char *path)
{
	const struct pd_asker asker = {.host = host, .as_logged = true};
	bool container = pd_selects_only_containers(block), result = true;
	struct pd_diagnostics diagnostics = {0};
	struct pd_question question = {0};
	AUTO_TEXT struct pd_text object = {0};

	pd_text_printf(&object, "owned %s", container ? "host " : "");
	pd_word_path(&object, path, strlen(path));
	if (!pd_question_parse(&question, &asker, PD_WRITE, object.items, (struct pd_position){0},
	                       &diagnostics)) {
		struct pd_answer answer = pd_question_ask(&question, block);

		result = answer.allowed ||
		         (container && answer.reason != PD_BY_RULE && answer.reason != PD_BY_GUARD);
	}
	pd_question_free(&question);
	pd_diagnostics_free(&diagnostics);
	return result;
}

/* An enforcing boundary that may replace the path or a directory above it. A wildcard stands for itself. */
static const char *writer_of(const struct pd_link_review *review, const char *path)
{
	AUTO_FREE char *place = pd_strdup(path);

	for (; *place; *strrchr(place, '/') = '\0')
		for (const struct pd_block *block = NULL; (block = pd_live_next(review->live, block));)
			if (!(block->flags & PD_BLOCK_AUDIT_MODE) && may_write(review->host, block, place))
				return pd_block_name(block);
	return NULL;
}

static const char *writer_of_any(const struct pd_link_review *review, const struct pd_strings *paths)
{
	const char *writer = NULL;

	for (size_t i = 0; i < paths->count && !writer; i++)
		writer = writer_of(review, paths->items[i]);
	return writer;
}

/* A link that has gone stood where the glob or one of its targets now ends. */
static const char *remover_of(const struct pd_link_review *review, const char *glob,
                              const struct pd_links *links)
{
	return writer_of(review, glob) ?: writer_of_any(review, &links->followed) ?: writer_of_any(review, &links->globs);
}

static void decline(struct pd_link_review *review, const char *glob, const char *writer)
{
	if (writer && !review->declined)
		review->declined = pd_format("boundary %s could have changed where %s leads", writer, glob);
}

/* The file may have other boundaries, whose rules are read too. */
static bool has_rule(const struct pd_block *block, const struct pd_rule *rule, const char *glob)
{
	AUTO_FREE char *slashed = pd_format("%s/", glob);

	for (const char *text = NULL; (text = pd_block_note(block, PD_NOTE_RULE, text));) {
		AUTO_RULE_NOTE struct pd_rule_note note = {0};

		if (pd_rule_note_parse(text, &note) && note.effect == rule->effect &&
		    (pd_strings_have(&note.names, glob) || pd_strings_have(&note.names, slashed)))
			return true;
	}
	return false;
}

/* Returns whether the block has a fact about the glob. */
static bool read_targets(const struct pd_block *block, const char *glob, struct pd_strings *targets)
{
	AUTO_FREE char *start = pd_fact_make(PD_FACT_TRUSTED_LINKS, glob, NULL);
	bool known = false;

	for (const char *fact = NULL; (fact = pd_block_note(block, PD_NOTE_FACT, fact));) {
		if (strncmp(fact, start, strlen(start)) != 0)
			continue;
		known = true;
		for (const char *next = fact + strlen(start); *next;) {
			size_t length = 0;
			AUTO_FREE char *target = NULL;

			while (next[length] && strncmp(next + length, ", /", 3) != 0)
				length += next[length] == '\\' && next[length + 1] ? 2 : 1;
			target = pd_strndup(next, length);
			if (!pd_strings_have(targets, target))
				vec_push(targets, pd_strdup(target));
			next += length + (next[length] ? 2 : 0);
		}
	}
	return known;
}

/* One file that is private, or beside an earlier target. A shared library would stop the whole workload. */
static bool is_like_renewal(struct pd_host *host, const char *target, const struct pd_strings *before)
{
	size_t directory = strrchr(target, '/') - target + 1;
	AUTO_TEXT struct pd_text path = {0};
	struct pd_node node;

	if (before->count >= MAX_KEPT || *pd_path_literal_start(target, &path) ||
	    host->inspect(host, path.items, &node) || !S_ISREG(node.mode))
		return false;
	vec_each(earlier, before)
		if (!strncmp(*earlier, target, directory) && !strchr(*earlier + directory, '/'))
			return true;
	return !(node.mode & S_IROTH);
}

static void review_gains(struct pd_link_review *review, const struct pd_rule *rule, const char *glob,
                         const struct pd_links *links, const struct pd_strings *before)
{
	AUTO_STRINGS struct pd_strings spellings = {0};

	pd_path_add_spellings(&spellings, glob);
	vec_each(target, &links->globs) {
		if (review->declined || pd_strings_have(before, *target) ||
		    pd_strings_have(&spellings, *target))
			continue;
		if (pd_strings_have(&links->upward, *target))
			review->declined =
			        pd_format("%s now runs through a link to a directory above that link", glob);
		else if (pd_rule_widens(rule) || !is_like_renewal(review->host, *target, before))
			decline(review, glob, writer_of_any(review, &links->followed));
	}
}

static void review_losses(struct pd_link_review *review, const struct pd_rule *rule, const char *glob,
                          struct pd_links *links, const struct pd_strings *before)
{
	AUTO_STRINGS struct pd_strings lost = {0};

	vec_each(target, before)
		if (!pd_strings_have(&links->globs, *target))
			vec_push(&lost, pd_strdup(*target));
	if (!lost.count)
		return;
	if (pd_rule_widens(rule)) {
		decline(review, glob, writer_of(review, glob) ?: writer_of_any(review, &links->followed));
		return;
	}
	if (!links->met_users && !links->unseen && !remover_of(review, glob, links))
		return;
	if (!review->kept)
		review->kept = pd_format(
		        "%s still covers %s, since a workload or a user could have changed the link", glob,
		        lost.items[0]);
	vec_each(target, &lost)
		vec_push(&links->globs, pd_strdup(*target));
}

static bool allows(const struct pd_block *block, enum pd_verb verb, const char *path)
{
	return pd_evaluate(block,
	                   &(struct pd_query){verb,
	                                      pd_verb_takes_files(verb) ? PD_KIND_FILE : PD_KIND_UNIX_PATH,
	                                      pd_verb_right(verb), PD_IF_OWNED, .path[PD_VIEW_VISIBLE] = path,
	                                      .peer.type = PD_PEER_UNKNOWN})
	        .allowed;
}

/* Shipped rule sets record no facts, so the loaded tables must say where their links led. */
static void review_shipped(const struct pd_link_review *review, const struct pd_rule *rule, const char *glob,
                           struct pd_links *links)
{
	size_t left = 0;

	if (rule->effect != PD_ALLOW || !allows(review->loaded, rule->verb, glob))
		return;
	vec_each(target, &links->globs) {
		if (allows(review->loaded, rule->verb, *target) ||
		    (!pd_strings_have(&links->upward, *target) && !writer_of_any(review, &links->followed)))
			links->globs.items[left++] = *target;
		else
			free(*target);
	}
	links->globs.count = left;
}

static bool review_links(void *context, const struct pd_rule *rule, const char *glob, struct pd_links *links)
{
	struct pd_link_review *review = context;
	AUTO_STRINGS struct pd_strings before = {0};
	bool known;

	if (rule->at.source->shipped) {
		review_shipped(review, rule, glob, links);
		return false;
	}
	known = read_targets(review->loaded, glob, &before);
	if (known || (links->globs.count && has_rule(review->loaded, rule, glob))) {
		review_gains(review, rule, glob, links, &before);
		review_losses(review, rule, glob, links, &before);
	}
	return known;
}

static void review_devices(struct pd_link_review *review)
{
	for (const char *fact = NULL; (fact = pd_block_note(review->loaded, PD_NOTE_FACT, fact));) {
		AUTO_FREE char *change = *fact == PD_FACT_DEVICE ? pd_fact_check(review->host, fact) : NULL;
		AUTO_FREE char *glob = NULL;
		CLEANUP(pd_links_free) struct pd_links links = {0};
		size_t budget = PD_LOOK_UP_BUDGET;

		if (!change)
			continue;
		glob = pd_strndup(fact + 1, strcspn(fact + 1, "\t"));
		pd_links_find(review->host, glob, &budget, &links);
		decline(review, glob, remover_of(review, glob, &links));
	}
}

struct pd_policy *pd_link_review_parse(struct pd_link_review *review, const struct pd_version *version)
{
	struct pd_policy *policy;

	review_devices(review);
	pd_file_rule_set_reviewer(review_links, review);
	policy = pd_version_parse(review->host, version, NULL);
	pd_file_rule_set_reviewer(NULL, NULL);
	return policy;
}

void pd_link_review_free(struct pd_link_review *review)
{
	free(review->declined);
	free(review->kept);
}
