// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/status/crowded_out.h"

#include "policy-compiler/tables/block.h"
#include "userspace/loader/cgroup_tree.h"

struct search {
	const struct pd_image *image;
	VEC(const struct pd_block *) unlisted; /* those in audit mode that have no entry yet */
	struct pd_unmatched_list *unmatched;
};

static bool has_place(const struct pd_membership *membership, const struct pd_block *block)
{
	for (unsigned i = 0; i < membership->count; i++)
		if (membership->instance[i].block == block)
			return true;
	return false;
}

static void add_entry(struct search *search, const struct pd_block *block, const char *cgroup)
{
	AUTO_FREE char *reason = pd_format(
	        "%d other boundaries stack there, so this one has no place and logs nothing", PD_MAX_STACKED);

	pd_unmatched_add(search->unmatched,
	                 (struct pd_unmatched){block, "mode audit", pd_block_note(block, PD_NOTE_FILE, NULL),
	                                       pd_block_line(block), cgroup, reason, NULL});
}

static bool visit(struct pd_cgroup_walk *walk)
{
	struct search *search = walk->context;
	struct pd_membership membership = pd_evaluate_cgroup(search->image, walk->level, walk->depth);
	size_t kept = 0;

	if (!membership.audit_dropped)
		return true;
	vec_each(block, &search->unlisted) {
		if (!has_place(&membership, *block) &&
		    pd_evaluate_selects(search->image, *block, walk->level, walk->depth))
			add_entry(search, *block, walk->path);
		else
			search->unlisted.items[kept++] = *block;
	}
	search->unlisted.count = kept;
	return kept;
}

int pd_survey_crowded_out(const struct pd_image *image, struct pd_unmatched_list *unmatched)
{
	struct search search = {.image = image, .unmatched = unmatched};
	int result = 0;

	for (const struct pd_block *block = NULL; (block = pd_image_block(image, block));)
		if (block->flags & PD_BLOCK_AUDIT_MODE)
			vec_push(&search.unlisted, block);
	if (search.unlisted.count && image->boundaries > PD_MAX_STACKED)
		result = pd_cgroups_walk(&(struct pd_cgroup_walk){.visit = visit, .context = &search});
	vec_free(&search.unlisted);
	return result;
}
