// SPDX-License-Identifier: GPL-2.0-only
#include "policy-compiler/tables/rows.h"

#include "bpf-lsm/match/numbers.h"

#define WAYS ((size_t)8)
/* Spans start nearly anywhere in an interval, so they are aimed well under a full row. */
#define INTERVALS_A_SPAN 2
/* A spread takes three times a tree's lines, so a block that is growing large gets no more. */
#define MOST_LINES_TO_SPREAD (PD_MAX_BLOCK_LINES / 4)

static size_t levels_for(size_t count)
{
	size_t levels = 1;

	for (size_t reach = WAYS; reach < count; reach *= WAYS)
		levels++;
	return levels;
}

/* How many of the intervals meet the span, given that the first does. */
static size_t count_in_span(const struct pd_spread *spread, uint32_t span,
                            const struct pd_interval *intervals, size_t count)
{
	size_t met = 1;

	while (met < count && pd_span_of(spread, intervals[met - 1].high + 1) <= span)
		met++;
	return met;
}

/* How many of those that meet the span do not go on into the next. */
static size_t count_ended(const struct pd_spread *spread, uint32_t span, const struct pd_interval *intervals,
                          size_t met, size_t count)
{
	return met < count && pd_span_of(spread, intervals[met - 1].high) <= span ? met : met - 1;
}

/* Spans over all but `outliers` intervals at each end. */
static struct pd_spread spread_without(const struct pd_interval *intervals, size_t count, size_t outliers)
{
	struct pd_spread spread = {.low = intervals[outliers].high};
	uint32_t width = intervals[count - 2 - outliers].high - spread.low;

	while (width >> spread.shift >= count / INTERVALS_A_SPAN)
		spread.shift++;
	spread.last = width >> spread.shift;
	return spread;
}

/* The rows read to find each interval once, or SIZE_MAX if one would need more than a plain tree's. */
static size_t spread_cost(const struct pd_spread *spread, const struct pd_interval *intervals, size_t count)
{
	size_t most = levels_for(count), cost = 0;

	for (uint32_t span = 0; span <= spread->last; span++) {
		size_t met = count_in_span(spread, span, intervals, count), levels = 1 + levels_for(met);
		size_t ended = count_ended(spread, span, intervals, met, count);

		if (levels > most)
			return SIZE_MAX;
		cost += levels * ended;
		intervals += ended;
		count -= ended;
	}
	return cost;
}

/* Returns false if the intervals are so bunched that a plain tree is about as good. */
static bool choose_spread(const struct pd_interval *intervals, size_t count, struct pd_spread *best)
{
	size_t enough = count * levels_for(count) - count / 2, least = enough;

	for (size_t outliers = 0; outliers < count / 4; outliers = 2 * outliers + WAYS / 2) {
		struct pd_spread spread = spread_without(intervals, count, outliers);
		size_t cost = spread_cost(&spread, intervals, count);

		if (cost < least) {
			least = cost;
			*best = spread;
		}
	}
	return least < enough;
}

static void write_spread(struct pd_builder *builder, uint32_t line, struct pd_spread spread,
                         const struct pd_interval *intervals, size_t count)
{
	struct pd_spread *written;

	spread.rows = pd_builder_add_lines(builder, spread.last + 1);
	written = pd_builder_line(builder, line);
	spread.result = written->result | PD_ROW_IS_SPREAD;
	*written = spread;
	for (uint32_t span = 0; span <= spread.last && !builder->exhausted; span++) {
		size_t met = count_in_span(&spread, span, intervals, count);
		size_t ended = count_ended(&spread, span, intervals, met, count);

		pd_rows_write(builder, spread.rows + span, intervals, met);
		intervals += ended;
		count -= ended;
	}
}

/* How many intervals the next of the remaining ways takes. Inner rows are filled first, to need few. */
static size_t share_of(size_t count, size_t ways)
{
	size_t even = (count + ways - 1) / ways, most = count > ways ? count - ways + 1 : 1;

	return even > WAYS ? even : most < WAYS ? most : WAYS;
}

static void write_tree(struct pd_builder *builder, uint32_t line, const struct pd_interval *intervals,
                       size_t count)
{
	uint32_t step = 0;

	for (size_t way = 0; way < WAYS && !builder->exhausted; way++) {
		size_t share = count ? share_of(count, WAYS - way) : 0;
		struct pd_row *row;

		if (share > 1) {
			step = pd_builder_add_lines(builder, 1);
			pd_rows_write(builder, step, intervals, share);
			step |= PD_STEP_INNER;
		} else if (share) {
			step = intervals->step;
		}
		intervals += share;
		count -= share;
		row = pd_builder_line(builder, line);
		row->next[way] = step;
		if (way < ARRAY_SIZE(row->pivot))
			row->pivot[way] = count ? intervals[-1].high : UINT32_MAX;
	}
}

void pd_rows_write(struct pd_builder *builder, uint32_t line, const struct pd_interval *intervals,
                   size_t count)
{
	struct pd_spread spread = {0};

	if (count > WAYS * WAYS && builder->lines.count < MOST_LINES_TO_SPREAD &&
	    choose_spread(intervals, count, &spread))
		write_spread(builder, line, spread, intervals, count);
	else
		write_tree(builder, line, intervals, count);
}
