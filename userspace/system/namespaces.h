/* SPDX-License-Identifier: GPL-2.0-only */
/* Whether this process is in the host's own namespaces. */
#ifndef PADDOCK_SYSTEM_NAMESPACES_H
#define PADDOCK_SYSTEM_NAMESPACES_H

#include <stdbool.h>

/* False too if /proc cannot tell. */
bool pd_in_host_pid_namespace(void);
/* A kernel without that kind of namespace has only the host's. */
bool pd_in_host_user_namespace(void);
bool pd_in_host_cgroup_namespace(void);

#endif
