// SPDX-License-Identifier: GPL-2.0-only
/* A record has `path`, each `boundary`, then `name`, `absolute` and `text` for each file, then `time`, and
 * last each boundary that was `removed` since. */
#include "userspace/versions/store.h"

#include "policy-compiler/base/intern.h"
#include "policy-compiler/base/unicode.h"
#include "userspace/output/output.h"
#include "userspace/system/digest.h"
#include "userspace/system/files.h"
#include "userspace/system/paths.h"

#define KIND "version"

/* Appends nothing if it is not there. */
static void read_version(const char *name, struct pd_versions *versions)
{
	AUTO_RECORD struct pd_record record = {0};
	struct pd_version version = {0};
	int result = pd_record_read(KIND, name, &record);

	if (result == -ENOENT)
		return;
	version.name = pd_strdup(name);
	if (result || !pd_record_get(&record, "path") || !pd_record_get(&record, "name") ||
	    !pd_record_get(&record, "time")) {
		AUTO_FREE char *path = pd_record_path(KIND, name);

		version.record.fault =
		        record.fault ? pd_strdup(record.fault) : pd_format("%s is incomplete", path);
	} else {
		version.record = record;
		record = (struct pd_record){0};
	}
	vec_push(versions, version);
}

void pd_versions_read(struct pd_versions *versions)
{
	AUTO_STRINGS struct pd_strings names = {0};

	pd_record_list(KIND, &names);
	vec_each(name, &names)
		read_version(*name, versions);
}

void pd_versions_free(struct pd_versions *versions)
{
	vec_each(version, versions) {
		free(version->name);
		pd_record_free(&version->record);
	}
	vec_free(versions);
}

char *pd_version_path(const char *name)
{
	AUTO_FREE char *directory = *name == '/' ? NULL : get_current_dir_name();
	AUTO_FREE char *whole = pd_format("%s/%s", directory ?: "", name);
	struct pd_text path = {0};

	for (char *rest = whole, *part; (part = strsep(&rest, "/"));)
		if (*part && strcmp(part, ".") != 0)
			pd_text_printf(&path, "/%s", part);
	return pd_text_take(&path);
}

/* Pipes all have the same few paths, so the first boundary tells them apart. */
static struct pd_digest name_for(const struct pd_snapshot *snapshot)
{
	const struct pd_kept_file *file = &snapshot->files.items[0];
	bool is_pipe = !file->absolute && snapshot->boundaries.count;
	AUTO_FREE char *key =
	        is_pipe ? pd_strdup(snapshot->boundaries.items[0]) : pd_version_path(file->name);

	return pd_digest_of(key, strlen(key));
}

const struct pd_version *pd_version_of(const struct pd_versions *versions, const struct pd_snapshot *snapshot)
{
	struct pd_digest name = name_for(snapshot);

	vec_each(version, versions)
		if (!strcmp(version->name, name.hex))
			return version;
	return NULL;
}

static void describe(const struct pd_snapshot *snapshot, struct pd_record *record)
{
	AUTO_FREE char *path = pd_version_path(snapshot->files.items[0].name);

	pd_record_add(record, "path", path);
	vec_each(boundary, &snapshot->boundaries)
		pd_record_add(record, "boundary", *boundary);
	vec_each(file, &snapshot->files) {
		AUTO_TEXT struct pd_text text = {0};

		if (file->error)
			continue;
		/* A record cannot hold the zero bytes of UTF-16. */
		pd_text_add_saved(&text, file->content.items ?: "", file->content.count);
		pd_record_add(record, "name", file->name);
		pd_record_add(record, "absolute", file->absolute ?: "");
		pd_record_add(record, "text", text.items ?: "");
	}
}

bool pd_version_equals(const struct pd_version *version, const struct pd_snapshot *snapshot)
{
	const struct pd_field *stored = version->record.fields.items;
	AUTO_RECORD struct pd_record record = {0};

	describe(snapshot, &record);
	if (version->record.fields.count <= record.fields.count)
		return false;
	vec_each(field, &record.fields) {
		if (strcmp(field->key, stored->key) != 0 || strcmp(field->value, stored->value) != 0)
			return false;
		stored++;
	}
	return !strcmp(stored->key, "time");
}

static bool has_field(const struct pd_version *version, const char *key, const char *value)
{
	vec_each(field, &version->record.fields)
		if (!strcmp(field->key, key) && !strcmp(field->value, value))
			return true;
	return false;
}

bool pd_version_defines(const struct pd_version *version, const char *boundary)
{
	return has_field(version, "boundary", boundary);
}

bool pd_version_lost(const struct pd_version *version, const char *boundary)
{
	return has_field(version, "removed", boundary);
}

bool pd_version_holds(const struct pd_version *version, const struct pd_block *block)
{
	return pd_version_defines(version, pd_block_name(block)) &&
	       !strcmp(pd_block_note(block, PD_NOTE_FILE, NULL) ?: "",
	               pd_record_get(&version->record, "absolute") ?: "");
}

struct pd_policy *pd_version_parse(struct pd_host *host, const struct pd_version *version,
                                   const struct pd_policy_options *options)
{
	const struct pd_source_file first = {.path = (char *)pd_record_get(&version->record, "name")};
	AUTO_SNAPSHOT struct pd_snapshot snapshot = {.closed = true};
	struct pd_kept_file *file = NULL;

	vec_each(field, &version->record.fields) {
		if (!strcmp(field->key, "name")) {
			vec_push(&snapshot.files, (struct pd_kept_file){.name = pd_strdup(field->value)});
			file = &snapshot.files.items[snapshot.files.count - 1];
		} else if (file && !file->absolute && !strcmp(field->key, "absolute") && *field->value) {
			file->absolute = pd_strdup(field->value);
		} else if (file && !strcmp(field->key, "text")) {
			pd_text_add(&file->content, field->value, strlen(field->value));
		}
	}
	return pd_snapshot_parse(host, &snapshot, &first, options);
}

void pd_version_store(const struct pd_snapshot *snapshot)
{
	AUTO_VERSIONS struct pd_versions versions = {0};
	const struct pd_version *stored;
	AUTO_RECORD struct pd_record record = {0};
	int result = 0;

	read_version(name_for(snapshot).hex, &versions);
	stored = versions.items;
	if (!snapshot->boundaries.count && stored && !snapshot->cut_short) {
		result = pd_record_remove(KIND, stored->name);
	} else if (snapshot->boundaries.count && (!stored || !pd_version_equals(stored, snapshot) ||
	                                          pd_record_get(&stored->record, "removed"))) {
		describe(snapshot, &record);
		pd_record_add_time(&record);
		result = pd_record_write(KIND, name_for(snapshot).hex, &record);
	}
	if (result)
		pd_print_warning("this version of %s cannot be stored in " PD_STORE
		                 " (%s), so a boot cannot fall back on it, nor a refresh follow the host",
		                 snapshot->files.items[0].name, strerror(-result));
}

void pd_versions_note_removal(const char *boundary)
{
	AUTO_VERSIONS struct pd_versions versions = {0};

	pd_versions_read(&versions);
	vec_each(version, &versions) {
		int result;

		if (!pd_version_defines(version, boundary) || pd_version_lost(version, boundary))
			continue;
		pd_record_add(&version->record, "removed", boundary);
		result = pd_record_write(KIND, version->name, &version->record);
		if (result)
			pd_print_warning("the removal of %s cannot be stored in " PD_STORE
			                 " (%s), so a boot may fall back on it",
			                 boundary, strerror(-result));
	}
}

static bool is_in_use(const struct pd_version *version, const struct pd_change *change)
{
	vec_each(block, &change->blocks)
		if (pd_version_holds(version, *block))
			return true;
	return false;
}

/* How many files the administrator's boundaries come from. */
static size_t count_files(const struct pd_change *change)
{
	CLEANUP(pd_interned_free) struct pd_interned files = {0};

	vec_each(block, &change->blocks) {
		const char *file = pd_block_note(*block, PD_NOTE_FILE, NULL);

		if (file &&
		    strncmp(pd_block_name(*block), PD_RESERVED_PREFIX, strlen(PD_RESERVED_PREFIX)) != 0)
			pd_intern_bytes(&files, file, strlen(file));
	}
	return pd_interned_count(&files);
}

void pd_versions_tidy(const struct pd_change *change)
{
	AUTO_STRINGS struct pd_strings names = {0};
	AUTO_VERSIONS struct pd_versions versions = {0};

	/* Each of those files has a version, so usually there is no other, and none needs to be read. */
	pd_record_list(KIND, &names);
	if (names.count != count_files(change))
		pd_versions_read(&versions);
	vec_each(version, &versions) {
		const char *path = pd_record_get(&version->record, "path");

		if (path && faccessat(AT_FDCWD, path, F_OK, AT_SYMLINK_NOFOLLOW) && errno == ENOENT &&
		    !is_in_use(version, change))
			pd_record_remove(KIND, version->name);
	}
}
