/* SPDX-License-Identifier: GPL-2.0-only */
/* The packets between a workload and its resolvers. These are attached only while a boundary needs them. */
#ifndef PADDOCK_HOOKS_DNS_H
#define PADDOCK_HOOKS_DNS_H

#include "bpf-lsm/core/answers.h"
#include "bpf-lsm/core/questions.h"

#if !PD_BASIC

#define PD_MESSAGES_A_PACKET 16

/* Some instances judge questions, and some only listen in. */
PD_FUNCTION int pd_enforces_names(struct pd_check *check)
{
	if (!check)
		return true;
	pd_for_each_instance(check, position)
		if (!pd_only_audits(check) && pd_block_has(check, PD_BLOCK_JUDGES_NAMES))
			return true;
	return false;
}

/* Every packet that leaves a socket. */
SEC("cgroup_skb/egress")
int optional_questions(struct __sk_buff *packet)
{
	struct bpf_sock *sock = packet->sk;
	struct pd_dialogue *dialogue;
	struct pd_check check;

	if (!sock || !(sock = bpf_sk_fullsock(sock)))
		return PD_PASS;
	dialogue = bpf_sk_storage_get(&dialogues, sock, NULL, 0);
	if ((!dialogue && sock->dst_port != bpf_htons(PD_DNS_PORT)) || !pd_begin_packet(&check, sock))
		return PD_PASS;
	/* It was connected before the boundary came, or before these programs did. */
	if (!dialogue && pd_enforces_names(&check))
		dialogue = bpf_sk_storage_get(&dialogues, sock, NULL, BPF_SK_STORAGE_GET_F_CREATE);
	if (!dialogue || !pd_claim(&dialogue->asking.claimed))
		return pd_packet_result(pd_enforces_names(&check));
	pd_set_verb(&check, PD_CONNECT, PD_KIND_HOST_NAME);
	check.flags = PD_CHECK_NO_TASK;
	pd_begin_asking(packet, &dialogue->asking, sock->protocol == K_IPPROTO_TCP);
	PD_ROLLED
	for (int turn = 1; turn <= PD_MESSAGES_A_PACKET &&
	                   pd_next_question(&dialogue->asking, turn == PD_MESSAGES_A_PACKET);
	     turn++) {
		pd_for_each_instance(&check, position)
			if (pd_match_question(&check, &dialogue->asking))
				pd_enforce_for_packet(&check);
		if (dialogue->asking.is_odd)
			break;
	}
	pd_release(&dialogue->asking.claimed);
	return pd_packet_result(pd_is_denied(&check));
}

/*
 * Every packet that reaches one. An answer that passed unread would lead to a denied connection, so one that
 * cannot be read now is dropped, and is sent again.
 */
SEC("cgroup_skb/ingress")
int optional_answers(struct __sk_buff *packet)
{
	struct bpf_sock *sock = packet->sk;
	struct pd_dialogue *dialogue;
	struct pd_hearing *hearing;
	struct pd_check check;
	bool is_read;

	if (!sock || !(sock = bpf_sk_fullsock(sock)) ||
	    !(dialogue = bpf_sk_storage_get(&dialogues, sock, NULL, 0)) || !pd_begin_packet(&check, sock))
		return PD_PASS;
	hearing = &dialogue->hearing;
	if (!pd_claim(&hearing->claimed))
		return pd_packet_result(pd_enforces_names(&check));
	check.flags = PD_CHECK_NO_TASK;
	is_read = pd_begin_hearing(packet, &check, hearing, sock->protocol == K_IPPROTO_TCP);
	PD_ROLLED
	for (int turn = 0; turn < PD_MESSAGES_A_PACKET && hearing->left.length; turn++) {
		if (!pd_receive_message(packet, hearing) || !pd_is_awaited_answer(dialogue))
			continue;
		pd_for_each_instance(&check, position)
			if (pd_learn_answer(&check, hearing))
				pd_enforce_for_packet(&check);
	}
	is_read = is_read && !hearing->left.length;
	pd_release(&hearing->claimed);
	return pd_packet_result(!is_read && pd_enforces_names(&check));
}

#endif
#endif
