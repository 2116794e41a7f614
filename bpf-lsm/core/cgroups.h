/* SPDX-License-Identifier: GPL-2.0-only */
/* What the kernel says about cgroups. Each is passed as its address. */
#ifndef PADDOCK_CORE_CGROUPS_H
#define PADDOCK_CORE_CGROUPS_H

#include "bpf-lsm/base/kernel.h"

PD_INLINE __u64 pd_ancestor(__u64 cgroup, __u32 level)
{
	return pd_peek(cgroup + OFFSET(cgroup, ancestors) + level * sizeof(__u64), sizeof(__u64));
}

PD_INLINE __u64 pd_cgroup_id(__u64 cgroup)
{
	return PEEK(kernfs_node, PEEK(cgroup, cgroup, kn), id);
}

PD_INLINE __u64 pd_cgroup_name(__u64 cgroup)
{
	return PEEK(kernfs_node, PEEK(cgroup, cgroup, kn), name);
}

PD_INLINE bool pd_cgroup_is_live(__u64 cgroup)
{
	return PEEK(cgroup, cgroup, self.flags) & K_CSS_ONLINE;
}

PD_INLINE __u64 pd_task_cgroup(const struct task_struct *task)
{
	return pd_address(PD_UNTRUSTED(task_struct, task)->cgroups->dfl_cgrp);
}

/* The same, for a task that is known only by its address. */
PD_INLINE __u64 pd_cgroup_of_task_at(__u64 task)
{
	return PEEK(css_set, PEEK(task_struct, task, cgroups), dfl_cgrp);
}

/* That of the task that made it. */
PD_INLINE __u64 pd_socket_cgroup(__u64 sock)
{
	return PEEK(sock, sock, sk_cgrp_data.cgroup);
}

/* Of a node of the cgroup file system. One that was never given away has no attributes, which reads as 0. */
PD_INLINE __u32 pd_cgroup_owner(__u64 node)
{
	return PEEK(kernfs_iattrs, PEEK(kernfs_node, node, iattr), ia_uid.val);
}

PD_INLINE __u64 pd_kernfs_parent(__u64 node)
{
	return HAS(kernfs_node, parent) ? PEEK(kernfs_node, node, parent)
	                                : PEEK(kernfs_node___rcu, node, __parent);
}

/* The cgroup that a node of the cgroup file system is, or is a file of. */
PD_INLINE __u64 pd_node_cgroup(__u64 node)
{
	return PEEK(kernfs_node,
	            PEEK(kernfs_node, node, flags) & K_KERNFS_DIR ? node : pd_kernfs_parent(node), priv);
}

#endif
