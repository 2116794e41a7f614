// SPDX-License-Identifier: GPL-2.0-only
#include "policy-compiler/parse/file_rule.h"

#include "policy-compiler/base/path_glob.h"
#include "policy-compiler/host/facts.h"
#include "policy-compiler/host/host_view.h"
#include "policy-compiler/host/symlinks.h"
#include "policy-compiler/language/file_systems.h"
#include "policy-compiler/language/path_syntax.h"
#include "policy-compiler/language/rights.h"
#include "policy-compiler/language/words.h"
#include "policy-compiler/objects/object.h"
#include "policy-compiler/parse/file_checks.h"

#include <string.h>

struct builder {
	struct pd_parser *parser;
	struct pd_rule_set *set;
	struct pd_rule *rule;
	struct pd_error_place place;
	bool visible, host; /* the views that it is about, unless `magic` names a type */
	uint32_t magic;
	uint8_t conditions;
	struct pd_path_patterns written, linked;
	struct pd_strings followed;
	struct pd_strings globs; /* as in struct pd_rule_note */
};

static pd_link_reviewer *reviewer;
static void *reviewers_context;

void pd_file_rule_set_reviewer(pd_link_reviewer *review, void *context)
{
	reviewer = review;
	reviewers_context = context;
}

static void builder_free(struct builder *builder)
{
	vec_free(&builder->written);
	vec_free(&builder->linked);
	pd_strings_free(&builder->followed);
	pd_strings_free(&builder->globs);
}

static bool is_shipped(const struct builder *builder)
{
	return builder->rule->at.source->shipped;
}

static bool is_tenants(const struct builder *builder)
{
	return builder->parser->options.tenant && !is_shipped(builder);
}

bool pd_rule_widens(const struct pd_rule *rule)
{
	return rule->effect == PD_ALLOW || rule->effect == PD_LIFT || rule->effect == PD_OWN;
}

static int add_pattern(struct builder *builder, struct pd_path_patterns *patterns,
                       struct pd_path_pattern pattern)
{
	struct pd_parser *parser = builder->parser;

	/* A long glob takes as much room as several short ones. */
	parser->patterns += 1 + strlen(pattern.glob) / 64;
	if (parser->patterns > PD_MAX_POLICY_PATTERNS) {
		parser->exhausted = true;
		return pd_wrong(&builder->place, "cover many names with one glob",
		                "with braces, links and mounts, the policy has more than %u paths",
		                PD_MAX_POLICY_PATTERNS);
	}
	pattern.glob = pd_keep(parser, pd_strdup(pattern.glob));
	pattern.conditions |= builder->conditions;
	vec_push(patterns, pattern);
	return 0;
}

static int add_visible(struct builder *builder, struct pd_path_patterns *patterns, const char *glob)
{
	AUTO_STRINGS struct pd_strings spellings = {0};
	AUTO_FREE char *own = pd_path_in_own_proc(glob, "[0-9]*");

	if (own)
		return add_pattern(builder, patterns,
		                   (struct pd_path_pattern){.glob = own, .conditions = PD_IF_PROC_SELF});
	pd_path_add_spellings(&spellings, glob);
	vec_each(spelling, &spellings)
		if (add_pattern(builder, patterns, (struct pd_path_pattern){.glob = *spelling}))
			return -EINVAL;
	return 0;
}

static int add_host(struct builder *builder, struct pd_path_patterns *patterns, const char *glob)
{
	CLEANUP(pd_host_view_free) struct pd_host_view view = {0};
	bool guard = is_shipped(builder);
	int result = pd_host_view_add(builder->parser->host, glob, guard, &view);

	if (result)
		return pd_wrong(&builder->place, "mount /proc", "cannot list the host's mounts: %s",
		                strerror(-result));
	if (view.unidentified && !guard)
		return pd_wrong(&builder->place,
		                "a tmpfs is known by its root, which must be mounted where you may look",
		                "cannot identify the %s mounted at %s", view.unidentified->type,
		                view.unidentified->point);
	if (view.unidentified)
		pd_diagnose(
		        builder->place.diagnostics, PD_SEVERITY_WARNING, (struct pd_position){0},
		        "cannot identify the %s mounted at %s, so the guards do not know its files under other names",
		        view.unidentified->type, view.unidentified->point);
	/* A stale exception only denies more, and the guard's own facts cover the same mounts. */
	if (!guard || !pd_rule_widens(builder->rule))
		pd_note_add(builder->parser, builder->set, PD_NOTE_FACT,
		            pd_fact_make(guard ? PD_FACT_GUARD_MOUNTS : PD_FACT_MOUNTS, glob,
		                         view.lasting.items));
	vec_each(pattern, &view.patterns)
		if (add_pattern(builder, patterns, *pattern))
			return -EINVAL;
	return 0;
}

static int add_views(struct builder *builder, struct pd_path_patterns *patterns, const char *glob)
{
	if (builder->visible && add_visible(builder, patterns, glob))
		return -EINVAL;
	return builder->host ? add_host(builder, patterns, glob) : 0;
}

static int add_links(struct builder *builder, const char *glob)
{
	AUTO_STRINGS struct pd_strings spellings = {0};
	CLEANUP(pd_links_free) struct pd_links links = {0};
	AUTO_TEXT struct pd_text answer = {0};
	struct pd_parser *parser = builder->parser;
	size_t before = builder->linked.count;
	bool watched;

	pd_links_find(parser->host, glob, &parser->look_up_budget, &links);
	watched = reviewer && reviewer(reviewers_context, builder->rule, glob, &links);
	if (links.globs.count)
		pd_path_add_spellings(&spellings, glob);
	vec_each(target, &links.globs) {
		AUTO_TEXT struct pd_text path = {0};
		bool respelt = pd_strings_have(&spellings, *target);
		bool covered = !*pd_path_literal_start(*target, &path) && pd_path_match(glob, path.items);

		if (builder->visible && !respelt && !covered &&
		    add_visible(builder, &builder->linked, *target))
			return -EINVAL;
		if (builder->host &&
		    add_host(builder, respelt ? &builder->written : &builder->linked, *target))
			return -EINVAL;
	}
	vec_each(link, &links.followed)
		if (builder->linked.count > before &&
		    (is_shipped(builder) ? builder->rule->effect == PD_ALLOW : pd_rule_widens(builder->rule)))
			vec_push(&builder->followed, pd_strdup(*link));
	if (is_shipped(builder)) {
		pd_file_rule_tell_silent_mount(parser, &links);
		return 0;
	}

	/* A link that appears later takes a file out from under a deny, so there even "none" is worth
	 * recording. */
	pd_fact_add_links(&answer, glob, &links.globs);
	if ((answer.count || watched || !pd_rule_widens(builder->rule)) && links.unseen_error != -E2BIG)
		pd_note_add(parser, builder->set, PD_NOTE_FACT,
		            pd_fact_make(PD_FACT_TRUSTED_LINKS, glob, answer.items));
	pd_file_rule_tell_links(parser, builder->rule, glob, &links);
	return 0;
}

static bool is_of_image(const struct builder *builder)
{
	return builder->conditions & PD_IF_IMAGE && !builder->rule->personal;
}

static int add_glob(struct builder *builder, const char *written)
{
	AUTO_FREE char *glob = pd_path_normalize(written, &builder->place);

	if (!glob)
		return -EINVAL;
	vec_push(&builder->globs, pd_format("%s%s", glob,
	                                    glob[1] && written[strlen(written) - 1] == '/' &&
	                                                    !pd_path_match("/**/\\*\\*", glob)
	                                            ? "/"
	                                            : ""));
	if (builder->magic)
		return add_pattern(
		        builder, &builder->written,
		        (struct pd_path_pattern){.view = PD_VIEW_FS, .magic = builder->magic, .glob = glob});
	if (is_of_image(builder))
		return add_visible(builder, &builder->written, glob);
	if (!is_shipped(builder) && pd_file_rule_check(builder->parser, builder->rule, glob))
		return -EINVAL;
	if (is_tenants(builder))
		return add_visible(builder, &builder->written, glob);
	if (builder->parser->options.off_node)
		return add_views(builder, &builder->written, glob);
	return add_views(builder, &builder->written, glob) ?: add_links(builder, glob);
}

static int take_file_system(struct builder *builder, const char **text)
{
	AUTO_FREE char *type = pd_strndup(*text, strcspn(*text, " \t"));
	VEC(const char *) names = {0};

	builder->magic = pd_file_system_magic(type);
	if (builder->magic && !strchr(type, '.')) {
		*text = pd_after_keyword(*text, type);
		*text = **text ? *text : "/**";
		return 0;
	}
	for (const struct pd_file_system *known = pd_file_systems; known->name; known++)
		vec_push(&names, known->name);
	pd_diagnose(builder->place.diagnostics, PD_SEVERITY_ERROR, builder->place.at,
	            "unknown file system type '%.80s'", type);
	pd_suggest_word(builder->place.diagnostics, type, names.items, names.count);
	vec_free(&names);
	return -EINVAL;
}

static bool take_keyword(const char **text, const char *keyword)
{
	const char *rest = pd_after_keyword(*text, keyword);

	if (rest)
		*text = rest;
	return rest;
}

/* Its paths are those of an image, so the host's links say nothing about them. */
static int take_image(struct builder *builder, const char **text)
{
	if (builder->rule->effect != PD_ALLOW)
		return pd_wrong(
		        &builder->place, "name the paths instead",
		        "'image' is only for allow, since with some storage drivers it matches nothing");
	builder->conditions |= PD_IF_IMAGE;
	builder->visible = true;
	*text = **text ? *text : "/**";
	return 0;
}

static int take_personal(struct builder *builder)
{
	if (!pd_rule_grants(builder->rule))
		return pd_wrong(&builder->place, "allow what is personal, under 'default: deny'",
		                "'personal' is only for allow and a waiver's 'only'");
	if (builder->rule->verb == PD_CONNECT)
		return pd_wrong(&builder->place, "write 'unix self' for the instance's own sockets",
		                "'personal' is not for 'connect'");
	builder->conditions |= PD_IF_PERSONAL;
	builder->rule->personal = true;
	return 0;
}

static int take_prefixes(struct builder *builder, const char **text)
{
	static const struct {
		const char *word;
		enum pd_condition condition;
	} guards_words[] = {
	        {"set-id", PD_IF_SET_ID},     {"grants-id", PD_IF_GRANTS_ID}, {"mounted", PD_IF_HOST_MOUNT},
	        {"broad", PD_IF_BROAD_MOUNT}, {"in-root", PD_IF_IN_ROOT},
	};
	const struct pd_rule *rule = builder->rule;

	for (size_t i = 0; rule->effect == PD_GUARD && i < ARRAY_SIZE(guards_words); i++)
		if (take_keyword(text, guards_words[i].word))
			builder->conditions |= guards_words[i].condition;
	if (pd_verb_takes_files(rule->verb) && take_keyword(text, "image"))
		return take_image(builder, text);
	if (take_keyword(text, "personal") && take_personal(builder))
		return -EINVAL;
	if (pd_verb_takes_files(rule->verb) && take_keyword(text, "owned"))
		builder->conditions |= PD_IF_OWNED;
	if (pd_verb_takes_files(rule->verb) && take_keyword(text, "fs"))
		return take_file_system(builder, text);
	builder->visible = !take_keyword(text, "host");
	builder->host = !builder->visible || (!pd_verb_takes_files(rule->verb) && !pd_rule_widens(rule) &&
	                                      !(builder->conditions & PD_IF_BROAD_MOUNT));
	if (!builder->visible && is_tenants(builder))
		return pd_wrong(&builder->place, "name the path under which the pod sees it",
		                "a Boundary cannot name the host's files");
	if (!builder->visible && rule->effect == PD_ALLOW)
		return pd_wrong(&builder->place, "allow the path under which the workload sees it",
		                "'host' is only for deny, audit, quiet and a waiver's 'only'");
	return 0;
}

/* Returns the text with $WORKDIR replaced, to be freed, or NULL. */
static char *substitute(struct builder *builder, const char *text)
{
	const char *rest = pd_path_below(text, "$WORKDIR") ?: pd_path_below(text, "${WORKDIR}");
	const char *workdir = builder->parser->options.workdir;
	struct pd_text glob = {0};

	if (!rest)
		return pd_strdup(text);
	builder->set->names_workdir = true;
	if (!workdir) {
		(void)pd_wrong(&builder->place, "write the directory out",
		               "$WORKDIR has a value only under 'paddock run'");
		return NULL;
	}
	pd_word_path(&glob, workdir, strlen(workdir));
	pd_text_add(&glob, rest, strlen(rest));
	return pd_text_take(&glob);
}

static enum pd_subject subject_of(const struct builder *builder)
{
	if (builder->magic)
		return PD_SUBJECT_FS_PATH;
	return builder->visible ? PD_SUBJECT_VISIBLE_PATH : PD_SUBJECT_HOST_PATH;
}

static void finish(struct builder *builder, struct pd_object *object)
{
	*object = (struct pd_object){.type = PD_OBJECT_PATHS};
	vec_reserve(&object->paths, builder->written.count + builder->linked.count);
	vec_each(pattern, &builder->written)
		vec_push(&object->paths, *pattern);
	vec_each(pattern, &builder->linked)
		vec_push(&object->paths, *pattern);
	pd_keep(builder->parser, object->paths.items);
	vec_each(link, &builder->followed)
		vec_push(&builder->set->widenings,
		         (struct pd_widening){object->paths.items, builder->written.count,
		                              pd_keep_copy(builder->parser, *link)});
}

static const struct pd_strings *keep_globs(const struct builder *builder)
{
	struct pd_strings *globs = pd_keep(builder->parser, pd_alloc(1, sizeof(*globs)));

	vec_each(glob, &builder->globs)
		vec_push(globs, pd_keep(builder->parser, pd_strdup(*glob)));
	pd_keep(builder->parser, globs->items);
	return globs;
}

int pd_file_rule_parse(struct pd_parser *parser, struct pd_rule_set *set, struct pd_rule *rule,
                       const char *text)
{
	static const char *const words[] = {
	        [PD_OBJECT_ANY] = "any", [PD_OBJECT_MEMFD] = "memfd", [PD_OBJECT_FOREIGN] = "foreign"};
	CLEANUP(builder_free)
	struct builder builder = {
	        .parser = parser, .set = set, .rule = rule, .place = {parser->diagnostics, rule->at}};
	AUTO_STRINGS struct pd_strings globs = {0};
	int word = pd_verb_takes_files(rule->verb) ? pd_word_find(text, words, ARRAY_SIZE(words)) : -1;
	AUTO_FREE char *substituted = NULL;

	if (word >= 0) {
		rule->object = (struct pd_object){.type = word};
		return 0;
	}
	if (take_prefixes(&builder, &text) || !(substituted = substitute(&builder, text)) ||
	    (strchr("/{", substituted[0]) && pd_path_check_written(substituted, &builder.place)) ||
	    pd_braces_expand(substituted, &parser->brace_budget, &globs, &builder.place))
		return -EINVAL;
	vec_each(glob, &globs)
		if (add_glob(&builder, *glob))
			return -EINVAL;
	finish(&builder, &rule->object);
	rule->globs = rule->effect == PD_GUARD ? keep_globs(&builder) : NULL;
	if (is_of_image(&builder))
		return 0;
	pd_rule_note_add(parser, set, rule,
	                 (struct pd_rule_note){.subject = subject_of(&builder),
	                                       .magic = builder.magic,
	                                       .names = builder.globs});
	return 0;
}
