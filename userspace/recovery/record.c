// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/recovery/record.h"

#include "policy-compiler/base/glob.h"
#include "userspace/output/output.h"
#include "userspace/system/digest.h"
#include "userspace/system/files.h"
#include "userspace/system/paths.h"

#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#define MAX_RECORD_SIZE (1U << 30)
#define UNFINISHED ".unfinished"

void pd_record_add(struct pd_record *record, const char *key, const char *value)
{
	vec_push(&record->fields, (struct pd_field){pd_strdup(key), pd_strdup(value)});
}

void pd_record_add_time(struct pd_record *record)
{
	time_t now = time(NULL);
	char text[32];
	struct tm parts;

	strftime(text, sizeof(text), "%FT%TZ", gmtime_r(&now, &parts));
	pd_record_add(record, "time", text);
}

const char *pd_record_get(const struct pd_record *record, const char *key)
{
	vec_each(field, &record->fields) {
		if (!strcmp(field->key, key))
			return field->value;
	}
	return NULL;
}

void pd_record_free(struct pd_record *record)
{
	vec_each(field, &record->fields) {
		free(field->key);
		free(field->value);
	}
	vec_free(&record->fields);
	free(record->fault);
	record->fault = NULL;
}

char *pd_record_path(const char *kind, const char *name)
{
	return pd_format(PD_STORE "/%ss/%s", kind, name);
}

/* Returns NULL, or a clause to be freed. */
static char *find_fault(const char *kind, const char *text)
{
	AUTO_FREE char *head = pd_format("paddock-%s ", kind), *expected = NULL;
	const char *last = *text ? memrchr(text, '\n', strlen(text) - 1) : NULL;
	unsigned long version;

	if (!last || strncmp(text, head, strlen(head)) != 0)
		return pd_format("is damaged: it does not start as a %s does", kind);
	version = strtoul(text + strlen(head), NULL, 10);
	if (version != PD_RECORD_VERSION)
		return pd_format("has format version %lu, and this build reads only %d", version,
		                 PD_RECORD_VERSION);
	expected = pd_format("\nsha256 %s\n", pd_digest_of(text, last + 1 - text).hex);
	return strcmp(last, expected) ? pd_strdup("is damaged: its checksum is wrong or missing") : NULL;
}

/* Returns whether every line was legible. */
static bool take_fields(char *text, struct pd_record *record)
{
	bool legible = true;

	for (char *line; (line = strsep(&text, "\n"));) {
		AUTO_TEXT struct pd_text value = {0};
		const char *key = strsep(&line, " ");

		if (line && pd_glob_literal(line, strlen(line), &value))
			pd_record_add(record, key, value.items ?: "");
		else if (text)
			legible = false;
	}
	return legible;
}

int pd_record_read(const char *kind, const char *name, struct pd_record *record)
{
	AUTO_FREE char *path = pd_record_path(kind, name), *text = NULL, *fault = NULL;
	int result = pd_file_read(AT_FDCWD, path, MAX_RECORD_SIZE, &text);

	if (result == -ENOENT)
		return result;
	if (result == -EINVAL)
		fault = pd_strdup("is damaged: it is not a regular file");
	else
		fault = result ? pd_format("cannot be read: %s", strerror(-result)) : find_fault(kind, text);
	if (!result && !take_fields(text, record) && !fault)
		fault = pd_strdup("is damaged: a line is illegible");
	if (!fault)
		return 0;
	record->fault = pd_format("%s %s", path, fault);
	return result ?: -EBADMSG;
}

/* A descriptor or -errno. */
static int make_directory(int parent, const char *name)
{
	int fd;

	if (mkdirat(parent, name, 0700) ? errno != EEXIST : fsync(parent))
		return -errno;
	fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return fd < 0 ? -errno : fd;
}

static bool is_unfinished(const char *name)
{
	return !strncmp(name, UNFINISHED, strlen(UNFINISHED));
}

/* Removes what killed writers left. */
static void sweep(int directory)
{
	AUTO_STRINGS struct pd_strings names = {0};

	pd_directory_list(directory, ".", &names);
	vec_each(name, &names) {
		pid_t writer = is_unfinished(*name) ? (pid_t)strtol(*name + strlen(UNFINISHED), NULL, 10) : 0;

		if (is_unfinished(*name) && (writer <= 0 || writer == getpid() || kill(writer, 0)))
			pd_tree_remove(directory, *name);
	}
}

static int replace_file(int directory, const char *temporary, const char *name, const struct pd_text *text)
{
	AUTO_CLOSE int fd = openat(directory, temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	size_t done = 0;
	ssize_t written = 0;

	while (fd >= 0 && done < text->count &&
	       (written = write(fd, text->items + done, text->count - done)) > 0)
		done += written;
	if (fd < 0 || written < 0 || fsync(fd) || renameat(directory, temporary, directory, name))
		return -errno;
	return fsync(directory) ? -errno : 0;
}

int pd_record_write(const char *kind, const char *name, const struct pd_record *record)
{
	AUTO_CLOSE int above = open(PD_STORE_PARENT, O_RDONLY | O_DIRECTORY | O_CLOEXEC), store = -1,
	               directory = -1;
	AUTO_FREE char *plural = pd_format("%ss", kind);
	/* Writers take no lock, since a confined root that can read the store could hold it. */
	AUTO_FREE char *temporary = pd_format(UNFINISHED "%d", getpid());
	AUTO_TEXT struct pd_text text = {0};
	int result;

	pd_text_printf(&text, "paddock-%s %d\n", kind, PD_RECORD_VERSION);
	vec_each(field, &record->fields) {
		pd_text_printf(&text, "%s ", field->key);
		pd_glob_escape(&text, field->value, strlen(field->value));
		pd_text_add(&text, "\n", 1);
	}
	pd_text_printf(&text, "sha256 %s\n", pd_digest_of(text.items, text.count).hex);
	if (text.count > MAX_RECORD_SIZE)
		return -EFBIG;
	store = above < 0 ? -errno : make_directory(above, PD_STORE);
	directory = store < 0 ? store : make_directory(store, plural);
	if (directory < 0)
		return directory;
	sweep(directory);
	result = replace_file(directory, temporary, name, &text);
	unlinkat(directory, temporary, 0);
	return result;
}

int pd_record_remove(const char *kind, const char *name)
{
	AUTO_FREE char *path = pd_record_path(kind, "");
	AUTO_CLOSE int directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (directory < 0 || unlinkat(directory, name, 0) || fsync(directory))
		return errno == ENOENT ? 0 : -errno;
	return 0;
}

int pd_record_list(const char *kind, struct pd_strings *names)
{
	AUTO_FREE char *path = pd_record_path(kind, "");
	AUTO_STRINGS struct pd_strings all = {0};
	int result = pd_directory_list(AT_FDCWD, path, &all);

	vec_each(name, &all) {
		if (!is_unfinished(*name))
			vec_push(names, pd_strdup(*name));
	}
	return result == -ENOENT ? 0 : result;
}
