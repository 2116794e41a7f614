/* SPDX-License-Identifier: GPL-2.0-only */
/* Moves between cgroups, and their births and deaths. */
#ifndef PADDOCK_HOOKS_CGROUPS_H
#define PADDOCK_HOOKS_CGROUPS_H

#include "bpf-lsm/core/cgroup_control.h"

PD_INLINE bool pd_is_procs_file(__u64 node)
{
	char name[16] = {0};

	bpf_probe_read_kernel_str(name, sizeof(name), (void *)PEEK(kernfs_node, node, name));
	return PD_IS_TEXT(name, "cgroup.procs");
}

/*
 * To move a task, by any route, the kernel asks for write access to cgroup.procs where the two cgroups' paths
 * meet. This hook runs for every component of every path on the host, so it is attached only while a boundary
 * may manage cgroups.
 */
SEC("lsm/inode_permission")
int BPF_PROG(optional_cgroup_moves, const struct inode *inode, int mask)
{
	struct pd_check check;
	__u64 node;

	if (!(mask & K_MAY_WRITE) || inode->i_sb->s_magic != K_CGROUP2_SUPER_MAGIC || !pd_check_begin(&check))
		return 0;
	node = PEEK(inode, pd_address(inode), i_private);
	return pd_hook_result(pd_is_procs_file(node) && pd_denies_cgroup_move(&check, pd_node_cgroup(node)),
	                      K_EACCES);
}

/* Runs before anything can enter a new cgroup or look it up. */
SEC("lsm/kernfs_init_security")
int BPF_PROG(pd_kernfs_init, const struct kernfs_node *parent, const struct kernfs_node *node)
{
	struct pd_check check;
	__u64 cgroup;

	if (!(node->flags & K_KERNFS_DIR) || !pd_check_begin(&check))
		return 0;
	/* Other file systems use kernfs too. */
	cgroup = PEEK(kernfs_node, pd_address(parent), priv);
	if (PEEK(cgroup, cgroup, kn) != (__u64)parent ||
	    PEEK(cgroup, cgroup, root) != PEEK(cgroup, check.subject.cgroup, root))
		return 0;
	return pd_hook_result(pd_denies_new_cgroup(&check, cgroup, node->id), K_EACCES);
}

SEC("tp_btf/cgroup_rmdir")
int BPF_PROG(pd_cgroup_rmdir, const struct cgroup *cgroup)
{
	/* Version 1 hierarchies count their own IDs. */
	if (!cgroup->root->hierarchy_id)
		pd_forget_cgroup(cgroup->kn->id);
	return 0;
}

#endif
