/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Random boundaries and objects, and what docs/language.md says of them. This shares no code and no header
 * with the product, so that the two cannot be wrong together.
 */
#ifndef SELFTESTS_REFERENCE_H
#define SELFTESTS_REFERENCE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MAX_RULES 96
#define MAX_SELECTORS 6
#define MAX_LEVELS 20

enum effect {
	ALLOW,
	DENY,
	AUDIT,
	QUIET,
	EFFECTS,
};

enum verb {
	READ,
	WRITE,
	LOAD,
	EXECUTE,
	DEVICE,
	CONNECT,
	LISTEN,
	VERBS,
};

enum sort {
	ANY,
	PATH, /* a file, or under `connect` and `listen` a unix socket */
	ABSTRACT,
	INET,
	NODE,
};

enum access {
	OPEN_TO_READ,
	OPEN_TO_WRITE,
	MAKE_NODE,
	EVERY_ACCESS,
};

struct span {
	unsigned low, high;
};

struct object {
	enum verb verb;
	enum sort sort;
	const char *name;
	bool owned;
	bool udp;
	unsigned version, port;
	uint8_t address[16];
	bool block;
	unsigned major, minor;
	enum access access;
};

struct rule {
	enum effect effect;
	struct object like; /* an object that it matches; version 0 is any address */
	const char *glob;
	const char *spelling; /* if not NULL, other words for the same objects */
	unsigned prefix;
	struct span ports, majors, minors;
	unsigned line; /* in the boundary's text */
};

struct selector {
	bool unit, except;
	const char *glob, *example;
};

struct boundary {
	bool default_allow;
	bool keeps_cgroups_guard; /* even where the other guards are waived */
	struct rule rules[MAX_RULES];
	uint64_t capabilities[EFFECTS]; /* that its rules name, with a bit for each number */
	struct selector selectors[MAX_SELECTORS];
	size_t rule_count, selector_count;
};

struct cgroup {
	const char *names[MAX_LEVELS];
	size_t depth;
	size_t made_inside; /* the first level that a confined task made, from 1; 0 for none */
};

extern const char *const verb_words[VERBS];

/* The environment's SEED, or a fixed one. */
uint64_t first_seed(void);
/* Also takes back every string that was handed out. */
void seed_random(uint64_t seed);
unsigned below(unsigned limit);
char *joined(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

/* Globs come with a name or path that they match. `hex` admits \xNN. */
const char *random_name_glob(bool hex, const char **example);
const char *random_path_glob(bool hex, const char **example);
/* Globs of the kinds that multiply: each looks for a word anywhere in a name, or for a name at any depth. */
const char *random_word_glob(const char **example);
const char *random_floating_glob(const char **example);
const char *random_name(void);
/* The path, or one that a careless matcher would take for it. */
const char *path_near(const char *path);
const char *name_near(const char *name);

/* Every path starts with `root`, which may be empty. */
void random_rules(struct boundary *boundary, const char *root);
/* Many rules with globs that multiply, of a few effects and verbs, among some of any kind. */
void random_floating_rules(struct boundary *boundary, const char *root);
void random_selectors(struct boundary *boundary);
void random_floating_selectors(struct boundary *boundary);
struct object random_object(const struct boundary *boundary, const char *root);
struct cgroup random_cgroup(const struct boundary *boundary);

/* `head` is whole lines. Guards that judge addresses and devices are waived, and the rest unless `guarded`.
 */
const char *boundary_text(struct boundary *boundary, const char *head, bool guarded);
const char *object_text(const struct object *object);

bool naive_matches(const struct rule *rule, const struct object *object);
bool naive_finds(const struct boundary *boundary, enum effect effect, const struct object *object);
bool naive_allows(const struct boundary *boundary, const struct object *object);
bool naive_allows_capability(const struct boundary *boundary, unsigned number);
/* The level of the instance's top cgroup, or 0. */
size_t naive_instance(const struct boundary *boundary, const struct cgroup *cgroup);

#endif
