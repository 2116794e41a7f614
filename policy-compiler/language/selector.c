// SPDX-License-Identifier: GPL-2.0-only
#include "policy-compiler/language/selector.h"

#include "policy-compiler/base/memory.h"

static const struct {
	const char *key;
	const char *before_text;
	bool names_containers;
} types[] = {
        [PD_SELECT_CGROUP] = {"cgroups", "", false},
        [PD_SELECT_UNIT] = {"units", "", false},
        [PD_SELECT_CONTAINERS] = {"containers", "", true},
        [PD_SELECT_ANNOTATION] = {"containers", "annotation ", true},
};

_Static_assert(ARRAY_SIZE(types) == PD_SELECTOR_TYPES, "each type of selector needs a row");

const char *pd_selector_key(enum pd_selector_type type)
{
	return types[type].key;
}

char *pd_selector_item(enum pd_selector_type type, const char *text)
{
	return pd_format("%s%s", types[type].before_text, text);
}

char *pd_selector_words(enum pd_selector_type type, bool except, const char *text)
{
	return pd_format("%s%s %s%s", except ? "except " : "", types[type].key, types[type].before_text,
	                 text);
}

bool pd_selector_names_containers(enum pd_selector_type type)
{
	return types[type].names_containers;
}
