// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/versions/unapplied.h"

#include "userspace/system/files.h"
#include "userspace/system/paths.h"

#include <sys/stat.h>

#define LIST PD_STATE_DIRECTORY "/unapplied.json"
#define MAX_SIZE (64U << 20)

struct json_object *pd_unapplied_read(void)
{
	AUTO_FREE char *text = NULL;
	int result = pd_file_read(AT_FDCWD, LIST, MAX_SIZE, &text);
	AUTO_JSON struct json_object *stored = result ? NULL : json_tokener_parse(text);
	struct json_object *files;

	if (json_object_is_type(stored, json_type_object))
		return json_object_get(stored);
	files = json_object_new_object();
	if (result != -ENOENT)
		pd_json_add_text(files, LIST,
		                 LIST ", which lists the files that the boot could not apply, is damaged");
	return files;
}

int pd_unapplied_write(struct json_object *files)
{
	const char *text = json_object_to_json_string(files);
	int result;

	if (!json_object_object_length(files))
		return unlink(LIST) && errno != ENOENT ? pd_failed(errno, "cannot remove " LIST) : 0;
	mkdir(PD_STATE_DIRECTORY, 0755);
	result = pd_file_replace(LIST, text, 0600);
	return result ? pd_failed(result, "cannot write " LIST) : 0;
}
