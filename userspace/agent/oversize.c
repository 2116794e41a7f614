// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/agent/oversize.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#define SPEC "\"spec\""

/* Of the string that starts at `at`. */
static size_t end_of_string(const char *text, size_t length, size_t at)
{
	for (at++; at < length && text[at] != '"'; at++)
		at += text[at] == '\\';
	return at < length ? at + 1 : length;
}

size_t pd_cut_oversized(char *text, size_t length, unsigned depth, size_t largest)
{
	size_t kept = 0, part = 0;
	unsigned level = 0, part_level = 0;
	bool after_spec = false;

	for (size_t at = 0, end; at < length; at = end) {
		char first = text[at];

		end = first == '"' ? end_of_string(text, length, at) : at + 1;
		if (first == '"')
			after_spec = end - at == strlen(SPEC) && !memcmp(text + at, SPEC, strlen(SPEC));
		if (first == '{' || first == '[') {
			if (!part_level && (level == depth + 1 || (level == depth && after_spec))) {
				part_level = level + 1;
				part = kept;
			}
			level++;
		}
		memmove(text + kept, text + at, end - at);
		kept += end - at;
		if ((first != '}' && first != ']') || level-- != part_level || !part_level)
			continue;
		part_level = 0;
		if (kept - part > largest)
			kept = part + snprintf(text + part, kept - part, "%zu", kept - part);
	}
	return kept;
}
