// SPDX-License-Identifier: GPL-2.0-only
#include "selftests/kernel/support/product.h"

#include <fnmatch.h>
#include <json-c/json.h>

#define BOUNDARY_KEY "\nboundary: "
#define MAX_RECORDS 4096

static const char *policy = "";
static const char *applied_names = " ";
static struct record records[MAX_RECORDS];
static size_t record_count;

char *policy_apply(const char *text)
{
	require_guest();
	policy = text_of("%s", text);
	file_make(POLICY_FILE, text);
	for (const char *name = policy; (name = strstr(name, BOUNDARY_KEY));) {
		name += strlen(BOUNDARY_KEY);
		const char *word = text_of(" %.*s ", (int)strcspn(name, "\n"), name);

		if (!strstr(applied_names, word))
			applied_names = text_of("%s%s", applied_names, word + 1);
	}
	return shell("exec paddock apply " POLICY_FILE " 2>&1");
}

void policy_remove(void)
{
	if (applied_names[1])
		shell("exec paddock remove%s 2>&1", applied_names);
	applied_names = " ";
}

char *policy_rule(const char *boundary, const char *words)
{
	const char *document = strstr(policy, text_of(BOUNDARY_KEY "%s\n", boundary));
	const char *found = document ? strstr(document, words) : NULL;
	int line = 1;

	if (!found)
		broken("boundary %s has no line with `%s`", boundary, words);
	for (const char *place = policy; place < found; place++)
		line += *place == '\n';
	return text_of(POLICY_FILE ":%d", line);
}

bool explain_says(const char *subject, const char *verb, const char *object, int status, const char *words)
{
	char *command = text_of("exec paddock explain %s %s '%s' 2>&1", subject, verb, object);
	int actual;
	char *answer = shell_status(&actual, command);

	if (actual == status && strstr(answer, words))
		return true;
	printf("# `%s` should exit with %d and say `%s`, but exited with %d:\n", command, status, words,
	       actual);
	for (char *line; (line = strsep(&answer, "\n"));)
		printf("#   %s\n", line);
	return false;
}

static const char *text_field(json_object *line, const char *key)
{
	return text_of("%s", json_object_get_string(json_object_object_get(line, key)) ?: "");
}

static long number_field(json_object *line, const char *key)
{
	return json_object_get_int64(json_object_object_get(line, key));
}

void log_read(void)
{
	char *text = shell("exec paddock log --json");

	record_count = 0;
	for (char *source; (source = strsep(&text, "\n")) && *source;) {
		json_object *line = json_tokener_parse(source);

		if (!line)
			broken("the log has a line that is not JSON: %s", source);
		must_hold(record_count < MAX_RECORDS);
		records[record_count++] = (struct record){
		        .verdict = text_field(line, "verdict"),
		        .boundary = text_field(line, "boundary"),
		        .cgroup = text_field(line, "cgroup"),
		        .verb = text_field(line, "verb"),
		        .object = text_field(line, "object"),
		        .rule = text_field(line, "rule"),
		        .guard = text_field(line, "guard"),
		        .comm = text_field(line, "comm"),
		        .pid = number_field(line, "pid"),
		        .uid = number_field(line, "uid"),
		        .count = number_field(line, "count"),
		};
		json_object_put(line);
	}
}

static bool field_matches(const char *pattern, const char *value)
{
	return !pattern || strcmp(pattern, value) == 0 || fnmatch(pattern, value, 0) == 0;
}

const struct record *log_find(struct record pattern)
{
	for (const struct record *record = records; record < records + record_count; record++)
		if (field_matches(pattern.cgroup, record->cgroup) &&
		    field_matches(pattern.verdict, record->verdict) &&
		    field_matches(pattern.boundary, record->boundary) &&
		    field_matches(pattern.verb, record->verb) &&
		    field_matches(pattern.object, record->object) &&
		    field_matches(pattern.rule, record->rule) &&
		    field_matches(pattern.guard, record->guard) && field_matches(pattern.comm, record->comm))
			return record;
	return NULL;
}

static void record_print(const char *label, const struct record *record)
{
	printf("# %s: %s, boundary %s, cgroup %s, %s `%s`, rule %s, guard %s\n", label,
	       record->verdict ?: "*", record->boundary ?: "*", record->cgroup ?: "*", record->verb ?: "*",
	       record->object ?: "*", record->rule ?: "*", record->guard ?: "*");
}

static bool log_agrees(struct record pattern, bool wanted)
{
	if (wanted == (log_find(pattern) != NULL))
		return true;
	record_print(wanted ? "missing" : "unwanted", &pattern);
	for (size_t i = 0; i < record_count; i++)
		if (field_matches(pattern.cgroup, records[i].cgroup))
			record_print(" logged", &records[i]);
	return false;
}

bool log_has(struct record pattern)
{
	return log_agrees(pattern, true);
}

bool log_lacks(struct record pattern)
{
	return log_agrees(pattern, false);
}
