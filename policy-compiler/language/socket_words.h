/* SPDX-License-Identifier: GPL-2.0-only */
/* The objects of the verb `socket`. */
#ifndef PADDOCK_SOCKET_WORDS_H
#define PADDOCK_SOCKET_WORDS_H

#include "policy-compiler/language/model.h"

/* Appends `netlink route`, `icmp`, `family 46`... for a PD_SOCKET_KIND(). */
void pd_word_socket(struct pd_text *words, uint32_t kind);
/* The reverse, with `detail` NULL or the second word. Returns 0 or -EINVAL. */
int pd_word_socket_kinds(const char *name, const char *detail, struct pd_range *kinds);
/* Every first word and every netlink protocol, for suggestions. The caller frees the array. */
const char **pd_word_socket_names(bool netlink, size_t *count);

#endif
