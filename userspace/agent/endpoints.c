// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/agent/endpoints.h"

#include "userspace/system/clock.h"

#include <string.h>

#define SLICE "/apis/discovery.k8s.io/v1/namespaces/default/endpointslices/kubernetes"
#define INTERVAL_MS 600000

static bool take(struct pd_api *api, const struct pd_request *request)
{
	AUTO_JSON struct json_object *slice = pd_api_parse(request->answer.items, request->answer.count);
	struct json_object *servers = pd_json_at(slice, "/endpoints");
	int port = json_object_get_int(pd_json_at(slice, "/ports/0/port"));

	if (!pd_json_length(servers))
		return false;
	pd_strings_free(&api->endpoints);
	for (size_t i = 0; i < pd_json_length(servers); i++) {
		const char *address =
		        pd_json_string_at(json_object_array_get_idx(servers, i), "/addresses/0");

		vec_push(&api->endpoints,
		         pd_format(strchr(address, ':') ? "[%s]:%d" : "%s:%d", address, port));
	}
	return true;
}

bool pd_endpoints_advance(struct pd_api *api, struct pd_endpoints *endpoints)
{
	bool taken = false;

	if (endpoints->request.done) {
		if (pd_request_succeeded(&endpoints->request)) {
			taken = take(api, &endpoints->request);
			endpoints->back_off =
			        (struct pd_back_off){.until = pd_now_ms() + pd_jittered(INTERVAL_MS)};
		} else {
			pd_request_back_off(api, &endpoints->request, "read the API servers' addresses",
			                    &endpoints->back_off);
		}
		pd_request_end(api, &endpoints->request);
	}
	if (pd_request_is_idle(&endpoints->request) && pd_now_ms() >= endpoints->back_off.until)
		pd_request_start(api, &endpoints->request, PD_GET, SLICE, NULL);
	return taken;
}
