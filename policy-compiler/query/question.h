/* SPDX-License-Identifier: GPL-2.0-only */
/* From the words of `explain` and `expect` to the facts that a hook would gather. */
#ifndef PADDOCK_QUESTION_H
#define PADDOCK_QUESTION_H

#include "policy-compiler/language/diagnostics.h"
#include "policy-compiler/host/host.h"
#include "policy-compiler/tables/evaluate.h"

/* Who asks. With only `host` set: a process of unknown user that sees the host's files. */
struct pd_asker {
	struct pd_host *host;
	struct pd_host *view; /* its own mounts and files, if they are not the host's */
	bool own_root;        /* its mount namespace's root is not the host's */
	bool knows_user;
	uint32_t uid, pid;
	bool as_logged; /* paths come from the kernel, so their links are resolved already */
	const char *workdir;
};

/* A file's name inside the file system of its mount, or of a mount above that. */
struct pd_host_name {
	uint32_t device, magic, root_generation;
	const char *file;
	const char *file_mount; /* the same for the root of the file's mount */
	const char *root;       /* of this mount */
	bool outside_root; /* the asker has its own root, and this mount shows nothing from beneath that */
};

struct pd_question {
	struct pd_query query;
	char *object;                        /* in the log's words: links resolved, a device by number */
	VEC(struct pd_host_name) host_names; /* nearest first: which one counts depends on the boundary */
	uint32_t mode;                       /* of the file, or 0 if there is none */
	struct pd_strings strings;
};

/* `object` names one thing: no wildcard or range. Returns 0, or -EINVAL after an error at `at`. */
int pd_question_parse(struct pd_question *question, const struct pd_asker *asker, enum pd_verb verb,
                      const char *object, struct pd_position at, struct pd_diagnostics *diagnostics);
struct pd_answer pd_question_ask(const struct pd_question *question, const struct pd_block *block);
void pd_question_free(struct pd_question *question);

/* What decided, in the words of pd_word_decider(). The caller frees it. */
char *pd_answer_decider(const struct pd_answer *answer, const struct pd_block *block);

/* For question.c and question_file.c. */
const char *pd_question_keep(struct pd_question *question, char *string);
int pd_question_take_file(struct pd_question *question, const struct pd_asker *asker, const char *text,
                          const struct pd_place *place);

#endif
