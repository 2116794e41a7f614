// SPDX-License-Identifier: GPL-2.0-only
#include "selftests/kernel/support/calls.h"

#include <dirent.h>
#include <grp.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#define PAGE 4096

static long with_errno(int result)
{
	if (result >= 0)
		return result;
	errno = -result;
	return -1;
}

static void *mapping(int flags, int fd, off_t offset)
{
	void *address = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, flags, fd, offset);

	must_hold(address != MAP_FAILED);
	return address;
}

struct ring ring_make(unsigned flags)
{
	struct ring ring = {.layout.flags = flags};

	ring.fd = must(syscall(SYS_io_uring_setup, 1, &ring.layout));
	ring.queues = mapping(MAP_SHARED, ring.fd, IORING_OFF_SQ_RING);
	ring.requests = mapping(MAP_SHARED, ring.fd, IORING_OFF_SQES);
	return ring;
}

long ring_call(struct ring ring, struct io_uring_sqe request)
{
	const struct io_uring_cqe *results = (void *)(ring.queues + ring.layout.cq_off.cqes);
	unsigned *submitted = (void *)(ring.queues + ring.layout.sq_off.tail);
	unsigned *reaped = (void *)(ring.queues + ring.layout.cq_off.head);

	ring.requests[0] = request;
	__atomic_add_fetch(submitted, 1, __ATOMIC_RELEASE);
	must(syscall(SYS_io_uring_enter, ring.fd, 1, 1, IORING_ENTER_GETEVENTS | IORING_ENTER_SQ_WAKEUP, NULL,
	             0));
	int result = results[*reaped % ring.layout.cq_entries].res;

	__atomic_add_fetch(reaped, 1, __ATOMIC_RELEASE);
	return with_errno(result);
}

struct rights_message {
	struct msghdr header;
	struct iovec data;
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
	char byte;
};

static void rights_message_init(struct rights_message *message)
{
	*message = (struct rights_message){
	        .header = {.msg_iov = &message->data,
	                   .msg_iovlen = 1,
	                   .msg_control = message->control,
	                   .msg_controllen = sizeof(message->control)},
	        .data = {&message->byte, 1},
	};
}

int descriptor_send(int fd)
{
	struct cmsghdr rights = {CMSG_LEN(sizeof(fd)), SOL_SOCKET, SCM_RIGHTS};
	struct rights_message message;
	int pair[2];

	must(socketpair(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0, pair));
	rights_message_init(&message);
	memcpy(message.control, &rights, sizeof(rights));
	memcpy(message.control + CMSG_LEN(0), &fd, sizeof(fd));
	must(sendmsg(pair[0], &message.header, 0));
	return pair[1];
}

long descriptor_receive(int socket)
{
	struct rights_message message;
	int fd;

	rights_message_init(&message);
	must(recvmsg(socket, &message.header, 0));
	if (message.header.msg_flags & MSG_CTRUNC)
		return with_errno(-EACCES);
	memcpy(&fd, message.control + CMSG_LEN(0), sizeof(fd));
	return fd;
}

char *descriptor_path(int fd)
{
	return text_of("/proc/self/fd/%d", fd);
}

struct file_handle *handle_of(const char *path)
{
	struct file_handle *handle = calloc(1, sizeof(*handle) + MAX_HANDLE_SZ);
	int mount_id;

	must_hold(handle);
	handle->handle_bytes = MAX_HANDLE_SZ;
	must(name_to_handle_at(AT_FDCWD, path, handle, &mount_id, 0));
	return handle;
}

void become_tester(void)
{
	must(setgroups(0, NULL));
	must(setresgid(TESTER, TESTER, TESTER));
	must(setresuid(TESTER, TESTER, TESTER));
}

int program_exec(const char *path)
{
	execl(path, "true", NULL);
	return errno;
}

int file_open_for_writing(const char *path)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);

	return fd < 0 ? errno : error_of(close(fd));
}

int directory_list(const char *path)
{
	DIR *directory = opendir(path);

	if (!directory)
		return errno;
	must_hold(readdir(directory));
	return error_of(closedir(directory));
}

int descriptor_map(long fd, int protection)
{
	return fd < 0 || mmap(NULL, PAGE, protection, MAP_PRIVATE, fd, 0) == MAP_FAILED ? errno : 0;
}
