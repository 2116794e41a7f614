// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/learn/recording.h"

#include "policy-compiler/base/path_glob.h"
#include "userspace/loader/membership.h"
#include "userspace/output/output.h"
#include "userspace/system/cgroup.h"
#include "userspace/system/host.h"

#include <inttypes.h>
#include <time.h>

#define STEP_MILLISECONDS 50

volatile sig_atomic_t pd_watch_interruptions;

void pd_recording_free(struct pd_recording *recording)
{
	pd_tap_close(&recording->tap);
	pd_uses_free(&recording->uses);
	pd_host_free(recording->view);
}

void pd_recording_take(struct pd_recording *recording, const struct pd_event *event)
{
	AUTO_FREE char *cgroup = NULL;
	pid_t pid = (pid_t)event->pid;

	pd_uses_add(&recording->uses, event);
	/* A record from the journal has no cgroup by which to tell that the process is still the same. */
	if (recording->view || !pid || !*event->cgroup || pid == recording->last_asked)
		return;
	recording->last_asked = pid;
	if (!pd_cgroup_path_of_process(pid, &cgroup) && pd_path_below(cgroup, event->cgroup))
		pd_host_of_process(pid, &recording->view);
}

static void count_interruption(int signal_number)
{
	pd_watch_interruptions += signal_number != SIGPIPE;
}

void pd_watch_signals(void)
{
	static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE};
	const struct sigaction action = {.sa_handler = count_interruption, .sa_flags = SA_RESTART};

	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		sigaction(signals[i], &action, NULL);
}

uint64_t pd_watch_milliseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int pd_watch_begin(struct pd_recording *recording, const struct pd_block *block)
{
	recording->dropped_before = pd_live_counters(block->id).tap_dropped;
	return pd_tap_open(&recording->tap, block->id);
}

static int read_tap(struct pd_recording *recording, int timeout_ms)
{
	int result = pd_tap_read(&recording->tap, timeout_ms);

	vec_each(event, &recording->tap.events)
		pd_recording_take(recording, event);
	return result;
}

int pd_watch_step(struct pd_recording *recording)
{
	return read_tap(recording, STEP_MILLISECONDS);
}

static bool is_loaded(uint64_t id)
{
	AUTO_LIVE struct pd_live live = {0};
	const struct pd_block *block = NULL;

	if (pd_live_open(&live))
		return false;
	while ((block = pd_live_next(&live, block)) && block->id != id)
		;
	return block;
}

int pd_watch_end(struct pd_recording *recording)
{
	uint64_t id = recording->tap.boundary_id;
	/* One read may stop just short of a full buffer. */
	int result = read_tap(recording, 0);
	uint64_t dropped;

	result = result ?: read_tap(recording, 0);
	dropped = pd_live_counters(id).tap_dropped - recording->dropped_before;
	if (!is_loaded(id))
		pd_uses_note_gap(&recording->uses, pd_strdup("the boundary was removed meanwhile"));
	if (dropped)
		pd_uses_note_gap(&recording->uses,
		                 pd_format("%" PRIu64 " events came too fast and were lost", dropped));
	pd_tap_close(&recording->tap);
	return result;
}

int pd_record_live(struct pd_recording *recording, const struct pd_block *block, uint64_t seconds)
{
	uint64_t end = seconds ? pd_watch_milliseconds() + 1000 * seconds : UINT64_MAX;
	int result;

	pd_watch_signals();
	result = pd_watch_begin(recording, block);
	if (result)
		return result;
	pd_print_hint("watching %s: do the work now, then press Ctrl-C", pd_block_name(block));
	while (!result && !pd_watch_interruptions && pd_watch_milliseconds() < end)
		result = pd_watch_step(recording);
	return result ?: pd_watch_end(recording);
}
