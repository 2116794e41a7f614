// SPDX-License-Identifier: GPL-2.0-only
#include "policy-compiler/tables/lower.h"

#include "bpf-lsm/match/evaluate.h"
#include "policy-compiler/language/rights.h"
#include "policy-compiler/language/verb_classes.h"
#include "policy-compiler/tables/block.h"
#include "policy-compiler/tables/clauses.h"
#include "policy-compiler/tables/networks.h"

static const struct pd_range everything = {0, UINT32_MAX};

struct lowering {
	struct pd_builder *builder;
	struct pd_block_patterns *patterns;
	struct pd_rule *rule;
	uint32_t origin;
	bool only_visible;
};

static void confine_to_program(struct pd_wide_entry *entry, unsigned program)
{
	if (entry->effect == PD_LIFT) {
		entry->effect = PD_PROGRAM_LIFT;
		entry->program = program;
		return;
	}
	if (entry->effect == PD_ALLOW || entry->effect == PD_DENY)
		entry->effect = entry->effect == PD_ALLOW ? PD_PROGRAM_ALLOW : PD_PROGRAM_DENY;
	entry->guard = program;
}

static uint32_t add_clause(const struct lowering *lowering, uint8_t conditions)
{
	struct pd_rule *rule = lowering->rule;
	uint16_t rights = pd_rule_rights(rule);
	bool guarded = rule->effect == PD_GUARD || rule->effect == PD_LIFT;
	bool on_files = pd_verb_takes_files(rule->verb);
	struct pd_clause clause = {
	        .entry = {.origin = lowering->origin,
	                  .rights = rights,
	                  .effect = rule->effect,
	                  .conditions = conditions,
	                  .guard = guarded ? rule->guard : 0},
	        .own_right = on_files ? pd_verb_right(rule->verb) : rights & -rights,
	        .on_files = on_files,
	        .rule = lowering->origin ? rule : NULL,
	};

	if (rule->program)
		confine_to_program(&clause.entry, rule->program);
	return pd_builder_add_clause(lowering->builder, clause);
}

static void add_key(const struct lowering *lowering, enum pd_space space, const struct pd_range *ranges,
                    size_t count)
{
	uint32_t clause = add_clause(lowering, lowering->rule->conditions);

	pd_number_add_key(&lowering->patterns->spaces[space], ranges, count, clause);
}

static void lower_paths(const struct lowering *lowering)
{
	uint32_t clause = 0;
	int conditions = -1;

	vec_each(path, &lowering->rule->object.paths) {
		bool host = path->view == PD_VIEW_HOST;
		uint32_t key[] = {path->view, host ? path->device : 0, path->magic,
		                  host ? path->root_generation : 0};
		uint32_t root = 0;

		if (lowering->only_visible && path->view != PD_VIEW_VISIBLE)
			continue;
		if (path->view != PD_VIEW_VISIBLE)
			root = 1 + pd_intern(&lowering->patterns->file_systems, key, ARRAY_SIZE(key));
		if (path->conditions != conditions)
			clause = add_clause(lowering, path->conditions);
		conditions = path->conditions;
		if (pd_builder_spend(lowering->builder, 4 * strlen(path->glob)))
			pd_path_automaton_add(&lowering->patterns->paths, root, NULL, path->glob, clause);
	}
}

static void add_network(const struct lowering *lowering, unsigned version, const uint32_t *address,
                        unsigned prefix)
{
	const struct pd_rule *rule = lowering->rule;
	enum pd_space space = pd_space_of(rule->verb, version == 4 ? PD_KIND_INET4 : PD_KIND_INET6);
	struct pd_range ranges[PD_KEY_WORDS];

	if (rule->effect == PD_RESOLVER)
		space = version == 4 ? PD_SPACE_RESOLVER4 : PD_SPACE_RESOLVER6;
	add_key(lowering, space, ranges, pd_network_key(ranges, &rule->object, version, address, prefix));
}

static void lower_inet(const struct lowering *lowering)
{
	static const uint32_t wildcard[4] = {0};
	const struct pd_rule *rule = lowering->rule;
	unsigned version = rule->object.inet.version;

	if (!version) {
		add_network(lowering, 4, wildcard, 0);
		add_network(lowering, 6, wildcard, 0);
		return;
	}
	add_network(lowering, version, rule->object.inet.address, rule->object.inet.prefix);
	if (pd_rule_grants(rule) || rule->effect == PD_RESOLVER || rule->verb == PD_ACCEPT)
		return;
	/* The wildcard address stands for any local one, so it may be the denied one. `::` takes IPv4 too. */
	if (version == 4)
		add_network(lowering, 4, wildcard, 32);
	if (version == 6 || rule->verb == PD_LISTEN)
		add_network(lowering, 6, wildcard, 128);
}

static void lower_peer(const struct lowering *lowering, enum pd_peer type, const char *boundary,
                       struct pd_range ports)
{
	struct pd_range ranges[] = {
	        {lowering->rule->verb, lowering->rule->verb}, everything, everything, everything, ports,
	};

	if (type != PD_PEER_UNKNOWN)
		ranges[1] = (struct pd_range){type, type};
	if (type == PD_PEER_BOUNDARY) {
		uint64_t id = pd_boundary_id(boundary);

		ranges[2] = (struct pd_range){id >> 32, id >> 32};
		ranges[3] = (struct pd_range){(uint32_t)id, (uint32_t)id};
	}
	if (ports.low == 0 && ports.high >= UINT16_MAX)
		ranges[4] = everything;
	add_key(lowering, PD_SPACE_PEER, ranges, ARRAY_SIZE(ranges));
}

static void lower_any_file(const struct lowering *lowering)
{
	uint32_t clause = add_clause(lowering, 0);

	pd_path_automaton_add(&lowering->patterns->paths, 0, NULL, "/**", clause);
	vec_push(&lowering->patterns->memfd, clause);
	if (lowering->rule->effect != PD_ALLOW)
		vec_push(&lowering->patterns->foreign, clause);
}

static void lower_any(const struct lowering *lowering)
{
	enum pd_verb verb = lowering->rule->verb;

	if (pd_verb_takes_files(verb)) {
		lower_any_file(lowering);
		return;
	}
	if (!pd_verb_takes_peers(verb))
		add_key(lowering, pd_space_of(verb, PD_KIND_INET4), NULL, 0);
	if (pd_verb_takes_addresses(verb))
		add_key(lowering, pd_space_of(verb, PD_KIND_INET6), NULL, 0);
	if (pd_verb_takes_sockets(verb)) {
		add_key(lowering, pd_space_of(verb, PD_KIND_UNIX_ABSTRACT), NULL, 0);
		pd_path_automaton_add(&lowering->patterns->paths, 0, NULL, "/**", add_clause(lowering, 0));
	}
	if (verb == PD_CONNECT || pd_verb_takes_peers(verb))
		lower_peer(lowering, PD_PEER_UNKNOWN, NULL, everything);
}

static void lower_abstract(const struct lowering *lowering)
{
	enum pd_space space = pd_space_of(lowering->rule->verb, PD_KIND_UNIX_ABSTRACT);
	uint32_t clause = add_clause(lowering, 0);

	lowering->patterns->spaces[space].order = pd_clause_order(lowering->builder);
	vec_each(glob, &lowering->rule->object.abstract)
		if (pd_builder_spend(lowering->builder, 50 * strlen(*glob)))
			pd_number_add_glob(&lowering->patterns->spaces[space], *glob, strlen(*glob), clause);
}

void pd_lower_rule(struct pd_builder *builder, struct pd_block_patterns *patterns, struct pd_rule *rule,
                   uint32_t origin, bool only_visible)
{
	const struct lowering lowering = {builder, patterns, rule, origin, only_visible};
	const struct pd_object *object = &rule->object;

	switch (object->type) {
	case PD_OBJECT_ANY:
		lower_any(&lowering);
		break;
	case PD_OBJECT_PATHS:
		lower_paths(&lowering);
		break;
	case PD_OBJECT_MEMFD:
		vec_push(&patterns->memfd, add_clause(&lowering, 0));
		break;
	case PD_OBJECT_FOREIGN:
		vec_push(&patterns->foreign, add_clause(&lowering, 0));
		break;
	case PD_OBJECT_ABSTRACT:
		lower_abstract(&lowering);
		break;
	case PD_OBJECT_DEVICE:
		add_key(&lowering, PD_SPACE_DEVICE,
		        (const struct pd_range[]){object->device.type, object->device.major,
		                                  object->device.minor},
		        3);
		break;
	case PD_OBJECT_INET:
		lower_inet(&lowering);
		break;
	case PD_OBJECT_HOST_NAME:
		vec_push(&patterns->host_names,
		         (struct pd_named_host){object->inet.host_name, object, add_clause(&lowering, 0)});
		break;
	case PD_OBJECT_NUMBER:
		add_key(&lowering, pd_space_of(rule->verb, PD_KIND_NUMBER), &object->number, 1);
		break;
	case PD_OBJECT_PEER:
		lower_peer(&lowering, object->peer.type, object->peer.boundary,
		           rule->verb == PD_ACCEPT ? object->peer.ports : everything);
		break;
	}
}

void pd_lower_built_in_rules(struct pd_builder *builder, struct pd_block_patterns *patterns,
                             const struct pd_model *model)
{
	static const enum pd_verb free_towards_self[] = {PD_SIGNAL, PD_INSPECT, PD_IPC, PD_ACCEPT};

	for (size_t i = 0; i < ARRAY_SIZE(free_towards_self) && !model->flags; i++) {
		struct pd_rule rule = {
		        .effect = PD_ALLOW,
		        .verb = free_towards_self[i],
		        .object = {.type = PD_OBJECT_PEER,
		                   .peer = {.type = PD_PEER_SELF, .ports = {0, UINT16_MAX}}},
		};

		pd_lower_rule(builder, patterns, &rule, 0, false);
	}
}
