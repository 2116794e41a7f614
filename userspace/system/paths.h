/* SPDX-License-Identifier: GPL-2.0-only */
/* Where paddock keeps things on a host. */
#ifndef PADDOCK_SYSTEM_PATHS_H
#define PADDOCK_SYSTEM_PATHS_H

#define PD_OCI_HOOKS "/usr/share/containers/oci/hooks.d"
#define PD_LOCAL_OCI_HOOKS "/etc/containers/oci/hooks.d"

#define PD_PUBLISHED_JOBS "/etc/paddock/jobs.d"

/* Seals and quarantines, which outlast a reboot. */
#define PD_STORE_PARENT "/var/lib"
#define PD_STORE PD_STORE_PARENT "/paddock"

/* What the Kubernetes agent needs to start with no API server. Its installer writes the settings. */
#define PD_AGENT_STORE PD_STORE "/agent"
#define PD_AGENT_SETTINGS PD_AGENT_STORE "/settings"

/* The rest lasts until a reboot. */
#define PD_BPFFS "/sys/fs/bpf"
#define PD_PINS PD_BPFFS "/paddock"

#define PD_USERS_SOCKET "/run/paddock-users.socket"

#define PD_STATE_DIRECTORY "/run/paddock"
#define PD_CONTAINER_RECORDS PD_STATE_DIRECTORY "/containers"
#define PD_AGENT_STATE PD_STATE_DIRECTORY "/agent"
#define PD_POD_NAMES PD_AGENT_STATE "/pods"
#define PD_DRILL_LOCK PD_STATE_DIRECTORY "/drill.lock"
#define PD_JOB_RECORDS PD_STATE_DIRECTORY "/jobs"
#define PD_VERIFIER_LOG PD_STATE_DIRECTORY "/verifier.log"
/* $CREDENTIALS, which exists only in a job's mount namespace. */
#define PD_RUN_CREDENTIALS PD_STATE_DIRECTORY "/credentials"

#endif
