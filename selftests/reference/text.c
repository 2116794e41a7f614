// SPDX-License-Identifier: GPL-2.0-only
/* Random boundaries as YAML, which is all that the product gets to see of them. */
#include "selftests/reference/reference.h"

#include <arpa/inet.h>
#include <string.h>

#define ADDRESS_GUARDS "open-egress: test, metadata: test, raw-devices: test, debug-interfaces: test"
#define OTHER_GUARDS \
	"host-mounts: test, runtime-sockets: test, system-bus: test, " \
	"kernel-control: test, mounts: test, privileges: test, set-id: test, other-processes: test, " \
	"package-install: test, tamper: test"

const char *const verb_words[VERBS] = {"read", "write", "load", "execute", "device", "connect", "listen"};

static const char *span_text(struct span span)
{
	return span.low == span.high ? joined("%u", span.low) : joined("%u-%u", span.low, span.high);
}

static const char *network_text(const struct object *object, unsigned prefix)
{
	char text[INET6_ADDRSTRLEN];
	uint8_t network[16] = {0};

	if (!object->version)
		return "";
	for (unsigned bit = 0; bit < prefix; bit++)
		network[bit / 8] |= object->address[bit / 8] & 0x80 >> bit % 8;
	inet_ntop(object->version == 4 ? AF_INET : AF_INET6, network, text, sizeof(text));
	return joined(" %s/%u", text, prefix);
}

static const char *rule_text(const struct rule *rule)
{
	static const char *const accesses[] = {" ro", "", " make", ""};
	const struct object *like = &rule->like;

	if (rule->spelling)
		return rule->spelling;
	switch (like->sort) {
	case PATH:
		return joined("%s%s",
		              like->verb > EXECUTE ? "unix "
		              : like->owned        ? "owned "
		                                   : "",
		              rule->glob);
	case ABSTRACT:
		return joined("unix @%s", rule->glob);
	case INET:
		return joined("%s%s %s", like->udp ? "udp" : "tcp", network_text(like, rule->prefix),
		              span_text(rule->ports));
	case NODE:
		return joined("%s %s:%s%s", like->block ? "block" : "char", span_text(rule->majors),
		              span_text(rule->minors), accesses[like->access]);
	default:
		return "any";
	}
}

const char *object_text(const struct object *object)
{
	const struct rule exact = {.like = *object,
	                           .glob = object->name,
	                           .prefix = object->version == 6 ? 128 : 32,
	                           .ports = {object->port, object->port},
	                           .majors = {object->major, object->major},
	                           .minors = {object->minor, object->minor}};

	return joined("%s %s", verb_words[object->verb], rule_text(&exact));
}

static unsigned count_lines(const char *text)
{
	unsigned lines = 0;

	for (; (text = strchr(text, '\n')); text++)
		lines++;
	return lines;
}

static const char *add_rules(const char *text, struct boundary *boundary, enum effect effect)
{
	const char *heading = (const char *const[]){"allow:\n", "deny:\n", "audit:\n", "quiet:\n"}[effect];

	for (enum verb verb = 0; verb < VERBS; verb++) {
		const char *key = joined("  %s:\n", verb_words[verb]);

		for (struct rule *rule = boundary->rules; rule < boundary->rules + boundary->rule_count;
		     rule++) {
			if (rule->effect != effect || rule->like.verb != verb)
				continue;
			text = joined("%s%s%s    - '%s'\n", text, heading, key, rule_text(rule));
			rule->line = count_lines(text);
			heading = key = "";
		}
	}
	if (boundary->capabilities[effect])
		text = joined("%s%s  capability:\n", text, heading);
	for (unsigned number = 0; number < 64; number++)
		if (boundary->capabilities[effect] >> number & 1)
			text = joined("%s    - %u\n", text, number);
	return text;
}

static const char *selector_list(const struct boundary *boundary, bool except, bool unit)
{
	const char *list = "";

	for (size_t i = 0; i < boundary->selector_count; i++)
		if (boundary->selectors[i].except == except && boundary->selectors[i].unit == unit)
			list = joined("%s'%s', ", list, boundary->selectors[i].glob);
	return list;
}

const char *boundary_text(struct boundary *boundary, const char *head, bool guarded)
{
	const char *text = joined("version: 1\n%sdefault: %s\nwaive: {%s%s}\n", head,
	                          boundary->default_allow ? "allow" : "deny",
	                          guarded ? ADDRESS_GUARDS : ADDRESS_GUARDS ", " OTHER_GUARDS,
	                          guarded || boundary->keeps_cgroups_guard ? "" : ", cgroups: test");

	if (boundary->selector_count)
		text = joined("%sselect:\n  cgroups: [%s]\n  units: [%s]\n"
		              "  except:\n    cgroups: [%s/init.scope]\n    units: [%s]\n",
		              text, selector_list(boundary, false, false),
		              selector_list(boundary, false, true), selector_list(boundary, true, false),
		              selector_list(boundary, true, true));
	for (enum effect effect = 0; effect < EFFECTS; effect++)
		text = add_rules(text, boundary, effect);
	return text;
}
