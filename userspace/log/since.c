// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/log/since.h"

#include "policy-compiler/base/memory.h"

#include <ctype.h>
#include <string.h>
#include <time.h>

#define DIGITS "0123456789"
#define MOST_DIGITS 9
#define SECOND 1000

static const char *skip_spaces(const char *text)
{
	return text + strspn(text, " \t");
}

static bool is_only(const char *text, const char *word)
{
	text = skip_spaces(text);
	return !strncasecmp(text, word, strlen(word)) && !*skip_spaces(text + strlen(word));
}

/* Any start of a unit's name will do. `M` is months to journalctl, so capitals are not guessed at. */
static int64_t unit_seconds(const char *word, size_t length)
{
	static const struct {
		const char *name;
		int64_t seconds;
	} units[] = {{"seconds", 1},  {"secs", 1},   {"minutes", 60}, {"mins", 60},
	             {"hours", 3600}, {"hrs", 3600}, {"days", 86400}, {"weeks", 604800}};

	for (size_t i = 0; length && i < ARRAY_SIZE(units); i++)
		if (!strncmp(word, units[i].name, length))
			return units[i].seconds;
	return 0;
}

/* `10m`, `-10m`, `1h30m` or `2 hours ago`. */
static bool parse_span(const char *text, int64_t now, int64_t *since)
{
	text += *text == '-';
	do {
		size_t digits = strspn(text, DIGITS);
		const char *unit = skip_spaces(text + digits);
		size_t letters = strspn(unit, "abcdefghijklmnopqrstuvwxyz");
		int64_t seconds = unit_seconds(unit, letters);

		if (!digits || digits > MOST_DIGITS || !seconds)
			return false;
		now -= strtoll(text, NULL, 10) * seconds * SECOND;
		now = now < 0 ? 0 : now;
		text = skip_spaces(unit + letters);
	} while (*text && !is_only(text, "ago"));
	*since = now;
	return true;
}

/* These return what follows, or NULL. `parts` starts as the last midnight. */
static const char *take_day(const char *text, struct tm *parts)
{
	struct tm checked;

	if (!strncasecmp(text, "today", strlen("today")))
		return text + strlen("today");
	if (!strncasecmp(text, "yesterday", strlen("yesterday"))) {
		parts->tm_mday--;
		return text + strlen("yesterday");
	}
	if (strspn(text, DIGITS) != strlen("2026"))
		return text;
	text = strptime(text, "%Y-%m-%d", parts);
	/* The 30th of February would move on into March. */
	checked = *parts;
	timegm(&checked);
	return text && checked.tm_mday == parts->tm_mday ? text + (*text == 'T' && text[1]) : NULL;
}

static const char *take_time(const char *text, struct tm *parts, int *milliseconds)
{
	text = strptime(text, "%H:%M", parts);
	if (!text || *text != ':')
		return text;
	text = strptime(text, ":%S", parts);
	if (!text || *text != '.')
		return text;
	for (int weight = SECOND / 10; isdigit((unsigned char)*++text); weight /= 10)
		*milliseconds += weight * (*text - '0');
	return text;
}

static bool parse_moment(const char *text, int64_t now, int64_t *since)
{
	time_t seconds = now / SECOND;
	struct tm parts = {0}, zone = {0};
	int milliseconds = 0;

	localtime_r(&seconds, &parts);
	parts.tm_hour = parts.tm_min = parts.tm_sec = 0;
	parts.tm_isdst = -1;
	text = take_day(text, &parts);
	if (text && isdigit((unsigned char)*skip_spaces(text)))
		text = take_time(skip_spaces(text), &parts, &milliseconds);
	else if (text && *skip_spaces(text))
		return false;
	if (!text)
		return false;
	if (!*skip_spaces(text))
		seconds = mktime(&parts);
	else if (is_only(text, "UTC") || ((text = strptime(text, "%z", &zone)) && !*skip_spaces(text)))
		seconds = timegm(&parts) - zone.tm_gmtoff;
	else
		return false;
	*since = seconds * SECOND + milliseconds;
	return true;
}

bool pd_since_parse(const char *text, int64_t now, int64_t *since)
{
	text = skip_spaces(text);
	if (is_only(text, "now"))
		return parse_span("0s", now, since);
	return *text && (parse_span(text, now, since) || parse_moment(text, now, since));
}
