// SPDX-License-Identifier: GPL-2.0-only
#include "policy-compiler/programs.h"

#include "policy-compiler/base/path_glob.h"
#include "policy-compiler/host/symlinks.h"
#include "policy-compiler/language/words.h"
#include "policy-compiler/parse/rule_sets.h"
#include "policy-compiler/parse/rules.h"
#include "policy-compiler/tables/block.h"
#include "policy-compiler/tables/evaluate.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>

#define LONGEST_SCRIPT (1U << 20)
#define INTERPRETERS \
	"@(?(a|ba|da|k|z|c|tc|fi)sh|busybox|env|?(g|m)awk|java|node?(js)|@(python|perl|ruby|php|lua|tclsh)*([0-9.]))"

static bool slots_differ(const struct pd_model *model)
{
	uint64_t taken = 0;

	vec_each(program, &model->programs) {
		uint64_t slot = 1ULL << PD_PROGRAM_SLOT(program->stored.id, model->program_seed);

		if (taken & slot)
			return false;
		taken |= slot;
	}
	return true;
}

/* Half of the slots stay empty, so a few thousand tries find a seed. */
static int place_programs(struct pd_parser *parser, struct pd_boundary_draft *draft)
{
	struct pd_model *model = &draft->boundary.model;

	vec_each(program, &draft->programs) {
		const struct pd_model *own = &(*program)->boundary.model;

		vec_push(&model->programs,
		         (struct pd_named_program){
		                 own->name, own->at, {.id = pd_program_id(model->name, own->name)}});
	}
	for (uint32_t tries = 0; tries < 1U << 24; tries++) {
		model->program_seed = tries * 0x9e3779b1U;
		if (slots_differ(model))
			return 0;
	}
	return pd_error(parser->diagnostics, model->at, "two programs have the same ID");
}

/* The file is read as that of an allow is, so that the same links count. */
static int add_entry_rule(struct pd_parser *parser, struct pd_boundary_draft *draft,
                          const struct pd_named_program *program, unsigned number)
{
	struct pd_model *model = &draft->boundary.model;
	CLEANUP(pd_rule_set_free) struct pd_rule_set set = {0};
	struct pd_rule *rule;

	if (pd_rule_parse(
	            parser, &set,
	            (struct pd_rule){PD_ALLOW, PD_EXECUTE, .text = (char *)program->name, .at = program->at}))
		return -EINVAL;
	rule = set.rules.items;
	if (rule->object.type != PD_OBJECT_PATHS || rule->object.paths.items->view != PD_VIEW_VISIBLE ||
	    rule->object.paths.items->conditions & PD_IF_OWNED || rule->personal)
		return pd_error_with(parser->diagnostics, program->at,
		                     "write a path or a glob, with 'image' before it if need be",
		                     "'%.200s' does not name a program's file", program->name);
	rule->effect = PD_PROGRAM;
	rule->program = number;
	rule->note = NULL;
	vec_push(&model->rules, *rule);
	vec_each(widening, &set.widenings)
		vec_push(&draft->widenings, *widening);
	vec_each(note, &set.notes)
		if (note->type == PD_NOTE_FACT)
			vec_push(&model->notes, *note);
	vec_push(&model->notes, (struct pd_note){PD_NOTE_PROGRAM, (char *)program->name});
	model->spec->names_workdir |= set.names_workdir;
	return 0;
}

static int check_rule(struct pd_parser *parser, const struct pd_model *model, const struct pd_rule *rule)
{
	if (rule->verb == PD_ACCEPT)
		return pd_error_with(
		        parser->diagnostics, rule->at, "move it to the boundary",
		        "'accept' judges a client before any task takes it, so it cannot be for one program");
	/* PTRACE_TRACEME and SIGIO are judged while another task runs, whose programs are not the one's that
	 * acts. */
	if (rule->effect != PD_ALLOW && (rule->verb == PD_PTRACE || rule->verb == PD_SIGNAL))
		return pd_error_with(parser->diagnostics, rule->at, "move it to the boundary",
		                     "a program can gain '%s', but not be denied or audited for it",
		                     pd_verb_name(rule->verb));
	if (rule->effect == PD_QUIET)
		return pd_error_with(parser->diagnostics, rule->at,
		                     "include this file in the boundary instead",
		                     "'quiet' cannot be for one program");
	if (model->default_allow && pd_rule_names_image(rule))
		return pd_error_with(parser->diagnostics, rule->at, "move it to the boundary",
		                     "under 'default: allow', 'image' cannot be for one program");
	return 0;
}

static int merge_program(struct pd_parser *parser, struct pd_boundary_draft *draft,
                         const struct pd_boundary_draft *own, struct pd_named_program *program)
{
	struct pd_model *model = &draft->boundary.model;
	unsigned number = 1 + PD_PROGRAM_SLOT(program->stored.id, model->program_seed);
	int result = add_entry_rule(parser, draft, program, number);

	vec_each(waiver, &own->boundary.model.spec->waivers) {
		if (waiver->guard == PD_GUARD_CGROUPS || waiver->guard == PD_GUARD_MOUNTS)
			result = pd_error_with(parser->diagnostics, waiver->at,
			                       "waive it for the whole boundary",
			                       "what waiving '%s' permits would outlast the program",
			                       pd_guard_name(waiver->guard));
		program->stored.waived |= waiver->whole << waiver->guard;
		program->stored.gains = true;
	}
	vec_each(rule, &own->boundary.model.rules) {
		result = result ?: check_rule(parser, model, rule);
		program->stored.gains |= rule->effect == PD_ALLOW;
		rule->program = number;
		rule->spared = program->stored.waived;
		vec_push(&model->rules, *rule);
	}
	vec_each(note, &own->boundary.model.notes) {
		if (note->type == PD_NOTE_STATEMENT)
			note->text = pd_keep(parser,
			                     pd_format(PD_PROGRAM_STATEMENT "%s", program->name, note->text));
		vec_push(&model->notes, *note);
	}
	vec_each(widening, &own->widenings)
		vec_push(&draft->widenings, *widening);
	model->spec->names_workdir |= own->boundary.model.spec->names_workdir;
	return result;
}

int pd_merge_programs(struct pd_parser *parser, struct pd_boundary_draft *draft)
{
	int result = place_programs(parser, draft);

	for (size_t i = 0; !result && i < draft->programs.count; i++)
		result = merge_program(parser, draft, draft->programs.items[i],
		                       &draft->boundary.model.programs.items[i]);
	return result;
}

const struct pd_named_program *pd_program_of_rule(const struct pd_model *model, const struct pd_rule *rule)
{
	const struct pd_named_program *program = model->programs.items;

	while (1 + PD_PROGRAM_SLOT(program->stored.id, model->program_seed) != rule->program)
		program++;
	return program;
}

static bool is_script(struct pd_host *host, const char *path)
{
	AUTO_TEXT struct pd_text content = {0};

	return !host->read_setting(host, path, LONGEST_SCRIPT, &content) && content.count > 1 &&
	       !strncmp(content.items, "#!", 2);
}

static void lint_file(struct pd_parser *parser, const struct pd_model *model, const struct pd_rule *rule,
                      bool gains)
{
	bool literal = true, exists = false, interprets = false;

	vec_each(pattern, &rule->object.paths) {
		AUTO_TEXT struct pd_text path = {0};
		AUTO_FREE char *resolved = NULL;
		struct pd_node node;

		if (*pd_path_literal_start(pattern->glob, &path) || !pd_looks_at_files(&parser->options)) {
			literal = false;
			continue;
		}
		resolved = pd_links_resolve(parser->host, path.items, &node);
		exists |= S_ISREG(node.mode);
		interprets |= !fnmatch(INTERPRETERS, strrchr(path.items, '/') + 1, FNM_EXTMATCH) ||
		              (S_ISREG(node.mode) && is_script(parser->host, resolved));
	}
	if (literal && !exists && !pd_model_selects_containers(model))
		pd_warn_with(parser->diagnostics, rule->at, "its rules hold once the file exists",
		             "this host has no such program");
	if (gains && interprets)
		pd_warn_with(
		        parser->diagnostics, rule->at,
		        "give the rules to a compiled program, or to a unit of its own",
		        "this is a script or an interpreter, so whoever starts it can make it use what it gains");
}

bool pd_allows_any_task(const struct pd_boundary *boundary, struct pd_query query,
                        const struct pd_named_program *spared)
{
	bool allowed = pd_evaluate(boundary->block, &query).allowed;

	vec_each(program, &boundary->model.programs) {
		query.programs = pd_running_program(program->stored.id);
		allowed |= program != spared && pd_evaluate(boundary->block, &query).allowed;
	}
	return allowed;
}

/* What would let the rest of the instance take a program's place, or control it; or NULL. */
static const char *way_to_take_gains(const struct pd_boundary *boundary,
                                     const struct pd_named_program *program)
{
	static const struct {
		struct pd_query query;
		const char *words;
	} ways[] = {
	        {{PD_PTRACE, PD_KIND_PEER, .peer.type = PD_PEER_UNKNOWN}, "ptrace: any"},
	        {{PD_INSPECT, PD_KIND_PEER, .peer.type = PD_PEER_UNKNOWN}, "inspect: any"},
	        {{PD_KERNEL, PD_KIND_NUMBER, .key = {PD_KERNEL_MOUNT}}, "kernel: mount"},
	        {{PD_KERNEL, PD_KIND_NUMBER, .key = {PD_KERNEL_CHROOT}}, "kernel: chroot"},
	        {{PD_KERNEL, PD_KIND_NUMBER, .key = {PD_KERNEL_PERF}}, "kernel: perf"},
	        {{PD_KERNEL, PD_KIND_NUMBER, .key = {PD_KERNEL_BPF}}, "kernel: bpf"},
	};

	for (size_t i = 0; i < ARRAY_SIZE(ways); i++)
		if (pd_allows_any_task(boundary, ways[i].query, program))
			return ways[i].words;
	return NULL;
}

static int check_program(struct pd_parser *parser, const struct pd_boundary *boundary,
                         const struct pd_rule *rule)
{
	const struct pd_named_program *program = pd_program_of_rule(&boundary->model, rule);
	bool gains = program->stored.gains;
	const char *way = gains ? way_to_take_gains(boundary, program) : NULL;

	if (rule->covered_by)
		return pd_error_with(parser->diagnostics, rule->at,
		                     "a file can be only one program, so narrow one of the two",
		                     "this program shares a file with '%.200s'", rule->covered_by->text);
	if (gains && rule->findings & PD_FOUND_WRITABLE)
		return pd_error_with(parser->diagnostics, rule->at,
		                     "deny writing the file, or move it to where nothing allows that",
		                     "the workload may write this program, and so could take what it gains");
	if (way)
		return pd_error_with(
		        parser->diagnostics, rule->at, "deny that to the boundary and its other programs",
		        "with '%s', the rest of the workload could take what this program gains", way);
	if (parser->options.lint)
		lint_file(parser, &boundary->model, rule, gains);
	return 0;
}

int pd_check_programs(struct pd_parser *parser, const struct pd_boundary *boundary)
{
	int result = 0;

	vec_each(rule, &boundary->model.rules)
		if (rule->effect == PD_PROGRAM)
			result = check_program(parser, boundary, rule) ?: result;
	return result;
}
