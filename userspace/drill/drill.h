/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of a drill. It touches only what it makes itself, in the two places named here. */
#ifndef PADDOCK_DRILL_H
#define PADDOCK_DRILL_H

#include "policy-compiler/policy.h"

/* Starts the name of each of its boundaries. */
#define PD_DRILL PD_RESERVED_PREFIX "drill"
#define PD_DRILL_DIRECTORY "/run/" PD_DRILL
#define PD_DRILL_CGROUP "/" PD_DRILL

/* The drilled boundary may write here, so that a guard is what stops an attempt on these files. */
#define PD_DRILL_FILES PD_DRILL_DIRECTORY "/files"
#define PD_DRILL_DECOY PD_DRILL_FILES "/decoy"
#define PD_DRILL_CONTROL PD_DRILL_CGROUP "/control"
#define PD_DRILL_RECOVERY PD_DRILL "-recovery"
#define PD_DRILL_RECOVERY_CGROUP PD_DRILL_CGROUP "/recovery"

enum pd_drill_outcome {
	PD_DRILL_HELD,
	PD_DRILL_HOLE,
	PD_DRILL_ACCEPTED, /* a hole that the caller knows of */
	PD_DRILL_UNTESTED, /* the control failed too, or the decoy could not be made */
	PD_DRILL_NOTE,
	PD_DRILL_OUTCOMES,
};

struct pd_drill_result {
	enum pd_drill_outcome outcome;
	const char *boundary; /* NULL for the host's enforcement and recovery */
	const char *kind;     /* usually a guard */
	const char *method;   /* `tried`, `tables`, `file` or `kernel` */
	char *text;
};

struct pd_drill_results {
	struct pd_drill_result *items;
	size_t count, capacity;
};

/* What a child set up while it was still an outsider. */
struct pd_decoy {
	const char *cgroup; /* the child's own */
	int number;         /* a process, a segment or a port */
};

/* Both functions return -errno on failure. Descriptors that they return stay open until the child ends. */
struct pd_attempt {
	enum pd_guard guard;
	const char *text;
	int namespaces; /* CLONE_NEW... for those that keep it from the host's own */
	int (*prepare)(struct pd_decoy *decoy);
	int (*run)(const struct pd_decoy *decoy);
};

struct pd_attempted {
	bool ran; /* otherwise `error` is from the preparation */
	int error;
};

/* In a new process, which joins the cgroup between preparing and running. */
struct pd_attempted pd_attempt_in(const struct pd_attempt *attempt, const char *cgroup);

/* Decoys. Those that need namespaces of their own say so. */
int pd_decoy_file(const char *content);
int pd_decoy_process(struct pd_decoy *decoy);
/* CLONE_NEWNS: leaves the caller in an empty root, with only PD_DRILL_FILES of the host's. */
int pd_decoy_root(struct pd_decoy *decoy);
/* CLONE_NEWNS: the same, with a listener at this path. */
int pd_decoy_unix_service(const char *path);
/* Returns a descriptor, and the port in `decoy`. The address is in host byte order. */
int pd_decoy_listener(uint32_t address, struct pd_decoy *decoy);
/* CLONE_NEWNET: gives the loopback device this address too. */
int pd_decoy_network(uint32_t address);
int pd_decoy_connect(uint32_t address, const struct pd_decoy *decoy);
int pd_decoy_connect_unix(const char *path);

/* Tries each escape from `cgroup`, and from the control. */
void pd_drill_escapes(const char *boundary, const char *cgroup, struct pd_drill_results *results);

/* Adds the boundary PD_DRILL_RECOVERY, to a policy that may use reserved names. */
int pd_drill_add_recovery(struct pd_policy *policy);
/* Takes a decoy workload under that boundary through seal, quarantine and recovery. */
void pd_drill_recovery(struct pd_drill_results *results);

/* One drill runs at a time. Returns a descriptor to hold until the end. These explain their failures. */
int pd_drill_lock(void);
int pd_drill_make_scene(void);
int pd_drill_make_cgroup(const char *cgroup);
/* Removes all that a drill makes, this one or a killed one. */
int pd_drill_clear_scene(void);

#endif
