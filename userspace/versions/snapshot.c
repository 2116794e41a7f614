// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/versions/snapshot.h"

#include <string.h>

/* The host's functions take no context of the caller's, and one command reads one policy at a time. */
static struct pd_snapshot *innermost;
static struct pd_host disk;

/* NULL if a closed snapshot lacks it. */
static const struct pd_kept_file *fetch(struct pd_host *host, struct pd_snapshot *snapshot, const char *name)
{
	const struct pd_kept_file *known;
	struct pd_kept_file file = {0};

	vec_each(kept, &snapshot->files)
		if (!strcmp(kept->name, name))
			return kept;
	if (snapshot->closed)
		return NULL;
	known = snapshot->outer ? fetch(host, snapshot->outer, name) : NULL;
	file.name = pd_strdup(name);
	if (known) {
		file.absolute = known->absolute ? pd_strdup(known->absolute) : NULL;
		file.error = known->error;
		pd_text_add(&file.content, known->content.items ?: "", known->content.count);
	} else {
		file.error = disk.read_file(host, name, PD_MAX_FILE_SIZE, &file.content);
		disk.locate(host, name, &file.absolute);
	}
	vec_push(&snapshot->files, file);
	return &snapshot->files.items[snapshot->files.count - 1];
}

static int read_kept(struct pd_host *host, const char *path, size_t limit, struct pd_text *content)
{
	const struct pd_kept_file *file = fetch(host, innermost, path);

	if (!file || file->error)
		return file ? file->error : -ENOENT;
	pd_text_add(content, file->content.items ?: "", file->content.count);
	return content->count > limit ? -EFBIG : 0;
}

static int locate_kept(struct pd_host *host, const char *path, char **absolute)
{
	const struct pd_kept_file *file = fetch(host, innermost, path);

	if (!file || !file->absolute)
		return -ENOENT;
	*absolute = pd_strdup(file->absolute);
	return 0;
}

void pd_snapshot_push(struct pd_host *host, struct pd_snapshot *snapshot)
{
	if (!innermost)
		disk = *host;
	snapshot->outer = innermost;
	innermost = snapshot;
	host->read_file = read_kept;
	host->locate = locate_kept;
}

void pd_snapshot_pop(struct pd_host *host)
{
	innermost = innermost->outer;
	if (innermost)
		return;
	host->read_file = disk.read_file;
	host->locate = disk.locate;
}

struct pd_policy *pd_snapshot_parse(struct pd_host *host, struct pd_snapshot *snapshot,
                                    const struct pd_source_file *file,
                                    const struct pd_policy_options *options)
{
	struct pd_policy *policy = pd_policy_new(host, options);

	pd_snapshot_push(host, snapshot);
	pd_policy_add_file(policy, file);
	pd_snapshot_pop(host);
	snapshot->cut_short = snapshot->files.count && !snapshot->files.items[0].error &&
	                      !snapshot->files.items[0].content.count &&
	                      !pd_source_may_mask(host, file->path);
	vec_each(boundary, &policy->boundaries)
		vec_push(&snapshot->boundaries, pd_strdup((*boundary)->model.name));
	return policy;
}

bool pd_snapshot_holds(const struct pd_snapshot *snapshot, const char *path)
{
	AUTO_FREE char *absolute = realpath(path, NULL);

	vec_each(file, &snapshot->files)
		if (absolute && file->absolute && !strcmp(file->absolute, absolute))
			return true;
	return false;
}

void pd_snapshot_free(struct pd_snapshot *snapshot)
{
	vec_each(file, &snapshot->files) {
		free(file->name);
		free(file->absolute);
		pd_text_free(&file->content);
	}
	vec_free(&snapshot->files);
	pd_strings_free(&snapshot->boundaries);
}
