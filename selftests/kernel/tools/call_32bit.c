// SPDX-License-Identifier: GPL-2.0-only
/*
 * Usage: call_32bit CALL PATH
 * Makes one system call as a 32-bit program, and exits with its errno. It uses no C library, so that it needs
 * no 32-bit one, and takes its numbers from the kernel's headers.
 */
#include <asm/unistd.h>

/* These are the same on both processors. */
#define IOC32_GETFLAGS 0x80046601
#define IOC32_SETFLAGS 0x40046602
#define DETACH 2
#define CLONE_TREE 1
#define PROCESS_KEYRING (-2)
#define JOIN_SESSION_KEYRING 1
#define BROKEN 250

/* The kernel's own ELF machine, which a 32-bit caller of kexec_load has to name. */
#ifdef __arm__
#define KERNEL_MACHINE 183
#else
#define KERNEL_MACHINE 62
#endif

static long call(long number, long first, long second, long third, long fourth, long fifth)
{
#ifdef __arm__
	register long r0 __asm__("r0") = first, r1 __asm__("r1") = second, r2 __asm__("r2") = third,
	                 r3 __asm__("r3") = fourth, r4 __asm__("r4") = fifth, r7 __asm__("r7") = number;

	__asm__ volatile("svc 0" : "+r"(r0) : "r"(r1), "r"(r2), "r"(r3), "r"(r4), "r"(r7) : "memory");
	return r0;
#else
	__asm__ volatile("int $0x80"
	                 : "+a"(number)
	                 : "b"(first), "c"(second), "d"(third), "S"(fourth), "D"(fifth)
	                 : "memory");
	return number;
#endif
}

static int is(const char *one, const char *other)
{
	while (*one && *one == *other)
		one++, other++;
	return *one == *other;
}

static long open_for_reading(long path)
{
	return call(__NR_open, path, 0, 0, 0, 0);
}

static long set_flags(long fd)
{
	int flags = 0;

	if (call(__NR_ioctl, fd, (long)IOC32_GETFLAGS, (long)&flags, 0, 0))
		return -BROKEN;
	return call(__NR_ioctl, fd, IOC32_SETFLAGS, (long)&flags, 0, 0);
}

static long act(const char *name, long path)
{
	if (is(name, "open"))
		return open_for_reading(path);
	if (is(name, "truncate"))
		return call(__NR_truncate, path, 0, 0, 0, 0);
	if (is(name, "utimes"))
		return call(__NR_utimes, path, 0, 0, 0, 0);
	if (is(name, "set_flags"))
		return set_flags(open_for_reading(path));
	if (is(name, "umount2"))
		return call(__NR_umount2, path, DETACH, 0, 0, 0);
	if (is(name, "pivot_root"))
		return call(__NR_pivot_root, path, path, 0, 0, 0);
	if (is(name, "open_tree"))
		return call(__NR_open_tree, -1, path, CLONE_TREE, 0, 0);
	if (is(name, "setns"))
		return call(__NR_setns, open_for_reading(path), 0, 0, 0, 0);
	/* With no segments, it unloads. */
	if (is(name, "kexec_load"))
		return call(__NR_kexec_load, 0, 0, 0, KERNEL_MACHINE << 16, 0);
	if (is(name, "add_key"))
		return call(__NR_add_key, (long)"user", (long)"decoy", (long)"x", 1, PROCESS_KEYRING);
	if (is(name, "keyctl"))
		return call(__NR_keyctl, JOIN_SESSION_KEYRING, 0, 0, 0, 0);
	return -BROKEN;
}

/* `stack` holds the count of the arguments, and then each of them. */
__attribute__((used)) static void begin(char **stack)
{
	long result = (long)stack[0] == 3 ? act(stack[2], (long)stack[3]) : -BROKEN;

	call(__NR_exit, result < 0 ? -result : 0, 0, 0, 0, 0);
}

#ifdef __arm__
__asm__(".globl _start\n_start: mov r0, sp\n\tb begin");
#else
__asm__(".globl _start\n_start: push %esp\n\tcall begin");
#endif
