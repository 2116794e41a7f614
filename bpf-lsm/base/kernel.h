/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The kernel's structures, with only the fields that the programs read. libbpf finds their offsets in the
 * running kernel's BTF, so one object serves every kernel and the build needs no kernel headers.
 */
#ifndef PADDOCK_KERNEL_H
#define PADDOCK_KERNEL_H

#include <stdbool.h>
#include <linux/bpf.h>
#include <linux/types.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_endian.h>
#include <bpf/bpf_helpers.h>

#include "bpf-lsm/base/constants.h"

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

typedef struct {
	__u32 val;
} kuid_t;

typedef struct {
	__s64 counter;
} atomic_long_t;

typedef struct seqcount {
	unsigned int sequence;
} seqcount_t;

typedef struct seqcount_spinlock {
	seqcount_t seqcount;
} seqcount_spinlock_t;

struct qstr {
	__u32 len;
	const unsigned char *name;
};

struct list_head {
	struct list_head *next, *prev;
};

struct super_block {
	__u32 s_dev;
	unsigned long s_magic;
	struct dentry *s_root;
	struct list_head s_mounts;
	void *s_fs_info;
};

struct inode_operations {
	void *create;
};

struct inode {
	unsigned short i_mode;
	kuid_t i_uid;
	const struct inode_operations *i_op;
	struct super_block *i_sb;
	unsigned int i_nlink;
	__u32 i_rdev;
	__u32 i_generation;
	void *i_private;
};

struct dentry {
	seqcount_spinlock_t d_seq;
	struct dentry *d_parent;
	struct qstr d_name;
	struct inode *d_inode;
	unsigned char d_iname[32];
	struct super_block *d_sb;
};

union shortname_store {
	unsigned char string[32];
};

/* Since 6.14. */
struct dentry___short {
	union shortname_store d_shortname;
};

struct uid_gid_extent {
	__u32 first;
};

struct uid_gid_map {
	__u32 nr_extents;
	struct uid_gid_extent extent[5];
	struct uid_gid_extent *forward;
};

struct user_namespace {
	struct uid_gid_map uid_map;
};

struct mnt_idmap {
	struct uid_gid_map uid_map;
};

/* From 6.2 to 6.7. */
struct mnt_idmap___owned {
	struct user_namespace *owner;
};

/* Until 6.1. */
struct vfsmount___userns {
	struct user_namespace *mnt_userns;
};

struct vfsmount {
	struct dentry *mnt_root;
	struct super_block *mnt_sb;
	int mnt_flags;
	struct mnt_idmap *mnt_idmap;
};

struct mnt_namespace {
	struct mount *root;
	__u64 seq;
	__u64 event;
};

struct mount {
	struct mount *mnt_parent;
	struct dentry *mnt_mountpoint;
	struct vfsmount mnt;
	struct mnt_namespace *mnt_ns;
	struct list_head mnt_mounts;
	struct list_head mnt_child;
	struct list_head mnt_instance;
};

struct path {
	struct vfsmount *mnt;
	struct dentry *dentry;
};

struct fown_struct {
	struct pid *pid;
};

/* Since 6.12 it is allocated apart from the file. */
struct fown_struct___apart {
	struct file *file;
};

struct file {
	struct path f_path;
	struct inode *f_inode;
	unsigned int f_flags;
	unsigned int f_mode;
};

struct file___embedded_owner {
	struct fown_struct f_owner;
};

typedef struct {
	atomic_long_t refcnt;
} file_ref_t;

/* Since 6.13. */
struct file___referenced {
	file_ref_t f_ref;
};

struct file___counted {
	atomic_long_t f_count;
};

struct backing_file {
	struct path user_path;
};

struct iattr {
	unsigned int ia_valid;
};

struct proc_inode {
	struct pid *pid;
	struct inode vfs_inode;
};

struct hlist_head {
	struct hlist_node *first;
};

struct pid {
	struct hlist_head tasks[1];
};

struct hlist_node {
	struct hlist_node *next;
};

struct linux_binprm {
	struct file *file;
	char buf[256];
};

struct vm_area_struct {
	unsigned long vm_flags;
	struct file *vm_file;
};

struct mm_struct {
	struct file *exe_file;
};

struct kernfs_node {
	struct kernfs_node *parent;
	const char *name;
	void *priv;
	__u64 id;
	unsigned short flags;
};

/* Since 6.15. */
struct kernfs_node___rcu {
	struct kernfs_node *__parent; // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
};

struct cgroup_subsys_state {
	unsigned int flags;
};

struct cgroup {
	struct cgroup_subsys_state self;
	int level;
	struct kernfs_node *kn;
	struct cgroup_root *root;
	struct cgroup *ancestors[];
};

struct cgroup_root {
	int hierarchy_id;
};

struct css_set {
	struct cgroup *dfl_cgrp;
};

struct cred {
	kuid_t uid;
	kuid_t fsuid;
};

struct fs_struct {
	struct path root;
};

struct nsproxy {
	struct ipc_namespace *ipc_ns;
	struct mnt_namespace *mnt_ns;
};

struct thread_info {
	__u32 status;
};

struct pt_regs {
	unsigned long orig_ax;
};

struct task_struct {
	struct thread_info thread_info;
	unsigned int flags;
	struct mm_struct *mm;
	int pid;
	int tgid;
	struct task_struct *real_parent;
	struct task_struct *group_leader;
	struct pid *thread_pid;
	struct hlist_node pid_links[1];
	const struct cred *real_cred;
	const struct cred *cred;
	char comm[16];
	struct fs_struct *fs;
	struct io_uring_task *io_uring;
	struct nsproxy *nsproxy;
	__u64 self_exec_id;
	struct css_set *cgroups;
	struct bpf_local_storage *bpf_storage;
};

struct kern_ipc_perm {
	int id;
};

struct shmid_kernel {
	struct kern_ipc_perm shm_perm;
	struct task_struct *shm_creator;
	struct list_head shm_clist;
};

struct in6_addr {
	union {
		__be32 u6_addr32[4];
	} in6_u;
};

struct sock_common {
	__be32 skc_rcv_saddr;
	__u16 skc_num;
	unsigned short skc_family;
	int skc_bound_dev_if;
	struct in6_addr skc_v6_rcv_saddr;
};

struct sock_cgroup_data {
	struct cgroup *cgroup;
};

struct sock {
	struct sock_common __sk_common; // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
	__u8 sk_kern_sock : 1;
	__u8 sk_userlocks : 4;
	__u16 sk_type;
	__u16 sk_protocol;
	struct sock_cgroup_data sk_cgrp_data;
};

struct inet_sock {
	__be32 inet_saddr;
	int uc_index;
};

struct socket {
	struct sock *sk;
};

struct msghdr {
	void *msg_name;
	int msg_namelen;
	void *msg_control;
	unsigned long msg_controllen;
	unsigned int msg_flags;
};

/* Since 6.19, hooks get this in place of struct sockaddr. */
struct sockaddr_unsized {
	unsigned short sa_family;
};

struct sockaddr_un {
	char sun_path[108];
};

struct unix_address {
	int len;
	struct sockaddr_un name[];
};

struct unix_sock {
	struct unix_address *addr;
	struct path path;
	struct sock *peer;
};

/* Any structure that starts with an array of bytes would do. */
struct new_utsname {
	char sysname[65];
};

#pragma clang attribute pop

/* Since 6.2, this lets a program load directly from an address that it has as a number. */
extern void *bpf_rdonly_cast(const void *address, __u32 type) __ksym __weak;

enum special_kfunc_type {
	KF_bpf_rdonly_cast,
};

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and field names */

/* A field of the kernel structure at an address that the verifier knows only as a number. 0 on a fault. */
#define PEEK(type, address, field) \
	pd_peek((address) + OFFSET(type, field), sizeof(typeof(((struct type *)0)->field)[1]))
#define OFFSET(type, field) bpf_core_field_offset(((struct type *)0)->field)
#define HAS(type, field) bpf_core_field_exists(((struct type *)0)->field)

/* An argument of the hook, from the program's context. */
#define ARGUMENT(type, index) ((type)context[index])

/* NOLINTEND(bugprone-macro-parentheses) */

/* The same number, of which the verifier knows nothing. So the paths that led to it look alike. */
static __always_inline __u64 pd_unknown(__u64 number)
{
	asm volatile("%0 = -%0\n\t%0 = -%0" : "+r"(number));
	return number;
}

/* A pointer as a number, which is all that a global function may be given. */
static __always_inline __u64 pd_address(const void *pointer)
{
	return pd_unknown((__u64)pointer);
}

/* Some verifiers take a hook's arguments never to be NULL, and remove a plain test. Others demand one. */
static __always_inline bool pd_is_present(const void *argument)
{
	return pd_address(argument) && argument;
}

/* Always use this: verifiers before 6.12.120 take d_inode never to be NULL, and would remove a plain test. */
static __always_inline const struct inode *pd_inode_of(const struct dentry *dentry)
{
	const struct inode *inode = dentry->d_inode;

	return pd_is_present(inode) ? inode : NULL;
}

static __always_inline __u64 pd_peek(__u64 address, __u32 size)
{
	union {
		__u16 two;
		__u32 four;
		__u64 eight;
	} value;

	if (bpf_core_enum_value_exists(enum special_kfunc_type, KF_bpf_rdonly_cast)) {
		const volatile void *field =
		        bpf_rdonly_cast((const void *)address, bpf_core_type_id_kernel(struct new_utsname));

		return size == 2   ? *(const volatile __u16 *)field
		       : size == 4 ? *(const volatile __u32 *)field
		                   : *(const volatile __u64 *)field;
	}
	bpf_probe_read_kernel(&value, size, (const void *)address);
	return size == 2 ? value.two : size == 4 ? value.four : value.eight;
}

static __always_inline struct task_struct *pd_current(void)
{
	return bpf_get_current_task_btf();
}

/* The struct mount around a vfsmount. */
static __always_inline __u64 pd_mount_of(__u64 vfsmount)
{
	return vfsmount - OFFSET(mount, mnt);
}

#define READ_ONCE(place) (*(const volatile typeof(place) *)&(place))
#define WRITE_ONCE(place, value) (*(volatile typeof(place) *)&(place) = (value))

#endif
