/* SPDX-License-Identifier: GPL-2.0-only */
/* Files and directories of boundaries. */
#ifndef PADDOCK_SOURCES_H
#define PADDOCK_SOURCES_H

#include "policy-compiler/base/memory.h"

#define PD_LOCAL_BOUNDARIES "/etc/paddock/boundaries.d"
#define PD_PACKAGED_BOUNDARIES "/usr/share/paddock/boundaries.d"

struct pd_host;
struct pd_parser;

struct pd_source_file {
	char *path;
	bool from_directory; /* nobody named it, so it may be empty, or a rule set of the others */
};

struct pd_source_files {
	struct pd_source_file *items;
	size_t count, capacity;
};

void pd_source_files_free(struct pd_source_files *files);

#define AUTO_SOURCE_FILES CLEANUP(pd_source_files_free)

/* Whether the file is empty on purpose, if it is empty. A crash or a full disk empties files too. */
bool pd_source_may_mask(struct pd_host *host, const char *path);

/* As the functions of policy.h. */
int pd_sources_list(struct pd_parser *parser, const char *directory, struct pd_source_files *files);
int pd_sources_add_file(struct pd_parser *parser, const struct pd_source_file *file);
int pd_sources_add_text(struct pd_parser *parser, const char *name, const char *text, size_t length);

#endif
