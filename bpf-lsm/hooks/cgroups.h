/* SPDX-License-Identifier: GPL-2.0-only */
/* Keeps tasks in their instances, and keeps track of cgroups' births and deaths. */
#ifndef PADDOCK_HOOKS_CGROUPS_H
#define PADDOCK_HOOKS_CGROUPS_H

#include "bpf-lsm/core/files.h"

PD_INLINE void pd_ask_cgroup(struct pd_check *check, __u64 cgroup)
{
	pd_ask(check, PD_WRITE, PD_KIND_FILE);
	check->flags = PD_CHECK_CGROUP_OBJECT;
	check->peer = cgroup;
}

PD_INLINE int pd_judge_clone(struct pd_check *check)
{
	return !(pd_block_flags(check) & PD_BLOCK_MANAGES_CGROUPS) && pd_match_fail(check, PD_BY_INSTANCE);
}

/* The hook cannot see the destination. Only optional_cgroup_moves can, and it is not always attached. */
PD_INLINE bool pd_denies_clone_into_cgroup(void)
{
	struct pd_check check;

	if (!pd_begin(&check))
		return false;
	pd_ask_cgroup(&check, 0);
	return pd_denies(&check, pd_judge_clone);
}

PD_FUNCTION int pd_judge_cgroup_move(struct pd_check *check)
{
	return check && pd_block_flags(check) & PD_BLOCK_MANAGES_CGROUPS &&
	       (!pd_peer_depth(check) || pd_is_system_slice(check->peer)) &&
	       pd_match_fail(check, PD_BY_INSTANCE);
}

PD_INLINE bool pd_is_procs_file(__u64 node)
{
	char name[16] = {0};

	bpf_probe_read_kernel_str(name, sizeof(name), (void *)PEEK(kernfs_node, node, name));
	return PD_IS_TEXT(name, "cgroup.procs");
}

/*
 * To move a task, by any route, the kernel asks for write access to cgroup.procs where the two cgroups' paths
 * meet. If that is inside the instance, so are both ends. This hook runs for every name of every path on the
 * host.
 */
SEC("lsm/inode_permission")
int optional_cgroup_moves(const __u64 *context)
{
	const struct inode *inode = ARGUMENT(const struct inode *, 0);
	struct pd_check check;
	__u64 node;

	if (!(context[1] & K_MAY_WRITE) || inode->i_sb->s_magic != K_CGROUP2_SUPER_MAGIC || !pd_begin(&check))
		return 0;
	node = PEEK(inode, pd_address(inode), i_private);
	if (!pd_is_procs_file(node))
		return 0;
	pd_ask_cgroup(&check, pd_node_cgroup(node));
	return pd_result(pd_denies(&check, pd_judge_cgroup_move), K_EACCES);
}

PD_INLINE int pd_judge_making(struct pd_check *check)
{
	__u8 made = true;

	return !pd_is_excused(check, pd_cgroup_id(pd_instance_top(&check->subject))) &&
	       bpf_map_update_elem(&made_cgroups, &check->bytes, &made, BPF_ANY) &&
	       pd_match_fail(check, PD_BY_MAP_FULL);
}

/* Runs before anything can enter the new cgroup or look it up. */
SEC("lsm/kernfs_init_security")
int pd_kernfs_init(const __u64 *context)
{
	const struct kernfs_node *parent = ARGUMENT(const struct kernfs_node *, 0);
	const struct kernfs_node *node = ARGUMENT(const struct kernfs_node *, 1);
	struct pd_check check;
	__u64 cgroup;

	if (!(node->flags & K_KERNFS_DIR) || !pd_begin(&check))
		return 0;
	/* Other file systems use kernfs too. */
	cgroup = PEEK(kernfs_node, pd_address(parent), priv);
	if (PEEK(cgroup, cgroup, kn) != (__u64)parent ||
	    PEEK(cgroup, cgroup, root) != PEEK(cgroup, check.subject.cgroup, root))
		return 0;
	pd_ask_cgroup(&check, cgroup);
	check.bytes = node->id;
	return pd_result(pd_denies(&check, pd_judge_making), K_EACCES);
}

SEC("tp_btf/cgroup_rmdir")
int pd_cgroup_rmdir(const __u64 *context)
{
	const struct cgroup *cgroup = ARGUMENT(const struct cgroup *, 0);
	__u64 id = cgroup->kn->id;

	/* Version 1 hierarchies count their own IDs. */
	if (cgroup->root->hierarchy_id)
		return 0;
	bpf_map_delete_elem(&accounts, &id);
	bpf_map_delete_elem(&made_cgroups, &id);
	return 0;
}

#endif
