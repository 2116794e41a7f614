// SPDX-License-Identifier: GPL-2.0-only
#include "policy-compiler/tables/evaluate.h"

#include "bpf-lsm/match/host_names.h"
#include "bpf-lsm/match/host_paths.h"
#include "bpf-lsm/match/programs.h"
#include "bpf-lsm/match/select.h"
#include "policy-compiler/tables/block.h"

/* For the host view or the type view. Returns as pd_start_view(). */
static bool start_view(const struct pd_block *block, const struct pd_query *query, enum pd_view view,
                       struct pd_state *state)
{
	const struct pd_lines lines = {block};

	return pd_start_view(&lines, pd_lines_at(&lines, PD_LINE_SPACES), state,
	                     view == PD_VIEW_HOST
	                             ? pd_file_system_piece(view, query->host_device, query->host_magic,
	                                                    query->host_root_generation)
	                             : pd_file_system_piece(view, 0, query->fs_magic, 0));
}

static struct pd_state view_state(const struct pd_block *block, const struct pd_query *query,
                                  enum pd_view view)
{
	const char *path = query->path[view];
	pd_table table = (uintptr_t)block;
	struct pd_state state = block->visible;

	if (!path)
		return (struct pd_state){0};
	if (view != PD_VIEW_VISIBLE)
		start_view(block, query, view, &state);
	while (*(path += strspn(path, "/"))) {
		size_t length = strcspn(path, "/");

		pd_step_component(table, &state, (uintptr_t)path, length);
		path += length;
	}
	return state;
}

static void match_views(const struct pd_block *block, const struct pd_query *query, struct pd_match *match)
{
	uint32_t flags = query->kind == PD_KIND_FOREIGN ? PD_DENY_ONLY : 0;
	size_t depth = 0;

	for (const char *byte = query->path[PD_VIEW_VISIBLE]; byte && *byte; byte++)
		depth += *byte == '/';
	if (depth > PD_MAX_DEPTH)
		match->failure = PD_BY_TOO_DEEP;
	for (int view = 0; view < PD_VIEWS; view++)
		pd_match_add(match, view_state(block, query, view).outcome | flags);
}

static void match_peer(pd_table table, const struct pd_query *query, uint32_t port, struct pd_match *match)
{
	const struct pd_query_peer *peer = &query->peer;

	pd_match_peer(table, match, query->verb,
	              peer->type == PD_PEER_BOUNDARY ? PD_PEER_UNKNOWN : peer->type, 0, port);
	for (unsigned i = 0; i < peer->count; i++)
		pd_match_peer(table, match, query->verb, PD_PEER_BOUNDARY, peer->boundary[i], port);
}

static uint32_t find_host_name(pd_table table, const char *name)
{
	return pd_find_host_name(table, (uintptr_t)name, strlen(name));
}

/* As the kernel's pd_match_question(). A boundary without such rules leaves the question to those for its
 * resolver. */
static struct pd_answer evaluate_look_up(const struct pd_block *block, const char *name)
{
	if (block->flags & PD_BLOCK_JUDGES_NAMES && !find_host_name((uintptr_t)block, name))
		return (struct pd_answer){.reason = PD_BY_UNNAMED_HOST};
	return (struct pd_answer){
	        .allowed = true, .reason = block->flags & PD_BLOCK_JUDGES_NAMES ? PD_BY_RULE : PD_BY_DEFAULT};
}

/* As the kernel's pd_match_resolver(). */
static bool asks_unknown_resolver(const struct pd_block *block, const struct pd_query *query)
{
	struct pd_key key;

	memcpy(key.word, query->key, sizeof(key.word));
	return block->flags & PD_BLOCK_JUDGES_NAMES && query->verb == PD_CONNECT &&
	       (query->kind == PD_KIND_INET4 || query->kind == PD_KIND_INET6) &&
	       pd_port_of(query->kind, &key) == PD_DNS_PORT &&
	       !pd_is_resolver((uintptr_t)block, query->kind, &key);
}

static void match_key(pd_table table, const struct pd_query *query, struct pd_match *match)
{
	struct pd_key key;

	memcpy(key.word, query->key, sizeof(key.word));
	pd_match_add(match, pd_find_key(table, pd_space_of(query->verb, query->kind), &key));
	for (size_t i = 0; i < PD_NAMES_AN_ADDRESS && query->host_names[i]; i++)
		pd_match_add(match, pd_host_name_outcome(table, find_host_name(table, query->host_names[i]),
		                                         query->kind, &key));
	if (query->verb == PD_ACCEPT)
		match_peer(table, query, key.word[query->kind == PD_KIND_INET4 ? 1 : 4] & UINT16_MAX, match);
}

static void match_query(const struct pd_block *block, const struct pd_query *query, struct pd_match *match)
{
	pd_table table = (uintptr_t)block;

	switch (query->kind) {
	case PD_KIND_FOREIGN:
		match->needs_allow = true;
		pd_match_add(match, block->foreign);
		match_views(block, query, match);
		break;
	case PD_KIND_FILE:
	case PD_KIND_UNIX_PATH:
		match_views(block, query, match);
		break;
	case PD_KIND_MEMFD:
		pd_match_add(match, block->memfd);
		break;
	case PD_KIND_UNIX_ABSTRACT:
		pd_match_add(match,
		             pd_find_bytes(table,
		                           pd_space_start(table, pd_space_of(query->verb, query->kind)),
		                           (uintptr_t)query->abstract, query->abstract_length));
		break;
	case PD_KIND_PEER:
		match_peer(table, query, query->verb == PD_ACCEPT ? query->key[1] : 0, match);
		break;
	default:
		match_key(table, query, match);
		break;
	}
	if (query->verb == PD_CONNECT &&
	    (query->kind == PD_KIND_UNIX_PATH || query->kind == PD_KIND_UNIX_ABSTRACT))
		match_peer(table, query, 0, match);
}

static struct pd_domain domain_of(const struct pd_block *block, const struct pd_query_programs *programs)
{
	struct pd_domain domain = {0};

	for (unsigned i = 0; block->programs && i < programs->count && i < PD_MAX_ENTERED; i++)
		pd_domain_add(&domain, &(struct pd_lines){block}, block, programs->id[i],
		              programs->running >> i & 1);
	return domain;
}

static uint8_t conditions_for(const struct pd_block *block, const struct pd_query *query)
{
	bool is_personal = query->knows_personal ? query->is_personal : query->conditions & PD_IF_OWNED;

	if (!(block->flags & PD_BLOCK_KNOWS_USERS) || !query->path[PD_VIEW_VISIBLE] ||
	    query->verb == PD_CONNECT)
		return query->conditions;
	return (query->conditions & ~PD_IF_PERSONAL) | (is_personal ? PD_IF_PERSONAL : 0);
}

struct pd_answer pd_evaluate(const struct pd_block *block, const struct pd_query *query)
{
	struct pd_match match = {.conditions = conditions_for(block, query),
	                         .failure = query->failure,
	                         .no_image = query->no_image && block->flags & PD_BLOCK_KNOWS_IMAGES,
	                         .is_own = query->is_own && block->flags & PD_BLOCK_USER_NAMESPACES};
	struct pd_verdict verdict;

	if (query->kind == PD_KIND_HOST_NAME)
		return evaluate_look_up(block, query->host_names[0] ?: "");
	if (query->kind == PD_KIND_UNIX_ABSTRACT)
		match.conditions |= PD_IF_ABSTRACT;
	match_query(block, query, &match);
	verdict = pd_evaluate_match((uintptr_t)block, &match, query->verb,
	                            query->verb == PD_DEVICE ? query->right : pd_verb_right(query->verb),
	                            domain_of(block, &query->programs));
	if (verdict.allowed && asks_unknown_resolver(block, query))
		return (struct pd_answer){.reason = PD_BY_UNKNOWN_RESOLVER};
	return (struct pd_answer){
	        .allowed = verdict.allowed,
	        .reason = verdict.reason,
	        .origin = verdict.origin,
	        .guard = verdict.guard,
	        .quiet = verdict.quiet && !verdict.allowed,
	        .audited = verdict.audit_origin != 0,
	        .audit_origin = verdict.audit_origin,
	        .entered = verdict.entered
	                           ? pd_program_in(&(struct pd_lines){block}, block, verdict.entered - 1)->id
	                           : 0,
	};
}

bool pd_evaluate_alike_beneath(const struct pd_block *block, const char *path)
{
	return !view_state(block, &(struct pd_query){.path[PD_VIEW_VISIBLE] = path}, PD_VIEW_VISIBLE)
	                .transitions;
}

bool pd_evaluate_own_mount(const struct pd_block *block, const struct pd_query *mount_root)
{
	return view_state(block, mount_root, PD_VIEW_HOST).summary.allowed & PD_SUMMARY_OWN;
}

bool pd_evaluate_guarded_mount(const struct pd_block *block, const struct pd_query *mount_root)
{
	struct pd_state state = view_state(block, mount_root, PD_VIEW_HOST);

	return pd_is_guarded_mount(&state);
}

bool pd_evaluate_may_hold_volumes(const struct pd_block *block, const struct pd_query *mount_point)
{
	struct pd_state state = view_state(block, mount_point, PD_VIEW_HOST);

	return pd_block_version(block) < 2 || pd_may_hold_volumes(&state);
}

struct pd_state pd_evaluate_host_state(const struct pd_block *block, const struct pd_query *mount_root)
{
	return view_state(block, mount_root, PD_VIEW_HOST);
}

bool pd_evaluate_knows_file_system(const struct pd_block *block, const struct pd_query *query)
{
	struct pd_state start;

	return start_view(block, query, PD_VIEW_HOST, &start);
}

/* Unless `only` is 0, the stack keeps just the boundary on that line of the image. */
static void select_in_index(const struct pd_block *index, const struct pd_cgroup_level *levels, size_t count,
                            uint32_t only, struct pd_stack *stack)
{
	struct pd_state state = index->selectors;
	pd_table table = (uintptr_t)index;

	pd_begin_at_root(stack);
	for (size_t i = 0; i < count && i < PD_MAX_LEVELS; i++) {
		struct pd_key id = pd_binding_key(levels[i].id);

		pd_step_component(table, &state, (uintptr_t)levels[i].name, strlen(levels[i].name));
		pd_begin_level(stack, levels[i].made_inside);
		stack->cursor.line = state.outcome;
		stack->bindings = pd_find_key(table, PD_SPACE_BINDING, &id);
		while (pd_select_next(&(struct pd_lines){index}, stack))
			if (only && stack->count &&
			    PD_INSTANCE_BLOCK(stack->instance[stack->count - 1]) != only)
				stack->instance[--stack->count] = 0;
	}
}

static struct pd_stack select_in_image(const struct pd_image *image, const struct pd_cgroup_level *levels,
                                       size_t count, uint32_t only)
{
	struct pd_stack stack = {0};

	for (const struct pd_block *index = (const struct pd_block *)image + image->index; index;
	     index = index->next_index ? index + index->next_index : NULL)
		select_in_index(index, levels, count, only, &stack);
	return stack;
}

bool pd_evaluate_selects(const struct pd_image *image, const struct pd_block *block,
                         const struct pd_cgroup_level *levels, size_t count)
{
	return select_in_image(image, levels, count, block - (const struct pd_block *)image).count;
}

struct pd_membership pd_evaluate_cgroup(const struct pd_image *image, const struct pd_cgroup_level *levels,
                                        size_t count)
{
	const struct pd_block *lines = (const struct pd_block *)image;
	struct pd_stack stack = select_in_image(image, levels, count, 0);
	struct pd_membership membership = {0};

	membership.audit_dropped = stack.audit_dropped;
	membership.count = stack.count;
	membership.overflow = stack.overflow;
	for (unsigned i = 0; i < stack.count; i++) {
		membership.instance[i].block = &lines[PD_INSTANCE_BLOCK(stack.instance[i])];
		membership.instance[i].level = PD_INSTANCE_LEVEL(stack.instance[i]);
		membership.instance[i].named = PD_INSTANCE_NAMED(stack.instance[i]);
	}
	return membership;
}
