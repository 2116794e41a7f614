/* SPDX-License-Identifier: GPL-2.0-only */
/* Copies a job's input and output, so that it never holds the caller's terminal and its output is counted. */
#ifndef PADDOCK_RUN_STREAMS_H
#define PADDOCK_RUN_STREAMS_H

#include "userspace/run/job.h"

#include <poll.h>

/* One direction. It reads only when nothing is pending, so a slow reader slows the writer. */
struct pd_stream {
	int from, to; /* -1 once closed; each is the stream's own */
	bool filtered;
	bool mid_line;
	struct pd_text held; /* read, but the filter needs what follows */
	struct pd_text pending;
	size_t written;
};

struct pd_streams {
	struct pd_stream each[3]; /* by the caller's descriptor */
	int terminal;             /* the master side of the job's, or -1 */
	uint64_t allowance;       /* of output */
	bool spent;               /* there was more output than that */
	bool failed;              /* output was lost, and that was reported */
	bool draining;            /* the job has gone: what cannot be read at once will never come */
};

/* Sets the job's `streams` and `terminals`. */
int pd_streams_open(struct pd_streams *streams, struct pd_job *job);
void pd_streams_close(struct pd_streams *streams);

/* Fills in one entry for each stream. Returns whether any output is still to come. */
bool pd_streams_watch(const struct pd_streams *streams, struct pollfd watched[3]);
void pd_streams_copy(struct pd_streams *streams, const struct pollfd watched[3]);

/*
 * Appends the bytes with only tabs and line ends left as controls, the rest as `\xNN`. Unless they are the
 * `last`, it leaves a tail that could be the start of something longer. Returns how many it took.
 */
size_t pd_stream_filter(struct pd_text *shown, const char *bytes, size_t length, bool last);

#endif
