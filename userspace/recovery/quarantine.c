// SPDX-License-Identifier: GPL-2.0-only
/* Which quarantines there are, in the store and in the kernel. */
#include "userspace/recovery/quarantine.h"

#include "policy-compiler/base/glob.h"
#include "policy-compiler/base/path_glob.h"
#include "policy-compiler/language/words.h"
#include "policy-compiler/policy.h"
#include "userspace/loader/commit.h"
#include "userspace/output/output.h"
#include "userspace/system/cgroup.h"
#include "userspace/system/digest.h"
#include "userspace/system/files.h"
#include "userspace/system/paths.h"

#define NAME_PREFIX PD_RESERVED_PREFIX PD_QUARANTINE_KIND "-"

void pd_quarantine_free(struct pd_quarantine *quarantine)
{
	free(quarantine->name);
	free(quarantine->cgroup);
	free(quarantine->block);
	pd_record_free(&quarantine->record);
	*quarantine = (struct pd_quarantine){0};
}

void pd_quarantines_free(struct pd_quarantines *quarantines)
{
	vec_each(quarantine, quarantines)
		pd_quarantine_free(quarantine);
	vec_free(quarantines);
}

int pd_quarantine_target(const char *path, struct pd_cgroup *cgroup)
{
	pd_cgroup_foresee(pd_cgroup_relative(path), cgroup);
	if (!cgroup->depth)
		return pd_refuse("the root cgroup cannot be quarantined");
	if (cgroup->depth > PD_MAX_LEVELS)
		return pd_refuse("the cgroup %s is %zu levels deep, and only the top %d can be quarantined",
		                 cgroup->path, cgroup->depth, PD_MAX_LEVELS);
	for (size_t i = 0; i < cgroup->depth; i++) {
		if (!strcmp(cgroup->level[i].name, ".."))
			return pd_refuse("write the cgroup's path without `..`");
	}
	return 0;
}

static char *name_for(const char *cgroup)
{
	return pd_format(NAME_PREFIX "%.32s", pd_digest_of(cgroup, strlen(cgroup)).hex);
}

static char *selected_cgroup(const struct pd_block *block)
{
	struct pd_stored_selector selector = {0};
	AUTO_TEXT struct pd_text path = {0};

	if (!pd_block_next_selector(block, &selector) ||
	    !pd_glob_literal(selector.text, strlen(selector.text), &path))
		return NULL;
	return pd_text_take(&path);
}

/* The name vouches for the path, so a record that is otherwise damaged or newer can still be enforced. */
static void find_by_name(const struct pd_live *live, const char *name, struct pd_quarantine *quarantine)
{
	const struct pd_block *block = pd_live_find(live, name);
	struct pd_record *record = &quarantine->record;
	AUTO_FREE char *vouched = NULL, *path = pd_record_path(PD_QUARANTINE_KIND, name);
	const char *cgroup;

	quarantine->name = pd_strdup(name);
	quarantine->in_force = block && block->flags & PD_BLOCK_QUARANTINE;
	quarantine->stored = pd_record_read(PD_QUARANTINE_KIND, name, record) != -ENOENT;
	cgroup = pd_record_get(record, "cgroup");
	vouched = cgroup ? name_for(cgroup) : NULL;
	if (vouched && !strcmp(vouched, name))
		quarantine->cgroup = pd_strdup(cgroup);
	else if (quarantine->stored && !record->fault)
		record->fault = pd_format("%s is not named after its cgroup", path);
	if (!quarantine->cgroup && quarantine->in_force)
		quarantine->cgroup = selected_cgroup(block);
}

void pd_quarantine_find(const struct pd_live *live, const char *cgroup, struct pd_quarantine *quarantine)
{
	AUTO_FREE char *name = name_for(cgroup);

	find_by_name(live, name, quarantine);
	if (!quarantine->cgroup)
		quarantine->cgroup = pd_strdup(cgroup);
}

void pd_quarantines_find(const struct pd_live *live, struct pd_quarantines *quarantines)
{
	AUTO_STRINGS struct pd_strings names = {0};
	int result = pd_record_list(PD_QUARANTINE_KIND, &names);

	if (result) {
		char *fault = pd_format(PD_STORE "/" PD_QUARANTINE_KIND "s cannot be listed: %s",
		                        strerror(-result));

		vec_push(quarantines, (struct pd_quarantine){.record.fault = fault, .stored = true});
	}
	for (const struct pd_block *block = NULL; (block = pd_live_next(live, block));) {
		if (block->flags & PD_BLOCK_QUARANTINE && !pd_strings_have(&names, pd_block_name(block)))
			vec_push(&names, pd_strdup(pd_block_name(block)));
	}
	vec_each(name, &names) {
		struct pd_quarantine quarantine = {0};

		find_by_name(live, *name, &quarantine);
		if (quarantine.stored || quarantine.in_force)
			vec_push(quarantines, quarantine);
		else
			pd_quarantine_free(&quarantine);
	}
}

char *pd_quarantine_problem(const struct pd_quarantine *quarantine)
{
	const char *fault = quarantine->record.fault;

	if (!quarantine->cgroup)
		return pd_format("%s; the quarantine that it held is unknown, and not in force", fault);
	if (fault)
		return pd_format("%s; the quarantine of %s is %sin force", fault, quarantine->cgroup,
		                 quarantine->in_force ? "" : "not ");
	if (!quarantine->in_force)
		return pd_format("the quarantine of %s is stored but not in force: run `paddock apply`",
		                 quarantine->cgroup);
	if (!quarantine->stored)
		return pd_format("the quarantine of %s is not stored, so a reboot would lift it",
		                 quarantine->cgroup);
	return NULL;
}

void pd_quarantine_boundaries(const struct pd_quarantine *quarantine, const struct pd_live *live,
                              struct pd_strings *names)
{
	AUTO_CGROUP struct pd_cgroup cgroup = {0};
	struct pd_membership membership;

	vec_each(field, &quarantine->record.fields) {
		if (!strcmp(field->key, "boundary") && pd_boundary_name_valid(field->value))
			vec_push(names, pd_strdup(field->value));
	}
	pd_cgroup_foresee(quarantine->cgroup ?: "/", &cgroup);
	membership = pd_cgroup_membership(live->image, &cgroup);
	for (unsigned i = 0; i < membership.count; i++) {
		const struct pd_block *block = membership.instance[i].block;

		if (!(block->flags & (PD_BLOCK_QUARANTINE | PD_BLOCK_PROBE)) &&
		    !pd_strings_have(names, pd_block_name(block)))
			vec_push(names, pd_strdup(pd_block_name(block)));
	}
}

int pd_quarantine_put(struct pd_quarantine *quarantine, struct pd_change *change)
{
	struct pd_model model = {.name = quarantine->name, .flags = PD_BLOCK_QUARANTINE};
	struct pd_compile_error error = {0};
	AUTO_TEXT struct pd_text glob = {0};
	int result;

	pd_glob_escape(&glob, quarantine->cgroup, strlen(quarantine->cgroup));
	vec_push(&model.selectors, (struct pd_selector){.type = PD_SELECT_CGROUP, .text = glob.items});
	result = pd_compile(&model, &quarantine->block, &error);
	vec_free(&model.selectors);
	if (result)
		return pd_unable("cannot compile the quarantine of %s: %s", quarantine->cgroup,
		                 error.message);
	pd_change_put(change, quarantine->block);
	return 0;
}

int pd_quarantines_restore(struct pd_change *change, struct pd_quarantines *quarantines)
{
	int result = 0;

	pd_quarantines_find(&change->live, quarantines);
	vec_each(quarantine, quarantines) {
		if (!result && quarantine->cgroup && !quarantine->in_force)
			result = pd_quarantine_put(quarantine, change);
	}
	return result;
}

bool pd_quarantines_stored(void)
{
	AUTO_STRINGS struct pd_strings names = {0};

	return pd_record_list(PD_QUARANTINE_KIND, &names) || names.count;
}

int pd_quarantines_restore_alone(void)
{
	AUTO_QUARANTINES struct pd_quarantines quarantines = {0};
	AUTO_CHANGE struct pd_change change = {.quick = true};

	if (!pd_quarantines_stored())
		return 0;
	return pd_change_begin(&change) ?: pd_quarantines_restore(&change, &quarantines) ?: pd_change_commit(&change);
}

bool pd_quarantines_complain(void)
{
	AUTO_QUARANTINES struct pd_quarantines quarantines = {0};
	bool faulty = false;

	pd_quarantines_find(&(struct pd_live){0}, &quarantines);
	vec_each(quarantine, &quarantines) {
		if (!quarantine->record.fault)
			continue;
		faulty = true;
		pd_print_error("%s", quarantine->record.fault);
		if (quarantine->cgroup)
			pd_print_hint("%s stays quarantined. Move that file away, then quarantine it again.",
			              quarantine->cgroup);
		else
			pd_print_hint("its cgroup is unknown, so that quarantine cannot be restored");
	}
	return faulty;
}
