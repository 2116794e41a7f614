// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/agent/publishing.h"

#include "policy-compiler/policy.h"
#include "policy-compiler/tables/roster.h"
#include "userspace/commands/policy_files.h"
#include "userspace/loader/commit.h"
#include "userspace/system/host.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

/*
 * A runtime mounts before it reports that a container is made, so the pod's sandbox fails, and the kubelet
 * tries that again whatever the pod's restart policy. Denying only the exec would fail the pod for good.
 */
#define HOLD \
	"version: 2\nboundary: " PD_ROSTER \
	"\nguards: none\ndefault: allow\ndeny: {execute: any, kernel: mount}\n"

static void write_hold(const struct pd_publication *publication, struct pd_text *text)
{
	AUTO_STRINGS struct pd_strings globs = {0};

	pd_text_printf(text, HOLD);
	if (!publication->holds)
		return;
	pd_kubelet_pod_globs(publication->kubelet, &globs);
	pd_text_printf(text, "select:\n  except: {pods: {namespace: '*'}}\n  cgroups:\n");
	vec_each(glob, &globs)
		pd_text_printf(text, "    - '%s'\n", *glob);
}

/* Only a child calls this, so nothing is freed. */
static int compile_roster(const struct pd_publication *publication, const struct pd_block **block)
{
	struct pd_policy *policy =
	        pd_policy_new(pd_host_new(), &(struct pd_policy_options){.reserved_names = true});
	AUTO_TEXT struct pd_text text = {0};
	struct pd_boundary *roster;

	write_hold(publication, &text);
	pd_policy_add_text(policy, "the pod is not judged yet", text.items, text.count);
	roster = pd_policy_find(policy, PD_ROSTER);
	if (roster) {
		roster->model.flags = PD_BLOCK_NO_PASSES;
		vec_each(note, &publication->pods)
			vec_push(&roster->model.notes, (struct pd_note){PD_NOTE_POD, (char *)*note});
	}
	if (pd_policy_compile(policy) || !roster) {
		pd_diagnostics_print(&policy->diagnostics);
		return -EINVAL;
	}
	*block = roster->block;
	return 0;
}

/* `kept` is sorted. */
static void remove_others(struct pd_change *change, const char **kept, size_t count)
{
	for (const struct pd_block *block = NULL; (block = pd_live_next(&change->live, block));) {
		const char *name = pd_block_name(block);

		if (pd_is_resources_boundary(name) &&
		    !(count && bsearch(&name, kept, count, sizeof(*kept), pd_compare_strings)))
			pd_change_remove(change, name);
	}
}

/* A boundary that was removed by hand must not pass for being in force. */
static int check_loaded(const struct pd_change *change, size_t expected)
{
	vec_each(block, &change->blocks)
		expected -= pd_is_resources_boundary(pd_block_name(*block));
	return expected ? pd_unable("a boundary was removed meanwhile") : 0;
}

static int commit(const void *context)
{
	const struct pd_publication *publication = context;
	size_t count = publication->resources.count;
	AUTO_CHANGE struct pd_change change = {.quick = true, .as_attached = !publication->repairs};
	AUTO_FREE const char **names = pd_alloc(count, sizeof(*names));
	const struct pd_block *roster = NULL;
	int result = compile_roster(publication, &roster) ?: pd_change_begin(&change);

	if (result)
		return pd_exit_status(result);
	for (size_t i = 0; i < count; i++) {
		names[i] = publication->resources.items[i]->boundary;
		if (publication->resources.items[i]->block)
			pd_change_put(&change, publication->resources.items[i]->block);
	}
	qsort(names, count, sizeof(*names), pd_compare_strings);
	remove_others(&change, names, count);
	pd_change_put(&change, roster);
	result = check_loaded(&change, count) ?: pd_change_commit(&change);
	/* If another change came first, the agent has yet to look at that. */
	printf("%" PRIu64 " %" PRIu64, change.live.generation, change.live.generation + change.published);
	return pd_exit_status(result);
}

char *pd_publication_commit(const struct pd_publication *publication, uint64_t *generation)
{
	AUTO_CHILD_RESULT struct pd_child_result result = {0};
	struct pd_child child;
	char *after;

	pd_child_start(&child, commit, publication);
	pd_child_finish(&child, &result);
	if (result.status)
		return pd_strdup(result.complaint);
	if (strtoull(result.output.items, &after, 10) == *generation)
		*generation = strtoull(after, NULL, 10);
	return NULL;
}

struct pd_digest pd_publication_digest(const struct pd_publication *publication)
{
	AUTO_TEXT struct pd_text text = {0};

	pd_text_add(&text, &publication->holds, sizeof(publication->holds));
	vec_each(resource, &publication->resources)
		pd_text_add(&text, (*resource)->boundary, sizeof((*resource)->boundary));
	vec_each(note, &publication->pods)
		pd_text_add(&text, *note, strlen(*note) + 1);
	return pd_digest_of(text.items, text.count);
}

void pd_publication_free(struct pd_publication *publication)
{
	vec_free(&publication->resources);
	vec_free(&publication->pods);
}

int pd_publication_withdraw(void)
{
	AUTO_CHANGE struct pd_change change = {.quick = true, .as_attached = true};
	bool was_loaded;
	int result = access(PD_PINS, F_OK) ? 0 : pd_change_begin(&change);

	if (result)
		return result;
	remove_others(&change, NULL, 0);
	pd_change_remove(&change, PD_ROSTER);
	if (change.blocks.count)
		return pd_change_commit(&change);
	pd_change_unlock(&change);
	return pd_unload(&was_loaded);
}
