/* SPDX-License-Identifier: GPL-2.0-only */
/* Just enough Unicode to read files as editors save them, and to show what the eye would miss. */
#ifndef PADDOCK_UNICODE_H
#define PADDOCK_UNICODE_H

#include "policy-compiler/base/memory.h"

/* The size of the character that starts `text`, or 0 if that is not valid UTF-8. */
size_t pd_utf8_decode(const char *text, size_t length, uint32_t *character);
size_t pd_utf8_count(const char *text, size_t length);

/* Controls, direction marks, and spaces other than U+0020. */
bool pd_is_invisible(uint32_t character);

/*
 * Appends UTF-8 with LF line ends and no byte-order mark. The bytes are UTF-8 or UTF-16.
 * Returns 0, -EILSEQ after appending what precedes invalid UTF-16, or -ENOTSUP if libc has no converter.
 */
int pd_text_add_saved(struct pd_text *text, const char *bytes, size_t length);
/* Appends the bytes, with invisible characters and invalid UTF-8 as `\xNN`. */
void pd_text_add_visible(struct pd_text *text, const char *bytes, size_t length);

#endif
