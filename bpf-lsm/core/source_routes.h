/* SPDX-License-Identifier: GPL-2.0-only */
/* Options that send a packet somewhere other than to the address that the call names. */
#ifndef PADDOCK_CORE_SOURCE_ROUTES_H
#define PADDOCK_CORE_SOURCE_ROUTES_H

#include "bpf-lsm/core/keys.h"

PD_INLINE bool pd_is_route_option(int level, int option, bool in_message)
{
	if (level == K_SOL_IP)
		return option == (in_message ? K_IP_RETOPTS : K_IP_OPTIONS);
	return level == K_SOL_IPV6 && (option == K_IPV6_RTHDR || option == K_IPV6_2292RTHDR ||
	                               option == K_IPV6_2292PKTOPTIONS || option == K_IPV6_FLOWLABEL_MGR);
}

struct pd_control_scan {
	__u64 next, end;
	__u64 routed;
};

PD_LOOP_BODY(pd_scan_control, struct pd_control_scan, scan)
{
	struct {
		__u64 length;
		int level, type;
	} header;

	if (scan->next + sizeof(header) > scan->end) {
		scan->routed = false;
		return true;
	}
	if (pd_copy(&header, sizeof(header), scan->next) ||
	    pd_is_route_option(header.level, header.type, true))
		return true;
	/* The kernel refuses the whole message if a length is wrong. */
	scan->next = header.length < sizeof(header) || header.length > scan->end - scan->next
	                     ? scan->end
	                     : scan->next + ((header.length + 7) & ~7ULL);
	return false;
}

#define PD_MAX_CONTROL_MESSAGES 4096

/* A source route sends the packet to its first hop, whatever address the call names. */
PD_FUNCTION int pd_carries_route(__u64 control_messages, __u64 length)
{
	struct pd_control_scan scan = {
	        .next = control_messages, .end = control_messages + length, .routed = true};

	PD_LOOP(PD_MAX_CONTROL_MESSAGES, pd_scan_control, &scan);
	return scan.routed;
}

PD_INLINE bool pd_denies_route(struct pd_check *check)
{
	return pd_denies_number(check, PD_SOCKET, PD_SOCKET_KIND(K_AF_INET, PD_INET_SOURCE_ROUTE));
}

#endif
