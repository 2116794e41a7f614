// SPDX-License-Identifier: GPL-2.0-only
#include "policy-compiler/language/annotation.h"

#include <string.h>

#define AND " and "

bool pd_annotation_take_term(const char **rest, struct pd_annotation_term *term)
{
	const char *key = *rest + strspn(*rest, " "), *glob, *end;
	size_t key_length = strcspn(key, "= \t\n*?[\\");

	if (!key_length || key[key_length] != '=')
		return false;
	glob = key + key_length + 1;
	end = strcasestr(glob, AND);
	*term = (struct pd_annotation_term){key, glob, key_length, end ? (size_t)(end - glob) : strlen(glob)};
	*rest = end ? end + strlen(AND) : NULL;
	return true;
}
