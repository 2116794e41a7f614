/* SPDX-License-Identifier: GPL-2.0-only */
/* Requests to the Kubernetes API server. Any number run at once, and pd_api_wait() moves them all on. */
#ifndef PADDOCK_AGENT_API_H
#define PADDOCK_AGENT_API_H

#include "userspace/output/output.h"

#include <curl/curl.h>

#define PD_API_VERSION "paddock.dev/v1alpha1"
#define PD_API_GROUP "/apis/" PD_API_VERSION

struct pd_api {
	const char *server;    /* HOST:PORT */
	const char *authority; /* the file of certificates that vouch for it */
	/* A glob for the files that may hold our token. Each pod of the DaemonSet has its own. */
	const char *tokens;
	char *token; /* the one to try */
	/* HOST:PORT of the servers behind `server`, which is a Service and so may need a pod that is held. */
	struct pd_strings endpoints;
	uint64_t failures;
	/* Private. */
	size_t route; /* 0 for `server`, and then each endpoint */
	CURLM *transfers;
};

/* All zeroes is idle. */
struct pd_request {
	struct pd_text answer; /* so far */
	long status;           /* 0 until the headers have come */
	bool done;
	CURLcode error;
	/* The caller may set these before it starts. */
	size_t limit; /* past it, the error is CURLE_WRITE_ERROR */
	long seconds;
	/* Private. */
	CURL *transfer;
	struct curl_slist *headers, *detour;
	char *token;
	size_t route;
};

enum pd_method {
	PD_GET,
	PD_CREATE,
	PD_MERGE,
	PD_APPLY,
};

/* How long to keep away after failures. All zeroes has had none. */
struct pd_back_off {
	unsigned failures;
	int64_t until;
};

/* Waits for that long, for a request to move, or for one of the descriptors to become readable. */
void pd_api_wait(struct pd_api *api, int milliseconds, const int *descriptors, size_t count);
/* Turns to the next token, unless another request has. Returns false once all have had their turn. */
bool pd_api_doubt_token(struct pd_api *api, const struct pd_request *request);

void pd_request_start(struct pd_api *api, struct pd_request *request, enum pd_method method, const char *path,
                      struct json_object *body);
bool pd_request_is_idle(const struct pd_request *request);
bool pd_request_succeeded(const struct pd_request *request);
/* Says why it failed, if it is the first to in a row, and sets the time of the next attempt. */
void pd_request_back_off(struct pd_api *api, const struct pd_request *request, const char *what,
                         struct pd_back_off *back_off);
/* Makes it idle. */
void pd_request_end(struct pd_api *api, struct pd_request *request);

/* NULL unless the bytes are one JSON object. */
struct json_object *pd_api_parse(const char *bytes, size_t length);
const char *pd_api_text(struct json_object *object);
/* From `least` to twice that, so that nodes do not act in step. */
int64_t pd_jittered(int64_t least);

#endif
