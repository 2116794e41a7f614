// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/learn/names.h"

#include "policy-compiler/language/words.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#define DIGITS "0123456789"
#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define WORD LOWER UPPER DIGITS "_"
/* Random characters from mkstemp(3), and from Python, which uses no capitals. */
#define C_RANDOM 6
#define PYTHON_RANDOM 8
#define LONGEST_PREFIXED 24
#define UUID_LENGTH 36
#define SHORTEST_DIGEST 7
#define SHORTEST_TOKEN 16
#define ALNUM LOWER UPPER DIGITS

/* What each byte of a name is taken for. */
enum part {
	FIXED,
	NUMBER,
	RANDOM, /* of a word that keeps its length */
	HEX,    /* of a number that does not */
	UPPER_HEX,
	CALENDAR, /* of the short name of a month or day */
};

bool pd_name_is_plain(const char *name)
{
	return !name[strspn(name, WORD ".+-@=#~")];
}

static bool has_any(const char *word, size_t length, const char *characters)
{
	return strcspn(word, characters) < length;
}

static bool looks_random(const char *name, const char *word, size_t length)
{
	bool letters = has_any(word, length, LOWER UPPER);

	if (length < C_RANDOM)
		return false;
	/* Python's default, mktemp(1)'s and the compiler's. */
	if ((!strncmp(word, "tmp", 3) && length == 3 + PYTHON_RANDOM) ||
	    (word == name + 4 && !strncmp(name, "tmp.", 4)) ||
	    (!strncmp(word, "cc", 2) && length == 2 + C_RANDOM))
		return true;
	for (size_t i = 0; i + 5 <= length; i++)
		if (strspn(word + i, "bcdfghjklmnpqrstvwxz") >= 5)
			return true;
	return has_any(word + 1, length - 1, UPPER) || (letters && has_any(word, length, DIGITS));
}

/* The lower-case letters that start a name are mostly its maker's, unless they are part of a digest. */
static size_t fixed_start(const char *word, size_t length)
{
	size_t random = has_any(word, length, UPPER) ? C_RANDOM : PYTHON_RANDOM,
	       letters = strspn(word, LOWER);

	if (!strncmp(word, "cc", 2) && length == 2 + C_RANDOM)
		return 2;
	if (length < random || length > LONGEST_PREFIXED || strspn(word, DIGITS "abcdef") >= length)
		return 0;
	return letters < length - random ? letters : length - random;
}

/* As in `temp_4711`, whose number grows where random characters would keep their length. */
static bool ends_in_number(const char *word, size_t length)
{
	size_t start = strspn(word, LOWER "_"), digits = strspn(word + start, DIGITS);

	return start + digits == length && (digits > 4 || (digits > 2 && start && word[start - 1] == '_'));
}

static bool is_unmarked(const char *parts, size_t length)
{
	return !length || (*parts == FIXED && !memcmp(parts, parts + 1, length - 1));
}

/* Each of these looks at one run of characters, and marks what varies in it. */
typedef void marker(const char *name, const char *word, size_t length, char *parts);

static void mark_runs(const char *name, const char *characters, marker *mark, char *parts)
{
	for (size_t at = 0, length; name[at]; at += length ?: 1) {
		length = strspn(name + at, characters);
		if (length && is_unmarked(parts + at, length))
			mark(name, name + at, length, parts + at);
	}
}

static void mark_uuids(const char *name, char *parts)
{
	static const char shape[] = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";

	for (; *name; name++, parts++) {
		size_t i = 0;

		while (shape[i] && (shape[i] == '-' ? name[i] == '-' : isxdigit((unsigned char)name[i])))
			i++;
		if (!shape[i])
			memset(parts, RANDOM, UUID_LENGTH);
	}
}

static void mark_digest(const char *name, const char *word, size_t length, char *parts)
{
	bool lower = strspn(word, DIGITS "abcdef") == length, upper = strspn(word, DIGITS "ABCDEF") == length;
	bool whole_words = length % 8 == 0, decimal = lower && upper;

	/* Names such as ab/cdef spread files over directories. */
	if (length == 2 && strlen(name) == 2 && lower && !decimal && has_any(word, length, DIGITS))
		memset(parts, RANDOM, length);
	/* By chance a digest may have no letter, or no digit. */
	if ((!lower && !upper) || length < SHORTEST_DIGEST || (decimal && (!whole_words || length == 8)))
		return;
	memset(parts, whole_words ? RANDOM : lower ? HEX : UPPER_HEX, length);
}

/* People write a capital only at the start of a word, and digits together. */
static bool is_jumbled(const char *word, size_t length)
{
	size_t changes = 0;

	for (size_t i = 1; i < length; i++) {
		unsigned char before = word[i - 1], here = word[i];

		changes += isalnum(before) && isalnum(here) &&
		           ((islower(before) && isupper(here)) || !isdigit(before) != !isdigit(here));
	}
	return length >= C_RANDOM && changes >= 2 && 5 * changes >= length;
}

/* Base 64 for URLs has dashes and underscores anywhere, whereas words between them would be plain ones. */
static void mark_token(const char *name, const char *word, size_t length, char *parts)
{
	size_t start = strspn(word, LOWER);

	(void)name;
	start = start > 2 && start < length && strchr("-_", word[start]) ? start + 1 : 0;
	if (length - start >= SHORTEST_TOKEN && has_any(word + start, length - start, LOWER) &&
	    has_any(word + start, length - start, UPPER) && is_jumbled(word + start, length - start))
		memset(parts + start, RANDOM, length - start);
}

static void mark_random(const char *name, const char *word, size_t length, char *parts)
{
	size_t kept = word == name + (*name == '.') ? fixed_start(word, length) : 0;

	memset(parts + kept, RANDOM, length - kept);
}

static void mark_jumbled(const char *name, const char *word, size_t length, char *parts)
{
	if (is_jumbled(word, length))
		mark_random(name, word, length, parts);
}

static void mark_temporary(const char *name, const char *word, size_t length, char *parts)
{
	if (looks_random(name, word, length) && !ends_in_number(word, length))
		mark_random(name, word, length, parts);
}

static void mark_calendar(const char *name, const char *word, size_t length, char *parts)
{
	static const char names[] = "JanFebMarAprMayJunJulAugSepOctNovDecMonTueWedThuFriSatSun";

	for (const char *known = names; length == 3 && *known && strpbrk(name, DIGITS); known += 3)
		if (!strncmp(word, known, 3))
			memset(parts, CALENDAR, length);
}

/* A single digit beside a letter is more often part of a name, as in mp3, than a counter. */
static void mark_number(const char *name, const char *word, size_t length, char *parts)
{
	if (length > 1 ||
	    !((word > name && isalpha((unsigned char)word[-1])) || isalpha((unsigned char)word[1])))
		memset(parts, NUMBER, length);
}

/* Some characters are escaped only at the start or the end of a name, so the piece is set between others. */
static void add_fixed(struct pd_text *glob, const char *piece, size_t length, bool last)
{
	AUTO_FREE char *padded = pd_format("/%.*s%s", (int)length, piece, last ? "" : "x");
	AUTO_TEXT struct pd_text words = {0};

	pd_word_path(&words, padded, strlen(padded));
	pd_text_add(glob, words.items + 1, words.count - (last ? 1 : 2));
}

static void add_varying(struct pd_text *glob, enum part part, size_t length, bool *starred)
{
	static const char *const globs[] = {
	        [NUMBER] = "[0-9]*",
	        [HEX] = "[0-9a-f][0-9a-f][0-9a-f][0-9a-f]*",
	        [UPPER_HEX] = "[0-9A-F][0-9A-F][0-9A-F][0-9A-F]*",
	        [CALENDAR] = "[A-Z][a-z][a-z]",
	};
	/* Each `?` after a `*` can double the tables. */
	const char *text = part != RANDOM ? globs[part] : *starred ? "?*" : NULL;

	for (size_t i = 0; !text && i < length; i++)
		pd_text_add(glob, "?", 1);
	if (text)
		pd_text_add(glob, text, strlen(text));
	*starred |= text && strchr(text, '*');
}

static char *glob_of(const char *name, bool temporary)
{
	size_t size = strlen(name);
	AUTO_FREE char *parts = pd_alloc(size + 1, 1);
	struct pd_text glob = {0};
	bool starred = false;

	mark_uuids(name, parts);
	mark_runs(name, ALNUM, mark_digest, parts);
	mark_runs(name, LOWER UPPER, mark_calendar, parts);
	mark_runs(name, WORD "-", mark_token, parts);
	if (temporary)
		mark_runs(name, WORD, mark_temporary, parts);
	mark_runs(name, ALNUM, mark_jumbled, parts);
	mark_runs(name, DIGITS, mark_number, parts);
	if (is_unmarked(parts, size))
		return NULL;
	for (size_t start = 0, end = 0; start < size; start = end) {
		while (end < size && parts[end] == parts[start])
			end++;
		if (parts[start] == FIXED)
			add_fixed(&glob, name + start, end - start, end == size);
		else
			add_varying(&glob, parts[start], end - start, &starred);
	}
	return pd_text_take(&glob);
}

char *pd_name_any_generated(const char *name)
{
	return glob_of(name, false);
}

char *pd_name_any_temporary(const char *name)
{
	return glob_of(name, true);
}

/* Python tries a temporary directory with such a file. About one name in twenty reads like a word. */
char *pd_name_any_fleeting(const char *name)
{
	bool all_random = strlen(name) == PYTHON_RANDOM && !name[strspn(name, LOWER DIGITS "_")];

	return pd_name_any_temporary(name) ?: all_random ? pd_strdup("????????") : NULL;
}

const char *pd_name_extension(const char *name)
{
	const char *dot = strrchr(name, '.');

	return dot && dot != name && pd_name_is_plain(dot) ? dot : "";
}

char *pd_name_any_version(const char *name)
{
	const char *suffix = strstr(name, ".so"), *dash = strrchr(name, '-');

	if (!suffix || !pd_name_is_plain(name))
		return NULL;
	if (suffix[3] == '.' && isdigit((unsigned char)suffix[4]))
		return pd_format("%.*s.so.*", (int)(suffix - name), name);
	if (!suffix[3] && dash && isdigit((unsigned char)dash[1]) &&
	    dash + 1 + strspn(dash + 1, DIGITS ".") == suffix + 1)
		return pd_format("%.*s-[0-9]*.so", (int)(dash - name), name);
	return NULL;
}

bool pd_name_suggests_secret(const char *name)
{
	static const char *const globs[] = {
	        ".ssh",  ".gnupg",   ".aws",      ".azure",       ".kube",   ".docker", ".config",
	        ".git",  ".netrc",   ".pgpass",   ".npmrc",       ".pypirc", "*.env",   ".env*",
	        "id_*",  "*shadow*", "*secret*",  "*credential*", "*passw*", "*token*", "*private*",
	        "*.key", "*_key",    "keys",      "*.pem",        "*.p12",   "*.pfx",   "*.keytab",
	        "*.jks", "*.kdbx",   "*_history",
	};

	for (size_t i = 0; i < ARRAY_SIZE(globs); i++)
		if (!fnmatch(globs[i], name, FNM_CASEFOLD))
			return true;
	return false;
}
