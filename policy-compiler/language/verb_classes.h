/* SPDX-License-Identifier: GPL-2.0-only */
/* Which objects a verb takes, by its class in the table of verbs. */
#ifndef PADDOCK_VERB_CLASSES_H
#define PADDOCK_VERB_CLASSES_H

#include "bpf-lsm/abi/verbs.h"

#include <stdbool.h>

static inline bool pd_verb_takes_files(enum pd_verb verb)
{
	return pd_verb_class(verb) == PD_ON_FILES;
}

static inline bool pd_verb_takes_peers(enum pd_verb verb)
{
	return pd_verb_class(verb) == PD_ON_PEERS;
}

/* IP addresses, and the names of unix sockets. */
static inline bool pd_verb_takes_sockets(enum pd_verb verb)
{
	return pd_verb_class(verb) == PD_ON_SOCKETS;
}

static inline bool pd_verb_takes_addresses(enum pd_verb verb)
{
	return pd_verb_takes_sockets(verb) || pd_verb_class(verb) == PD_ON_CLIENTS;
}

#endif
