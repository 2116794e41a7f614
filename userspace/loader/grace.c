// SPDX-License-Identifier: GPL-2.0-only
/* No system call waits for the grace periods of trampolines, so empty programs are made and dropped. */
#include "userspace/loader/grace.h"

#include "userspace/loader/pins.h"

#include <bpf/libbpf.h>
#include <linux/perf_event.h>
#include <string.h>

#define POLLS_A_SECOND 200
#define GRACE_SECONDS 20
#define TRAMPOLINE_SYMBOL "bpf_trampoline_"
#define RING_PAGES 4
/* Only the kernel's own tests call it or attach to it. */
#define UNUSED_FUNCTION "bpf_fentry_test1"

/* Asking for the next ID takes no reference, so it cannot itself delay the release. */
bool pd_await_gone(uint32_t id, int (*next_id)(uint32_t, uint32_t *), unsigned seconds)
{
	unsigned polls = seconds * POLLS_A_SECOND;

	for (uint32_t next; !next_id(id - 1, &next) && next == id; usleep(1000000 / POLLS_A_SECOND)) {
		if (!polls--)
			return false;
	}
	return true;
}

static int load_empty(enum bpf_prog_type type, struct bpf_prog_load_opts *options)
{
	const struct bpf_insn code[] = {{.code = BPF_ALU64 | BPF_MOV | BPF_K}, {.code = BPF_JMP | BPF_EXIT}};

	return bpf_prog_load(type, "paddock_grace", "GPL", code, sizeof(code) / sizeof(*code), options);
}

/* PERF_RECORD_KSYMBOL, as perf_event_open(2) describes it. It ends with the acting process and thread. */
struct symbol_record {
	struct perf_event_header header;
	uint64_t address;
	uint32_t length;
	uint16_t type, flags;
	char name[];
};

struct trampoline {
	uint64_t address;
	bool detached, freed;
};

static enum bpf_perf_event_ret read_record(void *context, int cpu, struct perf_event_header *header)
{
	const struct symbol_record *record = (const void *)header;
	struct trampoline *trampoline = context;
	uint32_t thread;

	(void)cpu;
	if (header->type != PERF_RECORD_KSYMBOL ||
	    strncmp(record->name, TRAMPOLINE_SYMBOL, strlen(TRAMPOLINE_SYMBOL)) != 0)
		return LIBBPF_PERF_EVENT_CONT;
	memcpy(&thread, (const char *)header + header->size - sizeof(thread), sizeof(thread));
	if (record->flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER)
		trampoline->freed |= trampoline->detached && record->address == trampoline->address;
	else if (thread == (uint32_t)gettid())
		trampoline->address = record->address;
	return LIBBPF_PERF_EVENT_CONT;
}

static void free_rings(struct perf_buffer **rings)
{
	perf_buffer__free(*rings);
}

/* Makes a trampoline and drops it. Whatever had its address before is in the rings by the first reading. */
static int drop_trampoline(int function, struct perf_buffer *rings, struct trampoline *trampoline)
{
	LIBBPF_OPTS(bpf_prog_load_opts, options, .expected_attach_type = BPF_TRACE_FENTRY,
	            .attach_btf_id = function);
	AUTO_CLOSE int program = load_empty(BPF_PROG_TYPE_TRACING, &options);
	AUTO_CLOSE int link = program < 0 ? program : bpf_link_create(program, 0, BPF_TRACE_FENTRY, NULL);
	int result = link < 0 ? link : perf_buffer__consume(rings);

	trampoline->detached = true;
	return result ?: trampoline->address ? 0 : -ENOMSG;
}

/*
 * The kernel frees a trampoline only once each preempted task has run on: a Tasks RCU grace period. It
 * announces that, from whichever CPU, by withdrawing the trampoline's symbol. Closing the link is no
 * substitute, since it does not wait on kernels whose trampolines share one ftrace_ops.
 */
static int await_preempted(int function)
{
	struct perf_event_attr event = {.type = PERF_TYPE_SOFTWARE,
	                                .size = sizeof(event),
	                                .config = PERF_COUNT_SW_DUMMY,
	                                .sample_type = PERF_SAMPLE_TID,
	                                .sample_id_all = 1,
	                                .ksymbol = 1};
	struct trampoline trampoline = {0};
	AUTO_CLOSE int map = bpf_map_create(BPF_MAP_TYPE_PERF_EVENT_ARRAY, "paddock_grace", sizeof(int),
	                                    sizeof(int), libbpf_num_possible_cpus(), NULL);
	CLEANUP(free_rings)
	struct perf_buffer *rings =
	        map < 0 ? NULL
	                : perf_buffer__new_raw(map, RING_PAGES, &event, read_record, &trampoline, NULL);
	int result = rings ? drop_trampoline(function, rings, &trampoline) : -errno;

	for (unsigned polls = GRACE_SECONDS * POLLS_A_SECOND; !result && !trampoline.freed; polls--) {
		usleep(1000000 / POLLS_A_SECOND);
		result = polls ? perf_buffer__consume(rings) : -ETIMEDOUT;
	}
	return result;
}

/* A program that may sleep gives up its maps after a Tasks Trace RCU grace period. */
static int await_sleepers(void)
{
	LIBBPF_OPTS(bpf_prog_load_opts, options, .prog_flags = BPF_F_SLEEPABLE);
	AUTO_CLOSE int map =
	        bpf_map_create(BPF_MAP_TYPE_ARRAY, "paddock_grace", sizeof(uint32_t), 1, 1, NULL);
	AUTO_CLOSE int program = map < 0 ? map : load_empty(BPF_PROG_TYPE_SYSCALL, &options);
	int result = program < 0 ? program : bpf_prog_bind_map(program, map, NULL);
	uint32_t id = pd_map_id(map);

	if (result || !id)
		return result ?: -EIO;
	pd_close(&program);
	pd_close(&map);
	return pd_await_gone(id, bpf_map_get_next_id, GRACE_SECONDS) ? 0 : -ETIMEDOUT;
}

int pd_await_trampolines(void)
{
	int function = libbpf_find_vmlinux_btf_id(UNUSED_FUNCTION, BPF_TRACE_FENTRY);

	if (function < 0)
		return function;
	/* A task may be preempted, sleep in another tool's program on the hook, and be preempted again. */
	return await_preempted(function) ?: await_sleepers() ?: await_preempted(function);
}
