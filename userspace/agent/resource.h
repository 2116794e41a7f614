/* SPDX-License-Identifier: GPL-2.0-only */
/* One ClusterBoundary or Boundary: its text, what it selects, and compiling it. */
#ifndef PADDOCK_AGENT_RESOURCE_H
#define PADDOCK_AGENT_RESOURCE_H

#include "policy-compiler/language/pod_selector.h"
#include "policy-compiler/parse/options.h"
#include "policy-compiler/tables/block.h"
#include "userspace/agent/child.h"
#include "userspace/system/paths.h"

#include <json-c/json.h>

#define PD_CLUSTER_PREFIX PD_RESERVED_PREFIX "cluster."

/* NAME.yaml for each boundary that is in force on this node. */
#define PD_LAST_GOOD_TEXTS PD_AGENT_STORE "/boundaries"

/* What can be known without compiling. All zeroes selects nothing. */
struct pd_selection {
	struct pd_strings pods, excepted_pods; /* the selectors' texts */
	bool beyond_pods;                      /* it selects by something else too, so every node needs it */
	bool enforces;
	bool is_known;
};

struct pd_resource {
	char *uid, *name, *created;
	char *namespace; /* NULL for a ClusterBoundary */
	char boundary[PD_NAME_SIZE];
	int64_t generation;
	unsigned listing;
	char *spec;      /* as JSON; NULL if it was refused unread */
	char *error;     /* why this generation cannot be in force; or NULL */
	bool falls_back; /* the last good text stands in for the spec, in `selection` too */
	bool may_pass;   /* the error comes from the node's state, and not from the spec */
	bool is_over_quota;
	struct pd_selection selection;
	char *status;  /* as JSON, when it was last seen */
	int64_t nodes; /* as that says */
	struct pd_child compiler;
	bool compiles_on_node;
	int64_t compiled_since, rests_until; /* by pd_now_ms() */
	struct pd_block *block;              /* compiled, and not yet published */
	bool is_current;                     /* there is nothing to compile */
	/* On a node. */
	bool is_wanted, is_awaited, has_drifted;
	bool is_loaded;  /* in some version */
	bool is_crowded; /* it selects a pod that has too many of its namespace's */
	/* Where the status is worked out. */
	int64_t status_written, namespace_served;
	char *warning; /* or NULL */
};

struct pd_resource *pd_resource_new(struct json_object *object);
void pd_resource_free(struct pd_resource *resource);
/* Takes another generation's spec. A number in its place is the size of one that was cut out. */
void pd_resource_set_spec(struct pd_resource *resource, struct json_object *object);
/* Forgets any error, and reads the spec again. */
void pd_resource_reconsider(struct pd_resource *resource);
/* Takes `error` over, unless it has one. A last good text is tried once. */
void pd_resource_fail(struct pd_resource *resource, char *error);
/* The same, for an error that may pass. */
void pd_resource_fail_for_now(struct pd_resource *resource, char *error);
/* Lets go of the spec too. */
void pd_resource_refuse(struct pd_resource *resource, char *error);
/* Whether there is a text that may yet compile. */
bool pd_resource_is_usable(const struct pd_resource *resource);
/* Whether the next publication can have it as it should be. */
bool pd_resource_is_in_place(const struct pd_resource *resource);
bool pd_resource_selects(const struct pd_resource *resource, const struct pd_pod *pod);

/* Off a node it is only checked, and no block is kept. */
void pd_resource_start_compiling(struct pd_resource *resource, bool on_node);
/* Waits. Afterwards it has a block, or has failed. */
void pd_resource_finish_compiling(struct pd_resource *resource);

/* Keeps the text that was compiled, as the last good one. */
void pd_resource_save(const struct pd_resource *resource);
void pd_resource_unsave(const struct pd_resource *resource);
/* ClusterBoundaries have none. */
bool pd_resources_share_namespace(const struct pd_resource *one, const struct pd_resource *other);
bool pd_is_resources_boundary(const char *name);

#endif
