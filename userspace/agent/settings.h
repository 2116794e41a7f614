/* SPDX-License-Identifier: GPL-2.0-only */
/* What the installer, or the pod's description, tells the agent through its environment. */
#ifndef PADDOCK_AGENT_SETTINGS_H
#define PADDOCK_AGENT_SETTINGS_H

#include "userspace/output/output.h"

#include <string.h>

/* A missing one is fatal. */
static inline const char *pd_setting(const char *name)
{
	const char *value = getenv(name);

	if (!value || !*value)
		pd_fatal(pd_format("%s is not set", name));
	return value;
}

/* HOST:PORT, to be freed. */
static inline char *pd_setting_server(void)
{
	const char *host = pd_setting("KUBERNETES_SERVICE_HOST");

	return pd_format(strchr(host, ':') ? "[%s]:%s" : "%s:%s", host,
	                 pd_setting("KUBERNETES_SERVICE_PORT"));
}

#endif
