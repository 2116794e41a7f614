// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/commands/subcommands.h"

#include "userspace/loader/membership.h"
#include "userspace/recovery/seal.h"
#include "userspace/recovery/seal_check.h"
#include "userspace/recovery/seal_scan.h"
#include "userspace/system/process.h"
#include "userspace/system/tasks.h"

static bool selects_containers(const struct pd_block *block)
{
	for (struct pd_stored_selector selector = {0}; pd_block_next_selector(block, &selector);) {
		if (!selector.except && pd_selector_names_containers(selector.type))
			return true;
	}
	return false;
}

/* A program may change the root of a helper or two, so this asks whether all have. */
static bool lives_in_own_root(const char *cgroup)
{
	struct pd_pids pids = {0};
	bool all;

	pd_tasks_list(cgroup, &pids);
	all = pids.count;
	vec_each(pid, &pids)
		all = all && pd_process_has_own_root(*pid);
	vec_free(&pids);
	return all;
}

/* A seal of the host's files would match, and say nothing about a workload that has others. */
static int check_host_root(const struct pd_live *live, const struct pd_block *block)
{
	AUTO_INSTANCES struct pd_instances instances = {0};
	int result = pd_instances_find(live->image, &instances);
	bool own_root = selects_containers(block);

	vec_each(instance, &instances)
		own_root = own_root || (instance->block == block && lives_in_own_root(instance->path));
	if (result || !own_root)
		return result;
	pd_print_error("the workloads of %s have a root of their own", pd_block_name(block));
	pd_print_hint("name the directory that holds their files with --root");
	return -EINVAL;
}

static enum pd_exit make_seal(const struct pd_block *block, const char *root, struct json_object *json)
{
	AUTO_FREE char *absolute = realpath(root, NULL);
	const char *name = pd_block_name(block);
	AUTO_SEAL struct pd_seal seal = {0};
	uint64_t bytes = 0;
	int result = absolute ? pd_seal_scan(block, absolute, NULL, &seal)
	                      : pd_refuse("cannot find %s: %s", root, strerror(errno));

	if (!result && !seal.files.count)
		result = pd_refuse("%s may execute, load or read under /etc no file that exists in %s", name,
		                   absolute);
	if (result || (result = pd_seal_store(name, &seal)))
		return pd_exit_status(result);
	if (block->flags & (PD_BLOCK_DEFAULT_ALLOW | PD_BLOCK_AUDIT_MODE))
		pd_print_warning("%s may also run files that no rule names; the seal covers %s", name,
		                 block->flags & PD_BLOCK_DEFAULT_ALLOW ? "those only in /etc, /usr and /opt"
		                                                       : "none of those");
	vec_each(file, &seal.files)
		bytes += file->size;
	if (json) {
		pd_json_add_number(json, "files", seal.files.count);
		pd_json_add_number(json, "bytes", bytes);
		pd_json_print(json);
	} else {
		pd_print_line("sealed %s: %zu %s, %ju bytes", name, seal.files.count,
		              pd_plural(seal.files.count, "file", "files"), (uintmax_t)bytes);
	}
	return PD_EXIT_DONE;
}

static enum pd_exit check_seal(const struct pd_block *block, struct json_object *json)
{
	CLEANUP(pd_seal_changes_free) struct pd_seal_changes changes = {0};
	int result = pd_seal_verify(block, &changes);

	if (result == -ENOENT)
		result = pd_refuse("%s has no seal", pd_block_name(block));
	if (result)
		return pd_exit_status(result);
	pd_seal_changes_show(&changes, json);
	if (json)
		pd_json_print(json);
	else
		pd_print_line("the seal of %s %s", pd_block_name(block),
		              changes.count ? "does not match" : "matches");
	return changes.count ? PD_EXIT_FINDING : PD_EXIT_DONE;
}

enum pd_exit pd_command_seal(struct pd_call *call)
{
	AUTO_JSON struct json_object *json = NULL;
	AUTO_LIVE struct pd_live live = {0};
	bool check = false, as_json = false;
	const struct pd_block *block;
	const char *root = NULL;
	const struct pd_option options[] = {
	        {"check", "compare the files with the stored seal, and change nothing", .flag = &check},
	        {"root", "the directory that the workload sees as /", .value = &root, .value_name = "DIR"},
	        PD_OPTION_JSON(&as_json),
	        {0},
	};
	int result;

	pd_call_parse(call, options, 1, 1);
	if (check && root)
		pd_call_misused(call, "--check uses the root that the seal was made with");
	result = pd_live_open(&live);
	if (result)
		return pd_exit_status(result);
	block = pd_live_find(&live, call->operands[0]);
	if (!block)
		return pd_exit_status(pd_refuse("no boundary %s is loaded", call->operands[0]));
	if (as_json)
		pd_json_add_text(json = json_object_new_object(), "boundary", pd_block_name(block));
	if (check)
		return check_seal(block, json);
	if (!root && (result = check_host_root(&live, block)))
		return pd_exit_status(result);
	return make_seal(block, root ?: "/", json);
}
