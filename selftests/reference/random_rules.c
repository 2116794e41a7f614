// SPDX-License-Identifier: GPL-2.0-only
/* Boundaries, and objects at the edges of their rules. */
#include "selftests/reference/reference.h"

#include <string.h>

#define LAST_PORT 65535
#define LAST_MAJOR 4095
#define LAST_MINOR 1048575

static unsigned random_number(unsigned last)
{
	static const unsigned usual[] = {0, 1, 2, 7, 8, 9, 255, 256};

	if (below(3))
		return usual[below(sizeof(usual) / sizeof(*usual))];
	return below(2) ? last - below(2) : below(last + 1);
}

static struct span random_span(unsigned last)
{
	unsigned one = random_number(last), other = below(2) ? one : random_number(last);

	if (!below(4))
		return (struct span){0, last};
	return one < other ? (struct span){one, other} : (struct span){other, one};
}

static unsigned number_near(struct span span, unsigned last)
{
	const unsigned choices[] = {span.low, span.high, (span.low + span.high) / 2, span.low - 1,
	                            span.high + 1};
	unsigned number = choices[below(below(2) ? 3 : 5)];

	return number > last ? random_number(last) : number;
}

/* Addresses start with 10 or fd, which keeps clear of those that are folded or guarded. */
static void random_inet(struct rule *rule)
{
	static const uint8_t bytes[] = {0, 0, 0, 1, 128, 255};
	struct object *like = &rule->like;
	unsigned bits;

	like->udp = below(2);
	like->version = (const unsigned[]){0, 4, 4, 6, 6}[below(5)];
	bits = like->version == 6 ? 128 : 32;
	rule->prefix = below(3) ? 8 + below(bits - 7) : below(4) ? bits : 0;
	for (unsigned i = 0; i < bits / 8; i++)
		like->address[i] = i ? bytes[below(sizeof(bytes))] : bits == 32 ? 10 : 0xfd;
	rule->ports = random_span(LAST_PORT);
}

static struct rule random_rule(const char *root, enum verb favourite)
{
	struct rule rule = {.effect = below(2) ? ALLOW : below(4) ? DENY : AUDIT + below(2)};
	struct object *like = &rule.like;

	like->verb = below(2) ? favourite : below(VERBS);
	if (like->verb == DEVICE) {
		like->sort = NODE;
		like->block = below(2);
		like->access = below(2) ? EVERY_ACCESS : rule.effect == ALLOW ? OPEN_TO_READ : MAKE_NODE;
		rule.majors = random_span(LAST_MAJOR);
		rule.minors = random_span(LAST_MINOR);
	} else if (like->verb > DEVICE && below(3)) {
		like->sort = INET;
		random_inet(&rule);
	} else if (like->verb > DEVICE && below(2)) {
		like->sort = ABSTRACT;
		rule.glob = random_name_glob(true, &like->name);
	} else {
		like->sort = PATH;
		like->owned = like->verb <= EXECUTE && !below(5);
		rule.glob = joined("%s%s", root, random_path_glob(true, &like->name));
	}
	return rule;
}

void random_rules(struct boundary *boundary, const char *root)
{
	enum verb favourite = below(VERBS);

	*boundary = (struct boundary){.default_allow = !below(3)};
	boundary->rule_count = 1 + below(below(8) ? 16 : MAX_RULES / 2);
	for (size_t i = 0; i < boundary->rule_count; i++) {
		struct rule *rule = &boundary->rules[i];

		*rule = random_rule(root, favourite);
		/* Rules that share a start make the automata branch far from their roots. */
		if (i && rule->like.sort == PATH && rule[-1].like.sort == PATH && !below(3) &&
		    strlen(rule[-1].glob) < strlen(root) + 12) {
			rule->glob = joined("%s%s", rule[-1].glob, rule->glob + strlen(root));
			rule->like.name = joined("%s%s", rule[-1].like.name, rule->like.name);
		}
	}
	if (!below(10))
		boundary->rules[boundary->rule_count++] =
		        (struct rule){.effect = below(EFFECTS), .like = {.verb = below(VERBS), .sort = ANY}};
}

void random_floating_rules(struct boundary *boundary, const char *root)
{
	const enum effect effects[] = {below(2) ? ALLOW : DENY, below(EFFECTS)};
	const bool sockets = !below(4);
	const enum verb verbs[] = {sockets ? CONNECT : below(DEVICE),
	                           sockets ? CONNECT + below(2) : below(DEVICE)};

	*boundary = (struct boundary){.default_allow = !below(3), .rule_count = 20 + below(12)};
	for (struct rule *rule = boundary->rules; rule < boundary->rules + boundary->rule_count; rule++) {
		bool odd = !below(5);

		*rule = (struct rule){.effect = effects[odd], .like.verb = verbs[odd]};
		rule->like.sort = sockets ? ABSTRACT : PATH;
		rule->like.owned = !sockets && !below(20);
		if (!below(12))
			*rule = random_rule(root, verbs[0]);
		else if (sockets)
			rule->glob = random_word_glob(&rule->like.name);
		else
			rule->glob = joined("%s%s", root, random_floating_glob(&rule->like.name));
	}
}

static void move_address(struct object *object, const struct rule *rule)
{
	unsigned bits, bit;

	if (!object->version) {
		object->version = below(2) ? 4 : 6;
		object->address[0] = object->version == 4 ? 10 : 0xfd;
	}
	bits = object->version == 6 ? 128 : 32;
	bit = below(2) ? rule->prefix - below(2) : below(bits);
	if (bit >= 8 && bit < bits)
		object->address[bit / 8] ^= 0x80 >> bit % 8;
	object->udp ^= !below(8);
	object->port = number_near(rule->ports, LAST_PORT);
}

struct object random_object(const struct boundary *boundary, const char *root)
{
	struct rule rule = boundary->rules[below(boundary->rule_count)];
	struct object object;

	if (rule.like.sort == ANY || !below(10))
		rule = random_rule(root, rule.like.verb);
	object = rule.like;
	if (object.sort == PATH) {
		const struct object *other = &boundary->rules[below(boundary->rule_count)].like;

		object.name = path_near(object.name);
		if (other->sort == PATH && !below(3))
			object.name = joined("%s%s", object.name, other->name);
		object.name = joined("%s%s", root, object.name);
		object.verb = below(3) ? object.verb : below(6) ? below(DEVICE) : CONNECT + below(2);
		object.owned = below(2);
	} else if (object.sort == ABSTRACT) {
		const struct object *other = &boundary->rules[below(boundary->rule_count)].like;

		object.name = below(2) ? object.name : name_near(object.name);
		if (other->sort == ABSTRACT && !below(4))
			object.name = joined("%.50s%.50s", object.name, other->name);
	} else if (object.sort == INET) {
		move_address(&object, &rule);
	} else {
		object.block ^= !below(8);
		object.major = number_near(rule.majors, LAST_MAJOR);
		object.minor = number_near(rule.minors, LAST_MINOR);
		object.access = below(EVERY_ACCESS);
	}
	return object;
}

static struct selector random_selector(bool except)
{
	static const char *const units[][2] = {
	        {"a.service", "a.service"}, {"a@*.service", "a@b.service"}, {"*.slice", "b.slice"},
	        {"a*.slice", "a.slice"},    {"{a,b}.scope", "b.scope"},     {"?.s[a-e]*", "c.service"},
	};
	struct selector selector = {.unit = !below(3), .except = except};
	size_t unit = below(sizeof(units) / sizeof(*units));

	if (!selector.unit) {
		selector.glob = random_path_glob(false, &selector.example);
		return selector;
	}
	selector.glob = units[unit][0];
	selector.example = joined("/%s", units[unit][1]);
	for (unsigned slices = below(8) ? below(3) : 13 + below(4); slices--;)
		selector.example = joined("/%c.slice%s", below(4) ? 'c' : 'a', selector.example);
	return selector;
}

void random_selectors(struct boundary *boundary)
{
	*boundary = (struct boundary){.selector_count = 1 + below(MAX_SELECTORS)};
	boundary->keeps_cgroups_guard = below(2);
	for (size_t i = 0; i < boundary->selector_count; i++)
		boundary->selectors[i] = random_selector(i && below(2));
}

void random_floating_selectors(struct boundary *boundary)
{
	*boundary = (struct boundary){.selector_count = 1 + below(below(4) ? 2 : MAX_SELECTORS)};
	boundary->keeps_cgroups_guard = below(2);
	for (size_t i = 0; i < boundary->selector_count; i++) {
		struct selector *selector = &boundary->selectors[i];

		*selector = (struct selector){.unit = below(3), .except = i && below(2)};
		if (selector->unit) {
			selector->glob = joined("%s.service", random_word_glob(&selector->example));
			selector->example =
			        joined("%s/%s.service", below(2) ? "/c.slice" : "", selector->example);
		} else {
			selector->glob = random_floating_glob(&selector->example);
		}
	}
}

struct cgroup random_cgroup(const struct boundary *boundary)
{
	const struct selector *selectors = boundary->selectors;
	const char *start = path_near(selectors[below(boundary->selector_count)].example);
	char *path =
	        joined("%s%s", start, below(2) ? selectors[below(boundary->selector_count)].example : "");
	struct cgroup cgroup = {0};

	for (path++; path && cgroup.depth < MAX_LEVELS;)
		cgroup.names[cgroup.depth++] = strsep(&path, "/");
	cgroup.made_inside = below(4) ? 0 : 1 + below(cgroup.depth);
	return cgroup;
}
