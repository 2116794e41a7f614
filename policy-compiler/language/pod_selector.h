/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The text of a `pods` selector, and the pods that it is matched against. The text is the namespace's globs,
 * then KEY=GLOBS for each label, with spaces between them. Commas part the globs that braces gave.
 */
#ifndef PADDOCK_POD_SELECTOR_H
#define PADDOCK_POD_SELECTOR_H

#include "policy-compiler/base/memory.h"

/* Kubernetes allows no others, so none of the separators can be in a name. */
#define PD_NAMESPACE_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789-"
#define PD_LABEL_CHARACTERS PD_NAMESPACE_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZ._"
#define PD_LABEL_KEY_CHARACTERS PD_LABEL_CHARACTERS "/"

/* In place of labels that could not be kept. Labels only add boundaries, so these match every selector. */
#define PD_UNKNOWN_LABELS "?"

/* How the name of a namespace's own Boundary starts. */
#define PD_TENANT_PREFIX "paddock-tenant."
/* So many of those apply to one pod, which leaves the other places of its stack to administrators. */
#define PD_MAX_TENANTS_STACKED 4

bool pd_is_tenants_boundary(const char *name);

/* The kubelet's ways to name a cgroup. Both count, since it may be set to the other at any reboot. */
enum pd_cgroup_driver {
	PD_CGROUPFS_DRIVER,
	PD_SYSTEMD_DRIVER,
	PD_CGROUP_DRIVERS,
};

struct pd_pod {
	const char *uid;
	const char *namespace;
	const char *labels; /* KEY=VALUE for each, with a space before it */
	const char *cgroup[PD_CGROUP_DRIVERS];
	bool spared; /* only an exception matches it */
};

/* The text of its PD_NOTE_POD. To be freed. */
char *pd_pod_note(const struct pd_pod *pod);
/* Takes such a note apart where it is. Returns false if it is none. */
bool pd_pod_from_note(char *note, struct pd_pod *pod);

bool pd_pod_selector_matches(const char *text, bool except, const struct pd_pod *pod);
bool pd_any_pod_selector_matches(const char *const *texts, size_t count, bool except,
                                 const struct pd_pod *pod);
/* As a boundary file has it, which is a mapping on one line. To be freed. */
char *pd_pod_selector_mapping(const char *text);

#endif
