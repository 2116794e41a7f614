// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/loader/pins.h"

#include "bpf-lsm/abi/tables.h"
#include "policy-compiler/language/words.h"
#include "userspace/loader/locks.h"
#include "userspace/output/output.h"

#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#define NEXT_LAYOUT "next-layout"
#define QUOTED(number) #number
#define TEXT_OF(number) QUOTED(number)

int pd_map_open(const char *name)
{
	AUTO_FREE char *path = pd_format(PD_PINNED_MAPS "/%s", name);

	return pd_bpffs_is_squatted(PD_PINS) ? -ENOENT : bpf_obj_get(path);
}

uint32_t pd_map_id(int fd)
{
	struct bpf_map_info info = {0};
	uint32_t size = sizeof(info);

	return fd < 0 || bpf_obj_get_info_by_fd(fd, &info, &size) ? 0 : info.id;
}

int pd_map_get(const char *name, const void *key, void *value)
{
	AUTO_CLOSE int map = pd_map_open(name);

	return map < 0 ? map : bpf_map_lookup_elem(map, key, value);
}

char *pd_label_read(const char *directory, const char *name)
{
	AUTO_FREE char *path = pd_format("%s/%s", directory, name);
	char text[PATH_MAX];
	ssize_t length = readlink(path, text, sizeof(text));

	return length < 0 ? NULL : pd_strndup(text, length);
}

int pd_label_write(const char *directory, const char *name, const char *text)
{
	AUTO_FREE char *path = pd_format("%s/%s", directory, name);

	return symlink(text, path) ? pd_failed(errno, "cannot make %s", path) : 0;
}

int pd_pins_lock(void)
{
	return pd_bpffs_lock(PD_PINS);
}

void pd_pins_unlock(int *lock)
{
	pd_bpffs_unlock(PD_PINS, lock);
}

bool pd_layout_is_readable(uint32_t layout)
{
	return layout >= PD_OLDEST_LAYOUT && layout <= PD_LAYOUT;
}

/* 0 if there is none, or it is no number. */
static uint32_t pinned_layout(void)
{
	AUTO_FREE char *label = pd_label_read(PD_PINS, "layout");
	uint32_t layout;

	return label && pd_word_number(label, UINT32_MAX, &layout) ? layout : 0;
}

bool pd_pins_layout_is_readable(void)
{
	return pd_layout_is_readable(pinned_layout());
}

int pd_pins_check_layout(void)
{
	AUTO_FREE char *layout = pd_label_read(PD_PINS, "layout");

	if (pd_bpffs_is_squatted(PD_PINS))
		return 0;
	if (!layout && access(PD_PINNED_MAPS, F_OK)) {
		if (errno == ENOENT)
			return 0;
		return pd_failed(errno, "cannot read the live policy in " PD_PINS "%s",
		                 geteuid() ? " (only root can)" : "");
	}
	/* It is read again because a first load may have begun meanwhile. */
	if (pd_pins_layout_is_readable())
		return 0;
	pd_print_error(
	        "the pinned state has layout %s, and this build reads only layouts %d to %d; it is left as it "
	        "is, and goes on enforcing",
	        layout ?: "unknown", PD_OLDEST_LAYOUT, PD_LAYOUT);
	pd_print_hint(
	        "use the build that loaded it, or reboot; `paddock unload` and then `paddock apply` works "
	        "too, with nothing enforced in between");
	return -EOPNOTSUPP;
}

int pd_pins_prepare(void)
{
	AUTO_FREE char *layout = pd_label_read(PD_PINS, "layout");
	int result = layout ? 0 : pd_label_write(PD_PINS, "layout", TEXT_OF(PD_LAYOUT));

	if (!result && mkdir(PD_PINNED_MAPS, 0700) && errno != EEXIST)
		return pd_failed(errno, "cannot make " PD_PINNED_MAPS);
	return result;
}

int pd_pins_raise_layout(void)
{
	if (pinned_layout() == PD_LAYOUT)
		return 0;
	/* Replaced in one step, since readers take no lock. A killed loader may have left the new one. */
	unlink(PD_PINS "/" NEXT_LAYOUT);
	if (symlink(TEXT_OF(PD_LAYOUT), PD_PINS "/" NEXT_LAYOUT) ||
	    rename(PD_PINS "/" NEXT_LAYOUT, PD_PINS "/layout"))
		return pd_failed(errno, "cannot replace " PD_PINS "/layout");
	return 0;
}
