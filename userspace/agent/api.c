// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/agent/api.h"

#include "userspace/system/clock.h"
#include "userspace/system/files.h"

#include <glob.h>
#include <string.h>
#include <sys/param.h>

/* The server takes objects that are 10,000 deep, and one tenant's must not spoil a whole list. */
#define DEEPEST_JSON 10100
#define TOKEN_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789._-"
#define USUAL_LIMIT (16U << 20)
#define USUAL_SECONDS 60
#define CONNECT_SECONDS 10L
#define KEEPALIVE_SECONDS 5L
#define FIRST_BACK_OFF_MS 500
#define LONGEST_BACK_OFF_MS 15000
/* A server that did not answer had no work with us, and pods are waiting for it. */
#define LONGEST_UNANSWERED_BACK_OFF_MS 4000
#define LONGEST_RETRY_AFTER 300

int64_t pd_jittered(int64_t least)
{
	return least + arc4random_uniform(least + 1);
}

struct json_object *pd_api_parse(const char *bytes, size_t length)
{
	struct json_tokener *tokener = json_tokener_new_ex(DEEPEST_JSON);
	struct json_object *object = json_tokener_parse_ex(tokener, bytes ?: "", (int)length);

	json_tokener_free(tokener);
	if (json_object_is_type(object, json_type_object))
		return object;
	json_object_put(object);
	return NULL;
}

const char *pd_api_text(struct json_object *object)
{
	return json_object_to_json_string_ext(object,
	                                      JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE);
}

/*
 * Any pod can have a volume of that name. Its token is only shown to the server, whose answers are true
 * whoever asks, so a false one costs no more than a refusal.
 */
static bool next_token(struct pd_api *api)
{
	CLEANUP(globfree) glob_t found = {0};
	size_t next = 0;

	if (glob(api->tokens, 0, NULL, &found))
		return false;
	while (next < found.gl_pathc && strcmp(found.gl_pathv[next], api->token) <= 0)
		next++;
	free(api->token);
	api->token = pd_strdup(found.gl_pathv[next < found.gl_pathc ? next : 0]);
	return next < found.gl_pathc;
}

bool pd_api_doubt_token(struct pd_api *api, const struct pd_request *request)
{
	return strcmp(request->token, api->token) != 0 || next_token(api);
}

/* The kubelet replaces the token before it expires, so it is read each time. */
static char *authorization(struct pd_api *api)
{
	AUTO_FREE char *token = NULL;

	if (access(api->token, F_OK))
		next_token(api);
	token = pd_file_first_line(api->token);
	return pd_format("Authorization: Bearer %s",
	                 token && !token[strspn(token, TOKEN_CHARACTERS)] ? token : "none");
}

static size_t take_bytes(const char *bytes, size_t one, size_t length, void *context)
{
	struct pd_request *request = context;

	if (request->answer.count + one * length > request->limit)
		return 0;
	pd_text_add(&request->answer, bytes, length);
	return length;
}

static size_t take_header(const char *line, size_t one, size_t length, void *context)
{
	struct pd_request *request = context;

	if (*line == '\r')
		curl_easy_getinfo(request->transfer, CURLINFO_RESPONSE_CODE, &request->status);
	return one * length;
}

static void set_route(struct pd_api *api, struct pd_request *request)
{
	request->route = api->route %= api->endpoints.count + 1;
	if (request->route) {
		AUTO_FREE char *detour = pd_format("::%s", api->endpoints.items[request->route - 1]);

		request->detour = curl_slist_append(NULL, detour);
	}
	curl_easy_setopt(request->transfer, CURLOPT_CONNECT_TO, request->detour);
	curl_easy_setopt(request->transfer, CURLOPT_NOPROXY, "*");
	curl_easy_setopt(request->transfer, CURLOPT_CAINFO, api->authority);
	curl_easy_setopt(request->transfer, CURLOPT_CAPATH, NULL);
	curl_easy_setopt(request->transfer, CURLOPT_CONNECTTIMEOUT, CONNECT_SECONDS);
	/* A watch is silent for minutes, and a dead one must not pass for being in step. */
	curl_easy_setopt(request->transfer, CURLOPT_TCP_KEEPALIVE, 1L);
	curl_easy_setopt(request->transfer, CURLOPT_TCP_KEEPIDLE, KEEPALIVE_SECONDS);
	curl_easy_setopt(request->transfer, CURLOPT_TCP_KEEPINTVL, KEEPALIVE_SECONDS);
	/* On one connection, the watches of pods and of boundaries fail together. */
	curl_easy_setopt(request->transfer, CURLOPT_PIPEWAIT, 1L);
}

void pd_request_start(struct pd_api *api, struct pd_request *request, enum pd_method method, const char *path,
                      struct json_object *body)
{
	static const struct {
		const char *verb, *type;
	} methods[] = {
	        [PD_GET] = {"GET", "Content-Type:"},
	        [PD_CREATE] = {"POST", "Content-Type: application/json"},
	        [PD_MERGE] = {"PATCH", "Content-Type: application/merge-patch+json"},
	        [PD_APPLY] = {"PATCH", "Content-Type: application/apply-patch+yaml"},
	};
	AUTO_FREE char *url = pd_format("https://%s%s", api->server, path), *bearer = authorization(api);
	CURL *transfer = request->transfer = curl_easy_init();

	api->transfers = api->transfers ?: curl_multi_init();
	if (!transfer || !api->transfers)
		pd_fatal("cannot start libcurl");
	request->token = pd_strdup(api->token);
	request->limit = request->limit ?: USUAL_LIMIT;
	request->headers = curl_slist_append(curl_slist_append(NULL, bearer), methods[method].type);
	request->headers =
	        curl_slist_append(curl_slist_append(request->headers, "Accept: application/json"), "Expect:");
	set_route(api, request);
	curl_easy_setopt(transfer, CURLOPT_URL, url);
	curl_easy_setopt(transfer, CURLOPT_CUSTOMREQUEST, methods[method].verb);
	curl_easy_setopt(transfer, CURLOPT_HTTPHEADER, request->headers);
	curl_easy_setopt(transfer, CURLOPT_USERAGENT, "paddock-agent/" PADDOCK_VERSION);
	curl_easy_setopt(transfer, CURLOPT_TIMEOUT, request->seconds ?: USUAL_SECONDS);
	curl_easy_setopt(transfer, CURLOPT_WRITEFUNCTION, take_bytes);
	curl_easy_setopt(transfer, CURLOPT_WRITEDATA, request);
	curl_easy_setopt(transfer, CURLOPT_HEADERFUNCTION, take_header);
	curl_easy_setopt(transfer, CURLOPT_HEADERDATA, request);
	curl_easy_setopt(transfer, CURLOPT_PRIVATE, request);
	if (body)
		curl_easy_setopt(transfer, CURLOPT_COPYPOSTFIELDS, pd_api_text(body));
	curl_multi_add_handle(api->transfers, transfer);
}

void pd_api_wait(struct pd_api *api, int milliseconds, const int *descriptors, size_t count)
{
	AUTO_FREE struct curl_waitfd *others = pd_alloc(count, sizeof(*others));
	int left;

	api->transfers = api->transfers ?: curl_multi_init();
	for (size_t i = 0; i < count; i++)
		others[i] = (struct curl_waitfd){descriptors[i], CURL_WAIT_POLLIN, 0};
	curl_multi_poll(api->transfers, others, count, milliseconds, NULL);
	curl_multi_perform(api->transfers, &left);
	for (const CURLMsg *news; (news = curl_multi_info_read(api->transfers, &left));) {
		struct pd_request *request;

		curl_easy_getinfo(news->easy_handle, CURLINFO_PRIVATE, &request);
		request->done = true;
		request->error = news->data.result;
		if (!request->status && request->route == api->route)
			api->route++;
	}
}

bool pd_request_is_idle(const struct pd_request *request)
{
	return !request->transfer;
}

bool pd_request_succeeded(const struct pd_request *request)
{
	return !request->error && request->status / 100 == 2;
}

void pd_request_back_off(struct pd_api *api, const struct pd_request *request, const char *what,
                         struct pd_back_off *back_off)
{
	AUTO_JSON struct json_object *refusal = pd_api_parse(request->answer.items, request->answer.count);
	int64_t longest = request->status ? LONGEST_BACK_OFF_MS : LONGEST_UNANSWERED_BACK_OFF_MS;
	int64_t pause = MIN((int64_t)FIRST_BACK_OFF_MS << MIN(back_off->failures, 16), longest);
	curl_off_t asked = 0;

	if (!back_off->failures++ && request->error)
		pd_print_warning("cannot %s: %s", what, curl_easy_strerror(request->error));
	else if (back_off->failures == 1 && request->status / 100 != 2)
		pd_print_warning("cannot %s: status %ld %.300s", what, request->status,
		                 pd_json_string_at(refusal, "/message"));
	api->failures++;
	curl_easy_getinfo(request->transfer, CURLINFO_RETRY_AFTER, &asked);
	back_off->until = pd_now_ms() + MAX(pd_jittered(pause), MIN(asked, LONGEST_RETRY_AFTER) * 1000);
}

void pd_request_end(struct pd_api *api, struct pd_request *request)
{
	if (request->transfer)
		curl_multi_remove_handle(api->transfers, request->transfer);
	curl_easy_cleanup(request->transfer);
	curl_slist_free_all(request->headers);
	curl_slist_free_all(request->detour);
	pd_text_free(&request->answer);
	free(request->token);
	*request = (struct pd_request){0};
}
