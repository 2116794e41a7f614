// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/learn/history.h"

#include "userspace/loader/live.h"
#include "userspace/log/journal_record.h"

#define FROM_THE_LOG 0
/* What does not fit counts as lost. */
#define MAX_SIGHTINGS 200000

/* A record, or some of its repeats. */
struct sighting {
	struct pd_event *event;
	unsigned forwarder;
};

struct history {
	uint64_t boundary_id;
	VEC(struct sighting) sightings;
};

static void history_free(struct history *history)
{
	vec_each(sighting, &history->sightings)
		free(sighting->event);
	vec_free(&history->sightings);
}

static void add_sighting(void *context, const struct pd_event *event, unsigned forwarder)
{
	struct history *history = context;

	if (event->boundary_id == history->boundary_id && history->sightings.count < MAX_SIGHTINGS)
		vec_push(&history->sightings,
		         (struct sighting){memcpy(pd_alloc(1, sizeof(*event)), event, sizeof(*event)),
		                           forwarder});
}

static int add_log(struct history *history)
{
	AUTO_LOG struct pd_log log = {0};
	struct pd_events events = {0};
	int result = pd_log_open(&log);

	pd_log_read(&log, &events);
	vec_each(event, &events)
		add_sighting(history, event, FROM_THE_LOG);
	vec_free(&events);
	return result;
}

static int descending(uint64_t one, uint64_t other)
{
	return (one < other) - (one > other);
}

/* Serial numbers start again when paddock is loaded afresh. */
static int compare_records(const struct pd_event *one, const struct pd_event *other)
{
	return descending(one->first_time, other->first_time) ?: descending(one->sequence, other->sequence);
}

static int compare_sightings(const void *left, const void *right)
{
	const struct sighting *one = left, *other = right;

	return compare_records(one->event, other->event) ?: -descending(one->forwarder, other->forwarder);
}

/* Moves past the sightings of one record. Each source's counts add up, and the highest sum is the latest. */
static uint64_t count_repeats(const struct history *history, size_t *next)
{
	const struct sighting *sightings = history->sightings.items;
	uint64_t sum = 0, highest = 0;

	for (size_t first = *next; *next < history->sightings.count &&
	                           !compare_records(sightings[first].event, sightings[*next].event);
	     ++*next) {
		if (*next > first && sightings[*next].forwarder != sightings[*next - 1].forwarder)
			sum = 0;
		sum += sightings[*next].event->count;
		highest = sum > highest ? sum : highest;
	}
	return highest;
}

static uint64_t less(uint64_t count, uint64_t taken)
{
	return count > taken ? count - taken : 0;
}

/* The record may be older than the `quiet` rule. */
static bool is_quiet_now(const struct pd_event *event, const struct pd_block *block)
{
	char text[PD_OBJECT_TEXT + 1] = {0};
	struct pd_use use = pd_use_of(event, text);

	return pd_event_shows_use(event) && pd_use_is_quiet(&use, block);
}

/* Returns how many events of the present mode may be missing. */
static uint64_t take_newest(struct pd_recording *recording, const struct history *history,
                            const struct pd_counters *counters, const struct pd_block *block)
{
	bool audit_mode = block->flags & PD_BLOCK_AUDIT_MODE;
	enum pd_logged present = audit_mode ? PD_LOGGED_WOULD_DENY : PD_LOGGED_DENIED;
	uint64_t denials = counters->denied + counters->would_deny;
	uint64_t recorded = less(denials + counters->audited, counters->quiet + counters->dropped);
	uint64_t of_present = audit_mode ? counters->would_deny : counters->denied;
	/* Quiet denials are not counted by mode. */
	uint64_t missing = less(of_present, less(counters->quiet, denials - of_present));

	/* Records beyond the counters are those of an earlier boundary of that name. */
	for (size_t next = 0; next < history->sightings.count && recorded;) {
		const struct pd_event *event = history->sightings.items[next].event;
		uint64_t count = count_repeats(history, &next);

		if ((event->logged == present || pd_event_shows_use(event)) && !is_quiet_now(event, block))
			pd_recording_take(recording, event);
		recorded = less(recorded, count);
		missing = less(missing, event->logged == present ? count : 0);
	}
	return missing;
}

int pd_record_history(struct pd_recording *recording, const struct pd_block *block)
{
	CLEANUP(history_free) struct history history = {.boundary_id = block->id};
	int result = add_log(&history);
	struct pd_counters counters = pd_live_counters(block->id);

	if (!result && counters.overwritten)
		result = pd_journal_visit(pd_block_name(block), add_sighting, &history);
	if (result)
		return result;
	if (history.sightings.count)
		qsort(history.sightings.items, history.sightings.count, sizeof(struct sighting),
		      compare_sightings);
	if (take_newest(recording, &history, &counters, block) && (counters.dropped || counters.overwritten))
		pd_uses_note_gap(&recording->uses,
		                 pd_strdup("the log has lost some of this boundary's events; add --follow or "
		                           "--for, and then repeat the work"));
	return 0;
}
