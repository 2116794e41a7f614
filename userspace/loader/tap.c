// SPDX-License-Identifier: GPL-2.0-only
/* A reader claims its tap by locking a directory, so that the tap of one that was killed can be told. */
#include "userspace/loader/tap.h"

#include "userspace/loader/pins.h"
#include "userspace/output/output.h"

#include <bpf/libbpf.h>
#include <inttypes.h>
#include <sys/file.h>
#include <sys/stat.h>

#define CLAIMS PD_PINS "/taps"
#define TAP_BYTES (16U << 20)

/* A locked descriptor or -errno. */
static int lock_directory(int parent, const char *name, int how)
{
	AUTO_CLOSE int directory = openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (directory < 0 || TEMP_FAILURE_RETRY(flock(directory, how)))
		return -errno;
	return pd_take_fd(&directory);
}

static void sweep(int claims)
{
	AUTO_STRINGS struct pd_strings names = {0};
	AUTO_CLOSE int taps = pd_map_open("taps");

	pd_directory_list(claims, ".", &names);
	vec_each(name, &names) {
		AUTO_CLOSE int claim = lock_directory(claims, *name, LOCK_EX | LOCK_NB);
		uint64_t id = strtoull(*name, NULL, 16);

		if (claim < 0)
			continue;
		bpf_map_delete_elem(taps, &id);
		unlinkat(claims, *name, AT_REMOVEDIR);
	}
}

void pd_taps_sweep(void)
{
	AUTO_CLOSE int claims = lock_directory(AT_FDCWD, CLAIMS, LOCK_EX);

	if (claims >= 0)
		sweep(claims);
}

static int claim_tap(uint64_t boundary_id)
{
	AUTO_FREE char *name = pd_format("%016" PRIx64, boundary_id);
	AUTO_CLOSE int claims = -1;

	mkdir(CLAIMS, 0700);
	claims = lock_directory(AT_FDCWD, CLAIMS, LOCK_EX);
	if (claims < 0)
		return claims;
	sweep(claims);
	return mkdirat(claims, name, 0700) ? -errno : lock_directory(claims, name, LOCK_EX);
}

static int keep_event(void *context, void *record, size_t size)
{
	struct pd_tap *tap = context;
	struct pd_event event = {0};

	memcpy(&event, record, size < sizeof(event) ? size : sizeof(event));
	pd_event_terminate(&event);
	vec_push(&tap->events, event);
	/* Stopping now and then bounds the memory that a flood can take. */
	return tap->events.count < TAP_BYTES / sizeof(event) ? 0 : -EINTR;
}

int pd_tap_open(struct pd_tap *tap, uint64_t boundary_id)
{
	AUTO_CLOSE int taps = pd_map_open("taps"), claim = -1, buffer = -1;
	struct ring_buffer *ring;
	int result;

	if (taps < 0)
		return pd_failed(taps, "cannot open " PD_PINNED_MAPS "/taps");
	claim = claim_tap(boundary_id);
	if (claim == -EEXIST)
		return pd_unable("another command is already recording this boundary's events");
	if (claim < 0)
		return pd_failed(claim, "cannot claim a tap in " CLAIMS);
	buffer = bpf_map_create(BPF_MAP_TYPE_RINGBUF, "paddock_tap", 0, 0, TAP_BYTES, NULL);
	ring = buffer < 0 ? NULL : ring_buffer__new(buffer, keep_event, tap, NULL);
	if (!ring)
		return pd_failed(errno, "cannot make a buffer for events");
	result = bpf_map_update_elem(taps, &boundary_id, &buffer, BPF_ANY);
	if (result) {
		ring_buffer__free(ring);
		if (result == -E2BIG)
			return pd_unable("%d boundaries' events are being recorded, which is the limit",
			                 PD_MAX_TAPS);
		return pd_failed(result, "cannot hand the buffer for events to the kernel");
	}
	*tap = (struct pd_tap){.ring = ring,
	                       .boundary_id = boundary_id,
	                       .buffer = pd_take_fd(&buffer),
	                       .claim = pd_take_fd(&claim)};
	return 0;
}

int pd_tap_fd(const struct pd_tap *tap)
{
	return ring_buffer__epoll_fd(tap->ring);
}

int pd_tap_read(struct pd_tap *tap, int timeout_ms)
{
	int result;

	tap->events.count = 0;
	result = ring_buffer__consume(tap->ring);
	if (!result && timeout_ms)
		result = ring_buffer__poll(tap->ring, timeout_ms);
	return result < 0 && result != -EINTR ? pd_failed(result, "cannot read events") : 0;
}

void pd_tap_close(struct pd_tap *tap)
{
	if (!tap->ring)
		return;
	ring_buffer__free(tap->ring);
	pd_close(&tap->buffer);
	flock(tap->claim, LOCK_UN);
	pd_close(&tap->claim);
	pd_taps_sweep();
	vec_free(&tap->events);
	*tap = (struct pd_tap){0};
}
