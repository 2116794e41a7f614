/* SPDX-License-Identifier: GPL-2.0-only */
/* Learns addresses from what a resolver sends to a socket, before the workload can read it. */
#ifndef PADDOCK_CORE_ANSWERS_H
#define PADDOCK_CORE_ANSWERS_H

#include "bpf-lsm/core/addresses.h"
#include "bpf-lsm/core/dialogues.h"
#include "bpf-lsm/core/learned.h"
#include "bpf-lsm/core/packets.h"

#define PD_DNS_PREFIX 2

/* Sets the check's key to where the packet comes from. */
PD_INLINE void pd_set_sender(struct pd_check *check, struct __sk_buff *packet, __u32 port)
{
	__be32 address[4] = {0};
	__u8 first = 0;

	bpf_skb_load_bytes(packet, 0, &first, 1);
	if (first >> 4 == 4) {
		bpf_skb_load_bytes(packet, 12, address, 4);
		pd_set_address4(check, address[0], port);
	} else {
		bpf_skb_load_bytes(packet, 8, address, 16);
		pd_set_address6(check, address, port);
	}
}

/* Finds the data that is new. Returns false for a segment that has come before an earlier one. */
PD_FUNCTION int pd_begin_hearing(struct __sk_buff *packet, struct pd_check *check, struct pd_hearing *hearing,
                                 __u32 is_stream)
{
	struct pd_transport header = {0};
	__u32 start = pd_read_transport(packet, is_stream, &header), seen = 0;

	if (!check || !hearing)
		return true;
	hearing->is_stream = is_stream;
	hearing->left.length = 0;
	if (!start || start > packet->len)
		return true;
	pd_set_sender(check, packet, PD_PORT(is_stream ? PD_TCP : PD_UDP, bpf_ntohs(header.source)));
	hearing->server = check->key;
	hearing->server_kind = check->kind;
	if (!is_stream) {
		hearing->message_length = packet->len - start;
		hearing->received = PD_DNS_PREFIX;
	} else if (header.flags & PD_TCP_SYN) {
		/* A repeat of it must not start the count again. */
		if (hearing->first_sequence != bpf_ntohl(header.sequence) + 1) {
			hearing->first_sequence = hearing->next_sequence = bpf_ntohl(header.sequence) + 1;
			hearing->received = 0;
		}
	} else if (!hearing->first_sequence) {
		/* The connection is older than this dialogue, so there is no telling where a message starts.
		 */
		return true;
	} else {
		seen = hearing->next_sequence - bpf_ntohl(header.sequence);
	}
	if ((__s32)seen < 0)
		return start == packet->len;
	if (seen < packet->len - start)
		hearing->left = (struct pd_payload){start + seen, packet->len - start - seen};
	return true;
}

PD_INLINE void pd_take_bytes(struct pd_hearing *hearing, __u32 count)
{
	hearing->left.offset += count;
	hearing->left.length -= count;
	hearing->next_sequence += count;
	hearing->received += count;
}

/*
 * Appends to the message. The verifier cannot see that an offset and a length stay within one array together,
 * so the bytes go in pieces that the array's slack would hold.
 */
PD_INLINE bool pd_load_fails(struct __sk_buff *packet, struct pd_hearing *hearing, __u64 filled, __u64 count)
{
	PD_ROLLED
	for (__u32 done = 0; done < PD_LONGEST_ANSWER; done += PD_ANSWER_PIECE) {
		__u64 place = pd_unknown(filled + done);

		if (done >= pd_unknown(count))
			return false;
		PD_CLAMP(place, PD_LONGEST_ANSWER);
		if (bpf_skb_load_bytes(packet, hearing->left.offset + done, hearing->bytes + place,
		                       PD_LOAD_SIZE(count - done, PD_ANSWER_PIECE)))
			return true;
	}
	return false;
}

/* Reads on to the end of a message or of the packet. Returns whether `bytes` now has a whole message. */
PD_FUNCTION int pd_receive_message(struct __sk_buff *packet, struct pd_hearing *hearing)
{
	__u64 filled, count;

	if (!hearing)
		return false;
	PD_ROLLED
	for (int i = 0; i < PD_DNS_PREFIX && hearing->received < PD_DNS_PREFIX && hearing->left.length; i++) {
		__u8 byte = 0;

		bpf_skb_load_bytes(packet, hearing->left.offset, &byte, 1);
		hearing->message_length = (hearing->received ? hearing->message_length << 8 : 0) | byte;
		pd_take_bytes(hearing, 1);
	}
	if (hearing->received < PD_DNS_PREFIX)
		return false;
	filled = hearing->received - PD_DNS_PREFIX;
	count = hearing->message_length - filled;
	count = count < hearing->left.length ? count : hearing->left.length;
	if (hearing->message_length <= PD_LONGEST_ANSWER && pd_load_fails(packet, hearing, filled, count))
		hearing->bytes_lost = true;
	pd_take_bytes(hearing, count);
	if (filled + count < hearing->message_length)
		return false;
	hearing->received = 0;
	count = hearing->bytes_lost;
	hearing->bytes_lost = false;
	return hearing->message_length <= PD_LONGEST_ANSWER && !count;
}

/* Whether the message is an answer to one of the socket's own questions. */
PD_FUNCTION int pd_is_awaited_answer(struct pd_dialogue *dialogue)
{
	struct pd_hearing *hearing;

	if (!dialogue)
		return false;
	hearing = &dialogue->hearing;
	if (!pd_dns_read_answer(&hearing->answer, pd_address(hearing->bytes), hearing->message_length))
		return false;
	pd_copy(&hearing->told.name, sizeof(hearing->told.name), pd_address(&hearing->answer.question.name));
	PD_ROLLED
	for (int i = 0; i < PD_REMEMBERED_QUESTIONS; i++)
		if (dialogue->asking.asked[i] == (__u32)hearing->answer.question.digest)
			return true;
	return false;
}

PD_LOOP_BODY_OVER(pd_learn_record, struct pd_hearing, hearing)
{
	const struct pd_dns_record *record = &hearing->answer.record;
	struct pd_learned_key *key = &hearing->key;
	__u64 ttl;

	if (!pd_dns_next_record(&hearing->answer) || !record->words)
		return false;
	key->kind = record->words == 1 || pd_is_mapped(record->address) ? PD_KIND_INET4 : PD_KIND_INET6;
	for (int i = 0; i < 4; i++)
		key->address[i] = key->kind == PD_KIND_INET6 ? bpf_ntohl(record->address[i]) : 0;
	if (key->kind == PD_KIND_INET4)
		key->address[0] = bpf_ntohl(record->words == 1 ? record->address[0] : record->address[3]);
	ttl = record->ttl < PD_LONGEST_TTL ? record->ttl : PD_LONGEST_TTL;
	hearing->told.expires = bpf_ktime_get_boot_ns() + (ttl + PD_TTL_MARGIN) * PD_SECOND;
	hearing->lacked_room |= !pd_store_address(key, &hearing->told);
	return false;
}

/* Prepares to learn from the answer in hand for the instance in hand. Returns false if there is nothing to
 * learn. */
PD_INLINE bool pd_begin_learning(struct pd_check *check, struct pd_hearing *hearing)
{
	if (!check || !hearing || !hearing->answer.question.answers ||
	    !pd_block_has(check, PD_BLOCK_LEARNS_NAMES))
		return false;
	hearing->told.trusted =
	        pd_is_resolver(pd_instance_table(&check->subject), hearing->server_kind, &hearing->server);
	/* In audit mode the log is to have the name in any case. */
	if (!hearing->told.trusted && !pd_only_audits(check))
		return false;
	pd_set_learned_key(&hearing->key, check);
	hearing->told.charge = pd_open_share(check) |
	                       (pd_only_audits(check) ? PD_HOLDS_AUDIT_ADDRESSES : PD_HOLDS_ADDRESSES);
	hearing->answer.position = hearing->answer.first_record;
	hearing->lacked_room = false;
	return true;
}

/* A matcher, which has something to say only if an address found no room. */
PD_FUNCTION int pd_learn_answer(struct pd_check *check, struct pd_hearing *hearing)
{
	if (!pd_begin_learning(check, hearing))
		return false;
	PD_LOOP_OVER(hearing->answer.question.answers, pd_learn_record, hearing);
	if (!hearing->lacked_room || !pd_block_has(check, PD_BLOCK_JUDGES_NAMES))
		return false;
	pd_set_verb(check, PD_CONNECT, PD_KIND_HOST_NAME);
	check->abstract_name = pd_address(hearing->told.name.text);
	check->abstract_length = hearing->told.name.length;
	return pd_match_fail(check, PD_BY_TOO_MANY_ADDRESSES);
}

#endif
