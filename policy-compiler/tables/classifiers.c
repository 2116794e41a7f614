// SPDX-License-Identifier: GPL-2.0-only
#include "policy-compiler/tables/classifiers.h"

#include "policy-compiler/tables/clauses.h"
#include "policy-compiler/tables/number_automaton.h"

/* The classifier for one state's wildcards. */
struct request {
	struct pd_classifiers *classifiers;
	const struct pd_text_uses *wildcards;
	struct pd_words texts;
	struct pd_words tags;     /* by text: the first that leads to the same positions */
	struct pd_words deciding; /* the texts that can change a verdict */
	/* All that the classifier depends on, and the part of it that is about those texts. */
	struct pd_words key, deciding_key;
	struct pd_classifier classifier;
};

static size_t first_use(const struct pd_text_uses *uses, uint32_t text)
{
	size_t low = 0, high = uses->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (uses->items[middle].text < text)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

struct pd_text_uses pd_text_uses_of(const struct pd_text_uses *uses, uint32_t text)
{
	size_t first = first_use(uses, text), count = first_use(uses, text + 1) - first;

	return (struct pd_text_uses){.items = count ? uses->items + first : NULL, .count = count};
}

static int compare_texts(const void *left, const void *right)
{
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;

	return (a > b) - (a < b);
}

static bool has_text(const struct pd_words *set, uint32_t text)
{
	return set->count && bsearch(&text, set->items, set->count, sizeof(text), compare_texts);
}

static uint32_t clause_of(const struct pd_classifiers *classifiers, const struct pd_text_use *use)
{
	return classifiers->automaton->segments.items[use->position].clause;
}

/* Where a component that matches leads. */
static uint32_t target_of(const struct pd_classifiers *classifiers, const struct pd_text_use *use)
{
	return use->position + !classifiers->automaton->segments.items[use->position].repeats;
}

static bool is_subsumed(const struct pd_classifiers *classifiers, const struct pd_text_use *use,
                        const struct pd_text_uses *wider)
{
	vec_each(other, wider)
		if (pd_builder_spend(classifiers->builder, 8) &&
		    pd_pruning_subsumes(classifiers->pruning, target_of(classifiers, other),
		                        target_of(classifiers, use)))
			return true;
	return false;
}

static bool text_covers(void *context, uint32_t wider_text, uint32_t text)
{
	const struct request *request = context;
	struct pd_text_uses wider, uses;

	if (wider_text == text)
		return true;
	wider = pd_text_uses_of(request->wildcards, wider_text);
	uses = pd_text_uses_of(request->wildcards, text);
	vec_each(use, &uses)
		if (!is_subsumed(request->classifiers, use, &wider))
			return false;
	return true;
}

static void text_dropped(void *context, uint32_t wider_text, uint32_t text)
{
	struct request *request = context;
	struct pd_words *unseen = &request->classifier.unseen;

	if (wider_text == text || has_text(unseen, text))
		return;
	vec_push(unseen, text);
	pd_words_make_set(unseen);
	pd_builder_spend(request->classifiers->builder, 8 * unseen->count);
}

/* Adds to the key what pruning makes of a text's uses. Returns the number of the set of their targets. */
static uint32_t describe_targets(struct request *request, const struct pd_text_uses *uses,
                                 struct pd_interned *target_sets)
{
	const struct pd_classifiers *classifiers = request->classifiers;
	struct pd_words targets = {0};
	uint32_t number;

	vec_push(&request->key, (uint32_t)uses->count);
	vec_each(use, uses) {
		const struct pd_pruned_position *target =
		        &classifiers->pruning->positions.items[target_of(classifiers, use)];

		vec_push(&targets, target->canonical);
		vec_push(&request->key, pd_clause_force(classifiers->builder, target->tag));
		vec_push(&request->key, target->rest);
	}
	pd_words_make_set(&targets);
	number = pd_intern(target_sets, targets.items, targets.count);
	vec_free(&targets);
	return number;
}

static bool decides(const struct pd_classifiers *classifiers, const struct pd_text_uses *uses)
{
	const struct pd_builder *builder = classifiers->builder;

	vec_each(use, uses)
		if (pd_entry_decides(builder, &builder->clauses.items[clause_of(classifiers, use)].entry))
			return true;
	return false;
}

static void describe(struct request *request)
{
	struct pd_interned target_sets = {0};
	struct pd_words first_texts = {0}; /* by set of targets */

	vec_each(use, request->wildcards)
		vec_push(&request->texts, use->text);
	pd_words_make_set(&request->texts);
	vec_each(text, &request->texts) {
		struct pd_text_uses uses = pd_text_uses_of(request->wildcards, *text);
		bool deciding = decides(request->classifiers, &uses);
		size_t start = request->key.count;
		uint32_t tag = *text;

		if (request->classifiers->builder->prunes) {
			uint32_t number = describe_targets(request, &uses, &target_sets);

			if (number < first_texts.count)
				tag = first_texts.items[number];
			else
				vec_push(&first_texts, tag);
		}
		vec_push(&request->tags, tag);
		pd_words_add(&request->key, (const uint32_t[]){*text, tag, deciding}, 3);
		if (deciding) {
			vec_push(&request->deciding, *text);
			pd_words_add(&request->deciding_key, request->key.items + start,
			             request->key.count - start);
		}
	}
	pd_interned_free(&target_sets);
	vec_free(&first_texts);
}

static uint32_t class_of(void *context, const struct pd_words *texts)
{
	return pd_intern(context, texts->items, texts->count);
}

static void build_rows(struct request *request)
{
	struct pd_builder *builder = request->classifiers->builder;
	struct pd_number_patterns patterns = {.order = {text_covers, text_dropped, request}};
	struct pd_classifier *classifier = &request->classifier;
	struct pd_text_uses blamed;
	uint32_t culprit = 0;

	for (size_t i = 0; i < request->texts.count; i++) {
		size_t length;
		const char *glob = pd_interned_bytes(&request->classifiers->automaton->texts,
		                                     request->texts.items[i], &length);

		if (pd_builder_spend(builder, 50 * length))
			pd_number_add_glob(&patterns, glob, length, request->tags.items[i]);
	}
	classifier->step = pd_number_build(builder, &patterns, class_of, &classifier->classes, &culprit);
	blamed = pd_text_uses_of(request->wildcards, culprit);
	if (builder->exhausted && blamed.count && !builder->culprit)
		builder->culprit = clause_of(request->classifiers, blamed.items) + 1;
}

static void find_deciding_matches(struct request *request)
{
	struct pd_classifier *classifier = &request->classifier;
	struct pd_interned seen = {0};
	struct pd_words matches = {0};

	for (uint32_t number = 0; number < pd_interned_count(&classifier->classes); number++) {
		size_t count, known = pd_interned_count(&seen);
		const uint32_t *texts = pd_interned_words(&classifier->classes, number, &count);

		matches.count = 0;
		for (size_t i = 0; i < count; i++)
			if (has_text(&request->deciding, texts[i]))
				vec_push(&matches, texts[i]);
		vec_push(&classifier->deciding_matches,
		         pd_intern(&seen, matches.items, matches.count) < known
		                 ? 0
		                 : 1 + pd_intern(&request->classifiers->automaton->deciding_matches,
		                                 matches.items, matches.count));
	}
	pd_interned_free(&seen);
	vec_free(&matches);
}

const struct pd_classifier *pd_classifier_for(struct pd_classifiers *classifiers,
                                              const struct pd_text_uses *wildcards)
{
	struct request request = {.classifiers = classifiers, .wildcards = wildcards};
	const struct pd_classifier *classifier;
	uint32_t number;

	describe(&request);
	number = pd_intern(&classifiers->keys, request.key.items, request.key.count);
	if (number == classifiers->built.count) {
		pd_intern(&request.classifier.classes, NULL, 0);
		if (wildcards->count)
			build_rows(&request);
		request.classifier.deciding_wildcards =
		        pd_intern(&classifiers->automaton->deciding_keys, request.deciding_key.items,
		                  request.deciding_key.count);
		find_deciding_matches(&request);
		vec_push(&classifiers->built, request.classifier);
	}
	classifier = &classifiers->built.items[number];
	vec_each(use, wildcards)
		if (has_text(&classifier->unseen, use->text))
			pd_clause_note_unseen(classifiers->builder, clause_of(classifiers, use));
	vec_free(&request.texts);
	vec_free(&request.tags);
	vec_free(&request.deciding);
	vec_free(&request.key);
	vec_free(&request.deciding_key);
	return classifier;
}

void pd_classifiers_free(struct pd_classifiers *classifiers)
{
	vec_each(classifier, &classifiers->built) {
		pd_interned_free(&classifier->classes);
		vec_free(&classifier->unseen);
		vec_free(&classifier->deciding_matches);
	}
	vec_free(&classifiers->built);
	pd_interned_free(&classifiers->keys);
}
