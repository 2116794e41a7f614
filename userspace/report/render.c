// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/report/render.h"

#include "policy-compiler/base/unicode.h"
#include "userspace/output/output.h"
#include "userspace/system/files.h"

#include <string.h>

#define WIDTH 120
#define TOPIC_WIDTH 19
#define STATE_WIDTH 12

static const struct {
	const char *key, *title;
} sections[PD_SECTIONS] = {
        {"boundaries", "Which boundaries hold, and by which mechanism?"},
        {"shared", "What is shared?"},
        {"leaks", "Which permitted routes can still leak data or deny service?"},
        {"exposure",
         "Is there a host mount, runtime socket, debug path, device, capability or cloud identity?"},
        {"proof", "Which test proves containment and recovery?"},
};

static const char *findings_title(const struct pd_report *report)
{
	if (!report->findings.count)
		return "Findings: none";
	return pd_report_is_nominal(report) ? "Findings: the boundary is nominal" : "Findings";
}

static void print_heading(const char *title)
{
	putchar('\n');
	pd_print_in(stdout, PD_BOLD, "%s", title);
	putchar('\n');
}

/* The cursor is at `indent`. Lines break only at spaces. */
static void print_wrapped(const char *text, int indent)
{
	size_t room = WIDTH - indent;

	while (strlen(text) > room) {
		const char *space = memrchr(text, ' ', room + 1) ?: strchr(text, ' ');

		if (!space)
			break;
		pd_print_line("%.*s", (int)(space - text), text);
		printf("%*s", indent, "");
		text = space + 1;
	}
	pd_print_line("%s", text);
}

static void print_row(const char *topic, const char *state, const char *detail)
{
	bool good = !strcmp(state, "holds") || !strcmp(state, "closed");
	bool bad = !strcmp(state, "open") || !strcmp(state, "high") || !strcmp(state, "not enforced");

	pd_print_in(stdout, PD_PLAIN, "  %-*s ", TOPIC_WIDTH, topic);
	pd_print_in(stdout, good ? PD_GREEN : bad ? PD_RED : PD_PLAIN, "%-*s ", STATE_WIDTH, state);
	print_wrapped(detail, TOPIC_WIDTH + STATE_WIDTH + 4);
}

static void print_text(const struct pd_report *report)
{
	pd_print_in(stdout, PD_BOLD, "%s", report->name);
	pd_print_line(": %s", report->about);
	if (report->threat.count)
		print_heading("Threat");
	vec_each(row, &report->threat) {
		pd_print_in(stdout, PD_PLAIN, "  %-*s ", TOPIC_WIDTH, row->topic);
		print_wrapped(row->detail, TOPIC_WIDTH + 3);
	}
	for (int section = 0; section < PD_SECTIONS; section++) {
		print_heading(sections[section].title);
		vec_each(row, &report->sections[section])
			print_row(row->topic, row->state, row->detail);
	}
	print_heading(findings_title(report));
	vec_each(finding, &report->findings)
		print_row(finding->kind, pd_gravity_names[finding->gravity], finding->text);
	print_heading("Worst effect of an escape");
	vec_each(sentence, &report->worst) {
		fputs("  ", stdout);
		print_wrapped(*sentence, 2);
	}
}

void pd_reports_print_text(const struct pd_reports *reports)
{
	vec_each(report, reports) {
		if (report != reports->items)
			putchar('\n');
		print_text(report);
	}
}

/* No text may become a link, a tag, a mention, a new cell or a new line. */
static void print_marked(const char *before, const char *text, const char *after)
{
	AUTO_TEXT struct pd_text visible = {0};

	pd_text_add_visible(&visible, text, strlen(text));
	fputs(before, stdout);
	for (size_t i = 0; i < visible.count; i++) {
		const char *at = visible.items + i;

		if (strchr("\\`*_[]<>|&~#!$@", *at) || !strncmp(at, "://", 3) ||
		    (*at == '.' && i >= 3 && !strncasecmp(at - 3, "www", 3)))
			putchar('\\');
		putchar(*at);
	}
	fputs(after, stdout);
}

static void print_cells(const char *topic, const char *state, const char *detail)
{
	print_marked("| ", topic, " | ");
	print_marked("", state, " | ");
	print_marked("", detail, " |\n");
}

static void print_markdown(const struct pd_report *report)
{
	print_marked("# ", report->name, "\n\n");
	print_marked("Subject: ", report->about, "\n");
	if (report->threat.count)
		puts("\n## Threat\n\n| | |\n|---|---|");
	vec_each(row, &report->threat) {
		print_marked("| ", row->topic, " | ");
		print_marked("", row->detail, " |\n");
	}
	for (int section = 0; section < PD_SECTIONS; section++) {
		printf("\n## %s\n\n| Topic | State | Detail |\n|---|---|---|\n", sections[section].title);
		vec_each(row, &report->sections[section])
			print_cells(row->topic, row->state, row->detail);
	}
	printf("\n## %s\n", findings_title(report));
	if (report->findings.count)
		puts("\n| Kind | Severity | Detail |\n|---|---|---|");
	vec_each(finding, &report->findings)
		print_cells(finding->kind, pd_gravity_names[finding->gravity], finding->text);
	puts("\n## Worst effect of an escape\n");
	vec_each(sentence, &report->worst)
		print_marked("", *sentence, "\n");
}

void pd_reports_print_markdown(const struct pd_reports *reports)
{
	vec_each(report, reports) {
		if (report != reports->items)
			putchar('\n');
		print_markdown(report);
	}
}

static void add_row_json(struct json_object *array, const struct pd_report_row *row)
{
	struct json_object *json = pd_json_append_object(array);

	pd_json_add_text(json, "topic", row->topic);
	if (*row->state)
		pd_json_add_text(json, "state", row->state);
	pd_json_add_text(json, "detail", row->detail);
}

static void add_json(struct json_object *json, const struct pd_report *report)
{
	struct json_object *array;

	pd_json_add_text(json, "boundary", report->name);
	pd_json_add_text(json, "subject", report->about);
	pd_json_add_bool(json, "nominal", pd_report_is_nominal(report));
	array = pd_json_add_array(json, "threat");
	vec_each(row, &report->threat)
		add_row_json(array, row);
	for (int section = 0; section < PD_SECTIONS; section++) {
		array = pd_json_add_array(json, sections[section].key);
		vec_each(row, &report->sections[section])
			add_row_json(array, row);
	}
	array = pd_json_add_array(json, "findings");
	vec_each(finding, &report->findings) {
		struct json_object *entry = pd_json_append_object(array);

		pd_json_add_text(entry, "kind", finding->kind);
		pd_json_add_text(entry, "severity", pd_gravity_names[finding->gravity]);
		pd_json_add_bool(entry, "nominal", finding->nominal);
		pd_json_add_text(entry, "detail", finding->text);
	}
	pd_json_add_strings(json, "worst", &report->worst);
}

void pd_reports_print_json(const struct pd_reports *reports)
{
	AUTO_JSON struct json_object *json = json_object_new_object();
	struct json_object *array = pd_json_add_array(json, "reports");

	vec_each(report, reports)
		add_json(pd_json_append_object(array), report);
	pd_json_print(json);
}
