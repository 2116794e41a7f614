// SPDX-License-Identifier: GPL-2.0-only
#include "policy-compiler/language/socket_words.h"

#include "policy-compiler/language/words.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>

#define MAX_FAMILY 255
#define MAX_DETAIL 0xffff

/* By AF_ number. IP and unix sockets are not named by their family. */
static const char *const families[] = {
        [3] = "ax25",    [4] = "ipx",     [5] = "appletalk",   [6] = "netrom",   [8] = "atmpvc",
        [9] = "x25",     [11] = "rose",   [15] = "key",        [16] = "netlink", [17] = "packet",
        [20] = "atmsvc", [21] = "rds",    [24] = "pppox",      [26] = "llc",     [27] = "ib",
        [29] = "can",    [30] = "tipc",   [31] = "bluetooth",  [32] = "iucv",    [33] = "rxrpc",
        [34] = "isdn",   [35] = "phonet", [36] = "ieee802154", [37] = "caif",    [38] = "alg",
        [39] = "nfc",    [40] = "vsock",  [41] = "kcm",        [42] = "qipcrtr", [43] = "smc",
        [44] = "xdp",    [45] = "mctp"};

static const char *const inet_kinds[] = {
        [PD_INET_RAW] = "raw",
        [PD_INET_ICMP] = "icmp",
        [PD_INET_SCTP] = "sctp",
        [PD_INET_MPTCP] = "mptcp",
        [PD_INET_UDPLITE] = "udplite",
        [PD_INET_OTHER] = "ip-other",
        [PD_INET_SOURCE_ROUTE] = "source-route",
};

/* By NETLINK_ number. */
static const char *const netlink_protocols[] = {
        [0] = "route",      [2] = "usersock",       [4] = "sock_diag",
        [5] = "nflog",      [6] = "xfrm",           [7] = "selinux",
        [8] = "iscsi",      [9] = "audit",          [10] = "fib_lookup",
        [11] = "connector", [12] = "netfilter",     [15] = "kobject_uevent",
        [16] = "generic",   [18] = "scsitransport", [19] = "ecryptfs",
        [20] = "rdma",      [21] = "crypto",        [22] = "smc"};

void pd_word_socket(struct pd_text *words, uint32_t kind)
{
	uint32_t family = kind >> 16, detail = kind & MAX_DETAIL;

	if (family == AF_INET && detail < ARRAY_SIZE(inet_kinds))
		pd_text_printf(words, "%s", inet_kinds[detail]);
	else if (family == AF_NETLINK && detail < ARRAY_SIZE(netlink_protocols) && netlink_protocols[detail])
		pd_text_printf(words, "netlink %s", netlink_protocols[detail]);
	else if (family == AF_NETLINK)
		pd_text_printf(words, "netlink %u", detail);
	else if (family < ARRAY_SIZE(families) && families[family])
		pd_text_printf(words, "%s", families[family]);
	else
		pd_text_printf(words, "family %u", family);
}

static int only(struct pd_range *kinds, uint32_t family, uint32_t detail)
{
	*kinds = (struct pd_range){PD_SOCKET_KIND(family, detail), PD_SOCKET_KIND(family, detail)};
	return 0;
}

static int whole_family(struct pd_range *kinds, uint32_t family)
{
	/* Those two never appear in a kind, so a rule that named them would do nothing. */
	if (family == AF_UNIX || family == AF_INET6)
		return -EINVAL;
	*kinds = (struct pd_range){PD_SOCKET_KIND(family, 0), PD_SOCKET_KIND(family, MAX_DETAIL)};
	return 0;
}

int pd_word_socket_kinds(const char *name, const char *detail, struct pd_range *kinds)
{
	int family = pd_word_find(name, families, ARRAY_SIZE(families));
	int found = pd_word_find(name, inet_kinds, ARRAY_SIZE(inet_kinds));
	uint32_t number;

	if (!detail && found >= 0)
		return only(kinds, AF_INET, found);
	if (!detail)
		return family < 0 ? -EINVAL : whole_family(kinds, family);
	if (!strcasecmp(name, "family") && pd_word_number(detail, MAX_FAMILY, &number))
		return whole_family(kinds, number);
	if (family != AF_NETLINK)
		return -EINVAL;
	found = pd_word_find(detail, netlink_protocols, ARRAY_SIZE(netlink_protocols));
	if (found >= 0)
		return only(kinds, AF_NETLINK, found);
	return pd_word_number(detail, MAX_DETAIL, &number) ? only(kinds, AF_NETLINK, number) : -EINVAL;
}

const char **pd_word_socket_names(bool netlink, size_t *count)
{
	VEC(const char *) names = {0};

	for (size_t i = 0; netlink && i < ARRAY_SIZE(netlink_protocols); i++)
		vec_push(&names, netlink_protocols[i]);
	for (size_t i = 0; !netlink && i < ARRAY_SIZE(inet_kinds); i++)
		vec_push(&names, inet_kinds[i]);
	for (size_t i = 0; !netlink && i < ARRAY_SIZE(families); i++)
		vec_push(&names, families[i]);
	*count = names.count;
	return names.items;
}
