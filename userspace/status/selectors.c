// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/status/selectors.h"

#include "policy-compiler/base/path_glob.h"
#include "policy-compiler/tables/block.h"
#include "userspace/loader/requirements.h"

static bool has_instance_over(const struct pd_block *block, const struct pd_instances *instances,
                              const char *cgroup)
{
	vec_each(instance, instances)
		if (instance->block == block && pd_path_below(cgroup, instance->path))
			return true;
	return false;
}

void pd_survey_selectors(const struct pd_block *block, const struct pd_instances *instances,
                         struct pd_unmatched_list *unmatched)
{
	for (struct pd_stored_selector selector = {0}; pd_block_next_selector(block, &selector);) {
		AUTO_TEXT struct pd_text cgroup = {0};
		AUTO_FREE char *words = NULL, *what = NULL;

		if (selector.type != PD_SELECT_CGROUP || selector.except ||
		    *pd_path_literal_start(selector.text, &cgroup) ||
		    has_instance_over(block, instances, cgroup.items))
			continue;
		words = pd_selector_words(selector.type, selector.except, selector.text);
		what = pd_format("select %s", words);
		pd_unmatched_add(unmatched,
		                 (struct pd_unmatched){
		                         .block = block,
		                         .what = what,
		                         .file = pd_block_note(block, PD_NOTE_FILE, NULL),
		                         .reason = "there is no such cgroup, or an exception leaves it out"});
	}
}

void pd_survey_loading(const struct pd_live *live, struct pd_strings *problems)
{
	if (!live->image && pd_switched_off_at_boot())
		vec_push(problems, pd_strdup("the kernel's command line has paddock=off"));
}
