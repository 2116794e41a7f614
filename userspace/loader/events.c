// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/loader/events.h"

#include "userspace/loader/pins.h"
#include "userspace/output/output.h"

#include <string.h>
#include <sys/mman.h>

#define LOG_SIZE (PD_EVENT_SLOTS * sizeof(struct pd_event))

/* What this reader last took from one slot. */
struct pd_log_seen {
	uint64_t sequence, count;
};

int pd_log_open(struct pd_log *log)
{
	AUTO_CLOSE int map = -1;
	const void *slots;
	int result = pd_pins_check_layout();

	*log = (struct pd_log){0};
	if (result)
		return result;
	map = pd_map_open("events");
	if (map == -ENOENT)
		return 0;
	slots = map < 0 ? MAP_FAILED : mmap(NULL, LOG_SIZE, PROT_READ, MAP_SHARED, map, 0);
	if (slots == MAP_FAILED)
		return pd_failed(errno, "cannot read the log in " PD_PINNED_MAPS "/events");
	log->slots = slots;
	log->seen = pd_alloc(PD_EVENT_SLOTS, sizeof(*log->seen));
	log->map_id = pd_map_id(map);
	return 0;
}

void pd_event_terminate(struct pd_event *event)
{
	event->comm[sizeof(event->comm) - 1] = '\0';
	event->boundary[sizeof(event->boundary) - 1] = '\0';
	event->source[sizeof(event->source) - 1] = '\0';
	event->cgroup[sizeof(event->cgroup) - 1] = '\0';
	if (event->text_start > sizeof(event->text))
		event->text_start = sizeof(event->text);
	if (event->text_length > sizeof(event->text) - event->text_start)
		event->text_length = sizeof(event->text) - event->text_start;
	if (event->inner_start + event->inner_length > (int)sizeof(event->text))
		event->inner_length = 0;
}

/* A slot that is being written is left for the next read, since the kernel never waits for a reader. */
static bool copy_if_changed(const struct pd_event *slot, const struct pd_log_seen *seen,
                            struct pd_event *copy)
{
	uint64_t sequence = __atomic_load_n(&slot->sequence, __ATOMIC_ACQUIRE);
	uint64_t count = __atomic_load_n(&slot->count, __ATOMIC_ACQUIRE);

	if (!sequence || sequence & 1 || (sequence == seen->sequence && count <= seen->count))
		return false;
	*copy = *slot;
	copy->sequence = sequence;
	copy->count = count;
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	return __atomic_load_n(&slot->sequence, __ATOMIC_RELAXED) == sequence;
}

static int compare_serials(const void *left, const void *right)
{
	const struct pd_event *one = left, *other = right;

	return (one->sequence > other->sequence) - (one->sequence < other->sequence);
}

/* A gap in the serial numbers may be a record that is still being written, so it must last for two reads. */
static void count_missed(struct pd_log *log)
{
	uint64_t unseen = log->last_serial - log->first_serial - log->records;
	uint64_t certain = unseen < log->unseen ? unseen : log->unseen;

	log->missed = certain > log->missed ? certain : log->missed;
	log->unseen = unseen;
}

void pd_log_read(struct pd_log *log, struct pd_events *events)
{
	events->count = 0;
	if (!log->slots)
		return;
	for (size_t i = 0; i < PD_EVENT_SLOTS; i++) {
		struct pd_log_seen before = log->seen[i];
		struct pd_event event;

		if (!copy_if_changed(&log->slots[i], &before, &event))
			continue;
		log->seen[i] = (struct pd_log_seen){event.sequence, event.count};
		if (event.sequence == before.sequence)
			event.count -= before.count;
		else
			log->records += event.sequence / 2 > log->first_serial;
		if (event.sequence / 2 > log->last_serial)
			log->last_serial = event.sequence / 2;
		pd_event_terminate(&event);
		vec_push(events, event);
	}
	if (events->count)
		qsort(events->items, events->count, sizeof(*events->items), compare_serials);
	if (!log->reads++) {
		log->first_serial = log->last_serial;
		log->records = 0;
	}
	count_missed(log);
}

bool pd_log_is_current(const struct pd_log *log)
{
	AUTO_CLOSE int map = pd_map_open("events");

	return pd_map_id(map) == log->map_id;
}

void pd_log_close(struct pd_log *log)
{
	if (log->slots)
		munmap((void *)log->slots, LOG_SIZE);
	free(log->seen);
	*log = (struct pd_log){0};
}
