// SPDX-License-Identifier: GPL-2.0-only
/* Tries every rule on the object, by backtracking over the rule's text. */
#include "selftests/reference/reference.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SELECTED_LEVELS 16
#define LONGEST_TEXT 8192

static unsigned char take_character(const char **glob)
{
	const char *at = *glob;

	if (at[0] == '\\' && at[1] == 'x') {
		*glob += 4;
		return strtoul((char[]){at[2], at[3], 0}, NULL, 16);
	}
	*glob += at[0] == '\\' ? 2 : 1;
	return (*glob)[-1];
}

static bool take_class(const char **glob, unsigned char byte)
{
	bool negated = *++*glob == '!', found = false;

	for (*glob += negated; **glob != ']';) {
		unsigned char low = take_character(glob), high = low;

		if (**glob == '-') {
			++*glob;
			high = take_character(glob);
		}
		found |= low <= byte && byte <= high;
	}
	++*glob;
	return found != negated;
}

static bool continues_character(char byte)
{
	return (byte & 0xc0) == 0x80;
}

static bool name_matches(const char *glob, const char *glob_end, const char *name, const char *name_end)
{
	while (glob < glob_end && *glob != '*') {
		bool any_character = *glob == '?' || !strncmp(glob, "[!", 2);

		if (name == name_end || (any_character && continues_character(*name)))
			return false;
		if (*glob == '?')
			glob++;
		else if (*glob == '[' ? !take_class(&glob, *name) : take_character(&glob) != (uint8_t)*name)
			return false;
		for (name++; any_character && continues_character(*name);)
			name++;
	}
	if (glob == glob_end)
		return name == name_end;
	for (; name <= name_end; name++)
		if (name_matches(glob + 1, glob_end, name, name_end))
			return true;
	return false;
}

static bool whole_name_matches(const char *glob, const char *name)
{
	return name_matches(glob, strchr(glob, 0), name, strchr(name, 0));
}

static bool path_matches(const char *glob, const char *path)
{
	const char *glob_end = *glob ? strchrnul(glob + 1, '/') : glob;
	const char *name_end = *path ? strchrnul(path + 1, '/') : path;

	if (!*glob)
		return !*path;
	if (glob_end - glob == 3 && !strncmp(glob, "/**", 3))
		return path_matches(glob_end, path) || (*path && path_matches(glob, name_end));
	return *path && name_matches(glob + 1, glob_end, path + 1, name_end) &&
	       path_matches(glob_end, name_end);
}

/* The first of these characters that is neither escaped nor inside further braces. */
static const char *find(const char *glob, const char *wanted)
{
	for (int depth = 0; *glob && (depth || !strchr(wanted, *glob)); glob += *glob == '\\' ? 2 : 1)
		depth += (*glob == '{') - (*glob == '}');
	return glob;
}

static bool some_spelling(bool (*matches)(const char *, const char *), const char *glob, const char *text)
{
	const char *open = find(glob, "{"), *close;

	if (!*open)
		return matches(glob, text);
	close = find(open + 1, "}");
	for (const char *start = open + 1, *end; start <= close; start = end + 1) {
		char spelling[LONGEST_TEXT];

		end = find(start, ",}");
		snprintf(spelling, sizeof(spelling), "%.*s%.*s%s", (int)(open - glob), glob,
		         (int)(end - start), start, close + 1);
		if (some_spelling(matches, spelling, text))
			return true;
	}
	return false;
}

static bool needs(enum verb verb, enum verb weaker)
{
	return verb == weaker || (verb <= EXECUTE && weaker == READ) || (verb == EXECUTE && weaker == LOAD);
}

static bool verb_matches(const struct rule *rule, const struct object *object)
{
	if (rule->effect == ALLOW)
		return needs(rule->like.verb, object->verb);
	if (rule->effect == QUIET)
		return object->verb == rule->like.verb ||
		       (object->verb == LISTEN && object->sort == PATH && rule->like.verb == WRITE);
	/* Binding a unix socket makes a file. */
	if (object->verb == LISTEN && object->sort == PATH && needs(WRITE, rule->like.verb))
		return true;
	return needs(object->verb, rule->like.verb);
}

static bool within(struct span span, unsigned number)
{
	return span.low <= number && number <= span.high;
}

static bool inet_matches(const struct rule *rule, const struct object *object)
{
	if (rule->like.udp != object->udp || !within(rule->ports, object->port))
		return false;
	if (!rule->like.version)
		return true;
	for (unsigned bit = 0; bit < rule->prefix; bit++)
		if ((rule->like.address[bit / 8] ^ object->address[bit / 8]) & 0x80 >> bit % 8)
			return false;
	return rule->like.version == object->version;
}

bool naive_matches(const struct rule *rule, const struct object *object)
{
	const struct object *like = &rule->like;

	if (!verb_matches(rule, object) || (like->sort != ANY && like->sort != object->sort))
		return false;
	switch (like->sort) {
	case PATH:
		return (!like->owned || object->owned) &&
		       some_spelling(path_matches, rule->glob, object->name);
	case ABSTRACT:
		return some_spelling(whole_name_matches, rule->glob, object->name);
	case INET:
		return inet_matches(rule, object);
	case NODE:
		return like->block == object->block && within(rule->majors, object->major) &&
		       within(rule->minors, object->minor) &&
		       (like->access == EVERY_ACCESS || like->access == object->access);
	default:
		return true;
	}
}

bool naive_finds(const struct boundary *boundary, enum effect effect, const struct object *object)
{
	for (size_t i = 0; i < boundary->rule_count; i++)
		if (boundary->rules[i].effect == effect && naive_matches(&boundary->rules[i], object))
			return true;
	return false;
}

bool naive_allows(const struct boundary *boundary, const struct object *object)
{
	return !naive_finds(boundary, DENY, object) &&
	       (naive_finds(boundary, ALLOW, object) || boundary->default_allow);
}

bool naive_allows_capability(const struct boundary *boundary, unsigned number)
{
	return !(boundary->capabilities[DENY] >> number & 1) &&
	       (boundary->capabilities[ALLOW] >> number & 1 || boundary->default_allow);
}

static bool selects(const struct selector *selector, const struct cgroup *cgroup, size_t level)
{
	char path[LONGEST_TEXT], *end = path;
	bool in_slices = true;

	for (size_t i = 0; i < level; i++) {
		end = stpcpy(stpcpy(end, "/"), cgroup->names[i]);
		in_slices &= i + 1 == level || whole_name_matches("*.slice", cgroup->names[i]);
	}
	if (selector->unit)
		return in_slices &&
		       some_spelling(whole_name_matches, selector->glob, cgroup->names[level - 1]);
	return some_spelling(path_matches, selector->glob, path);
}

size_t naive_instance(const struct boundary *boundary, const struct cgroup *cgroup)
{
	size_t top = 0;

	for (size_t level = 1; level <= cgroup->depth && level <= SELECTED_LEVELS; level++) {
		bool trusted = !cgroup->made_inside || level < cgroup->made_inside;
		/* Whoever can move tasks could pull them in from a hole, unless it is a unit. */
		bool may_be_hole = trusted && boundary->keeps_cgroups_guard;

		for (size_t i = 0; i < boundary->selector_count; i++) {
			const struct selector *selector = &boundary->selectors[i];

			if (!selects(selector, cgroup, level))
				continue;
			/* A confined task may pick a name that is not selected, but cannot step out by one.
			 */
			if (selector->except &&
			    (may_be_hole || (trusted && selector->unit) || !top || top == level))
				return 0;
			if (!selector->except && !top)
				top = level;
		}
	}
	return top;
}
