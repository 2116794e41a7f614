// SPDX-License-Identifier: GPL-2.0-only
/* Every wildcard here is our own: what the workload named goes through pd_word_path(), or is plain. */
#include "userspace/learn/paths.h"

#include "policy-compiler/base/path_glob.h"
#include "policy-compiler/language/words.h"
#include "userspace/learn/names.h"
#include "userspace/learn/widening.h"

#include <string.h>
#include <sys/stat.h>

/* With fewer files than these, naming each is as easy to read. */
#define MANY_IN_DIRECTORY 8
#define MANY_IN_TREE 16
#define LONGEST_FOLD 96

struct path_rule {
	char *object;
	char *wider; /* or NULL */
};

struct verb_pass {
	const struct pd_lesson *lesson;
	enum pd_verb verb;
	VEC(struct path_rule) rules;
};

static bool is_pending(const struct verb_pass *pass, const struct pd_use *use)
{
	return !use->settled && use->verb == pass->verb && pd_use_has_path(use);
}

static uint32_t rights_given_by(enum pd_verb verb)
{
	return pd_verb_right(verb) | pd_verb_implied_rights(verb);
}

/* Both verbs take paths, and so their rights are distinct. */
static bool implies(enum pd_verb allowed, enum pd_verb verb)
{
	return rights_given_by(allowed) & pd_verb_right(verb);
}

/* Code is named file by file, and so are sockets. */
static bool may_cover_directories(enum pd_verb verb)
{
	return pd_verb_class(verb) == PD_ON_FILES && !implies(verb, PD_LOAD);
}

static void add_rule(struct verb_pass *pass, const char *glob, const char *wider)
{
	AUTO_TEXT struct pd_text start = {0};
	const char *rest = pd_path_literal_start(glob, &start);
	bool on_files = pd_verb_class(pass->verb) == PD_ON_FILES;
	bool owned = on_files && pd_path_is_scratch(start.items) && *rest;
	const struct pd_uses *uses = pass->lesson->uses;
	const char *prefix;

	for (struct pd_use **use = NULL; owned && (use = pd_uses_next(uses, start.items, use));)
		owned = !is_pending(pass, *use) || (*use)->conditions & PD_IF_OWNED ||
		        !pd_path_match(glob, (*use)->text);
	for (struct pd_use **use = NULL; (use = pd_uses_next(uses, start.items, use));)
		if (!(*use)->settled && pd_use_has_path(*use) && implies(pass->verb, (*use)->verb) &&
		    (!owned || (*use)->conditions & PD_IF_OWNED))
			(*use)->settled = pd_path_match(glob, (*use)->text);
	prefix = !on_files ? "unix " : owned ? "owned " : "";
	vec_push(&pass->rules,
	         (struct path_rule){pd_format("%s%s", prefix, glob),
	                            wider && strcmp(wider, glob) != 0 ? pd_format("%s%s", prefix, wider)
	                                                              : NULL});
}

static bool widen(struct verb_pass *pass, const char *directory, const char *names)
{
	AUTO_TEXT struct pd_text glob = {0};

	if (!pd_widening_is_safe(pass->lesson, pass->verb, directory, names))
		return false;
	pd_word_path(&glob, directory, strlen(directory));
	pd_text_printf(&glob, "/%s", names);
	add_rule(pass, glob.items, NULL);
	return true;
}

/* Tries the tree, or else each extension that many of the directory's own files have. */
static void widen_directory(struct verb_pass *pass, const char *directory)
{
	AUTO_FREE char *start = pd_format("%s/", directory);
	AUTO_STRINGS struct pd_strings tried = {0};
	const char *last = "";
	VEC(const char *) extensions = {0};
	size_t count = 0, in_child = 0, in_largest_child = 0;

	for (struct pd_use **use = NULL; (use = pd_uses_next(pass->lesson->uses, start, use));) {
		const char *rest = (*use)->text + strlen(start);

		if (!is_pending(pass, *use) || !strcmp(last, rest))
			continue;
		in_child = strncmp(last, rest, strcspn(rest, "/") + 1) ? 1 : in_child + 1;
		in_largest_child = in_child > in_largest_child ? in_child : in_largest_child;
		last = rest;
		count++;
		if (!strchr(last, '/') && *pd_name_extension(last))
			vec_push(&extensions, pd_name_extension(last));
	}
	/* If nearly all lie in one subdirectory, that is the tree to try. */
	if (count >= MANY_IN_TREE && count - in_largest_child >= MANY_IN_DIRECTORY &&
	    widen(pass, directory, "**"))
		extensions.count = 0;
	vec_each(extension, &extensions) {
		size_t alike = 0;

		if (pd_strings_have(&tried, *extension) || tried.count == MANY_IN_TREE)
			continue;
		vec_push(&tried, pd_strdup(*extension));
		vec_each(other, &extensions)
			alike += !strcmp(*other, *extension);
		if (alike >= MANY_IN_DIRECTORY) {
			AUTO_FREE char *names = pd_format("*%s", *extension);

			widen(pass, directory, names);
		}
	}
	vec_free(&extensions);
}

/* Goes through each directory once, from the top. */
static void widen_directories(struct verb_pass *pass)
{
	const char *previous = "";

	vec_each(use, &pass->lesson->uses->list) {
		const char *path = (*use)->text;

		if (!is_pending(pass, *use))
			continue;
		for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
			AUTO_FREE char *directory = pd_strndup(path, slash - path);

			if (strncmp(previous, path, slash - path + 1) != 0 &&
			    !pd_directory_is_shared(directory))
				widen_directory(pass, directory);
		}
		previous = path;
	}
}

static bool exists(const struct pd_lesson *lesson, const char *path)
{
	struct pd_node node;

	return lesson->view && !lesson->view->inspect(lesson->view, path, &node);
}

static bool came_and_went(const struct pd_lesson *lesson, const char *path)
{
	return pd_uses_find(lesson->uses, path, PD_EVENT_CREATES) &&
	       !pd_uses_find(lesson->uses, path, PD_EVENT_DIRECTORY) && !exists(lesson, path);
}

/* A glob for the last name of `path`, or NULL if only that name will do. */
static char *name_glob(const struct verb_pass *pass, const char *path, bool in_changing_directory)
{
	const struct pd_lesson *lesson = pass->lesson;
	const char *name = strrchr(path, '/') + 1;
	AUTO_FREE char *directory = pd_strndup(path, name - 1 - path);
	bool scratch = pd_path_is_scratch(directory);
	char *glob = NULL;

	if (scratch && came_and_went(lesson, path))
		glob = pd_name_any_fleeting(name);
	/* O_TMPFILE names a file by its inode's number. */
	else if (pd_uses_find(lesson->uses, path, PD_EVENT_CREATES) ||
	         (*name == '#' && !exists(lesson, path)))
		glob = scratch || !exists(lesson, path) ? pd_name_any_temporary(name)
		                                        : pd_name_any_generated(name);
	else if (pass->verb == PD_LOAD)
		return pd_name_any_version(name);
	if (!glob || in_changing_directory || (scratch && pd_matches_only_leftovers(lesson, directory, glob)))
		return glob;
	if (exists(lesson, *directory ? directory : "/") ? pd_generated_names_are_own(lesson, directory, glob)
	                                                 : !pd_directory_is_shared(directory))
		return glob;
	free(glob);
	return NULL;
}

/* All that lies in a directory of the workload's making is its own, unless somebody has put more there. */
static bool is_own_tree(const struct verb_pass *pass, const char *path)
{
	const struct pd_lesson *lesson = pass->lesson;

	return pd_uses_find(lesson->uses, path, PD_EVENT_CREATES | PD_EVENT_DIRECTORY) &&
	       !pd_directory_is_shared(path) &&
	       (!exists(lesson, path) || pd_widening_is_safe(lesson, PD_WRITE, path, "**"));
}

bool pd_use_proc_glob(const struct pd_use *use, struct pd_text *glob)
{
	const char *name = pd_use_has_path(use) ? pd_path_below(use->text, "/proc") : NULL;

	if (!name || !*name || strspn(name + 1, "0123456789") != pd_name_length(name))
		return false;
	pd_text_printf(glob, use->conditions & PD_IF_PROC_SELF ? "/proc/self" : "/proc/[0-9]*");
	while (*(name += pd_name_length(name) + 1)) {
		if (strspn(name + 1, "0123456789") == pd_name_length(name))
			pd_text_printf(glob, "/*");
		else
			pd_word_path(glob, name, pd_name_length(name) + 1);
	}
	return true;
}

static void add_name(struct pd_text *glob, const char *name, const char *wild)
{
	if (wild)
		pd_text_printf(glob, "/%s", wild);
	else
		pd_word_path(glob, name, pd_name_length(name) + 1);
}

/* Appends the rule's glob, and the wider one that a comment may offer. */
static void add_path_globs(const struct verb_pass *pass, const char *path, struct pd_text *glob,
                           struct pd_text *wider)
{
	bool changing = false;

	for (const char *name = path; *name; name += pd_name_length(name) + 1) {
		size_t start = name - path, length = pd_name_length(name) + 1;
		AUTO_FREE char *so_far = pd_strndup(path, start + length),
		               *directory = pd_strndup(path, start);
		AUTO_FREE char *wild = name_glob(pass, so_far, changing);
		AUTO_FREE char *offered = wild ? NULL
		                               : pd_wider_name(pass->lesson, pass->verb, directory,
		                                               so_far + start + 1, !name[length]);

		changing |= wild != NULL;
		add_name(glob, name, wild);
		add_name(wider, name, wild ?: offered);
		if (may_cover_directories(pass->verb) && is_own_tree(pass, so_far)) {
			pd_text_printf(glob, "/**");
			pd_text_printf(wider, "/**");
			return;
		}
	}
}

/* With `only_wild`, those that are just a path are left pending. */
static void name_each(struct verb_pass *pass, bool only_wild)
{
	vec_each(use, &pass->lesson->uses->list) {
		AUTO_TEXT struct pd_text glob = {0}, exact = {0}, wider = {0};

		if (!is_pending(pass, *use))
			continue;
		pd_word_path(&exact, (*use)->text, (*use)->length);
		if (!pd_use_proc_glob(*use, &glob))
			add_path_globs(pass, (*use)->text, &glob, &wider);
		if (only_wild && (!glob.count || !strcmp(glob.items, exact.items)))
			continue;
		add_rule(pass, only_wild ? glob.items : exact.items, wider.items);
		(*use)->settled = true;
	}
}

static int compare_offers(const struct path_rule *one, const struct path_rule *other)
{
	return strcmp(one->wider ?: "", other->wider ?: "");
}

static int compare_by_directory(const void *left, const void *right)
{
	const char *one = ((const struct path_rule *)left)->object,
	           *other = ((const struct path_rule *)right)->object;
	size_t one_length = strrchr(one, '/') - one, other_length = strrchr(other, '/') - other;

	return memcmp(one, other, one_length < other_length ? one_length : other_length)
	               ?: (one_length > other_length) - (one_length < other_length) ?: compare_offers(left, right) ?: strcmp(one, other);
}

static bool may_be_folded(const char *object)
{
	const char *name = strrchr(object, '/') + 1;

	return *name && !strpbrk(name, " ,\\") && !strstr(name, "**");
}

/* Names in one directory share a line, in braces. */
static void fold(struct verb_pass *pass, struct pd_proposal *proposal)
{
	const struct path_rule *rules = pass->rules.items;

	if (!rules)
		return;
	qsort(pass->rules.items, pass->rules.count, sizeof(*rules), compare_by_directory);
	for (size_t first = 0, next; first < pass->rules.count; first = next) {
		const char *object = rules[first].object;
		int start = (int)(strrchr(object, '/') + 1 - object);
		AUTO_TEXT struct pd_text names = {0};

		for (next = first + 1; next < pass->rules.count; next++) {
			const char *other = rules[next].object;

			if (!strcmp(other, rules[next - 1].object))
				continue;
			if (!may_be_folded(object) || !may_be_folded(other) ||
			    strncmp(other, object, start) != 0 || strchr(other + start, '/') ||
			    compare_offers(&rules[first], &rules[next]) ||
			    strlen(object) + names.count + strlen(other + start) > LONGEST_FOLD)
				break;
			pd_text_printf(&names, ",%s", other + start);
		}
		pd_proposal_allow(
		        proposal, pass->verb,
		        names.count ? pd_format("%.*s{%s%s}", start, object, object + start, names.items)
		                    : pd_strdup(object),
		        rules[first].wider ? pd_strdup(rules[first].wider) : NULL);
	}
}

static void propose_verb(struct pd_proposal *proposal, const struct pd_lesson *lesson, enum pd_verb verb)
{
	struct verb_pass pass = {.lesson = lesson, .verb = verb};

	name_each(&pass, true);
	if (may_cover_directories(verb))
		widen_directories(&pass);
	name_each(&pass, false);
	fold(&pass, proposal);
	vec_each(rule, &pass.rules) {
		free(rule->object);
		free(rule->wider);
	}
	vec_free(&pass.rules);
}

void pd_propose_paths(struct pd_proposal *proposal, const struct pd_lesson *lesson)
{
	/* The verbs that give more rights go first, since their rules settle uses of the weaker ones too. */
	for (int rights = PD_RIGHT_BITS; rights > 0; rights--) {
		for (enum pd_verb verb = 0; verb < PD_VERBS; verb++) {
			if (__builtin_popcount(rights_given_by(verb)) == rights)
				propose_verb(proposal, lesson, verb);
		}
	}
}
