// SPDX-License-Identifier: GPL-2.0-only
/*
 * The input is globs, one a line, and last a path. The compiled automaton must match the path exactly when
 * one of the globs does by itself.
 */
#include "policy-compiler/tables/block.h"
#include "policy-compiler/tables/compile.h"
#include "policy-compiler/tables/evaluate.h"
#include "policy-compiler/base/path_glob.h"
#include "policy-compiler/language/path_syntax.h"

#include <limits.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const char *data, size_t size);

static bool is_path(const char *path)
{
	size_t depth = 0;

	if (*path != '/')
		return false;
	for (; *path; path += pd_name_length(path) + 1)
		if (!pd_name_length(path) || pd_name_length(path) > NAME_MAX || ++depth > PD_MAX_DEPTH)
			return false;
	return true;
}

static void add_globs(const char *line, struct pd_strings *globs)
{
	CLEANUP(pd_diagnostics_free) struct pd_diagnostics diagnostics = {0};
	AUTO_STRINGS struct pd_strings spellings = {0};
	const struct pd_error_place place = {.diagnostics = &diagnostics};
	size_t budget = PD_BRACE_BUDGET;

	if (pd_braces_expand(line, &budget, &spellings, &place))
		return;
	vec_each(spelling, &spellings) {
		char *glob = pd_path_normalize(*spelling, &place);

		if (glob)
			vec_push(globs, glob);
	}
}

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
	AUTO_STRINGS struct pd_strings globs = {0};
	AUTO_FREE char *text = pd_strndup(data, size);
	AUTO_FREE struct pd_block *block = NULL;
	struct pd_rule rule = {PD_ALLOW, PD_READ, .object.type = PD_OBJECT_PATHS};
	struct pd_model model = {.name = "fuzz", .rules = {&rule, 1, 1}};
	struct pd_query query = {PD_READ, PD_KIND_FILE, .right = PD_MAY_READ};
	struct pd_compile_error error;
	bool matches = false;
	char *path = text;

	while (strchr(path, '\n'))
		add_globs(strsep(&path, "\n"), &globs);
	if (!is_path(path))
		return 0;
	vec_each(glob, &globs) {
		vec_push(&rule.object.paths, (struct pd_path_pattern){.glob = *glob});
		matches |= pd_path_match(*glob, path);
	}
	query.path[PD_VIEW_VISIBLE] = path;
	if (!pd_compile(&model, &block, &error) && pd_evaluate(block, &query).allowed != matches)
		abort();
	vec_free(&rule.object.paths);
	return 0;
}
