/* SPDX-License-Identifier: GPL-2.0-only */
/* Judges what a socket sends to a resolver. A name that no rule has could carry data out. */
#ifndef PADDOCK_CORE_QUESTIONS_H
#define PADDOCK_CORE_QUESTIONS_H

#include "bpf-lsm/core/dialogues.h"
#include "bpf-lsm/core/packets.h"
#include "bpf-lsm/match/host_names.h"

/* After splice(2), and with MSG_ZEROCOPY, the sender can still change the bytes once they have been read
 * here. */
PD_INLINE bool pd_may_change(struct __sk_buff *packet, bool is_stream)
{
	__u64 buffer = pd_address(packet), shared = PEEK(sk_buff, buffer, head) + PEEK(sk_buff, buffer, end);

	if (!PEEK(sk_buff, buffer, data_len))
		return false;
	return !is_stream ||
	       PEEK(skb_shared_info, shared, flags) & (K_SKBFL_ZEROCOPY_ENABLE | K_SKBFL_SHARED_FRAG);
}

/* Copies the packet's data. */
PD_FUNCTION int pd_begin_asking(struct __sk_buff *packet, struct pd_asking *asking, __u32 is_stream)
{
	struct pd_transport header = {0};
	__u32 start = pd_read_transport(packet, is_stream, &header);
	__u64 length = packet->len - start;

	if (!asking)
		return 0;
	asking->is_stream = is_stream;
	asking->left = (struct pd_payload){0, length};
	asking->is_odd = !is_stream || length;
	/* The kernel would cut the last kind into several datagrams. */
	if (!start || length < 1 || length > PD_LONGEST_QUESTIONS || pd_may_change(packet, is_stream) ||
	    (!is_stream && packet->gso_size))
		return 0;
	asking->is_odd = bpf_skb_load_bytes(packet, start, asking->bytes,
	                                    PD_LOAD_SIZE(length, PD_LONGEST_QUESTIONS)) != 0;
	return 0;
}

/*
 * Reads the next question, and returns false if none is left. A segment of TCP must hold whole ones, so that
 * each starts where the resolver will take it to.
 */
PD_FUNCTION int pd_next_question(struct pd_asking *asking, __u32 is_last_turn)
{
	__u32 length, position;
	__u8 prefix[2];

	if (!asking || (!asking->left.length && !asking->is_odd))
		return false;
	length = asking->left.length;
	position = asking->left.offset;
	if (!asking->is_odd && asking->is_stream) {
		asking->is_odd = !pd_dns_copy(prefix, sizeof(prefix), pd_address(asking->bytes) + position,
		                              length, 0) ||
		                 pd_dns_number(prefix) + sizeof(prefix) > length;
		asking->left.length -= sizeof(prefix);
		position += sizeof(prefix);
		length = pd_dns_number(prefix);
	}
	asking->left = (struct pd_payload){position + length, asking->left.length - length};
	asking->is_odd =
	        asking->is_odd || (is_last_turn && asking->left.length) ||
	        !pd_dns_read_question(&asking->question, pd_address(asking->bytes) + position, length) ||
	        asking->question.flags & PD_DNS_IS_ANSWER || asking->question.answers;
	if (asking->is_odd)
		asking->question.name.length = 0;
	else
		asking->asked[asking->count++ % PD_REMEMBERED_QUESTIONS] = asking->question.digest;
	return true;
}

/* A matcher, for the question in hand. */
PD_FUNCTION int pd_match_question(struct pd_check *check, const struct pd_asking *asking)
{
	__u32 rules;

	if (!check || !asking || !pd_block_has(check, PD_BLOCK_JUDGES_NAMES))
		return false;
	check->abstract_name = pd_address(asking->question.name.text);
	check->abstract_length = asking->question.name.length;
	if (asking->is_odd)
		return pd_match_fail(check, PD_BY_ODD_QUESTION);
	rules = pd_find_host_name(pd_instance_table(&check->subject), check->abstract_name,
	                          check->abstract_length);
	return (!rules || rules == PD_NO_LINE) && pd_match_fail(check, PD_BY_UNNAMED_HOST);
}

#endif
