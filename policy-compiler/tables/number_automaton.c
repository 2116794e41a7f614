// SPDX-License-Identifier: GPL-2.0-only
#include "policy-compiler/tables/number_automaton.h"

#include "policy-compiler/base/glob.h"
#include "policy-compiler/tables/rows.h"
#include "policy-compiler/tables/successors.h"

struct offer {
	struct pd_range range;
	uint32_t position;
};

struct construction {
	struct pd_builder *builder;
	const struct pd_number_patterns *patterns;
	pd_number_result *result;
	void *context;
	struct pd_pruning *pruning; /* may be NULL */
	struct pd_interned states;  /* sets of positions */
	struct pd_words steps;      /* by state */
	struct pd_words set, tags;
	struct pd_successors successors;
	VEC(struct offer) offers, active;
	VEC(struct pd_interval) intervals;
};

static void add_end(struct pd_number_patterns *patterns, uint32_t tag, bool repeats)
{
	vec_push(&patterns->positions,
	         (struct pd_number_position){.tag = tag, .repeats = repeats, .ends = true});
}

void pd_number_add_key(struct pd_number_patterns *patterns, const struct pd_range *ranges, size_t count,
                       uint32_t tag)
{
	while (count && ranges[count - 1].low == 0 && ranges[count - 1].high == UINT32_MAX)
		count--;
	vec_push(&patterns->starts, (uint32_t)patterns->positions.count);
	for (size_t i = 0; i < count; i++) {
		vec_push(&patterns->positions,
		         (struct pd_number_position){
		                 .first_range = patterns->ranges.count, .range_count = 1, .tag = tag});
		vec_push(&patterns->ranges, ranges[i]);
	}
	add_end(patterns, tag, true);
}

static void add_token(struct pd_number_patterns *patterns, const struct pd_token *token, uint32_t tag)
{
	size_t first = patterns->ranges.count;

	for (unsigned word = 0; word < ARRAY_SIZE(token->bytes); word++) {
		for (uint64_t bits = token->bytes[word]; bits; bits &= bits - 1) {
			uint32_t byte = word * 64 + (uint32_t)__builtin_ctzll(bits);
			size_t count = patterns->ranges.count;

			if (count > first && patterns->ranges.items[count - 1].high + 1 == byte)
				patterns->ranges.items[count - 1].high = byte;
			else
				vec_push(&patterns->ranges, (struct pd_range){byte, byte});
		}
	}
	/* No byte lies above, and one interval fewer makes rows narrower. */
	if (pd_token_has(token, 255))
		patterns->ranges.items[patterns->ranges.count - 1].high = UINT32_MAX;
	vec_push(&patterns->positions,
	         (struct pd_number_position){.first_range = first,
	                                     .range_count = patterns->ranges.count - first,
	                                     .tag = tag,
	                                     .repeats = token->repeats});
}

void pd_number_add_glob(struct pd_number_patterns *patterns, const char *glob, size_t length, uint32_t tag)
{
	struct pd_tokens tokens = {0};
	bool open_ended;

	pd_glob_tokenize(glob, length, &tokens, NULL);
	/* Of the tokens that repeat, only `*` takes a NUL. */
	open_ended = tokens.count && tokens.items[tokens.count - 1].repeats &&
	             pd_token_has(&tokens.items[tokens.count - 1], 0);
	vec_push(&patterns->starts, (uint32_t)patterns->positions.count);
	for (size_t i = 0; i + open_ended < tokens.count; i++)
		add_token(patterns, &tokens.items[i], tag);
	add_end(patterns, tag, open_ended);
	vec_free(&tokens);
}

void pd_number_add_all(struct pd_number_patterns *patterns, const struct pd_number_patterns *more)
{
	vec_each(start, &more->starts)
		vec_push(&patterns->starts, (uint32_t)patterns->positions.count + *start);
	vec_each(position, &more->positions) {
		vec_push(&patterns->positions, *position);
		patterns->positions.items[patterns->positions.count - 1].first_range +=
		        patterns->ranges.count;
	}
	vec_each(range, &more->ranges)
		vec_push(&patterns->ranges, *range);
}

uint64_t pd_number_fair_effort(const struct pd_number_patterns *patterns)
{
	return (uint64_t)patterns->positions.count * PD_FAIR_EFFORT_A_SYMBOL;
}

static bool takes_any(const struct pd_number_patterns *patterns, const struct pd_number_position *position)
{
	return position->range_count == 1 && !patterns->ranges.items[position->first_range].low &&
	       patterns->ranges.items[position->first_range].high == UINT32_MAX;
}

static void describe_positions(const struct pd_number_patterns *patterns, struct pd_pruning *pruning)
{
	vec_each(position, &patterns->positions) {
		const struct pd_range *ranges =
		        position->range_count ? &patterns->ranges.items[position->first_range] : NULL;

		pd_pruning_add(pruning,
		               (struct pd_pruned_position){.tag = position->tag,
		                                           .repeats = position->repeats,
		                                           .takes_any = takes_any(patterns, position),
		                                           .ends = position->ends},
		               (const uint32_t *)ranges, 2 * (size_t)position->range_count);
	}
}

/* Adds the position, and those reached by passing over repeats. */
static void enter(struct construction *work, uint32_t position)
{
	const struct pd_number_position *positions = work->patterns->positions.items;

	vec_push(&work->set, position);
	while (positions[position].repeats && !positions[position].ends)
		vec_push(&work->set, ++position);
}

/* Turns `set` into a state, and returns the step that leads to it. */
static uint32_t close_state(void *context)
{
	struct construction *work = context;
	bool final = true;
	uint32_t state, result, line;

	if (work->pruning)
		pd_prune(work->pruning, &work->set);
	else
		pd_words_make_set(&work->set);
	pd_builder_spend(work->builder, 4 * work->set.count + 8);
	state = pd_intern(&work->states, work->set.items, work->set.count);
	if (state < work->steps.count)
		return work->steps.items[state];

	pd_builder_spend(work->builder, 8 * work->set.count + 200);
	work->tags.count = 0;
	vec_each(number, &work->set) {
		const struct pd_number_position *position = &work->patterns->positions.items[*number];

		final &= position->ends && position->repeats;
		if (position->ends)
			vec_push(&work->tags, position->tag);
	}
	pd_words_make_set(&work->tags);
	result = work->tags.count ? work->result(work->context, &work->tags) : 0;
	if (final) {
		vec_push(&work->steps, PD_STEP_FINAL | result);
		return PD_STEP_FINAL | result;
	}
	line = pd_builder_add_lines(work->builder, 1);
	((struct pd_row *)pd_builder_line(work->builder, line))->result = result;
	vec_push(&work->steps, line);
	return line;
}

static int compare_offers(const void *left, const void *right)
{
	const struct offer *a = left, *b = right;

	if (a->range.low != b->range.low)
		return a->range.low < b->range.low ? -1 : 1;
	return (a->position > b->position) - (a->position < b->position);
}

static void collect_offers(struct construction *work, uint32_t state)
{
	size_t count;
	const uint32_t *set = pd_interned_words(&work->states, state, &count);

	work->offers.count = work->set.count = 0;
	for (size_t i = 0; i < count; i++) {
		const struct pd_number_position *position = &work->patterns->positions.items[set[i]];

		if (position->repeats && (position->ends || takes_any(work->patterns, position))) {
			enter(work, set[i]);
			continue;
		}
		for (uint32_t j = 0; j < position->range_count; j++)
			vec_push(&work->offers,
			         (struct offer){work->patterns->ranges.items[position->first_range + j],
			                        set[i]});
	}
	pd_successors_start(&work->successors);
	if (work->offers.count > 1)
		qsort(work->offers.items, work->offers.count, sizeof(struct offer), compare_offers);
	pd_builder_spend(work->builder, 16 * work->offers.count);
}

/* Sweeps over all symbols, cutting wherever a range starts or ends. */
static void find_intervals(struct construction *work)
{
	size_t next = 0;

	work->active.count = work->intervals.count = 0;
	for (uint64_t low = 0; low <= UINT32_MAX && !work->builder->exhausted;) {
		uint32_t high = UINT32_MAX, step;
		size_t kept = 0;

		for (; next < work->offers.count && work->offers.items[next].range.low == low; next++)
			vec_push(&work->active, work->offers.items[next]);
		if (next < work->offers.count)
			high = work->offers.items[next].range.low - 1;
		work->set.count = 0;
		vec_each(offer, &work->active) {
			if (offer->range.high < low)
				continue;
			if (offer->range.high < high)
				high = offer->range.high;
			enter(work,
			      offer->position + !work->patterns->positions.items[offer->position].repeats);
			work->active.items[kept++] = *offer;
		}
		work->active.count = kept;
		step = pd_successor(&work->successors);
		if (work->intervals.count && work->intervals.items[work->intervals.count - 1].step == step)
			work->intervals.count--;
		vec_push(&work->intervals, (struct pd_interval){high, step});
		low = (uint64_t)high + 1;
	}
}

/* States multiply when a pattern can be at many positions at once. */
static uint32_t busiest_tag(struct construction *work, uint32_t state)
{
	size_t count;
	const uint32_t *set = pd_interned_words(&work->states, state, &count);

	work->tags.count = 0;
	for (size_t i = 0; i < count; i++)
		vec_push(&work->tags, work->patterns->positions.items[set[i]].tag);
	return count ? work->tags.items[pd_words_longest_run(&work->tags)] : 0;
}

uint32_t pd_number_build(struct pd_builder *builder, struct pd_number_patterns *patterns,
                         pd_number_result *result, void *context, uint32_t *culprit)
{
	struct construction work = {
	        .builder = builder,
	        .patterns = patterns,
	        .result = result,
	        .context = context,
	        .successors = {.builder = builder, .set = &work.set, .close = close_state, .context = &work},
	};
	CLEANUP(pd_pruning_free) struct pd_pruning pruning = {.builder = builder, .order = patterns->order};
	uint32_t first;

	if (builder->prunes && patterns->order.covers) {
		describe_positions(patterns, &pruning);
		work.pruning = &pruning;
	}
	vec_each(start, &patterns->starts)
		enter(&work, *start);
	first = close_state(&work);
	for (uint32_t state = 0; state < work.steps.count && !builder->exhausted; state++) {
		if (work.steps.items[state] & PD_STEP_FINAL)
			continue;
		collect_offers(&work, state);
		find_intervals(&work);
		if (builder->exhausted)
			*culprit = busiest_tag(&work, state);
		else
			pd_rows_write(builder, work.steps.items[state], work.intervals.items,
			              work.intervals.count);
	}
	pd_interned_free(&work.states);
	pd_successors_free(&work.successors);
	vec_free(&work.steps);
	vec_free(&work.set);
	vec_free(&work.tags);
	vec_free(&work.offers);
	vec_free(&work.active);
	vec_free(&work.intervals);
	pd_number_patterns_free(patterns);
	return first;
}

void pd_number_patterns_free(struct pd_number_patterns *patterns)
{
	vec_free(&patterns->positions);
	vec_free(&patterns->ranges);
	vec_free(&patterns->starts);
}
