// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/drill/results.h"

#include "policy-compiler/base/path_glob.h"
#include "userspace/output/output.h"
#include "userspace/system/files.h"

#include <string.h>

static const struct {
	const char *name;
	enum pd_colour colour;
} outcomes[PD_DRILL_OUTCOMES] = {
        [PD_DRILL_HELD] = {"held", PD_GREEN},          [PD_DRILL_HOLE] = {"hole", PD_RED},
        [PD_DRILL_ACCEPTED] = {"accepted", PD_YELLOW}, [PD_DRILL_UNTESTED] = {"untested", PD_YELLOW},
        [PD_DRILL_NOTE] = {"note", PD_PLAIN},
};

size_t pd_drill_count(const struct pd_drill_results *results, enum pd_drill_outcome outcome)
{
	size_t count = 0;

	vec_each(result, results)
		count += result->outcome == outcome;
	return count;
}

void pd_drill_print(const struct pd_drill_results *results)
{
	AUTO_STRINGS struct pd_strings holes = {0};
	AUTO_FREE char *list = NULL;

	vec_each(result, results) {
		if (result == results->items || result->boundary != result[-1].boundary) {
			pd_print_in(stdout, PD_BOLD, "%s%s", result->boundary ? "boundary " : "this host",
			            result->boundary ?: "");
			putchar('\n');
		}
		pd_print_in(stdout, outcomes[result->outcome].colour, "  %-9s",
		            outcomes[result->outcome].name);
		pd_print_line("%-17s %-7s %s", result->kind, result->method, result->text);
		if (result->outcome == PD_DRILL_HOLE && !pd_strings_have(&holes, result->kind))
			vec_push(&holes, pd_strdup(result->kind));
	}
	list = pd_list_words(&holes, holes.count);
	pd_print_in(stdout, holes.count ? PD_RED : PD_GREEN, holes.count ? "holes: %s" : "no hole found%s",
	            list);
	pd_print_line("; %zu held, %zu accepted, %zu untested", pd_drill_count(results, PD_DRILL_HELD),
	              pd_drill_count(results, PD_DRILL_ACCEPTED), pd_drill_count(results, PD_DRILL_UNTESTED));
}

void pd_drill_print_json(const struct pd_drill_results *results)
{
	AUTO_JSON struct json_object *json = json_object_new_object();
	struct json_object *array = pd_json_add_array(json, "results");

	vec_each(result, results) {
		struct json_object *entry = pd_json_append_object(array);

		pd_json_add_text(entry, "outcome", outcomes[result->outcome].name);
		pd_json_add_text(entry, "boundary", result->boundary);
		pd_json_add_text(entry, "kind", result->kind);
		pd_json_add_text(entry, "method", result->method);
		pd_json_add_text(entry, "detail", result->text);
	}
	pd_json_add_number(json, "holes", pd_drill_count(results, PD_DRILL_HOLE));
	pd_json_add_number(json, "untested", pd_drill_count(results, PD_DRILL_UNTESTED));
	pd_json_print(json);
}

void pd_drill_results_free(struct pd_drill_results *results)
{
	vec_each(result, results)
		free(result->text);
	vec_free(results);
}
