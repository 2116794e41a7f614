// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/learn/names.h"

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

/* A single digit is more often part of a name than a counter. */
static void add_numbers(struct pd_text *glob, const char *text, size_t length)
{
	for (size_t step; length; text += step, length -= step) {
		size_t digits = strspn(text, DIGITS);

		step = digits < 2 ? 1 : digits;
		pd_text_add(glob, digits < 2 ? text : "[0-9]*", digits < 2 ? 1 : strlen("[0-9]*"));
	}
}

static char *if_changed(struct pd_text *glob, const char *name)
{
	if (glob->count && strcmp(glob->items, name) != 0)
		return pd_text_take(glob);
	pd_text_free(glob);
	return NULL;
}

char *pd_name_any_number(const char *name)
{
	struct pd_text glob = {0};

	if (pd_name_is_plain(name))
		add_numbers(&glob, name, strlen(name));
	return if_changed(&glob, name);
}

/* As in `temp_4711`, whose number grows where random characters would keep their length. */
static bool ends_in_number(const char *word, size_t length)
{
	size_t start = strspn(word, LOWER "_"), digits = strspn(word + start, DIGITS);

	return start + digits == length && (digits > 4 || (digits > 2 && start && word[start - 1] == '_'));
}

char *pd_name_any_temporary(const char *name)
{
	struct pd_text glob = {0};
	size_t length;

	for (const char *word = name; pd_name_is_plain(name) && *word; word += length) {
		bool uuid = strspn(word, DIGITS "abcdef-") >= UUID_LENGTH && word[8] == '-';
		size_t kept;

		length = uuid ? UUID_LENGTH : strspn(word, WORD) ?: 1;
		if (!uuid && (!looks_random(name, word, length) || ends_in_number(word, length))) {
			add_numbers(&glob, word, length);
			continue;
		}
		kept = word == name + (*name == '.') ? fixed_start(word, length) : 0;
		pd_text_add(&glob, word, kept);
		for (size_t i = kept; i < length; i++)
			pd_text_add(&glob, "?", 1);
	}
	return if_changed(&glob, name);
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
