// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/agent/choosing.h"

#include "policy-compiler/tables/roster.h"

/* Tenants leave the rest to ClusterBoundaries and the node's own. */
#define MOST_OF_TENANTS (PD_MAX_LOADED * 3 / 4)

/* Tenants can find two names with one ID, and the loader would then refuse every change. */
static bool has_twin(const struct pd_resources *resources, const struct pd_resource *newcomer)
{
	uint64_t id = pd_boundary_id(newcomer->boundary);

	vec_each(other, &resources->list)
		if (*other != newcomer && ((*other)->is_loaded || (*other)->block) &&
		    pd_boundary_id((*other)->boundary) == id)
			return true;
	return false;
}

/* One that is running unjudged is better judged at once, than denied its next exec. */
static bool can_wait(const struct pd_node_pod *pod, bool holds)
{
	return !pod->is_judged && (holds || !pd_pod_has_cgroup(pod));
}

/* Marks the pods that it selects, and those that lack it. */
static void match_pods(struct pd_pods *pods, struct pd_resource *resource)
{
	bool is_coming = !pd_resource_is_in_place(resource) && pd_resource_is_usable(resource);
	/* A tenant's own error holds up nobody. No other may let a new pod run unconfined. */
	bool is_excused = resource->namespace && !is_coming && !resource->may_pass;
	bool is_lacking = resource->selection.enforces && !pd_resource_is_in_place(resource) && !is_excused;

	/* An edit lets go of pods only once it is known to compile. */
	resource->is_wanted = resource->selection.beyond_pods || (resource->is_loaded && is_coming);
	resource->is_awaited = false;
	vec_each(place, &pods->list) {
		struct pd_node_pod *pod = *place;

		resource->is_wanted |= pod->before.note && pd_resource_selects(resource, &pod->before.pod);
		if (!pd_resource_selects(resource, &pod->now.pod))
			continue;
		resource->is_wanted = pod->is_selected = true;
		resource->is_awaited |= is_lacking && !pod->is_judged;
		pod->lacks_boundary |= is_lacking;
		pod->tenants += resource->namespace && pd_resource_is_usable(resource);
	}
}

void pd_choose(struct pd_resources *resources, struct pd_pods *pods, bool in_step, bool holds)
{
	vec_each(pod, &pods->list) {
		(*pod)->is_selected = (*pod)->lacks_boundary = false;
		(*pod)->tenants = 0;
	}
	vec_each(resource, &resources->list) {
		match_pods(pods, *resource);
		(*resource)->is_crowded = false;
	}
	vec_each(place, &pods->list) {
		struct pd_node_pod *pod = *place;
		bool is_crowded = pod->tenants > PD_MAX_TENANTS_STACKED;

		/* A pod that is judged by boundaries which are out of date could start without a new one. */
		pod->is_ready = (!pod->lacks_boundary && !is_crowded && in_step) || !can_wait(pod, holds);
		for (size_t i = 0; is_crowded && i < resources->list.count; i++) {
			struct pd_resource *resource = resources->list.items[i];

			resource->is_crowded |=
			        resource->namespace && pd_resource_selects(resource, &pod->now.pod);
		}
	}
}

void pd_refuse_misfits(struct pd_resources *resources)
{
	size_t of_tenants = 0;

	vec_each(resource, &resources->list)
		of_tenants += (*resource)->namespace && (*resource)->is_loaded;
	vec_each(place, &resources->list) {
		struct pd_resource *resource = *place;

		if (!resource->block || resource->is_loaded || !resource->namespace)
			continue;
		if (++of_tenants <= MOST_OF_TENANTS && !has_twin(resources, resource))
			continue;
		pd_resource_fail_for_now(
		        resource,
		        pd_strdup(
		                of_tenants > MOST_OF_TENANTS
		                        ? "metadata: the node has no room for another Boundary"
		                        : "metadata.name: it has the hash of another boundary's; choose another"));
		resources->changed = true;
	}
}
