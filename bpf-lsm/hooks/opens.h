/* SPDX-License-Identifier: GPL-2.0-only */
/* Getting at a file's contents: open, receive, watch, map. */
#ifndef PADDOCK_HOOKS_OPENS_H
#define PADDOCK_HOOKS_OPENS_H

#include "bpf-lsm/core/fast_path.h"
#include "bpf-lsm/hooks/ipc.h"

#define PD_LOADING_SLOTS 1024

/*
 * Tasks that are in the middle of executing an ELF file, so that the next file they open to execute is its
 * interpreter. If one loses its slot, mapping the interpreter is still judged, though too late to fail the
 * exec.
 */
PRIVATE_ARRAY(loading_elf, __u64, PD_LOADING_SLOTS);

PD_INLINE __u64 *pd_loading_slot(void)
{
	return pd_element(&loading_elf, (__u32)pd_current()->pid % PD_LOADING_SLOTS);
}

PD_INLINE bool pd_stop_loading(void)
{
	__u64 *slot = pd_loading_slot();

	if (!slot || *slot != bpf_get_current_task())
		return false;
	*slot = 0;
	return true;
}

PD_INLINE bool pd_acts_for_another(void)
{
	const struct task_struct *task = pd_current();

	return task->cred != task->real_cred;
}

/* An overlay repeating, on one of its layers and as its mounter, an open that was already judged. */
PD_INLINE bool pd_is_layer_open(const struct file *file)
{
	const struct vfsmount *mount;

	if (!pd_acts_for_another())
		return false;
	mount = file->f_path.mnt;
	return file->f_mode & K_FMODE_NOACCOUNT ||
	       (!(mount->mnt_flags & K_MNT_INTERNAL) &&
	        PEEK(mount, pd_mount_of(pd_address(mount)), mnt_ns) == (__u64) - (long)K_EINVAL);
}

/* Returns whether more than the shortcut is needed. */
PD_INLINE bool pd_ask_open_file(struct pd_check *check, enum pd_verb verb, const struct file *file,
                                bool often)
{
	const struct vfsmount *mount = file->f_path.mnt;
	const struct dentry *dentry = file->f_path.dentry;

	pd_ask_file(check, verb % (PD_EXECUTE + 1), pd_address(mount), pd_address(dentry));
	if (often && pd_plainly_allowed(check, mount, dentry))
		return false;
	check->conditions |= pd_ownership(check, file->f_inode);
	return true;
}

/* Sets `peer` to the cgroup of the process whose setting this /proc file is, such as its OOM score. */
PD_FUNCTION int pd_find_process_written(struct pd_check *check, __u64 inode)
{
	char name[8] = {0};
	__u64 link;

	if (!check || check->conditions & PD_IF_PROC_SELF || pd_magic_of(check->dentry) != K_PROC_SUPER_MAGIC)
		return false;
	bpf_probe_read_kernel_str(name, sizeof(name), (void *)PEEK(dentry, check->dentry, d_name.name));
	link = pd_peek(PEEK(proc_inode, inode - OFFSET(proc_inode, vfs_inode), pid) + OFFSET(pid, tasks),
	               sizeof(link));
	check->peer =
	        PEEK(css_set, PEEK(task_struct, link - OFFSET(task_struct, pid_links), cgroups), dfl_cgrp);
	/* The kernel asks `ptrace` about that one. */
	return link && !PD_IS_TEXT(name, "mem");
}

/* Access mode 3 can neither read nor write, but its ioctls can. */
PD_INLINE int pd_check_access(struct pd_check *check, const struct file *file, enum pd_verb verb, bool often)
{
	const struct inode *inode = file->f_inode;
	__u32 mode = inode->i_mode;

	if (pd_is_device(mode))
		return pd_result(pd_denies_device(check, mode, inode->i_rdev,
		                                  file->f_flags & K_O_ACCMODE ? PD_MAY_WRITE : PD_MAY_READ,
		                                  often),
		                 K_EACCES);
	if (verb == PD_WRITE && pd_is_set_id(mode))
		check->conditions = PD_IF_SET_ID;
	if (!pd_ask_open_file(check, verb, file, often))
		return 0;
	check->flags |= PD_CHECK_OPENS | (pd_is_directory(file->f_inode->i_mode) ? PD_CHECK_DIRECTORY : 0);
	if (pd_denies_file(check))
		return pd_result(true, K_EACCES);
	if (check->verb == PD_WRITE && pd_find_process_written(check, pd_address(file->f_inode)))
		return pd_result(pd_denies_peer(check, PD_SIGNAL, check->peer), K_EPERM);
	return pd_result(pd_is_queue(file->f_inode) && pd_denies_ipc(check, pd_address(file->f_inode), 0),
	                 K_EPERM);
}

SEC("lsm/file_open")
int pd_file_open(const __u64 *context)
{
	const struct file *file = ARGUMENT(const struct file *, 0);
	struct pd_check check;
	__u32 flags, verb;

	/* path_mknod has just allowed writing a file that this open made. */
	if (file->f_mode & K_FMODE_CREATED || !pd_begin(&check) || pd_is_layer_open(file))
		return 0;
	flags = file->f_flags;
	verb = pd_above(0, flags & (K_O_ACCMODE | K_O_TRUNC)) * PD_WRITE;
	if (flags & K_FMODE_EXEC) {
		/* Any other file that exec opens reaches bprm_check_security. */
		if (!pd_stop_loading())
			return 0;
		verb = PD_LOAD;
		check.flags = PD_CHECK_EXEC;
	}
	return pd_check_access(&check, file, verb, true);
}

SEC("lsm/file_receive")
int pd_file_receive(const __u64 *context)
{
	const struct file *file = ARGUMENT(const struct file *, 0);
	struct pd_check check;

	/* A path descriptor gives nothing until it is used, which is judged. */
	if (file->f_flags & K_O_PATH || !pd_begin(&check))
		return 0;
	return pd_check_access(&check, file, pd_above(0, file->f_flags & K_O_ACCMODE) * PD_WRITE, false);
}

SEC("lsm/path_notify")
int pd_path_notify(const __u64 *context)
{
	const struct path *path = ARGUMENT(const struct path *, 0);
	const struct inode *inode = pd_inode_of(path->dentry);
	struct pd_check check;

	if (!inode || !pd_begin(&check))
		return 0;
	if (pd_is_device(inode->i_mode))
		return pd_result(pd_denies_device(&check, inode->i_mode, inode->i_rdev, PD_MAY_READ, false),
		                 K_EACCES);
	pd_ask_file(&check, PD_READ, pd_address(path->mnt), pd_address(path->dentry));
	check.conditions = pd_ownership(&check, inode);
	check.flags = pd_is_directory(inode->i_mode) ? PD_CHECK_DIRECTORY : 0;
	return pd_result(pd_denies(&check, pd_judge_file), K_EACCES);
}

SEC("lsm/mmap_file")
int pd_mmap_file(const __u64 *context)
{
	const struct file *file = ARGUMENT(const struct file *, 0);
	struct pd_check check;

	if (!(context[2] & K_PROT_EXEC) || !pd_is_present(file) || !pd_begin(&check) ||
	    pd_is_device(file->f_inode->i_mode))
		return 0;
	return pd_result(pd_ask_open_file(&check, PD_LOAD, file, true) && pd_denies(&check, pd_judge_file),
	                 K_EACCES);
}

SEC("lsm/file_mprotect")
int pd_file_mprotect(const __u64 *context)
{
	const struct vm_area_struct *area = ARGUMENT(const struct vm_area_struct *, 0);
	const struct file *file = area->vm_file;
	struct pd_check check;

	if (!(context[2] & K_PROT_EXEC) || !file || area->vm_flags & K_VM_EXEC || !pd_begin(&check) ||
	    pd_is_device(file->f_inode->i_mode))
		return 0;
	pd_ask_open_file(&check, PD_LOAD, file, false);
	/* An overlay has put its layer's file in the mapping. */
	if (HAS(backing_file, user_path) && file->f_mode & K_FMODE_NOACCOUNT)
		pd_ask_file(&check, PD_LOAD, PEEK(backing_file, pd_address(file), user_path.mnt),
		            PEEK(backing_file, pd_address(file), user_path.dentry));
	return pd_result(pd_denies(&check, pd_judge_file), K_EACCES);
}

#endif
