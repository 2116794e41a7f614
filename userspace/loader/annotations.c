// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/loader/annotations.h"

#include "policy-compiler/base/glob.h"
#include "policy-compiler/language/annotation.h"
#include "userspace/loader/container_records.h"
#include "userspace/output/block_text.h"
#include "userspace/system/files.h"

typedef VEC(const struct pd_block *) block_list;

static bool term_matches(const struct pd_annotation_term *term, struct json_object *annotations)
{
	AUTO_FREE char *key = pd_strndup(term->key, term->key_length);
	struct json_object *value = json_object_object_get(annotations, key);

	return json_object_is_type(value, json_type_string) &&
	       pd_glob_match(term->glob, term->glob_length, json_object_get_string(value),
	                     json_object_get_string_len(value));
}

bool pd_annotations_have(const char *terms, struct json_object *annotations)
{
	for (struct pd_annotation_term term; terms;) {
		if (!pd_annotation_take_term(&terms, &term) || !term_matches(&term, annotations))
			return false;
	}
	return true;
}

bool pd_annotations_match(const struct pd_block *block, bool except, struct json_object *annotations)
{
	for (struct pd_stored_selector selector = {0}; pd_block_next_selector(block, &selector);) {
		if (selector.except == except && selector.type == PD_SELECT_ANNOTATION &&
		    pd_annotations_have(selector.text, annotations))
			return true;
	}
	return false;
}

bool pd_block_excepts(const struct pd_block *block, const struct pd_cgroup *cgroup)
{
	/* As in the kernel, a name that a confined task chose takes nothing out. */
	for (size_t i = 0; i < cgroup->depth && i < PD_MAX_LEVELS; i++) {
		if (cgroup->level[i].made_inside)
			return false;
	}
	for (struct pd_stored_selector selector = {0}; pd_block_next_selector(block, &selector);) {
		if (selector.except && pd_selector_covers(selector.type, selector.text, cgroup->path))
			return true;
	}
	return false;
}

static bool is_unchanged(const struct pd_change *change, const struct pd_block *block)
{
	return pd_block_equal(block, pd_live_find(&change->live, pd_block_name(block)));
}

static int bind_container(struct pd_change *change, const block_list *blocks,
                          const struct pd_container_record *record)
{
	const struct pd_cgroup *cgroup = &record->cgroup;

	vec_each(block, blocks) {
		struct pd_binding binding = {cgroup->id, (*block)->id, PD_BOUND_BY_ANNOTATION};

		if (pd_annotations_match(*block, true, record->annotations))
			binding.cause = PD_EXCEPTED_BY_ANNOTATION;
		else if (!pd_annotations_match(*block, false, record->annotations) ||
		         pd_block_excepts(*block, cgroup))
			continue;
		if (cgroup->depth <= PD_MAX_LEVELS)
			vec_push(&change->bindings, binding);
		/* Otherwise its own hook has refused it, and it must not hold up every other change. */
		else if (cgroup->id == change->starting || !is_unchanged(change, *block))
			return pd_refuse(
			        "boundary %s names the container in %s, but selectors see only %d levels",
			        pd_block_name(*block), cgroup->path, PD_MAX_LEVELS);
	}
	return 0;
}

static bool is_recorded(const struct pd_container_records *records, uint64_t cgroup)
{
	vec_each(record, records) {
		if (record->cgroup.id == cgroup)
			return true;
	}
	return false;
}

/* One whose record is lost or damaged cannot be worked out again, and the doubt goes against the container.
 */
static bool must_keep(const struct pd_change *change, const block_list *blocks,
                      const struct pd_container_records *records, const struct pd_binding *binding)
{
	if (binding->cause == PD_BOUND_BY_HAND)
		return true;
	vec_each(block, blocks) {
		if ((*block)->id == binding->boundary && !is_recorded(records, binding->cgroup))
			return binding->cause == PD_BOUND_BY_ANNOTATION || is_unchanged(change, *block);
	}
	return false;
}

static int bind_all(struct pd_change *change, const block_list *blocks, struct pd_strings *faults)
{
	AUTO_CONTAINER_RECORDS struct pd_container_records records = {0};
	size_t kept = 0;
	int result = 0;

	if (blocks->count)
		pd_container_records_read(&records, faults);
	vec_each(binding, &change->bindings) {
		if (must_keep(change, blocks, &records, binding))
			change->bindings.items[kept++] = *binding;
	}
	change->bindings.count = kept;
	vec_each(record, &records)
		result = result ?: bind_container(change, blocks, record);
	return result;
}

int pd_change_bind_containers(struct pd_change *change)
{
	AUTO_STRINGS struct pd_strings faults = {0};
	block_list blocks = {0};
	bool any_new = false;
	int result = 0;

	vec_each(block, &change->blocks) {
		if (!pd_block_selects_by_annotation(*block))
			continue;
		vec_push(&blocks, *block);
		any_new = any_new || !is_unchanged(change, *block);
	}
	if (blocks.count && change->records < 0)
		result = change->records = pd_container_records_lock();
	if (result >= 0)
		result = bind_all(change, &blocks, &faults);
	if (!result && any_new) {
		vec_each(fault, &faults)
			pd_print_warning("%s", *fault);
		pd_container_records_warn_of_missing();
	}
	vec_free(&blocks);
	return result;
}
