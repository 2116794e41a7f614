// SPDX-License-Identifier: GPL-2.0-only
/* No system call waits for the grace periods of trampolines, so empty programs are made and dropped. */
#include "userspace/loader/grace.h"

#include "userspace/loader/pins.h"

#include <bpf/libbpf.h>

#define POLLS_A_SECOND 200
#define SLEEPER_SECONDS 20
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

/* Closing a function's only link waits until each preempted task has run on: a Tasks RCU grace period. */
static int await_preempted(int function)
{
	LIBBPF_OPTS(bpf_prog_load_opts, options, .expected_attach_type = BPF_TRACE_FENTRY,
	            .attach_btf_id = function);
	AUTO_CLOSE int program = load_empty(BPF_PROG_TYPE_TRACING, &options);
	AUTO_CLOSE int link = program < 0 ? program : bpf_link_create(program, 0, BPF_TRACE_FENTRY, NULL);

	return link < 0 ? link : 0;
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
	return pd_await_gone(id, bpf_map_get_next_id, SLEEPER_SECONDS) ? 0 : -ETIMEDOUT;
}

int pd_await_trampolines(void)
{
	int function = libbpf_find_vmlinux_btf_id(UNUSED_FUNCTION, BPF_TRACE_FENTRY);

	if (function < 0)
		return function;
	/* A task may be preempted, sleep in another tool's program on the hook, and be preempted again. */
	return await_preempted(function) ?: await_sleepers() ?: await_preempted(function);
}
