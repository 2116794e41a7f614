/* SPDX-License-Identifier: GPL-2.0-only */
/* The host's name for the file in a record. It goes by the list of mounts alone, since a mount may hang. */
#ifndef PADDOCK_LOG_HOST_PATH_H
#define PADDOCK_LOG_HOST_PATH_H

#include "bpf-lsm/abi/state.h"
#include "policy-compiler/host/host.h"

/* The file's path inside its own file system, to be freed; NULL if the record has none. */
char *pd_event_inner_path(const struct pd_event *event);
/* To be freed. NULL if none of the host's mounts shows the file, or only a container's root does. */
char *pd_event_host_path(const struct pd_event *event, const struct pd_mounts *mounts);

#endif
