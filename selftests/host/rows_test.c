// SPDX-License-Identifier: GPL-2.0-only
/* However intervals lie, their rows give each symbol its own step, in no more levels than a plain tree's. */
#include "bpf-lsm/match/numbers.h"
#include "policy-compiler/tables/rows.h"
#include "selftests/reference/reference.h"

#include <inttypes.h>

#include "kselftest_harness.h"

#define ROUNDS 120
#define RESULT 77

struct search {
	uint32_t step;
	unsigned levels;
};

static struct search search(const struct pd_builder *builder, uint32_t line, uint32_t symbol)
{
	struct search found = {PD_STEP_INNER | line, 0};

	for (; found.step & PD_STEP_INNER; found.levels++)
		found.step = pd_row_next(pd_builder_line(builder, found.step & PD_STEP_VALUE), symbol);
	return found;
}

static uint32_t any_symbol(void)
{
	return below(1 << 16) << 16 | below(1 << 16);
}

/* Adds up to `count` ends of intervals, within `width` symbols of `start`, wrapping around. */
static void scatter(struct pd_words *ends, size_t count, uint32_t start, uint32_t width)
{
	while (count--)
		vec_push(ends, start + any_symbol() % width);
}

struct outcome {
	unsigned wrong, deepest;
	double mean_levels;
	size_t intervals, lines;
};

/* Tries both ends and the middle of every interval. */
static struct outcome lay_out(struct pd_words *ends)
{
	AUTO_FREE struct pd_interval *intervals = NULL;
	struct outcome outcome = {0};
	struct pd_builder builder;
	uint32_t line;

	vec_push(ends, UINT32_MAX);
	pd_words_make_set(ends);
	intervals = pd_alloc(ends->count, sizeof(*intervals));
	for (uint32_t i = 0; i < ends->count; i++)
		intervals[i] = (struct pd_interval){ends->items[i], PD_STEP_FINAL | i};
	pd_builder_init(&builder);
	line = pd_builder_add_lines(&builder, 1);
	((struct pd_row *)pd_builder_line(&builder, line))->result = RESULT;
	pd_rows_write(&builder, line, intervals, ends->count);
	outcome.wrong =
	        (((struct pd_row *)pd_builder_line(&builder, line))->result & PD_STEP_VALUE) != RESULT;
	for (size_t i = 0; i < ends->count; i++) {
		uint32_t low = i ? intervals[i - 1].high + 1 : 0, high = intervals[i].high;
		const uint32_t symbols[] = {low, low + (high - low) / 2, high};

		for (size_t j = 0; j < ARRAY_SIZE(symbols); j++) {
			struct search found = search(&builder, line, symbols[j]);

			outcome.wrong += found.step != intervals[i].step;
			outcome.deepest = found.levels > outcome.deepest ? found.levels : outcome.deepest;
			outcome.mean_levels += found.levels / (3.0 * (double)ends->count);
		}
	}
	outcome.intervals = ends->count;
	outcome.lines = builder.lines.count - line;
	pd_builder_free(&builder);
	vec_free(ends);
	return outcome;
}

TEST(every_symbol_finds_its_interval)
{
	for (uint64_t seed = first_seed(); seed < first_seed() + ROUNDS; seed++) {
		struct pd_words ends = {0};
		struct outcome outcome;
		unsigned plain = 1;

		seed_random(seed);
		for (unsigned bunches = below(5); bunches--;) {
			uint32_t start = below(3) ? any_symbol() : -below(300);

			scatter(&ends, below(1U << below(13)), start, UINT32_MAX >> below(32));
		}
		outcome = lay_out(&ends);
		for (size_t reach = 8; reach < outcome.intervals; reach *= 8)
			plain++;
		ASSERT_TRUE(!outcome.wrong && outcome.deepest <= plain && outcome.lines <= outcome.intervals)
		{
			TH_LOG("SEED=%" PRIu64 ": %zu intervals in %zu lines, %u wrong, %u levels", seed,
			       outcome.intervals, outcome.lines, outcome.wrong, outcome.deepest);
		}
	}
}

/* A plain tree would take five. */
TEST(a_long_list_with_outliers_takes_about_two_levels)
{
	struct pd_words ends = {0};
	struct outcome outcome;

	seed_random(first_seed());
	scatter(&ends, 20000, 10U << 24, 1U << 22);
	scatter(&ends, 20, 0, UINT32_MAX);
	outcome = lay_out(&ends);
	EXPECT_EQ(0U, outcome.wrong);
	EXPECT_TRUE(outcome.mean_levels < 2.1);
	EXPECT_LE(outcome.deepest, 3U);
}

TEST_HARNESS_MAIN
