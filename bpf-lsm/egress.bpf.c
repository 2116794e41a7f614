// SPDX-License-Identifier: GPL-2.0-only
/* The `egress` limit of one job: a copy of this is attached to the job's cgroup. */
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

__u64 budget;
/* Dropped packets count too, so once one is over the budget, all that follow are. */
__u64 offered;

SEC("cgroup_skb/egress")
int pd_count_egress(struct __sk_buff *packet)
{
	__u64 length = packet->len;

	return __sync_fetch_and_add(&offered, length) + length <= budget;
}

char LICENSE[] SEC("license") = "GPL";
