// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/loader/confinement.h"

#include "policy-compiler/base/intern.h"
#include "policy-compiler/tables/block.h"
#include "userspace/loader/cgroup_tree.h"
#include "userspace/output/output.h"
#include "userspace/system/cgroup.h"
#include "userspace/system/files.h"
#include "userspace/system/namespaces.h"
#include "userspace/system/paths.h"

#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>

/* It holds the image without its rules: the header, the start of each block, and the index. Then a checksum.
 */
#define COPY PD_STATE_DIRECTORY "/selection"
#define BLOCK_START ((size_t)(PD_LINE_NAME + 1) * PD_LINE)
#define NO_BPF_COMMAND (-1)

void pd_confinement_forget(void)
{
	pd_tree_remove(AT_FDCWD, COPY);
}

void pd_confinement_save(const struct pd_image *image)
{
	AUTO_TEXT struct pd_text copy = {0};
	uint64_t checksum;

	pd_text_add(&copy, image, sizeof(*image));
	for (const struct pd_block *block = NULL; (block = pd_image_block(image, block));)
		pd_text_add(&copy, block, BLOCK_START);
	pd_text_add(&copy, image + image->index, (size_t)(image->lines - image->index) * PD_LINE);
	checksum = pd_checksum(copy.items, copy.count);
	pd_text_add(&copy, &checksum, sizeof(checksum));
	mkdir(PD_STATE_DIRECTORY, 0755);
	pd_confinement_forget();
	pd_file_create(AT_FDCWD, COPY, copy.items, copy.count, 0600);
}

/* An image with zeroes for its rules, to be freed; NULL if the copy is unreadable or unsound. */
static struct pd_image *restore(void)
{
	AUTO_CLOSE int file = open(COPY, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	AUTO_TEXT struct pd_text copy = {0};
	struct pd_image header, *image;
	const char *next;
	size_t line = 1;
	uint64_t checksum;

	if (pd_read_to_end(file, (size_t)PD_MAX_IMAGE_LINES * PD_LINE, &copy) ||
	    copy.count < sizeof(header) + sizeof(checksum))
		return NULL;
	copy.count -= sizeof(checksum);
	memcpy(&checksum, copy.items + copy.count, sizeof(checksum));
	memcpy(&header, copy.items, sizeof(header));
	if (pd_checksum(copy.items, copy.count) != checksum || header.layout != PD_LAYOUT)
		return NULL;
	image = pd_alloc(header.lines, PD_LINE);
	*image = header;
	next = copy.items + sizeof(header);
	for (uint32_t i = 0; i < header.boundaries; i++, next += BLOCK_START)
		line += ((const struct pd_block *)memcpy(image + line, next, BLOCK_START))->lines;
	memcpy(image + header.index, next, (size_t)(header.lines - header.index) * PD_LINE);
	return image;
}

static void find_enforcers(const char *path, struct pd_strings *names)
{
	AUTO_FREE struct pd_image *image = pd_in_host_cgroup_namespace() ? restore() : NULL;
	AUTO_CGROUP struct pd_cgroup cgroup = {0};
	struct pd_membership membership;

	if (!image)
		return;
	pd_cgroup_foresee(path, &cgroup);
	membership = pd_evaluate_cgroup(image, cgroup.level, cgroup.depth);
	for (unsigned i = 0; i < membership.count; i++) {
		if (!(membership.instance[i].block->flags & PD_BLOCK_AUDIT_MODE))
			vec_push(names, pd_strdup(pd_block_name(membership.instance[i].block)));
	}
}

/* The kernel asks the security modules before it looks at the command. */
static bool is_denied_bpf(void)
{
	return syscall(SYS_bpf, NO_BPF_COMMAND, NULL, 0) && (errno == EPERM || errno == EACCES);
}

static bool is_denied_pins(void)
{
	AUTO_CLOSE int pins = pd_directory_open(AT_FDCWD, PD_PINS);

	/* The second asks only the file's mode, which keeps out a user namespace's root. */
	return pins == -EACCES && !access(PD_PINS, R_OK);
}

int pd_confinement_check(void)
{
	AUTO_STRINGS struct pd_strings names = {0};
	AUTO_FREE char *path = NULL, *listed = NULL;

	if (geteuid() || (!is_denied_bpf() && !is_denied_pins()))
		return 0;
	if (!pd_cgroup_path_of_process(getpid(), &path))
		find_enforcers(path, &names);
	listed = pd_list_words(&names, PD_MAX_STACKED);
	if (names.count)
		pd_print_error("this command is confined by the %s %s, in the cgroup %s, and so cannot reach "
		               "paddock's state",
		               pd_plural(names.count, "boundary", "boundaries"), listed, path);
	else
		pd_print_error(
		        "this command is confined%s%s, by a boundary or another sandbox, and so cannot "
		        "reach paddock's state",
		        path ? " in the cgroup " : "", path ?: "");
	pd_print_hint("sudo and su do not leave a boundary: use a root login outside it%s",
	              names.count ? "" : ", where `paddock log` names it");
	return -EOPNOTSUPP;
}
