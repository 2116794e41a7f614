/* SPDX-License-Identifier: GPL-2.0-only */
/* Errors, warnings and notes about boundary files, each with its place. */
#ifndef PADDOCK_DIAGNOSTICS_H
#define PADDOCK_DIAGNOSTICS_H

#include "policy-compiler/language/model.h"

#include <errno.h>

/* Of each severity. Further ones are only counted. */
#define PD_MAX_DIAGNOSTICS 50

enum pd_severity {
	PD_SEVERITY_ERROR,
	PD_SEVERITY_WARNING,
	PD_SEVERITY_NOTE,
	PD_SEVERITIES,
};

/* The strings are raw: they may hold any byte that the user wrote. */
struct pd_diagnostic {
	enum pd_severity severity;
	char *file;            /* NULL when it is about no file */
	unsigned line, column; /* 0 when it is about the whole file */
	char *message;
	char *excerpt;    /* the source line, or the part of it around the column; may be NULL */
	unsigned caret;   /* characters of the excerpt before the column */
	char *suggestion; /* may be NULL */
};

/* All zeroes is empty. */
struct pd_diagnostics {
	VEC(struct pd_diagnostic) list;
	size_t count[PD_SEVERITIES];
	size_t omitted;
	bool last_was_dropped;
};

/* A repeat of an earlier one is dropped, since several boundaries may include one file. */
void pd_diagnose(struct pd_diagnostics *diagnostics, enum pd_severity severity, struct pd_position at,
                 const char *format, ...) PRINTF_LIKE(4);
/* Gives the latest diagnostic its suggestion. */
void pd_suggest(struct pd_diagnostics *diagnostics, const char *format, ...) PRINTF_LIKE(2);
/* The word that `wrong` is likeliest to stand for, or NULL if none is near. NULL entries are skipped. */
const char *pd_nearest_word(const char *wrong, const char *const *words, size_t count);
/* Suggests that word, or else lists them if they are few. */
void pd_suggest_word(struct pd_diagnostics *diagnostics, const char *wrong, const char *const *words,
                     size_t count);

/* These evaluate to -EINVAL, so that a parser can return them. */
#define pd_error(diagnostics, at, ...) (pd_diagnose(diagnostics, PD_SEVERITY_ERROR, at, __VA_ARGS__), -EINVAL)
#define pd_error_with(diagnostics, at, suggestion, ...) \
	(pd_diagnose(diagnostics, PD_SEVERITY_ERROR, at, __VA_ARGS__), \
	 pd_suggest(diagnostics, "%s", suggestion), -EINVAL)

#define pd_warn_with(diagnostics, at, suggestion, ...) \
	(pd_diagnose(diagnostics, PD_SEVERITY_WARNING, at, __VA_ARGS__), \
	 pd_suggest(diagnostics, "%s", suggestion))

/* Where the errors about one piece of text go. */
struct pd_error_place {
	struct pd_diagnostics *diagnostics;
	struct pd_position at;
};

#define pd_wrong(place, suggestion, ...) \
	pd_error_with((place)->diagnostics, (place)->at, suggestion, __VA_ARGS__)

/* Reading on would show the user nothing more. */
static inline bool pd_diagnostics_full(const struct pd_diagnostics *diagnostics)
{
	return diagnostics->count[PD_SEVERITY_ERROR] >= PD_MAX_DIAGNOSTICS;
}

const char *pd_severity_name(enum pd_severity severity);
/* Appends `FILE:LINE:COLUMN: error: ...`, the line, a caret and the suggestion, safe for a terminal. */
void pd_diagnostic_format(struct pd_text *text, const struct pd_diagnostic *diagnostic, bool colour);
void pd_diagnostics_free(struct pd_diagnostics *diagnostics);

#endif
