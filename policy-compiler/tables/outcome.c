// SPDX-License-Identifier: GPL-2.0-only
#include "policy-compiler/tables/outcome.h"

#include "bpf-lsm/match/platform.h"
#include "policy-compiler/tables/clauses.h"

/* The rights that entries of one effect and guard give wherever `entry` applies. */
static uint16_t rights_wherever(const struct pd_wide_entry *entries, size_t count, uint8_t effect,
                                uint8_t guard, const struct pd_wide_entry *entry)
{
	uint16_t rights = 0;

	for (size_t i = 0; i < count; i++)
		if (entries[i].effect == effect && entries[i].guard == guard &&
		    pd_entry_holds_whenever(&entries[i], entry))
			rights |= entries[i].rights;
	return rights;
}

/* A boundary's selectors are neighbours, with its exceptions first: the first of them decides. */
static void reduce_selectors(const struct pd_builder *builder, const struct pd_words *clauses,
                             struct pd_entries *entries)
{
	vec_each(number, clauses) {
		const struct pd_wide_entry *entry = &builder->clauses.items[*number].entry;

		if (!entries->count || entries->items[entries->count - 1].origin != entry->origin)
			vec_push(entries, *entry);
	}
}

/* The rights that a guard's entry still denies, for the boundary or for one of its programs. */
static uint16_t guarded_rights(const struct pd_entries *entries, const struct pd_wide_entry *guard,
                               const struct pd_rule *rule)
{
	uint16_t rights = rule->spared >> guard->guard & 1 ? 0 : guard->rights;

	vec_each(lift, entries)
		if (lift->guard == guard->guard &&
		    (lift->effect == PD_LIFT || (lift->program && lift->program == rule->program)))
			rights &= ~lift->rights;
	return rights;
}

static void note_allow(const struct pd_builder *builder, struct pd_clause *allow,
                       struct pd_clause *const *kept, const struct pd_entries *entries)
{
	const enum pd_effect deny = allow->rule->program ? PD_PROGRAM_DENY : PD_DENY;
	struct pd_wide_entry usually = allow->entry;
	bool denied = false, guarded = false;

	if (!builder->has_volumes)
		usually.conditions |= PD_IF_IN_ROOT;
	for (size_t i = 0; i < entries->count; i++) {
		const struct pd_wide_entry *other = &entries->items[i];
		uint16_t rights = 0;

		if (other->effect == PD_GUARD)
			rights = guarded_rights(entries, other, allow->rule);
		else if (other->effect == deny && other->guard == allow->entry.guard)
			rights = other->rights;
		if (!(rights & allow->own_right) || !pd_entry_holds_whenever(other, &usually))
			continue;
		/* A guard is the more useful to name, since it comes with a waiver to offer. */
		if (other->effect == PD_GUARD || !allow->rule->cancelled_by)
			allow->rule->cancelled_by = kept[i]->rule;
		guarded |= other->effect == PD_GUARD;
		denied = true;
	}
	allow->rule->findings |= (denied ? 0 : PD_FOUND_EFFECT) | (guarded ? 0 : PD_FOUND_UNGUARDED);
}

/* A guard's lift, or a program's allow, counts wherever it may hold. */
static bool may_be_written(const struct pd_builder *builder, const struct pd_entries *entries)
{
	bool allowed = builder->writes_by_default, denied = false;
	uint32_t guarded = 0, lifted = 0;

	for (size_t i = 0; i < entries->count; i++) {
		const struct pd_wide_entry *entry = &entries->items[i];
		bool always = !(entry->conditions & ~(builder->has_volumes ? 0 : PD_IF_IN_ROOT));

		if (!(entry->rights & PD_MAY_WRITE))
			continue;
		if (entry->effect == PD_PROGRAM_ALLOW)
			return true;
		allowed |= entry->effect == PD_ALLOW;
		denied |= entry->effect == PD_DENY && always;
		guarded |= (uint32_t)(entry->effect == PD_GUARD && always) << entry->guard % PD_MAX_GUARDS;
		lifted |= (uint32_t)(entry->effect == PD_LIFT || entry->effect == PD_PROGRAM_LIFT)
		          << entry->guard % PD_MAX_GUARDS;
	}
	return allowed && !denied && !(guarded & ~lifted & ~builder->spared);
}

static void note_program(const struct pd_builder *builder, struct pd_clause *program,
                         struct pd_clause *const *kept, const struct pd_entries *entries)
{
	if (!(program->entry.conditions & PD_IF_IMAGE) && may_be_written(builder, entries))
		program->rule->findings |= PD_FOUND_WRITABLE;
	for (size_t i = 0; i < entries->count; i++)
		if (entries->items[i].effect == PD_PROGRAM &&
		    entries->items[i].guard != program->entry.guard && kept[i]->rule < program->rule)
			program->rule->covered_by = kept[i]->rule;
}

static void note_writable_code(struct pd_clause *allow, struct pd_clause *const *kept,
                               const struct pd_entries *entries)
{
	const struct pd_rule *writer = NULL;

	if (!allow->on_files || !(allow->own_right & (PD_MAY_LOAD | PD_MAY_EXECUTE)) ||
	    allow->entry.conditions & PD_IF_IMAGE)
		return;
	for (size_t i = 0; i < entries->count; i++) {
		const struct pd_wide_entry *other = &entries->items[i];

		if ((other->effect == PD_DENY || other->effect == PD_GUARD) &&
		    !(other->conditions & ~PD_IF_IN_ROOT) &&
		    other->rights & (PD_MAY_WRITE | allow->own_right))
			return;
		if (other->effect == PD_ALLOW && other->rights & PD_MAY_WRITE && !writer)
			writer = kept[i]->rule;
	}
	if (!allow->rule->writable_by)
		allow->rule->writable_by = writer;
}

static void note_cover(struct pd_clause *clause, struct pd_clause *const *kept,
                       const struct pd_entries *entries)
{
	for (size_t i = 0; i < entries->count && !clause->rule->covered_by; i++)
		if (kept[i]->rule != clause->rule && entries->items[i].effect == clause->entry.effect &&
		    entries->items[i].guard == clause->entry.guard &&
		    entries->items[i].rights & clause->own_right)
			clause->rule->covered_by = kept[i]->rule;
}

/* By their rules' order, with the built-in ones last. Only those from an annex are not so already. */
static void order_clauses(const struct pd_builder *builder, const struct pd_words *clauses,
                          struct pd_clause **ordered)
{
	for (size_t i = 0; i < clauses->count; i++) {
		struct pd_clause *clause = &builder->clauses.items[clauses->items[i]];
		size_t place = i;

		for (; place && clause->rule &&
		       (!ordered[place - 1]->rule || ordered[place - 1]->rule > clause->rule);
		     place--)
			ordered[place] = ordered[place - 1];
		ordered[place] = clause;
	}
}

void pd_outcome_reduce(struct pd_builder *builder, const struct pd_words *clauses, struct pd_entries *entries)
{
	AUTO_FREE struct pd_clause **ordered = NULL;
	struct pd_clause **kept;

	entries->count = 0;
	if (!clauses->count)
		return;
	if (pd_entry_is_selector(&builder->clauses.items[clauses->items[0]].entry)) {
		reduce_selectors(builder, clauses, entries);
		return;
	}
	ordered = pd_alloc(2 * clauses->count, sizeof(struct pd_clause *));
	kept = ordered + clauses->count;
	order_clauses(builder, clauses, ordered);
	for (size_t i = 0; i < clauses->count; i++) {
		struct pd_clause *clause = ordered[i];
		const struct pd_wide_entry *entry = &clause->entry;
		bool needed = entry->rights & ~rights_wherever(entries->items, entries->count, entry->effect,
		                                               entry->guard, entry);

		if (clause->rule)
			clause->rule->findings |= PD_FOUND_MATCH | (needed ? PD_FOUND_NEEDED : 0);
		if (needed) {
			kept[entries->count] = clause;
			vec_push(entries, *entry);
		} else if (clause->rule) {
			note_cover(clause, kept, entries);
		}
	}
	pd_builder_spend(builder, clauses->count * (entries->count + 4));
	for (size_t i = 0; i < clauses->count; i++) {
		struct pd_clause *clause = ordered[i];

		if (clause->rule &&
		    (clause->entry.effect == PD_ALLOW || clause->entry.effect == PD_PROGRAM_ALLOW)) {
			note_allow(builder, clause, kept, entries);
			note_writable_code(clause, kept, entries);
		} else if (clause->rule && clause->entry.effect == PD_PROGRAM) {
			note_program(builder, clause, kept, entries);
		}
	}
}

/* The entry's rights, without those that a waiver beside it lifts. */
static uint16_t unlifted_rights(const struct pd_wide_entry *entries, size_t count,
                                const struct pd_wide_entry *entry)
{
	if (entry->effect != PD_GUARD)
		return entry->rights;
	return entry->rights & ~rights_wherever(entries, count, PD_LIFT, entry->guard, entry);
}

/* One bit stands for all the rights that a summary has no room to tell apart. */
static uint8_t doubtful_bits(uint16_t rights)
{
	return (rights & PD_SUMMARY_RIGHTS) | (rights & ~PD_SUMMARY_RIGHTS ? PD_SUMMARY_FURTHER_RIGHTS : 0);
}

struct pd_summary pd_outcome_summary(const struct pd_wide_entry *entries, size_t count)
{
	struct pd_summary summary = {0};

	for (size_t i = 0; i < count; i++) {
		const struct pd_wide_entry *entry = &entries[i];
		bool doubts = entry->effect == PD_DENY || entry->effect == PD_GUARD ||
		              entry->effect == PD_AUDIT || entry->effect == PD_NEEDS_ALLOW ||
		              entry->effect == PD_PROGRAM_DENY;

		if (entry->effect == PD_OWN)
			summary.allowed |= PD_SUMMARY_OWN;
		if (entry->effect == PD_BROAD)
			summary.allowed_if_owned |= PD_SUMMARY_BROAD;
		if (entry->effect == PD_ALLOW && !entry->conditions)
			summary.allowed |= entry->rights & PD_SUMMARY_RIGHTS;
		if (entry->effect == PD_ALLOW && !(entry->conditions & ~PD_IF_OWNED))
			summary.allowed_if_owned |= entry->rights & PD_SUMMARY_RIGHTS;
		if (!doubts || entry->conditions & PD_RARE_CONDITIONS)
			continue;
		if (!(entry->conditions & PD_IF_IN_ROOT))
			summary.doubtful_if_host_mount |=
			        doubtful_bits(unlifted_rights(entries, count, entry));
		if (!(entry->conditions & PD_IF_HOST_MOUNT))
			summary.doubtful |= doubtful_bits(unlifted_rights(entries, count, entry));
	}
	return summary;
}

/* The rights for which this entry changes a verdict that no other, less conditional one would. */
static uint16_t deciding_rights(const struct pd_wide_entry *entries, size_t count, size_t index)
{
	const struct pd_wide_entry *entry = &entries[index];
	uint16_t rights = unlifted_rights(entries, count, entry);

	if (entry->effect != PD_DENY && entry->effect < PD_PROGRAM)
		rights &= ~rights_wherever(entries, count, PD_DENY, 0, entry);
	for (size_t i = 0; i < count; i++)
		if (entries[i].effect == entry->effect && entries[i].guard == entry->guard &&
		    pd_entry_holds_whenever(&entries[i], entry) &&
		    (entries[i].conditions != entry->conditions || i < index))
			rights &= ~entries[i].rights;
	return rights;
}

uint64_t pd_outcome_signature(const struct pd_builder *builder, const struct pd_wide_entry *entries,
                              size_t count, bool host_mount)
{
	uint64_t signature = 0;

	for (size_t i = 0; i < count; i++) {
		const struct pd_wide_entry *entry = &entries[i];
		uint64_t kind =
		        entry->program << 24 | entry->effect << 16 | entry->guard << 8 | entry->conditions;

		if (!pd_entry_decides(builder, entry) ||
		    (entry->conditions & PD_IF_HOST_MOUNT && !host_mount))
			continue;
		/* A sum over single rights, so that neither order nor grouping matters. */
		for (unsigned rights = deciding_rights(entries, count, i); rights; rights &= rights - 1)
			signature += pd_mix(pd_mix(PD_MIX, kind), rights & -rights);
	}
	return signature;
}

static struct pd_entry packed(const struct pd_wide_entry *entry)
{
	return (struct pd_entry){
	        .origin = entry->program ?: entry->origin,
	        .effect = entry->effect,
	        .high_rights = entry->rights >> 8,
	        .rights = entry->rights & UINT8_MAX,
	        .conditions = entry->conditions,
	        .guard = entry->guard,
	};
}

uint32_t pd_outcome_emit(struct pd_builder *builder, const struct pd_wide_entry *entries, size_t count,
                         const uint32_t subtree_class[2])
{
	size_t lines = count ? (count + PD_OUTCOME_ENTRIES - 1) / PD_OUTCOME_ENTRIES : 1;
	AUTO_FREE uint32_t *key = NULL;
	struct pd_outcome *outcome;
	uint32_t number, first;

	if (!count && !subtree_class[0] && !subtree_class[1])
		return 0;
	key = pd_alloc(count + 1, sizeof(struct pd_entry));
	memcpy(key, subtree_class, 2 * sizeof(*subtree_class));
	for (size_t i = 0; i < count; i++) {
		struct pd_entry entry = packed(&entries[i]);

		memcpy(key + 2 * (i + 1), &entry, sizeof(entry));
	}
	number = pd_intern(&builder->outcomes, key, 2 * (count + 1));
	if (number < builder->outcome_lines.count)
		return builder->outcome_lines.items[number];

	first = pd_builder_add_lines(builder, lines);
	vec_push(&builder->outcome_lines, first);
	outcome = pd_builder_line(builder, first);
	outcome->summary = pd_outcome_summary(entries, count);
	memcpy(outcome->subtree_class, subtree_class, sizeof(outcome->subtree_class));
	for (size_t i = 0; i < count; i++)
		outcome[i / PD_OUTCOME_ENTRIES].entry[i % PD_OUTCOME_ENTRIES] = packed(&entries[i]);
	for (uint32_t i = 1; i < lines; i++)
		outcome[i - 1].more = first + i;
	return first;
}

uint32_t pd_outcome_of(void *context, const struct pd_words *clauses)
{
	struct pd_entries entries = {0};
	uint32_t line;

	pd_outcome_reduce(context, clauses, &entries);
	line = pd_outcome_emit(context, entries.items, entries.count, (const uint32_t[]){0, 0});
	vec_free(&entries);
	return line;
}
