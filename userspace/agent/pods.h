/* SPDX-License-Identifier: GPL-2.0-only */
/* The pods of this node. */
#ifndef PADDOCK_AGENT_PODS_H
#define PADDOCK_AGENT_PODS_H

#include "userspace/agent/kubelet.h"
#include "userspace/agent/watch.h"

/* All zeroes is none. */
struct pd_described_pod {
	struct pd_pod pod; /* it points into `fields` */
	char *note, *fields;
};

struct pd_node_pod {
	struct pd_described_pod now;
	/* As it was judged. Both are in the roster until the boundaries of its new labels are in force. */
	struct pd_described_pod before;
	char *name; /* NULL for one that is known only from the roster */
	unsigned listing;
	bool has_ended; /* as the API server sees it; its containers may live on for a while */
	bool on_host_network;
	bool is_installer;
	bool is_judged;      /* the kernel's roster lists it */
	bool is_ready;       /* the next roster will */
	bool is_selected;    /* by a resource */
	bool lacks_boundary; /* one that selects it is not in place */
	unsigned tenants;    /* Boundaries that select it */
};

struct pd_pods {
	VEC(struct pd_node_pod *) list;
	struct pd_watch watch;
	struct pd_kubelet kubelet;
	const char *spared_namespace;
	bool changed; /* for the caller to clear */
};

/* The caller has set `kubelet` and `spared_namespace`. */
void pd_pods_init(struct pd_pods *pods, const char *node);
/* Adds a pod that the roster has, so that it keeps its boundaries even if the API server has forgotten it. */
void pd_pods_add_judged(struct pd_pods *pods, const struct pd_pod *pod);
void pd_pod_forget_before(struct pd_node_pod *pod);
bool pd_pod_has_cgroup(const struct pd_node_pod *pod);
/* Drops those that have ended and have no cgroup. */
void pd_pods_drop_ended(struct pd_pods *pods);
struct pd_node_pod *pd_pods_find(const struct pd_pods *pods, const char *uid);

#endif
