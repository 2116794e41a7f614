/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The calls of `doctor --thorough`. Each reaches one program that no other stands in for, so it goes wrong if
 * that one is not attached. It is made in a new process, in private namespaces, in a new directory that has
 * the file PD_CALL_FILE.
 */
#ifndef PADDOCK_DOCTOR_CALLS_H
#define PADDOCK_DOCTOR_CALLS_H

#include "userspace/doctor/boundaries.h"
#include "userspace/drill/decoys.h"

#define PD_CALL_FILE "file"
#define PD_CALL_NEW_NAME "new"

struct pd_doctor_call {
	enum pd_verb verb;
	const char *program; /* its name, without the suffix of a variant */
	const char *text;
	/* As in struct pd_attempt. */
	int (*prepare)(struct pd_decoy *decoy);
	int (*run)(const struct pd_decoy *decoy);
	const char *denied_in; /* a cgroup, if not the verb's own */
	int denial;            /* an errno, if not EACCES or EPERM */
	bool no_control;       /* every kernel has it, and without its program an outsider would fail too */
	bool traced;           /* the kernel skips its program now and then, so it gets several tries */
};

/* Each ends with a zeroed one. */
extern const struct pd_doctor_call pd_file_calls[], pd_socket_calls[], pd_process_calls[], pd_kernel_calls[];

/* Whether this time it is to be denied. */
bool pd_call_is_denied(const struct pd_decoy *decoy);
/* While preparing: runs the step in a child that has joined the cgroup, and gives its result. */
int pd_call_step_in(const char *cgroup, int (*step)(const struct pd_decoy *decoy),
                    const struct pd_decoy *decoy);
/* Waits for a child that exits with 0 or an errno, and gives 0 or -errno. */
int pd_call_await(pid_t child);
/* Keeps a descriptor or an ID as the decoy's number. Gives 0 or -errno. */
int pd_call_keep(struct pd_decoy *decoy, long returned);

#endif
