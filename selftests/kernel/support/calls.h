/* SPDX-License-Identifier: GPL-2.0-only */
/* The less usual ways to ask the kernel for something. Those that return long act as syscall(2) does. */
#ifndef SELFTESTS_CALLS_H
#define SELFTESTS_CALLS_H

#include <linux/io_uring.h>
#include <stdint.h>

#include "selftests/kernel/support/guest.h"

struct ring {
	int fd;
	struct io_uring_params layout;
	char *queues;
	struct io_uring_sqe *requests;
};

struct ring ring_make(unsigned flags);
/* Submits one request and waits for its result. */
long ring_call(struct ring ring, struct io_uring_sqe request);

/* Sends `fd` over a new socket pair, and returns the end from which to receive it. */
int descriptor_send(int fd);
/* The kernel reports a refused descriptor only by MSG_CTRUNC: this makes that EACCES. */
long descriptor_receive(int socket);
char *descriptor_path(int fd);

struct file_handle *handle_of(const char *path);
/* Keeps no capability. */
void become_tester(void);

/* Replaces the process. Returns the errno if that fails. */
int program_exec(const char *path);
int file_open_for_writing(const char *path);
int directory_list(const char *path);
/* Maps the start of an open file and returns 0, or the errno of the open or of the mapping. */
int descriptor_map(long fd, int protection);

#endif
