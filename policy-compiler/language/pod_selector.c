// SPDX-License-Identifier: GPL-2.0-only
#include "policy-compiler/language/pod_selector.h"

#include <fnmatch.h>
#include <string.h>

#define SPARED "spared"

bool pd_is_tenants_boundary(const char *name)
{
	return !strncmp(name, PD_TENANT_PREFIX, strlen(PD_TENANT_PREFIX));
}

char *pd_pod_note(const struct pd_pod *pod)
{
	return pd_format("%s\n%s\n%s\n%s\n%s\n%s", pod->uid, pod->namespace, pod->labels,
	                 pod->cgroup[PD_CGROUPFS_DRIVER], pod->cgroup[PD_SYSTEMD_DRIVER],
	                 pod->spared ? SPARED : "");
}

bool pd_pod_from_note(char *note, struct pd_pod *pod)
{
	pod->uid = strsep(&note, "\n");
	pod->namespace = strsep(&note, "\n");
	pod->labels = strsep(&note, "\n");
	for (int driver = 0; driver < PD_CGROUP_DRIVERS; driver++)
		pod->cgroup[driver] = strsep(&note, "\n");
	pod->spared = note && !strcmp(note, SPARED);
	return note;
}

/* `name` ends at a space too. Each boundary meets each pod, so a plain name is compared without a copy. */
static bool glob_matches(const char *glob, size_t length, const char *name)
{
	size_t plain = strcspn(glob, "*?[, "), name_length = strcspn(name, " ");
	AUTO_FREE char *pattern = NULL, *whole = NULL;

	if (strncmp(glob, name, plain) != 0)
		return false;
	if (plain == length)
		return length == name_length;
	pattern = pd_strndup(glob, length);
	whole = pd_strndup(name, name_length);
	return !fnmatch(pattern, whole, 0);
}

static bool any_glob_matches(const char *globs, const char *name)
{
	for (size_t length;; globs += length + 1) {
		length = strcspn(globs, ", ");
		if (glob_matches(globs, length, name))
			return true;
		if (globs[length] != ',')
			return false;
	}
}

bool pd_pod_selector_matches(const char *text, bool except, const struct pd_pod *pod)
{
	if ((pod->spared && !except) || !any_glob_matches(text, pod->namespace))
		return false;
	if (!strcmp(pod->labels, PD_UNKNOWN_LABELS))
		return true;
	for (const char *term = strchr(text, ' '); term; term = strchr(term + 1, ' ')) {
		size_t key = strcspn(term, "=") + 1;
		const char *label = memmem(pod->labels, strlen(pod->labels), term, key);

		if (!label || !any_glob_matches(term + key, label + key))
			return false;
	}
	return true;
}

bool pd_any_pod_selector_matches(const char *const *texts, size_t count, bool except,
                                 const struct pd_pod *pod)
{
	for (size_t i = 0; i < count; i++)
		if (pd_pod_selector_matches(texts[i], except, pod))
			return true;
	return false;
}

static void add_globs(struct pd_text *mapping, const char *globs)
{
	int length = (int)strcspn(globs, " ");
	bool several = memchr(globs, ',', length);

	pd_text_printf(mapping, "'%s%.*s%s'", several ? "{" : "", length, globs, several ? "}" : "");
}

char *pd_pod_selector_mapping(const char *text)
{
	const char *first = strchr(text, ' ');
	struct pd_text mapping = {0};

	pd_text_printf(&mapping, "{namespace: ");
	add_globs(&mapping, text);
	for (const char *term = first; term; term = strchr(term + 1, ' ')) {
		int key = (int)strcspn(term + 1, "=");

		pd_text_printf(&mapping, ", %s'%.*s': ", term == first ? "labels: {" : "", key, term + 1);
		add_globs(&mapping, term + key + 2);
	}
	pd_text_printf(&mapping, first ? "}}" : "}");
	return pd_text_take(&mapping);
}
