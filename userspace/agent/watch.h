/* SPDX-License-Identifier: GPL-2.0-only */
/* Keeps a copy of one collection in step with the API server: a paged list, then a watch from its version. */
#ifndef PADDOCK_AGENT_WATCH_H
#define PADDOCK_AGENT_WATCH_H

#include "userspace/agent/api.h"

struct pd_watch {
	const char *what; /* for messages */
	const char *path; /* it ends with `?` or `&` */
	/* The object is new, changed or deleted. The copy keeps `listing` with it. */
	void (*take)(struct pd_watch *watch, struct json_object *object, bool deleted);
	/* A list is complete, so whatever has an earlier `listing` was deleted. */
	void (*sweep)(struct pd_watch *watch);
	void *context;
	size_t largest_part; /* see oversize.h; 0 for no limit */
	unsigned listing;
	bool has_listed;
	/* Private. */
	struct pd_request request;
	struct pd_back_off back_off;
	char *version;   /* NULL while a list is needed */
	char *next_page; /* NULL for the first */
	unsigned smaller_pages;
	size_t searched; /* so many bytes of the answer have no newline */
	int64_t watching_since;
};

/* Call it after each pd_api_wait(). */
void pd_watch_advance(struct pd_api *api, struct pd_watch *watch);
/* Whether the copy has caught up, and news would reach it. */
bool pd_watch_is_in_step(const struct pd_watch *watch);

#endif
