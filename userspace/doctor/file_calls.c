// SPDX-License-Identifier: GPL-2.0-only
/* Calls for `read`, `write`, `load`, `execute` and `device`. */
#include "userspace/doctor/calls.h"

#include "userspace/system/files.h"

#include <linux/fs.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <stdio.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>

#define FILE_NAME PD_CALL_FILE
#define NEW_NAME PD_CALL_NEW_NAME
#define ATTRIBUTE "trusted.paddock"
#define ACL_ATTRIBUTE "system.posix_acl_access"
#define NULL_DEVICE makedev(1, 3)
/* Newer than the headers, and the same on every processor. */
#define FILE_SETATTR_CALL 469
#define EXECVE_CHECK_FLAG 0x10000

PD_PREPARE(hold_file)
{
	return pd_call_keep(decoy, open(FILE_NAME, O_RDWR));
}

PD_PREPARE(make_directory)
{
	return pd_status_of(mkdir(NEW_NAME, 0700));
}

PD_PREPARE(make_node)
{
	return pd_status_of(mknod(NEW_NAME, S_IFCHR | 0600, NULL_DEVICE));
}

PD_PREPARE(give_attribute)
{
	return pd_status_of(setxattr(FILE_NAME, ATTRIBUTE, "1", 1, 0));
}

/* With two mounts to choose from, only the note of the one in use lets a change be allowed. */
PD_PREPARE(mount_twice)
{
	return make_directory(decoy) ?: pd_status_of(syscall(SYS_mount, ".", NEW_NAME, NULL, MS_BIND, NULL)) ?: hold_file(decoy);
}

PD_PREPARE(make_script)
{
	static const char script[] = "#!/bin/true\n";

	return pd_file_create(AT_FDCWD, NEW_NAME, script, strlen(script), 0700);
}

struct parcel {
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
	struct msghdr message;
};

static struct msghdr *empty_message(struct parcel *parcel)
{
	*parcel = (struct parcel){
	        .message = {.msg_control = parcel->control, .msg_controllen = sizeof(parcel->control)}};
	return &parcel->message;
}

PD_PREPARE(send_descriptor)
{
	AUTO_CLOSE int file = open(FILE_NAME, O_RDONLY);
	struct parcel parcel;
	struct msghdr *message = empty_message(&parcel);
	struct cmsghdr *header = message->msg_control;
	int ends[2];

	if (file < 0 || socketpair(AF_UNIX, SOCK_DGRAM, 0, ends))
		return -errno;
	*header = (struct cmsghdr){
	        .cmsg_len = CMSG_LEN(sizeof(file)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
	memcpy(CMSG_DATA(header), &file, sizeof(file));
	decoy->number = ends[1];
	return pd_status_of(sendmsg(ends[0], message, 0));
}

PD_RUN(receive_descriptor)
{
	struct parcel parcel;

	if (recvmsg(decoy->number, empty_message(&parcel), MSG_DONTWAIT) < 0)
		return -errno;
	return parcel.message.msg_flags & MSG_CTRUNC ? -EACCES : 0;
}

PD_RUN(open_to_read)
{
	return pd_status_of(open(FILE_NAME, O_RDONLY));
}

PD_RUN(watch)
{
	return pd_status_of(inotify_add_watch(inotify_init1(0), FILE_NAME, IN_MODIFY));
}

PD_RUN(open_to_write)
{
	return pd_status_of(open(FILE_NAME, O_WRONLY));
}

PD_RUN(truncate_name)
{
	return pd_status_of(truncate(FILE_NAME, 0));
}

PD_RUN(truncate_descriptor)
{
	return pd_status_of(ftruncate(decoy->number, 0));
}

PD_RUN(change_mode)
{
	return pd_status_of(chmod(FILE_NAME, 0400));
}

PD_RUN(change_owner)
{
	return pd_status_of(chown(FILE_NAME, 1, 1));
}

PD_RUN(set_times)
{
	return pd_status_of(utimensat(AT_FDCWD, FILE_NAME, NULL, 0));
}

PD_RUN(set_attribute)
{
	return pd_status_of(setxattr(FILE_NAME, ATTRIBUTE, "1", 1, 0));
}

PD_RUN(set_attribute_of_descriptor)
{
	return pd_status_of(fsetxattr(decoy->number, ATTRIBUTE, "1", 1, 0));
}

PD_RUN(remove_attribute)
{
	return pd_status_of(removexattr(FILE_NAME, ATTRIBUTE));
}

PD_RUN(set_acl)
{
	const struct {
		struct posix_acl_xattr_header header;
		struct posix_acl_xattr_entry entries[3];
	} acl = {{POSIX_ACL_XATTR_VERSION},
	         {{ACL_USER_OBJ, ACL_READ, 0}, {ACL_GROUP_OBJ, 0, 0}, {ACL_OTHER, 0, 0}}};

	return pd_status_of(setxattr(FILE_NAME, ACL_ATTRIBUTE, &acl, sizeof(acl), 0));
}

PD_RUN(remove_acl)
{
	return pd_status_of(removexattr(FILE_NAME, ACL_ATTRIBUTE));
}

PD_RUN(set_flags)
{
	const uint64_t attributes[3] = {0};

	return pd_status_of(
	        syscall(FILE_SETATTR_CALL, AT_FDCWD, FILE_NAME, attributes, sizeof(attributes), 0));
}

/* The commands for flags meet a second hook. This one does not, and a tmpfs answers it with ENOTTY. */
PD_RUN(set_generation)
{
	return pd_status_of(ioctl(decoy->number, FS_IOC_SETVERSION, &(long){1}));
}

PD_RUN(create)
{
	return pd_status_of(open(NEW_NAME, O_WRONLY | O_CREAT, 0600));
}

PD_RUN(create_directory)
{
	return pd_status_of(mkdir(NEW_NAME, 0700));
}

PD_RUN(remove_directory)
{
	return pd_status_of(rmdir(NEW_NAME));
}

PD_RUN(remove_file)
{
	return pd_status_of(unlink(FILE_NAME));
}

PD_RUN(link_symbolically)
{
	return pd_status_of(symlink(FILE_NAME, NEW_NAME));
}

PD_RUN(link_file)
{
	return pd_status_of(link(FILE_NAME, NEW_NAME));
}

PD_RUN(rename_file)
{
	return pd_status_of(rename(FILE_NAME, NEW_NAME));
}

PD_RUN(map_as_code)
{
	return mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, decoy->number, 0) == MAP_FAILED ? -errno : 0;
}

PD_RUN(turn_into_code)
{
	void *mapping = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, decoy->number, 0);

	return mapping == MAP_FAILED ? -EIO : pd_status_of(mprotect(mapping, 1, PROT_READ | PROT_EXEC));
}

static int execute_with(int flags)
{
	char name[] = NEW_NAME, *words[] = {name, NULL};

	return pd_status_of(syscall(SYS_execveat, AT_FDCWD, name, words, words + 1, flags));
}

PD_RUN(execute)
{
	pid_t child = fork();

	if (!child)
		_exit(-execute_with(0));
	return pd_call_await(child);
}

PD_RUN(ask_to_execute)
{
	return execute_with(EXECVE_CHECK_FLAG);
}

PD_RUN(open_node)
{
	return pd_status_of(open(NEW_NAME, O_RDWR));
}

PD_RUN(create_node)
{
	return pd_status_of(mknod(NEW_NAME, S_IFCHR | 0600, NULL_DEVICE));
}

const struct pd_doctor_call pd_file_calls[] = {
        {PD_READ, "pd_file_open", "open a file", .run = open_to_read},
        {PD_READ, "pd_file_receive", "receive a descriptor", .prepare = send_descriptor,
         .run = receive_descriptor},
        {PD_READ, "pd_path_notify", "watch a file", .run = watch},
        {PD_WRITE, "pd_file_open", "open a file", .run = open_to_write},
        {PD_WRITE, "pd_path_truncate", "truncate a file", .run = truncate_name},
        {PD_WRITE, "pd_file_truncate", "truncate an open file", .prepare = hold_file,
         .run = truncate_descriptor},
        {PD_WRITE, "pd_path_chmod", "change a mode", .run = change_mode},
        {PD_WRITE, "pd_path_chown", "change an owner", .run = change_owner},
        {PD_WRITE, "pd_inode_setattr", "set times", .run = set_times},
        {PD_WRITE, "pd_want_write", "set times through one of two mounts", .prepare = mount_twice,
         .run = set_times, .traced = true},
        {PD_WRITE, "pd_inode_setxattr", "set an xattr", .run = set_attribute},
        {PD_WRITE, "pd_want_write_file", "set an open file's xattr through one of two mounts",
         .prepare = mount_twice, .run = set_attribute_of_descriptor, .traced = true},
        {PD_WRITE, "pd_inode_removexattr", "remove an xattr", .prepare = give_attribute,
         .run = remove_attribute},
        {PD_WRITE, "pd_inode_set_acl", "set an ACL", .run = set_acl},
        {PD_WRITE, "pd_inode_remove_acl", "remove an ACL", .run = remove_acl},
        {PD_WRITE, "pd_inode_file_setattr", "set flags with file_setattr", .run = set_flags},
        {PD_WRITE, "pd_file_ioctl", "change a file by ioctl", .prepare = hold_file, .run = set_generation},
        {PD_WRITE, "pd_path_mknod", "create a file", .run = create},
        {PD_WRITE, "pd_path_mkdir", "create a directory", .run = create_directory},
        {PD_WRITE, "pd_path_rmdir", "remove a directory", .prepare = make_directory, .run = remove_directory},
        {PD_WRITE, "pd_path_unlink", "remove a file", .run = remove_file},
        {PD_WRITE, "pd_path_symlink", "make a symbolic link", .run = link_symbolically},
        {PD_WRITE, "pd_path_link", "make a hard link", .run = link_file},
        {PD_WRITE, "pd_path_rename", "rename a file", .run = rename_file},
        {PD_LOAD, "pd_mmap_file", "map a file as code", .prepare = hold_file, .run = map_as_code},
        {PD_LOAD, "pd_file_mprotect", "make a mapping executable", .prepare = hold_file,
         .run = turn_into_code},
        {PD_EXECUTE, "pd_bprm_check", "execute a file", .prepare = make_script, .run = execute},
        {PD_EXECUTE, "pd_exec_check", "ask with AT_EXECVE_CHECK", .prepare = make_script,
         .run = ask_to_execute},
        {PD_DEVICE, "pd_file_open", "open a device", .prepare = make_node, .run = open_node},
        {PD_DEVICE, "pd_path_mknod", "make a device node", .run = create_node},
        {0},
};
