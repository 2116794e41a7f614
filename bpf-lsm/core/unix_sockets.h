/* SPDX-License-Identifier: GPL-2.0-only */
/* Checks on unix sockets, by their names and by who bound them. */
#ifndef PADDOCK_CORE_UNIX_SOCKETS_H
#define PADDOCK_CORE_UNIX_SOCKETS_H

#include "bpf-lsm/core/files.h"
#include "bpf-lsm/core/keys.h"
#include "bpf-lsm/core/owners.h"
#include "bpf-lsm/core/root_mount.h"

/* The family and the leading NUL. */
#define PD_ABSTRACT_OFFSET 3

/* Returns false if the sockaddr_un holds a path, or nothing. */
PD_INLINE bool pd_set_abstract(struct pd_check *check, enum pd_verb verb, __u64 address, int length)
{
	char first = 0;

	if (length < PD_ABSTRACT_OFFSET || pd_copy(&first, 1, address + PD_ABSTRACT_OFFSET - 1) || first)
		return false;
	pd_set_verb(check, verb, PD_KIND_UNIX_ABSTRACT);
	check->conditions = PD_IF_ABSTRACT;
	check->abstract_name = address + PD_ABSTRACT_OFFSET;
	check->abstract_length = length - PD_ABSTRACT_OFFSET;
	return true;
}

PD_INLINE bool pd_set_bound_abstract(struct pd_check *check, enum pd_verb verb, __u64 sock)
{
	__u64 address = PEEK(unix_sock, sock, addr);

	return pd_set_abstract(check, verb, address + OFFSET(unix_address, name),
	                       PEEK(unix_address, address, len));
}

/*
 * The hook is not told which mount the caller went through. So a socket counts as beneath a broad mount
 * unless the caller has a narrower one that shows it. This puts that one in place of the server's, and
 * returns whether it is to be located.
 */
PD_FUNCTION int pd_take_callers_mount(struct pd_check *check)
{
	const struct pd_outside *outside;
	__u64 namespace, nearest;

	if (!check)
		return false;
	check->conditions &= ~PD_IF_BROAD_MOUNT;
	if (!pd_block_has(check, PD_BLOCK_VERSION_2))
		return false;
	outside = pd_outside_of_task(check);
	if (outside ? outside->has_host_root : pd_has_host_root())
		return false;
	namespace = pd_judged_namespace(check);
	if (!namespace)
		nearest = PD_SEARCH_FAILED;
	else if (PEEK(mount, check->mount, mnt_ns) == namespace)
		nearest = check->mount;
	else
		nearest = pd_nearest_mount_showing(check->dentry, namespace, 0);
	if (nearest == PD_SEARCH_FAILED)
		check->conditions |= PD_IF_BROAD_MOUNT;
	if (nearest <= PD_SEARCH_FAILED)
		return false;
	check->servers_mount = check->mount;
	check->mount = nearest;
	return true;
}

PD_INLINE int pd_match_unix_peer(struct pd_check *check)
{
	if (check->kind == PD_KIND_UNIX_ABSTRACT) {
		pd_match_abstract(check);
	} else {
		if (pd_take_callers_mount(check)) {
			pd_locate(check);
			check->conditions |= check->location.broad * PD_IF_BROAD_MOUNT;
			check->mount = check->servers_mount;
		}
		pd_match_file(check);
	}
	pd_add_peer_cgroup(check, 0);
	return true;
}

/* The path is the one that the other socket was bound to, however the caller reached it. */
PD_INLINE bool pd_denies_unix_peer(struct pd_check *check, const struct sock *own, const struct sock *other)
{
	__u64 sock = pd_address(other), dentry;

	if (!PEEK(unix_sock, sock, addr))
		return false;
	/* A pair has no names, unless the kernel gave it some to pass credentials. */
	if (PEEK(unix_sock, sock, peer) == (__u64)own && PEEK(unix_sock, pd_address(own), peer) == sock)
		return false;
	dentry = PEEK(unix_sock, sock, path.dentry);
	if (dentry) {
		pd_set_file(check, PD_CONNECT, PEEK(unix_sock, sock, path.mnt), dentry);
		if (pd_owns(check->mount, PEEK(inode, PEEK(dentry, dentry, d_inode), i_uid.val)))
			check->conditions = PD_IF_OWNED;
	} else if (!pd_set_bound_abstract(check, PD_CONNECT, sock)) {
		/* It has a path but is being closed, and the kernel will refuse. */
		return false;
	}
	check->peer = pd_socket_cgroup(sock);
	return pd_denies(check, pd_match_unix_peer);
}

#endif
