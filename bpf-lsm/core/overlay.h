/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An overlay repeats each operation on one of its layers, in the caller's task but with the credentials of
 * whoever mounted it. The caller's own operation has been checked by then, under the path that it used, so
 * the repeat is not. io_uring borrows credentials too, and must not pass for an overlay.
 */
#ifndef PADDOCK_CORE_OVERLAY_H
#define PADDOCK_CORE_OVERLAY_H

#include "bpf-lsm/core/mounts.h"
#include "bpf-lsm/core/system_calls.h"

PD_INLINE bool pd_has_borrowed_credentials(const struct task_struct *task)
{
	return task->cred != task->real_cred;
}

/* What an overlay puts in the mnt_ns of its layers' private mounts: the kernel's MNT_NS_INTERNAL. */
#define PD_LAYER_NAMESPACE ((__u64) - (long)K_EINVAL)

PD_INLINE bool pd_is_layer_mount(__u64 mount)
{
	return !(PEEK(mount, mount, mnt.mnt_flags) & K_MNT_INTERNAL) &&
	       PEEK(mount, mount, mnt_ns) == PD_LAYER_NAMESPACE;
}

/* A layer's file is a backing file, which the kernel does not count, or is on a layer's own mount. */
PD_INLINE bool pd_is_layer_open(const struct task_struct *task, const struct file *file)
{
	return pd_has_borrowed_credentials(task) &&
	       (file->f_mode & K_FMODE_NOACCOUNT ||
	        pd_is_layer_mount(pd_mount_of(pd_address(file->f_path.mnt))));
}

/* An overlay that is being mounted tries out its work directory, through a mount that does not show that. */
PD_FUNCTION int pd_is_mounting_in_user_namespace(void)
{
	__u32 call = pd_system_call();

	return (PD_IS_CALL(call, mount) || (call & ~PD_COMPAT_CALL) == K_NR_fsconfig) &&
	       pd_credentials_level(pd_current_credentials());
}

PD_INLINE const struct super_block *pd_root_file_system(void)
{
	return pd_current()->fs->root.mnt->mnt_sb;
}

/* Within struct ovl_fs, and past its creator_cred, which is about the fifteenth word. */
#define PD_OVERLAY_WORDS 20

/*
 * Whether the borrowed credentials are those of whoever mounted the task's root, an overlay.
 *
 * The plain form would read ovl_fs.creator_cred. But overlayfs is a module, and if it is loaded after paddock
 * there is no BTF from which to take that field's offset. So this looks for the pointer among the structure's
 * first words, where no other field points to credentials. If a kernel moves the field further out, the
 * overlay's work is checked as the task's own, which can only deny more.
 */
PD_FUNCTION int pd_acts_for_root_overlay(void)
{
	const struct super_block *file_system = pd_root_file_system();
	__u64 words[PD_OVERLAY_WORDS], borrowed = pd_current_credentials();

	if (file_system->s_magic != K_OVERLAYFS_SUPER_MAGIC ||
	    pd_copy(words, sizeof(words), PEEK(super_block, pd_address(file_system), s_fs_info)))
		return false;
	PD_ROLLED
	for (int i = 0; i < PD_OVERLAY_WORDS; i++)
		if (words[i] == borrowed)
			return true;
	return false;
}

/* For times, xattrs and ACLs, which io_uring changes only in its workers. */
PD_INLINE bool pd_is_layer_change(void)
{
	return pd_has_borrowed_credentials(pd_current()) &&
	       (!(pd_current()->flags & K_PF_IO_WORKER) || pd_acts_for_root_overlay());
}

#define PD_OVERLAY_CAPABILITIES \
	(1ULL << K_CAP_CHOWN | 1ULL << K_CAP_DAC_OVERRIDE | 1ULL << K_CAP_DAC_READ_SEARCH | \
	 1ULL << K_CAP_FOWNER | 1ULL << K_CAP_FSETID | 1ULL << K_CAP_LINUX_IMMUTABLE | \
	 1ULL << K_CAP_SYS_RESOURCE | 1ULL << K_CAP_MKNOD | 1ULL << K_CAP_SETFCAP | 1ULL << K_CAP_SYS_ADMIN)

/* Whether it is an overlay that asks for the capability, to work on its layers. */
PD_INLINE bool pd_is_overlay_at_work(__u32 capability)
{
	const struct task_struct *task = pd_current();

	if (!pd_has_borrowed_credentials(task) || !(PD_OVERLAY_CAPABILITIES >> (capability % 64) & 1))
		return false;
	return (!(HAS(task_struct, io_uring) && task->io_uring) && !(task->flags & K_PF_IO_WORKER)) ||
	       pd_acts_for_root_overlay();
}

/* It creates files with a copy of its credentials, and then looks for an xattr that it can do without. */
PD_FUNCTION int pd_may_be_overlay_creating(void)
{
	return pd_has_borrowed_credentials(pd_current()) &&
	       pd_root_file_system()->s_magic == K_OVERLAYFS_SUPER_MAGIC;
}

#endif
