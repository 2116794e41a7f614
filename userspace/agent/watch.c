// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/agent/watch.h"

#include "userspace/agent/oversize.h"
#include "userspace/system/clock.h"

#include <string.h>

/* A page is parsed whole, into about ten times its size. So one that is larger is asked for again in parts.
 */
#define OBJECTS_A_PAGE 128
#define LARGEST_PAGE (512U << 10)
/* The server stores up to 3 MiB, and JSON can take six bytes for one. */
#define LARGEST_OBJECT (20U << 20)
#define SHORTEST_WATCH_SECONDS 300
#define WATCH_GRACE_SECONDS 30
/* A watch first repeats what it missed, and nothing marks the end of that. */
#define CATCHING_UP_MS 250
/* One that lasts so long has worked, whatever ends it. */
#define SOUND_WATCH_MS 10000

static void replace(char **text, const char *by)
{
	free(*text);
	*text = by && *by ? pd_strdup(by) : NULL;
}

static unsigned page_size(const struct pd_watch *watch)
{
	return OBJECTS_A_PAGE >> watch->smaller_pages;
}

/* It names no version, so the list is the present one, and never an older one than we have seen. */
static void start_page(struct pd_api *api, struct pd_watch *watch)
{
	AUTO_FREE char *page = curl_easy_escape(NULL, watch->next_page ?: "", 0);
	AUTO_FREE char *path =
	        pd_format("%slimit=%u%s%s", watch->path, page_size(watch), *page ? "&continue=" : "", page);

	watch->listing += !watch->next_page;
	watch->request.limit = page_size(watch) > 1 ? LARGEST_PAGE : LARGEST_OBJECT;
	pd_request_start(api, &watch->request, PD_GET, path, NULL);
}

static void start_watch(struct pd_api *api, struct pd_watch *watch)
{
	AUTO_FREE char *version = curl_easy_escape(NULL, watch->version, 0);
	long seconds = pd_jittered(SHORTEST_WATCH_SECONDS);
	AUTO_FREE char *path =
	        pd_format("%swatch=true&allowWatchBookmarks=true&resourceVersion=%s&timeoutSeconds=%ld",
	                  watch->path, version, seconds);

	watch->request.limit = LARGEST_OBJECT;
	watch->request.seconds = seconds + WATCH_GRACE_SECONDS;
	pd_request_start(api, &watch->request, PD_GET, path, NULL);
}

/* `depth` is that of the objects' members. */
static struct json_object *parse(const struct pd_watch *watch, char *text, size_t length, unsigned depth)
{
	if (watch->largest_part && length > watch->largest_part)
		length = pd_cut_oversized(text, length, depth, watch->largest_part);
	return pd_api_parse(text, length);
}

/* Returns false if the answer is no list, which must not pass for an empty one. */
static bool take_page(struct pd_watch *watch)
{
	AUTO_JSON struct json_object *page =
	        parse(watch, watch->request.answer.items, watch->request.answer.count, 3);
	const char *version = pd_json_string_at(page, "/metadata/resourceVersion");
	struct json_object *items = pd_json_at(page, "/items");

	if (!*version)
		return false;
	for (size_t i = 0; i < pd_json_length(items); i++)
		watch->take(watch, json_object_array_get_idx(items, i), false);
	if (watch->smaller_pages && watch->request.answer.count < LARGEST_PAGE / 4)
		watch->smaller_pages--;
	replace(&watch->next_page, pd_json_string_at(page, "/metadata/continue"));
	if (!watch->next_page) {
		replace(&watch->version, version);
		watch->has_listed = true;
		watch->sweep(watch);
	}
	return true;
}

/* Returns false for an error, after which only a new list says what was missed. */
static bool take_event(struct pd_watch *watch, char *line, size_t length)
{
	AUTO_JSON struct json_object *event = parse(watch, line, length, 2);
	const char *type = pd_json_string_at(event, "/type");
	const char *version = pd_json_string_at(event, "/object/metadata/resourceVersion");

	if (!strcmp(type, "ERROR") || !*version)
		return false;
	if (strcmp(type, "BOOKMARK") != 0)
		watch->take(watch, pd_json_at(event, "/object"), !strcmp(type, "DELETED"));
	replace(&watch->version, version);
	return true;
}

static bool take_events(struct pd_watch *watch)
{
	struct pd_text *answer = &watch->request.answer, rest = {0};
	size_t taken = 0;

	for (const char *end; answer->count && (end = strchr(answer->items + watch->searched, '\n'));) {
		if (!take_event(watch, answer->items + taken, end - answer->items - taken))
			return false;
		watch->searched = taken = end + 1 - answer->items;
	}
	if (taken) {
		pd_text_add(&rest, answer->items + taken, answer->count - taken);
		pd_text_free(answer);
		*answer = rest;
	}
	watch->searched = answer->count;
	return true;
}

static void fail(struct pd_api *api, struct pd_watch *watch)
{
	const struct pd_request *request = &watch->request;
	AUTO_FREE char *what = pd_format("follow %s", watch->what);

	/* The version has expired, or is from a future that the server has lost. */
	if (request->status == 410 || request->status == 504) {
		replace(&watch->version, NULL);
		replace(&watch->next_page, NULL);
	}
	if ((request->status != 401 && request->status != 403) || !pd_api_doubt_token(api, request))
		pd_request_back_off(api, request, what, &watch->back_off);
}

static void advance_list(struct pd_api *api, struct pd_watch *watch)
{
	if (!watch->request.done)
		return;
	if (watch->request.error == CURLE_WRITE_ERROR && page_size(watch) > 1)
		watch->smaller_pages++;
	else if (!pd_request_succeeded(&watch->request) || !take_page(watch))
		fail(api, watch);
	pd_request_end(api, &watch->request);
}

static void advance_watch(struct pd_api *api, struct pd_watch *watch)
{
	int64_t now = pd_now_ms();
	bool sound;

	if (watch->request.status == 200) {
		watch->watching_since = watch->watching_since ?: now;
		if (!take_events(watch))
			replace(&watch->version, NULL);
	}
	sound = watch->watching_since && now - watch->watching_since >= SOUND_WATCH_MS;
	if (sound)
		watch->back_off.failures = 0;
	if (!watch->request.done && watch->version)
		return;
	if (!sound || watch->request.error || !watch->version)
		fail(api, watch);
	watch->watching_since = 0;
	watch->searched = 0;
	pd_request_end(api, &watch->request);
}

void pd_watch_advance(struct pd_api *api, struct pd_watch *watch)
{
	if (!pd_request_is_idle(&watch->request))
		(watch->version ? advance_watch : advance_list)(api, watch);
	if (pd_request_is_idle(&watch->request) && pd_now_ms() >= watch->back_off.until)
		(watch->version ? start_watch : start_page)(api, watch);
}

bool pd_watch_is_in_step(const struct pd_watch *watch)
{
	return watch->watching_since && pd_now_ms() - watch->watching_since >= CATCHING_UP_MS;
}
