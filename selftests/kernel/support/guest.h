/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Scratch files, cgroups and child processes for tests in a guest. These set the scene, so none returns an
 * error: a failure ends the process with BROKEN, which no test accepts as a denial.
 */
#ifndef SELFTESTS_GUEST_H
#define SELFTESTS_GUEST_H

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/types.h>
#include <unistd.h>

#define CGROUP_ROOT "/sys/fs/cgroup"
#define DECOY_TEXT "decoy\n"
#define TESTER 1000
/* Above every errno. */
#define BROKEN 250
#define TEST_PRINTF(index) __attribute__((format(printf, index, (index) + 1)))

void require_guest(void);
void broken(const char *format, ...) TEST_PRINTF(1) __attribute__((noreturn));

/* The value of a call that has to succeed. */
#define must(call) must_succeed((call), #call, __FILE__, __LINE__)
#define must_hold(condition) \
	((condition) ? (void)0 : broken("%s:%d: not so: %s", __FILE__, __LINE__, #condition))
long must_succeed(long value, const char *call, const char *file, int line);

/* 0, or the errno of the call that gave `value`. */
static inline int error_of(long value)
{
	return value < 0 ? errno : 0;
}

/* Never freed: tests are short-lived. */
char *text_of(const char *format, ...) TEST_PRINTF(1) __attribute__((returns_nonnull));
/* Runs a shell command that has to succeed, and returns its standard output. */
char *shell(const char *format, ...) TEST_PRINTF(1) __attribute__((returns_nonnull));
char *shell_status(int *status, const char *command) __attribute__((returns_nonnull));

/* Both make missing parents. */
void directory_make(const char *path);
void file_make(const char *path, const char *text);
void file_copy(const char *from, const char *to);
/* Writes to a file that exists. Returns 0 or an errno. */
int file_write(const char *path, const char *text);
/* Both return 0 once DECOY_TEXT was read, or the errno of the open. The first closes `fd`. */
int decoy_read_from(long fd);
int decoy_read(const char *path);
/* A missing tree is fine. Also takes a tree of empty cgroups. */
void tree_remove(const char *path);

/* Gives the caller a mount namespace from which nothing propagates. */
void mounts_unshare(void);
/* Both make the mount point. */
void mount_new(const char *type, const char *path, const char *options);
void mount_bind(const char *source, const char *path);
/* Makes a directory the root of the caller's mount namespace, and drops the old root. */
void root_pivot(const char *path);

/* Cgroups are named by their path below CGROUP_ROOT, such as "/a/b". */
void cgroup_make(const char *cgroup);
void cgroup_enter(const char *cgroup);
void cgroup_remove(const char *cgroup);

void cpu_pin(int cpu);

/* Returns 0 or an errno. */
typedef int action_fn(const char *target);

/* Forks a child that acts in `cgroup`, which is made if need be. With NULL it stays where the caller is. */
pid_t child_start(const char *cgroup, action_fn *action, const char *target);
/* The action's result. BROKEN if a signal ended the child. */
int child_wait(pid_t child);
int run_in(const char *cgroup, action_fn *action, const char *target);
/* "success", "EACCES", and so on. */
const char *result_name(int result);

#endif
