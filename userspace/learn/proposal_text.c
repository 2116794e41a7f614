// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/learn/proposal_text.h"

#include "policy-compiler/base/unicode.h"

#include <ctype.h>
#include <string.h>

#define MOST_SHOWN 6
#define LEVELS 4

struct writer {
	struct pd_text text;
	const char *margin;
	const char *open[LEVELS]; /* the keys above the last value */
};

static void add_scalar(struct pd_text *text, const char *value)
{
	AUTO_TEXT struct pd_text visible = {0};
	size_t length = strlen(value);
	bool plain = length && (*value == '/' || isalnum((unsigned char)*value)) && !strstr(value, ": ") &&
	             !strstr(value, " #") && !strchr(" :", value[length - 1]);

	pd_text_add_visible(&visible, value, length);
	pd_text_printf(text, "%s", plain ? "" : "'");
	for (size_t i = 0; i < visible.count; i++)
		pd_text_add(text, !plain && visible.items[i] == '\'' ? "''" : &visible.items[i],
		            !plain && visible.items[i] == '\'' ? 2 : 1);
	pd_text_printf(text, "%s", plain ? "" : "'");
}

/* Writes those of the keys that are not open yet, and returns how deep the last one is. */
static int open_keys(struct writer *writer, const char *const *keys)
{
	bool fresh = false;
	int level = 0;

	for (; level + 1 < LEVELS && keys[level + 1]; level++) {
		fresh |= !writer->open[level] || strcmp(writer->open[level], keys[level]) != 0;
		if (fresh)
			pd_text_printf(&writer->text, "%s%*s%s:\n", writer->margin, 2 * level, "",
			               keys[level]);
		writer->open[level] = keys[level];
	}
	writer->open[level] = NULL;
	return level;
}

static void add_values(struct writer *writer, const char *const *keys, const struct pd_proposed *items,
                       size_t count)
{
	size_t shown = *writer->margin && count > MOST_SHOWN ? MOST_SHOWN : count;
	int level = open_keys(writer, keys);

	pd_text_printf(&writer->text, "%s%*s%s:%s", writer->margin, 2 * level, "", keys[level],
	               count == 1 ? " " : "\n");
	for (size_t i = 0; i < shown; i++) {
		if (count > 1)
			pd_text_printf(&writer->text, "%s%*s- ", writer->margin, 2 * level + 2, "");
		if (!strcmp(items[i].key ?: "", pd_selector_key(PD_SELECT_PODS)))
			pd_text_printf(&writer->text, "%s", items[i].text);
		else
			add_scalar(&writer->text, items[i].text);
		if (items[i].wider) {
			pd_text_printf(&writer->text, "  # likely too narrow; wider: ");
			add_scalar(&writer->text, items[i].wider);
		}
		pd_text_printf(&writer->text, "\n");
	}
	if (shown < count)
		pd_text_printf(&writer->text, "%s%*s# and %zu more\n", writer->margin, 2 * level + 2, "",
		               count - shown);
}

/* The reason is left empty, so that the waiver is an error until somebody has thought of one. */
static void add_guarded(struct writer *writer, const struct pd_proposed *items, size_t count)
{
	if (!*writer->margin) {
		pd_text_printf(&writer->text,
		               "\n# Guards deny these. If the work needs one, give its waiver a "
		               "reason, and allow it too.\n");
		writer->margin = "# ";
		writer->open[0] = NULL;
	}
	if (!writer->open[0] || strcmp(writer->open[1], items->guard) != 0)
		add_values(writer, (const char *[LEVELS]){"waive", items->guard, "reason"},
		           &(struct pd_proposed){.text = ""}, 1);
	add_values(writer, (const char *[LEVELS]){"waive", items->guard, "only", items->key}, items, count);
}

static void add_refused(struct writer *writer, const struct pd_proposed *items, size_t count)
{
	pd_text_printf(&writer->text, "\n# These were seen, and are not allowed:\n");
	for (size_t i = 0; i < count && i < MOST_SHOWN; i++)
		pd_text_printf(&writer->text, "#   %s\n", items[i].text);
	if (count > MOST_SHOWN)
		pd_text_printf(&writer->text, "#   and %zu more\n", count - MOST_SHOWN);
}

static void add_programs(struct writer *writer, const struct pd_proposed *items, size_t count)
{
	pd_text_printf(&writer->text, "programs:\n");
	for (size_t i = 0; i < count; i++) {
		AUTO_FREE char *entries = pd_proposal_entries(items[i].rules);

		pd_text_printf(&writer->text, "  ");
		add_scalar(&writer->text, items[i].text);
		pd_text_printf(&writer->text, ":\n");
		for (char *rest = entries, *line; (line = strsep(&rest, "\n")) && *line;)
			pd_text_printf(&writer->text, "    %s\n", line);
	}
}

static void add_group(struct writer *writer, const struct pd_proposed *items, size_t count)
{
	switch (items->section) {
	case PD_SECTION_EXCEPT:
		add_values(writer, (const char *[LEVELS]){"select", "except", items->key}, items, count);
		break;
	case PD_SECTION_INCLUDE:
		for (size_t i = 0; i < count; i++)
			pd_text_printf(&writer->text, "%s%s%s", i ? ", " : "include: [", items[i].text,
			               i + 1 == count ? "]\n" : "");
		break;
	case PD_SECTION_GUARDS:
		add_values(writer, (const char *[LEVELS]){"guards"}, items, count);
		break;
	case PD_SECTION_WAIVE:
		add_values(writer,
		           (const char *[LEVELS]){"waive", items->guard, *items->key ? "only" : "reason",
		                                  *items->key ? items->key : NULL},
		           items, count);
		break;
	case PD_SECTION_PROGRAMS:
		add_programs(writer, items, count);
		break;
	case PD_SECTION_GUARDED:
		add_guarded(writer, items, count);
		break;
	case PD_SECTION_REFUSED:
		add_refused(writer, items, count);
		break;
	default:
		add_values(writer, (const char *[LEVELS]){pd_section_name(items->section), items->key}, items,
		           count);
	}
}

static const char *heading_of(const struct pd_proposal *proposal)
{
	if (!proposal->name)
		return proposal->items.count
		               ? "Learned additions: copy them into the boundary, or include this file."
		               : "There is nothing to add.";
	if (proposal->carried_over)
		return "The loaded boundary with what was learned, but without its threat, expect and run.";
	if (!proposal->items.count || proposal->items.items[0].section != PD_SECTION_SELECT)
		return "Learned from one run. It confines nothing until you add `select`, or use bind or run.";
	return "Learned from one run: what that run did not do is denied.";
}

char *pd_proposal_entries(const struct pd_proposal *proposal)
{
	const struct pd_proposed *items = proposal->items.items;
	struct writer writer = {.margin = ""};

	for (size_t first = 0, next = 0; first < proposal->items.count; first = next) {
		while (next < proposal->items.count && items[next].section == items[first].section &&
		       !strcmp(items[next].guard, items[first].guard) &&
		       !strcmp(items[next].key, items[first].key))
			next++;
		add_group(&writer, &items[first], next - first);
	}
	return pd_text_take(&writer.text);
}

char *pd_proposal_text(const struct pd_proposal *proposal)
{
	AUTO_FREE char *entries = pd_proposal_entries(proposal);
	struct pd_text text = {0};

	pd_text_printf(&text, "# %s\nversion: %u\n", heading_of(proposal),
	               proposal->version ?: PD_NEWEST_VERSION);
	if (proposal->name)
		pd_text_printf(&text, "boundary: %s\n", proposal->name);
	pd_text_printf(&text, "%s%s", proposal->default_allow ? "default: allow\n" : "", entries);
	return pd_text_take(&text);
}
