// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/agent/resources.h"

#include "userspace/system/clock.h"

#include <string.h>

#define MOST_A_NAMESPACE 64
/* The server writes six bytes for some characters, so this is well above the limit of a spec. */
#define LARGEST_TENANTS_PART (256U << 10)
#define SLOW_COMPILE_MS 2000

/* Where the UID is in the list, or belongs. */
static size_t place_of(const struct pd_resources *resources, const char *uid)
{
	size_t low = 0, high = resources->list.count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (strcmp(resources->list.items[middle]->uid, uid) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

ssize_t pd_resources_find(const struct pd_resources *resources, const char *uid)
{
	size_t place = place_of(resources, uid);

	return place < resources->list.count && !strcmp(resources->list.items[place]->uid, uid)
	               ? (ssize_t)place
	               : -1;
}

static struct pd_resource *insert(struct pd_resources *resources, struct pd_resource *resource)
{
	size_t place = place_of(resources, resource->uid);

	vec_push(&resources->list, resource);
	for (size_t i = resources->list.count - 1; i > place; i--)
		resources->list.items[i] = resources->list.items[i - 1];
	return resources->list.items[place] = resource;
}

static void remove_at(struct pd_resources *resources, size_t place)
{
	pd_resource_free(resources->list.items[place]);
	for (resources->list.count--; place < resources->list.count; place++)
		resources->list.items[place] = resources->list.items[place + 1];
	resources->changed = true;
}

/* The youngest gives way, so that every node refuses the same one, in whatever order it hears of them. */
static void keep_to_quota(struct pd_resources *resources, struct pd_resource *newcomer)
{
	struct pd_resource *youngest = newcomer;
	size_t count = 0;

	vec_each(other, &resources->list) {
		if ((*other)->is_over_quota || !pd_resources_share_namespace(*other, newcomer))
			continue;
		count++;
		if ((strcmp((*other)->created, youngest->created) ?: strcmp((*other)->name, youngest->name)) >
		    0)
			youngest = *other;
	}
	if (count <= MOST_A_NAMESPACE)
		return;
	youngest->is_over_quota = true;
	pd_resource_unsave(youngest);
	pd_resource_refuse(
	        youngest,
	        pd_format(
	                "metadata: a namespace can have %d Boundaries; delete another, and then make this one again",
	                MOST_A_NAMESPACE));
}

/* During a list, one that was deleted and made again may be here already. That stays loaded meanwhile. */
static struct pd_resource *add(struct pd_resources *resources, struct json_object *object)
{
	struct pd_resource *newcomer = pd_resource_new(object);

	for (size_t place = resources->list.count; place-- > 0;) {
		if (!strcmp(resources->list.items[place]->boundary, newcomer->boundary) &&
		    !strcmp(resources->list.items[place]->name, newcomer->name)) {
			newcomer->is_loaded = resources->list.items[place]->is_loaded;
			remove_at(resources, place);
		}
	}
	/* Its namespace gets no earlier turn for having another. */
	vec_each(other, &resources->list) {
		if (pd_resources_share_namespace(*other, newcomer)) {
			newcomer->rests_until = (*other)->rests_until;
			newcomer->namespace_served = (*other)->namespace_served;
		}
	}
	keep_to_quota(resources, insert(resources, newcomer));
	return newcomer;
}

static void take(struct pd_watch *watch, struct json_object *object, bool deleted)
{
	struct pd_resources *resources = watch->context;
	ssize_t place = pd_resources_find(resources, pd_json_string_at(object, "/metadata/uid"));
	struct pd_resource *resource;

	if (deleted) {
		if (place >= 0) {
			pd_resource_unsave(resources->list.items[place]);
			remove_at(resources, place);
		}
		return;
	}
	resource = place < 0 ? add(resources, object) : resources->list.items[place];
	resource->listing = watch->listing;
	resource->nodes = json_object_get_int64(pd_json_at(object, "/status/nodes"));
	free(resource->status);
	resource->status = pd_strdup(pd_api_text(pd_json_at(object, "/status")));
	if (place >= 0 &&
	    resource->generation == json_object_get_int64(pd_json_at(object, "/metadata/generation")))
		return;
	pd_resource_set_spec(resource, object);
	resources->changed = true;
}

static void sweep(struct pd_watch *watch)
{
	struct pd_resources *resources = watch->context;
	bool of_tenants = watch == &resources->watches[PD_TENANT_BOUNDARIES];

	for (size_t place = resources->list.count; place-- > 0;) {
		const struct pd_resource *resource = resources->list.items[place];

		if (!resource->namespace != of_tenants && resource->listing != watch->listing)
			remove_at(resources, place);
	}
	resources->changed = true;
}

void pd_resources_init(struct pd_resources *resources)
{
	*resources = (struct pd_resources){
	        .watches = {
	                [PD_CLUSTER_BOUNDARIES] = {"the ClusterBoundaries",
	                                           PD_API_GROUP "/clusterboundaries?", take, sweep,
	                                           .context = resources},
	                [PD_TENANT_BOUNDARIES] = {"the Boundaries", PD_API_GROUP "/boundaries?", take, sweep,
	                                          .context = resources, .largest_part = LARGEST_TENANTS_PART},
	        }};
}

/* Otherwise a few namespaces with slow Boundaries could keep every compiler for themselves. */
static void rest_if_slow(struct pd_resources *resources, const struct pd_resource *compiled)
{
	int64_t now = pd_now_ms(), taken = now - compiled->compiled_since;

	vec_each(other, &resources->list)
		if (taken > SLOW_COMPILE_MS && pd_resources_share_namespace(*other, compiled))
			(*other)->rests_until = now + SLOW_COMPILE_MS;
}

void pd_resources_advance(struct pd_api *api, struct pd_resources *resources)
{
	for (int kind = 0; kind < PD_RESOURCE_KINDS; kind++)
		pd_watch_advance(api, &resources->watches[kind]);
	vec_each(resource, &resources->list) {
		if (!pd_child_has_ended(&(*resource)->compiler))
			continue;
		pd_resource_finish_compiling(*resource);
		rest_if_slow(resources, *resource);
		resources->changed |= !(*resource)->block;
	}
}

bool pd_resources_have_listed(const struct pd_resources *resources)
{
	return resources->watches[PD_CLUSTER_BOUNDARIES].has_listed &&
	       resources->watches[PD_TENANT_BOUNDARIES].has_listed;
}

bool pd_resources_are_in_step(const struct pd_resources *resources)
{
	return pd_watch_is_in_step(&resources->watches[PD_CLUSTER_BOUNDARIES]) &&
	       pd_watch_is_in_step(&resources->watches[PD_TENANT_BOUNDARIES]);
}

void pd_resources_compile(struct pd_resources *resources, bool (*needs)(const struct pd_resource *resource),
                          bool on_node)
{
	const struct pd_resource *busy[PD_COMPILERS];
	int64_t now = pd_now_ms();
	size_t count = 0;

	vec_each(resource, &resources->list)
		if ((*resource)->compiler.pid && count < PD_COMPILERS)
			busy[count++] = *resource;
	vec_each(resource, &resources->list) {
		bool has_turn = count < PD_COMPILERS && !(*resource)->compiler.pid && !(*resource)->block &&
		                pd_resource_is_usable(*resource) && (*resource)->rests_until <= now &&
		                needs(*resource);

		for (size_t i = 0; has_turn && i < count; i++)
			has_turn = !pd_resources_share_namespace(busy[i], *resource);
		if (has_turn) {
			pd_resource_start_compiling(*resource, on_node);
			(*resource)->compiled_since = now;
			busy[count++] = *resource;
		}
	}
}

size_t pd_resources_compilers(const struct pd_resources *resources, int descriptors[PD_COMPILERS])
{
	size_t count = 0;

	vec_each(resource, &resources->list)
		if ((*resource)->compiler.pid && count < PD_COMPILERS)
			descriptors[count++] = (*resource)->compiler.ended;
	return count;
}
