/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Globs over one name, once braces are expanded: `*`, `?`, `[a-z]`, `[!a-z]`, and `\` before a character that
 * stands for itself (`\xNN` for any byte). A path glob is such names, or `**`, with a slash before each.
 */
#ifndef PADDOCK_GLOB_H
#define PADDOCK_GLOB_H

#include "policy-compiler/base/memory.h"

/* One byte out of a set, or any number of them. */
struct pd_token {
	uint64_t bytes[4];
	bool repeats;
};

struct pd_tokens {
	struct pd_token *items;
	size_t count, capacity;
};

static inline bool pd_token_has(const struct pd_token *token, unsigned byte)
{
	return token->bytes[byte / 64] >> (byte % 64) & 1;
}

struct pd_glob_error {
	const char *message;
	size_t offset;
};

/* Appends the name's tokens. Returns 0, or -EINVAL with `error` (which may be NULL) filled in. */
int pd_glob_tokenize(const char *glob, size_t length, struct pd_tokens *tokens, struct pd_glob_error *error);

/* If the valid glob has no wildcard, appends the one name that it matches. */
bool pd_glob_literal(const char *glob, size_t length, struct pd_text *name);

bool pd_glob_match(const char *glob, size_t length, const char *name, size_t name_length);

/* Appends a glob that matches only these bytes. It is valid UTF-8 with no control character; slashes stay. */
void pd_glob_escape(struct pd_text *glob, const char *bytes, size_t length);

#endif
