/* SPDX-License-Identifier: GPL-2.0-only */
/* Reading the kernel's memory. */
#ifndef PADDOCK_BASE_KERNEL_H
#define PADDOCK_BASE_KERNEL_H

#include "bpf-lsm/base/verifier.h"

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_endian.h>
#include <bpf/bpf_tracing.h>

#include "bpf-lsm/base/constants.h"
#include "bpf-lsm/base/kernel_types.h"
#include "bpf-lsm/base/variants.h"

/* Since 6.2, this lets a program load directly from an address that it has as a number. */
extern void *bpf_rdonly_cast(const void *address, __u32 type) __ksym;

PD_INLINE bool pd_has_bpf_of_6_2(void)
{
	return !PD_FOR_6_1;
}

/*
 * The 1, 2, 4 or 8 bytes at an address that the verifier knows only as a number, or 0 on a fault. Either way
 * the kernel handles the fault; a direct load costs about a tenth of the helper's call.
 *
 * The cast needs some structure's type, and the verifier then checks each load against that structure's
 * fields. new_utsname starts with an array of bytes, within which it admits a load of any size and takes
 * the result for a plain number. So that one type serves for every address.
 */
PD_INLINE __u64 pd_peek(__u64 address, __u32 size)
{
	union {
		__u8 one;
		__u16 two;
		__u32 four;
		__u64 eight;
	} value;

	if (pd_has_bpf_of_6_2()) {
		const volatile void *field =
		        bpf_rdonly_cast((const void *)address, bpf_core_type_id_kernel(struct new_utsname));

		return size == 1   ? *(const volatile __u8 *)field
		       : size == 2 ? *(const volatile __u16 *)field
		       : size == 4 ? *(const volatile __u32 *)field
		                   : *(const volatile __u64 *)field;
	}
	bpf_probe_read_kernel(&value, size, (const void *)address);
	return size == 1 ? value.one : size == 2 ? value.two : size == 4 ? value.four : value.eight;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and field names */

/* ((struct type *)address)->field, for code that has no typed pointer: all but a hook and its inline callees.
 */
#define PEEK(type, address, field) \
	pd_peek((address) + OFFSET(type, field), sizeof(typeof(((struct type *)0)->field)[1]))
#define OFFSET(type, field) bpf_core_field_offset(((struct type *)0)->field)
#define HAS(type, field) bpf_core_field_exists(((struct type *)0)->field)

/* NOLINTEND(bugprone-macro-parentheses) */

#define READ_ONCE(place) (*(const volatile typeof(place) *)&(place))
#define WRITE_ONCE(place, value) (*(volatile typeof(place) *)&(place) = (value))

/* Whether the buffer holds exactly this string literal. */
#define PD_IS_TEXT(buffer, text) (!bpf_strncmp(buffer, sizeof(text), text))

/* The start of a string literal, as a little-endian load would give it. */
#define PD_FOUR_BYTES(text) \
	((__u32)(text)[0] | (__u32)(text)[1] << 8 | (__u32)(text)[2] << 16 | (__u32)(text)[3] << 24)

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type */

/* The same pointer, through which further ones load without a search: see pd_trusted_current(). */
#define PD_UNTRUSTED(type, pointer) \
	(pd_has_bpf_of_6_2() \
	         ? (const struct type *)bpf_rdonly_cast(pointer, bpf_core_type_id_kernel(struct type)) \
	         : (pointer))

/* NOLINTEND(bugprone-macro-parentheses) */

/* Always use this: verifiers before 6.12.120 take d_inode never to be NULL, and would remove a plain test. */
PD_INLINE const struct inode *pd_inode_of(const struct dentry *dentry)
{
	const struct inode *inode = PD_UNTRUSTED(dentry, dentry)->d_inode;

	return pd_is_present(inode) ? inode : NULL;
}

/* 0 for a name with no file. */
PD_INLINE __u32 pd_mode_of(const struct dentry *dentry)
{
	const struct inode *inode = pd_inode_of(dentry);

	return inode ? inode->i_mode : 0;
}

PD_INLINE bool pd_is_device(__u32 mode)
{
	return (mode & K_S_IFMT) == K_S_IFCHR || (mode & K_S_IFMT) == K_S_IFBLK;
}

PD_INLINE bool pd_is_directory(__u32 mode)
{
	return (mode & K_S_IFMT) == K_S_IFDIR;
}

PD_INLINE bool pd_is_regular(__u32 mode)
{
	return (mode & K_S_IFMT) == K_S_IFREG;
}

PD_INLINE bool pd_is_socket(__u32 mode)
{
	return (mode & K_S_IFMT) == K_S_IFSOCK;
}

PD_INLINE __u32 pd_magic_of(__u64 dentry)
{
	return PEEK(super_block, PEEK(dentry, dentry, d_sb), s_magic);
}

/* The struct mount around a vfsmount. */
PD_INLINE __u64 pd_mount_of(__u64 vfsmount)
{
	return vfsmount - OFFSET(mount, mnt);
}

/*
 * For helpers, and for the busiest code, since its fields load with no test for a fault. But for each pointer
 * that is loaded through it, the verifier searches all of the kernel's types by name, several times.
 */
PD_INLINE struct task_struct *pd_trusted_current(void)
{
	return bpf_get_current_task_btf();
}

PD_INLINE const struct task_struct *pd_current(void)
{
	return PD_UNTRUSTED(task_struct, pd_trusted_current());
}

/* Most tasks have none, and testing for that spares a look-up. */
PD_INLINE bool pd_has_storage(const struct task_struct *task)
{
	return pd_has_bpf_of_6_2() ? PEEK(task_struct, pd_address(task), bpf_storage)
	                           : (__u64)task->bpf_storage;
}

/* The struct pid of the process that an inode of proc is about, or 0. */
PD_INLINE __u64 pd_proc_pid(__u64 inode)
{
	return PEEK(proc_inode, inode - OFFSET(proc_inode, vfs_inode), pid);
}

/* The task that has a struct pid as its own ID, or 0. */
PD_INLINE __u64 pd_task_of_pid(__u64 pid)
{
	__u64 link = pd_peek(pid + OFFSET(pid, tasks), sizeof(link));

	return link ? link - OFFSET(task_struct, pid_links) : 0;
}

/*
 * As an address. A kernel built with Clang tags the field as RCU, and its verifier then refuses to follow it
 * without a test for NULL.
 */
PD_INLINE __u64 pd_current_credentials(void)
{
	return PEEK(task_struct, bpf_get_current_task(), cred);
}

#endif
