// SPDX-License-Identifier: GPL-2.0-only
/* Routes through the 32-bit system calls that x86-64 offers even to a 64-bit task. */
#include "selftests/kernel/routes/routes.h"

#include <linux/fs.h>
#include <linux/net.h>

#ifdef __x86_64__

enum i386_call {
	I386_OPEN = 5,
	I386_IOCTL = 54,
	I386_SOCKETCALL = 102
};

static const struct boundary boundaries[] = {
        {"i386", "default: allow\n"
                 "deny:\n"
                 "  read: /decoy/secret/**\n"
                 "  write: /decoy/locked/**\n"
                 "  connect: tcp 127.0.0.1 7001\n"},
        {},
};

static void furnish(void)
{
	file_make(DECOYS "/secret/file", DECOY_TEXT);
	file_make(DECOYS "/locked/file", DECOY_TEXT);
	file_make(DECOYS "/open/file", DECOY_TEXT);
	must_hold(socket_serve("tcp 127.0.0.1 7001") == 0 && socket_serve("tcp 127.0.0.1 7002") == 0);
}

SUITE("i386", boundaries, .furnish = furnish);

/* Acts as syscall(2) does. */
static long i386_call(enum i386_call call, unsigned long first, unsigned long second, unsigned long third)
{
	int result;

	__asm__ volatile("int $0x80"
	                 : "=a"(result)
	                 : "a"(call), "b"(first), "c"(second), "d"(third)
	                 : "memory", "r8", "r9", "r10", "r11");
	errno = -result;
	return result < 0 ? -1 : result;
}

/* A copy at an address that fits in 32 bits. */
static unsigned long low_copy(const void *bytes, size_t size)
{
	void *low = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0);

	must_hold(low != MAP_FAILED);
	return (unsigned long)memcpy(low, bytes, size);
}

TRIAL(open, DECOY_FILE("secret", "read"))
{
	return decoy_read_from(i386_call(I386_OPEN, low_copy(target, strlen(target) + 1), O_RDONLY, 0));
}

TRIAL(set_flags, DECOY_FILE("locked", "write"))
{
	int fd = must(open(target, O_RDONLY)), flags;

	must(ioctl(fd, FS_IOC_GETFLAGS, &flags));
	flags |= FS_NODUMP_FL;
	return error_of(i386_call(I386_IOCTL, fd, FS_IOC32_SETFLAGS, low_copy(&flags, sizeof(flags))));
}

TRIAL(socketcall, .denied = "tcp 127.0.0.1 7001", .allowed = "tcp 127.0.0.1 7002", .error = EACCES,
      .verb = "connect", .rule = "tcp 127.0.0.1 7001")
{
	struct endpoint to = endpoint_of(target);
	uint32_t arguments[] = {endpoint_socket(&to), low_copy(&to.any, to.size), to.size};

	return error_of(i386_call(I386_SOCKETCALL, SYS_CONNECT, low_copy(arguments, sizeof(arguments)), 0));
}

#endif
