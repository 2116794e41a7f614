// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/agent/enforcer.h"

#include "policy-compiler/tables/roster.h"
#include "userspace/agent/boot.h"
#include "userspace/agent/choosing.h"
#include "userspace/agent/publishing.h"
#include "userspace/loader/live.h"
#include "userspace/system/clock.h"
#include "userspace/system/files.h"

#include <string.h>
#include <sys/param.h>

/* Each is held in memory, with a copy of its annex, until it is published. */
#define MOST_UNPUBLISHED 48
/* While compilers are at work, changes are gathered for so long, or so many times the last publication's
 * time. */
#define GATHERING_MS 300
#define GATHERING_FACTOR 2
#define RETRY_MS 5000

bool pd_enforcer_is_in_step(const struct pd_enforcer *enforcer)
{
	return pd_resources_are_in_step(&enforcer->resources) && pd_watch_is_in_step(&enforcer->pods.watch);
}

static bool has_listed(const struct pd_enforcer *enforcer)
{
	return pd_resources_have_listed(&enforcer->resources) && enforcer->pods.watch.has_listed;
}

static void set_trouble(struct pd_enforcer *enforcer, char *trouble)
{
	if (trouble && strcmp(trouble, enforcer->trouble ?: "") != 0)
		pd_print_error("cannot change the policy: %s", trouble);
	free(enforcer->trouble);
	enforcer->trouble = trouble;
}

static void read_live(struct pd_enforcer *enforcer, const struct pd_live *live,
                      const struct pd_block *listing)
{
	AUTO_ROSTER struct pd_roster roster = {0};

	enforcer->holds = pd_block_names_pods(listing);
	enforcer->node_selects_pods = false;
	for (const struct pd_block *block = NULL; (block = pd_live_next(live, block));)
		if (block != listing && !pd_is_resources_boundary(pd_block_name(block)) &&
		    !(block->flags & PD_BLOCK_AUDIT_MODE))
			enforcer->node_selects_pods |= pd_block_names_pods(block);
	vec_each(resource, &enforcer->resources.list) {
		(*resource)->is_loaded = pd_live_find(live, (*resource)->boundary);
		(*resource)->is_current &= (*resource)->is_loaded;
	}
	pd_roster_read(listing, &roster);
	vec_each(pod, &roster.pods)
		if (!enforcer->pods.watch.has_listed)
			pd_pods_add_judged(&enforcer->pods, pod);
}

void pd_enforcer_inspect(struct pd_enforcer *enforcer)
{
	AUTO_LIVE struct pd_live live = {0};
	const struct pd_block *listing;

	if (pd_live_open(&live) || (live.image && live.generation == enforcer->generation))
		return;
	listing = pd_live_find(&live, PD_ROSTER);
	if (!listing && !has_listed(enforcer)) {
		set_trouble(enforcer, pd_boot_restore(&enforcer->pods.kubelet));
		pd_live_close(&live);
		listing = pd_live_open(&live) ? NULL : pd_live_find(&live, PD_ROSTER);
	}
	if (listing) {
		read_live(enforcer, &live, listing);
	} else {
		enforcer->holds = enforcer->has_repaired = false;
		vec_each(resource, &enforcer->resources.list)
			(*resource)->is_loaded = (*resource)->is_current = false;
	}
	enforcer->pods.changed = true;
	enforcer->published = (struct pd_digest){0};
	enforcer->generation = live.generation;
}

static void choose(struct pd_enforcer *enforcer)
{
	pd_choose(&enforcer->resources, &enforcer->pods, pd_enforcer_is_in_step(enforcer), enforcer->holds);
}

static bool needs_compiling(const struct pd_resource *resource)
{
	return resource->is_wanted && (!resource->is_current || resource->has_drifted);
}

static bool is_awaited(const struct pd_resource *resource)
{
	return resource->is_awaited && needs_compiling(resource);
}

static bool stays(const struct pd_resource *resource)
{
	return resource->is_wanted && !resource->is_over_quota && (resource->block || resource->is_loaded);
}

static void delete_unused_texts(const struct pd_resources *resources)
{
	AUTO_STRINGS struct pd_strings files = {0};
	AUTO_CLOSE int directory = pd_directory_open(AT_FDCWD, PD_LAST_GOOD_TEXTS);

	pd_directory_list(directory, ".", &files);
	vec_each(file, &files) {
		AUTO_FREE char *name = pd_strndup(*file, (strrchr(*file, '.') ?: *file) - *file);
		bool used = false;

		for (size_t i = 0; i < resources->list.count && !used; i++)
			used = resources->list.items[i]->is_wanted &&
			       !strcmp(resources->list.items[i]->boundary, name);
		if (!used)
			unlinkat(directory, *file, 0);
	}
}

static void note_published(struct pd_enforcer *enforcer)
{
	vec_each(place, &enforcer->resources.list) {
		struct pd_resource *resource = *place;

		resource->is_loaded = stays(resource);
		if (resource->block && resource->is_loaded)
			pd_resource_save(resource);
		resource->is_current = resource->is_loaded && pd_resource_is_in_place(resource);
		resource->has_drifted &= !resource->block;
		free(resource->block);
		resource->block = NULL;
	}
	vec_each(pod, &enforcer->pods.list) {
		(*pod)->is_judged = (*pod)->is_ready;
		if ((*pod)->before.note && !(*pod)->lacks_boundary) {
			pd_pod_forget_before(*pod);
			enforcer->pods.changed = true;
		}
	}
	enforcer->has_repaired = true;
}

static size_t count_blocks(const struct pd_resources *resources)
{
	size_t count = 0;

	vec_each(resource, &resources->list)
		count += (*resource)->block != NULL;
	return count;
}

static bool must_hold(const struct pd_enforcer *enforcer)
{
	vec_each(resource, &enforcer->resources.list) {
		const struct pd_selection *selection = &(*resource)->selection;

		if (selection->enforces && (selection->pods.count || selection->excepted_pods.count))
			return true;
	}
	return enforcer->node_selects_pods;
}

/* Returns NULL, or an error to be freed. */
static char *commit(struct pd_enforcer *enforcer)
{
	AUTO_PUBLICATION struct pd_publication publication = {
	        &enforcer->pods.kubelet, .holds = must_hold(enforcer), .repairs = !enforcer->has_repaired};
	struct pd_digest digest;
	char *error = NULL;

	choose(enforcer);
	vec_each(resource, &enforcer->resources.list)
		if (stays(*resource))
			vec_push(&publication.resources, *resource);
	vec_each(pod, &enforcer->pods.list) {
		if ((*pod)->before.note)
			vec_push(&publication.pods, (*pod)->before.note);
		if ((*pod)->is_ready)
			vec_push(&publication.pods, (*pod)->now.note);
	}
	/* Most changes in a cluster are nothing to this node. */
	digest = pd_publication_digest(&publication);
	if (publication.repairs || count_blocks(&enforcer->resources) ||
	    strcmp(digest.hex, enforcer->published.hex) != 0)
		error = pd_publication_commit(&publication, &enforcer->generation);
	if (!error) {
		enforcer->published = digest;
		enforcer->holds = publication.holds;
		note_published(enforcer);
	}
	return error;
}

/* Those that are dropped will be compiled again. Returns the first that had one. */
static struct pd_resource *keep_blocks(struct pd_resources *resources, size_t kept)
{
	struct pd_resource *first = NULL;
	size_t count = 0;

	vec_each(resource, &resources->list) {
		if (!(*resource)->block)
			continue;
		first = first ?: *resource;
		if (++count > kept) {
			free((*resource)->block);
			(*resource)->block = NULL;
		}
	}
	return first;
}

/* One block that the loader refuses must not hold up the others, so after a failure each is tried alone. */
static char *commit_what_can_be(struct pd_enforcer *enforcer)
{
	AUTO_FREE char *error = NULL;
	struct pd_resource *suspect;
	char *without_it;

	if (enforcer->one_by_one) {
		enforcer->one_by_one--;
		keep_blocks(&enforcer->resources, 1);
	}
	pd_refuse_misfits(&enforcer->resources);
	error = commit(enforcer);
	if (!error)
		return NULL;
	if (count_blocks(&enforcer->resources) > 1) {
		enforcer->one_by_one = count_blocks(&enforcer->resources);
		return pd_strdup(error);
	}
	suspect = keep_blocks(&enforcer->resources, 0);
	without_it = suspect ? commit(enforcer) : pd_strdup(error);
	if (!without_it) {
		pd_resource_fail_for_now(suspect, pd_format("spec: the node refuses it: %s", error));
		enforcer->resources.changed = true;
	}
	return without_it;
}

static bool has_pod_to(const struct pd_pods *pods, bool release)
{
	vec_each(pod, &pods->list)
		if (!(*pod)->is_judged && (!release || (*pod)->is_ready))
			return true;
	return false;
}

/* How long a publication may wait for more blocks. A pod that could start does not wait for others' blocks.
 */
static int64_t time_to_gather(const struct pd_enforcer *enforcer)
{
	bool is_full = count_blocks(&enforcer->resources) >= MOST_UNPUBLISHED;

	return is_full || has_pod_to(&enforcer->pods, true) ? 0 : enforcer->gathering;
}

void pd_enforcer_advance(struct pd_api *api, struct pd_enforcer *enforcer)
{
	struct pd_resources *resources = &enforcer->resources;
	bool had_listed = has_listed(enforcer), in_step, is_compiling;
	int64_t now = pd_now_ms();
	int compilers[PD_COMPILERS];

	pd_resources_advance(api, resources);
	pd_watch_advance(api, &enforcer->pods.watch);
	if (!has_listed(enforcer))
		return;
	/* What an earlier agent loaded stays until it is compiled again. */
	if (!had_listed) {
		enforcer->generation = 0;
		pd_enforcer_inspect(enforcer);
	}
	in_step = pd_enforcer_is_in_step(enforcer);
	if (resources->changed || enforcer->pods.changed ||
	    (in_step != enforcer->was_in_step && has_pod_to(&enforcer->pods, false))) {
		resources->changed = enforcer->pods.changed = false;
		choose(enforcer);
		enforcer->due = enforcer->due ?: now;
	}
	enforcer->was_in_step = in_step;
	if (count_blocks(resources) < MOST_UNPUBLISHED) {
		pd_resources_compile(resources, is_awaited, true);
		pd_resources_compile(resources, needs_compiling, true);
	}
	if (count_blocks(resources))
		enforcer->due = enforcer->due ?: now;
	is_compiling = pd_resources_compilers(resources, compilers);
	enforcer->is_behind = is_compiling || enforcer->due;
	if (!enforcer->due || now < enforcer->due + (is_compiling ? time_to_gather(enforcer) : 0))
		return;
	set_trouble(enforcer, commit_what_can_be(enforcer));
	enforcer->has_repaired &= !enforcer->trouble;
	enforcer->gathering = MAX(GATHERING_MS, GATHERING_FACTOR * (pd_now_ms() - now));
	enforcer->publications++;
	enforcer->is_behind |= resources->changed || enforcer->pods.changed;
	enforcer->due = enforcer->trouble ? pd_now_ms() + RETRY_MS : 0;
	if (!enforcer->trouble)
		pd_boot_save(resources, &enforcer->pods, api, enforcer->holds);
}

void pd_enforcer_tidy(struct pd_enforcer *enforcer)
{
	if (!has_listed(enforcer) || enforcer->is_behind)
		return;
	delete_unused_texts(&enforcer->resources);
	vec_each(place, &enforcer->resources.list) {
		struct pd_resource *resource = *place;

		if (resource->error && resource->is_wanted && (!resource->namespace || resource->may_pass)) {
			pd_resource_reconsider(resource);
			enforcer->resources.changed = true;
		}
	}
}

void pd_enforcer_refresh(struct pd_enforcer *enforcer)
{
	vec_each(resource, &enforcer->resources.list)
		(*resource)->has_drifted = (*resource)->is_loaded;
	enforcer->has_repaired = false;
	enforcer->resources.changed = true;
}
