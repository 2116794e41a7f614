/* SPDX-License-Identifier: GPL-2.0-only */
/* `tcp` or `udp`, an address or network, and ports. */
#ifndef PADDOCK_OBJECT_INET_H
#define PADDOCK_OBJECT_INET_H

#include "policy-compiler/language/diagnostics.h"

/* `words` ends with NULL. */
int pd_object_parse_inet(enum pd_verb verb, char *const *words, struct pd_object *object,
                         const struct pd_error_place *place);
/* NULL gives every port. */
int pd_ports_parse(const char *word, struct pd_range *ports, const struct pd_error_place *place);

#endif
