// SPDX-License-Identifier: GPL-2.0-only
#include "policy-compiler/language/diagnostics.h"

#include "policy-compiler/base/unicode.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define MESSAGE_SIZE 1024
#define EXCERPT_SIDE 100 /* characters shown before and after the column */
#define WORD_SIZE 40
#define MOST_WORDS_LISTED 16

static const char *skip_characters(const char *text, size_t count)
{
	for (; count && *text && *text != '\n'; count--)
		do
			text++;
		while ((*text & 0xc0) == 0x80);
	return text;
}

static void take_excerpt(struct pd_diagnostic *diagnostic, const char *text)
{
	unsigned before = diagnostic->column ? diagnostic->column - 1 : 0;
	unsigned skipped = before > EXCERPT_SIDE ? before - EXCERPT_SIDE : 0;

	for (unsigned line = 1; line < diagnostic->line; line++) {
		text = strchr(text, '\n');
		if (!text)
			return;
		text++;
	}
	text = skip_characters(text, skipped);
	diagnostic->caret = before - skipped;
	if (*text && *text != '\n')
		diagnostic->excerpt =
		        pd_strndup(text, skip_characters(text, diagnostic->caret + EXCERPT_SIDE) - text);
}

static bool is_repeat(const struct pd_diagnostics *diagnostics, struct pd_position at, const char *message)
{
	const char *file = at.source ? at.source->name : "";

	vec_each(earlier, &diagnostics->list)
		if (earlier->line == at.line && earlier->column == at.column &&
		    !strcmp(earlier->message, message) && !strcmp(earlier->file ? earlier->file : "", file))
			return true;
	return false;
}

static void format_bounded(char *message, const char *format, va_list arguments)
        __attribute__((format(printf, 2, 0)));

static void format_bounded(char *message, const char *format, va_list arguments)
{
	if (vsnprintf(message, MESSAGE_SIZE, format, arguments) >= MESSAGE_SIZE)
		memcpy(message + MESSAGE_SIZE - sizeof("..."), "...", sizeof("..."));
}

void pd_diagnose(struct pd_diagnostics *diagnostics, enum pd_severity severity, struct pd_position at,
                 const char *format, ...)
{
	struct pd_diagnostic diagnostic = {.severity = severity, .line = at.line, .column = at.column};
	char message[MESSAGE_SIZE];
	va_list arguments;

	va_start(arguments, format);
	format_bounded(message, format, arguments);
	va_end(arguments);

	diagnostics->last_was_dropped = true;
	if (is_repeat(diagnostics, at, message))
		return;
	if (++diagnostics->count[severity] > PD_MAX_DIAGNOSTICS) {
		diagnostics->omitted++;
		return;
	}
	diagnostics->last_was_dropped = false;
	diagnostic.message = pd_strdup(message);
	if (at.source)
		diagnostic.file = pd_strdup(at.source->name);
	if (at.source && at.source->text && at.line)
		take_excerpt(&diagnostic, at.source->text);
	vec_push(&diagnostics->list, diagnostic);
}

void pd_suggest(struct pd_diagnostics *diagnostics, const char *format, ...)
{
	struct pd_diagnostic *last;
	char message[MESSAGE_SIZE];
	va_list arguments;

	if (diagnostics->last_was_dropped || !diagnostics->list.count)
		return;
	va_start(arguments, format);
	format_bounded(message, format, arguments);
	va_end(arguments);
	last = &diagnostics->list.items[diagnostics->list.count - 1];
	free(last->suggestion);
	last->suggestion = pd_strdup(message);
}

static unsigned least(unsigned a, unsigned b)
{
	return a < b ? a : b;
}

/* Edits that turn one word into the other, a swap of neighbours counting as one. */
static unsigned distance(const char *a, const char *b)
{
	size_t rows = strnlen(a, WORD_SIZE - 1), columns = strnlen(b, WORD_SIZE - 1);
	unsigned cost[WORD_SIZE][WORD_SIZE] = {{0}};

	for (size_t i = 0; i <= rows; i++) {
		for (size_t j = 0; j <= columns; j++) {
			if (!i || !j) {
				cost[i][j] = i + j;
				continue;
			}
			cost[i][j] =
			        least(least(cost[i - 1][j], cost[i][j - 1]) + 1,
			              cost[i - 1][j - 1] + (tolower((unsigned char)a[i - 1]) != b[j - 1]));
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				cost[i][j] = least(cost[i][j], cost[i - 2][j - 2] + 1);
		}
	}
	return cost[rows][columns];
}

const char *pd_nearest_word(const char *wrong, const char *const *words, size_t count)
{
	size_t length = strlen(wrong);
	unsigned best = length < 5 ? 2 : 3;
	const char *nearest = NULL;

	for (size_t i = 0; i < count; i++) {
		unsigned edits;

		if (!words[i])
			continue;
		if (!strcmp(wrong, words[i]))
			return words[i];
		edits = length >= 3 && !strncasecmp(wrong, words[i], length) ? 1 : distance(wrong, words[i]);
		if (edits < best) {
			best = edits;
			nearest = words[i];
		}
	}
	return nearest;
}

void pd_suggest_word(struct pd_diagnostics *diagnostics, const char *wrong, const char *const *words,
                     size_t count)
{
	const char *nearest = pd_nearest_word(wrong, words, count);
	AUTO_TEXT struct pd_text all = {0};
	size_t listed = 0;

	for (size_t i = 0; i < count; i++)
		if (words[i])
			pd_text_printf(&all, "%s%s", listed++ ? ", " : "", words[i]);
	if (nearest)
		pd_suggest(diagnostics, "did you mean '%s'?", nearest);
	else if (listed && listed <= MOST_WORDS_LISTED)
		pd_suggest(diagnostics, "the choices are: %s", all.items);
	else
		pd_suggest(diagnostics, "paddock-boundary(5) lists the choices");
}

const char *pd_severity_name(enum pd_severity severity)
{
	static const char *const names[PD_SEVERITIES] = {"error", "warning", "note"};

	return names[severity];
}

static void add_visible(struct pd_text *text, const char *string)
{
	pd_text_add_visible(text, string, strlen(string));
}

static void format_excerpt(struct pd_text *text, const struct pd_diagnostic *diagnostic)
{
	AUTO_TEXT struct pd_text before = {0};
	const char *excerpt = diagnostic->excerpt;

	pd_text_add_visible(&before, excerpt, skip_characters(excerpt, diagnostic->caret) - excerpt);
	pd_text_printf(text, "%5u | ", diagnostic->line);
	add_visible(text, excerpt);
	pd_text_printf(text, "\n%*s | %*s^\n", snprintf(NULL, 0, "%5u", diagnostic->line), "",
	               (int)pd_utf8_count(before.items, before.count), "");
}

void pd_diagnostic_format(struct pd_text *text, const struct pd_diagnostic *diagnostic, bool colour)
{
	static const char *const colours[PD_SEVERITIES] = {"\033[1;31m", "\033[1;33m", "\033[1;36m"};

	add_visible(text, diagnostic->file ? diagnostic->file : "paddock");
	if (diagnostic->line)
		pd_text_printf(text, ":%u:%u", diagnostic->line, diagnostic->column);
	pd_text_printf(text, ": %s%s:%s ", colour ? colours[diagnostic->severity] : "",
	               pd_severity_name(diagnostic->severity), colour ? "\033[0m" : "");
	add_visible(text, diagnostic->message);
	pd_text_printf(text, "\n");
	if (diagnostic->excerpt)
		format_excerpt(text, diagnostic);
	if (diagnostic->suggestion) {
		pd_text_printf(text, "  hint: ");
		add_visible(text, diagnostic->suggestion);
		pd_text_printf(text, "\n");
	}
}

void pd_diagnostics_free(struct pd_diagnostics *diagnostics)
{
	vec_each(diagnostic, &diagnostics->list) {
		free(diagnostic->file);
		free(diagnostic->message);
		free(diagnostic->excerpt);
		free(diagnostic->suggestion);
	}
	vec_free(&diagnostics->list);
	*diagnostics = (struct pd_diagnostics){0};
}
