// SPDX-License-Identifier: GPL-2.0-only
#include "policy-compiler/policy.h"

#include "policy-compiler/assemble.h"
#include "policy-compiler/base/path_glob.h"
#include "policy-compiler/host/symlinks.h"
#include "policy-compiler/language/path_syntax.h"
#include "policy-compiler/language/words.h"
#include "policy-compiler/lint.h"
#include "policy-compiler/parse/boundary.h"
#include "policy-compiler/parse/parser.h"
#include "policy-compiler/parse/rule_sets.h"
#include "policy-compiler/parse/rules.h"
#include "policy-compiler/parse/sources.h"
#include "policy-compiler/query/question.h"
#include "policy-compiler/tables/annex.h"

#include <string.h>

struct pd_policy *pd_policy_new(struct pd_host *host, const struct pd_policy_options *options)
{
	struct pd_policy *policy = pd_alloc(1, sizeof(*policy));
	struct pd_parser *parser = pd_alloc(1, sizeof(*parser));

	*parser = (struct pd_parser){.host = host,
	                             .diagnostics = &policy->diagnostics,
	                             .boundaries = &policy->boundaries,
	                             .brace_budget = PD_BRACE_BUDGET,
	                             .look_up_budget = PD_LOOK_UP_BUDGET};
	if (options)
		parser->options = *options;
	if (parser->options.workdir)
		parser->options.workdir = pd_keep_copy(parser, parser->options.workdir);
	policy->parser = parser;
	return policy;
}

void pd_policy_free(struct pd_policy *policy)
{
	if (!policy)
		return;
	vec_each(boundary, &policy->boundaries)
		pd_draft_free(pd_draft_of(*boundary));
	vec_each(set, &policy->parser->sets)
		pd_rule_set_free(*set);
	vec_each(allocation, &policy->parser->kept)
		free(*allocation);
	pd_annex_cache_free(&policy->parser->annexes);
	pd_interned_free(&policy->parser->names);
	vec_free(&policy->parser->kept);
	vec_free(&policy->parser->sets);
	vec_free(&policy->parser->strays);
	vec_free(&policy->boundaries);
	pd_diagnostics_free(&policy->diagnostics);
	free(policy->parser);
	free(policy);
}

static int status_of(const struct pd_policy *policy)
{
	return policy->diagnostics.count[PD_SEVERITY_ERROR] ? -EINVAL : 0;
}

int pd_policy_list_directory(struct pd_policy *policy, const char *directory, struct pd_source_files *files)
{
	return pd_sources_list(policy->parser, directory, files);
}

void pd_policy_list_path(struct pd_policy *policy, const char *path, struct pd_source_files *files)
{
	if (pd_policy_list_directory(policy, path, files))
		vec_push(files, (struct pd_source_file){.path = pd_strdup(path)});
}

int pd_policy_add_file(struct pd_policy *policy, const struct pd_source_file *file)
{
	return pd_sources_add_file(policy->parser, file);
}

int pd_policy_add_path(struct pd_policy *policy, const char *path)
{
	AUTO_SOURCE_FILES struct pd_source_files files = {0};

	pd_policy_list_path(policy, path, &files);
	vec_each(file, &files)
		pd_policy_add_file(policy, file);
	return status_of(policy);
}

int pd_policy_add_text(struct pd_policy *policy, const char *name, const char *text, size_t length)
{
	return pd_sources_add_text(policy->parser, name, text, length);
}

struct pd_boundary *pd_policy_find(const struct pd_policy *policy, const char *name)
{
	return pd_parser_find(policy->parser, name);
}

int pd_policy_add_rule(struct pd_policy *policy, struct pd_boundary *boundary, enum pd_effect effect,
                       enum pd_verb verb, const char *object, const char *origin)
{
	struct pd_parser *parser = policy->parser;
	struct pd_rule rule = {
	        .effect = effect, .verb = verb, .text = (char *)object, .at = {.line = 1, .column = 1}};
	size_t length = 0;

	if (!parser->amendments || strcmp(parser->amendments->name, origin) != 0)
		parser->amendments = pd_source_new(parser, origin, "", &length);
	rule.at.source = parser->amendments;
	return pd_rule_parse(parser, &pd_draft_of(boundary)->own, rule);
}

void pd_policy_add_selector(struct pd_policy *policy, struct pd_boundary *boundary,
                            enum pd_selector_type type, const char *text)
{
	vec_push(&boundary->model.selectors,
	         (struct pd_selector){type, false, pd_keep(policy->parser, pd_strdup(text)),
	                              boundary->model.at});
}

void pd_policy_clear_selectors(struct pd_boundary *boundary)
{
	vec_free(&boundary->model.selectors);
}

void pd_policy_rename(struct pd_policy *policy, struct pd_boundary *boundary, const char *name)
{
	pd_parser_claim_name(policy->parser, name);
	boundary->model.name = pd_keep(policy->parser, pd_strdup(name));
}

void pd_policy_know_peer(const struct pd_policy *policy, struct pd_question *question)
{
	const struct pd_boundary *peer =
	        question->peer_boundary ? pd_policy_find(policy, question->peer_boundary) : NULL;

	/* It may not be compiled yet. */
	if (peer && pd_model_is_unguarded(&peer->model))
		pd_question_about_unguarded_peer(question);
}

static void check_expectation(struct pd_policy *policy, const struct pd_boundary *boundary,
                              const struct pd_expectation *expected)
{
	const struct pd_asker asker = {.host = policy->parser->host,
	                               .workdir = policy->parser->options.workdir};
	CLEANUP(pd_question_free) struct pd_question question = {0};
	size_t errors = policy->diagnostics.count[PD_SEVERITY_ERROR];
	AUTO_FREE char *decider = NULL;
	struct pd_answer answer;

	if (pd_question_parse(&question, &asker, expected->verb, expected->object, expected->at,
	                      &policy->diagnostics))
		return;
	pd_policy_know_peer(policy, &question);
	answer = pd_question_ask(&question, boundary->block);
	if (answer.allowed == expected->allowed)
		return;
	decider = pd_answer_decider(&answer, boundary->block);
	pd_diagnose(&policy->diagnostics, PD_SEVERITY_ERROR, expected->at,
	            "expected '%s %.200s' to be %s, but it is %s by %s", pd_verb_name(expected->verb),
	            question.object, expected->allowed ? "allowed" : "denied",
	            answer.allowed ? "allowed" : "denied", decider);
	policy->failed_expectations += policy->diagnostics.count[PD_SEVERITY_ERROR] - errors;
}

static void check_strays(struct pd_parser *parser)
{
	vec_each(stray, &parser->strays) {
		bool included = false;

		vec_each(set, &parser->sets)
			included |= !strcmp((*set)->path, stray->path);
		if (!included)
			(void)pd_error_with(
			        parser->diagnostics, stray->at,
			        "name it, as in 'boundary: shop', or include it",
			        "'boundary' is missing, and no boundary includes this file as a rule set");
	}
}

static void compile_boundary(struct pd_policy *policy, struct pd_boundary *boundary)
{
	struct pd_parser *parser = policy->parser;

	if (pd_draft_compile(parser, pd_draft_of(boundary)))
		return;
	vec_each(expected, &boundary->model.spec->expectations)
		if (!parser->options.skip_expectations && !pd_parser_stopped(parser))
			check_expectation(policy, boundary, expected);
	if (parser->options.lint)
		pd_lint(parser, boundary);
}

int pd_policy_compile(struct pd_policy *policy)
{
	struct pd_parser *parser = policy->parser;
	bool all_assembled = true;

	if (!status_of(policy))
		check_strays(parser);
	if (status_of(policy))
		return -EINVAL;
	vec_each(boundary, &policy->boundaries)
		if (!pd_parser_stopped(parser))
			pd_draft_count(parser, pd_draft_of(*boundary));
	if (status_of(policy))
		return -EINVAL;
	/* One at a time, so that only one model need have its copy of the guards. */
	vec_each(boundary, &policy->boundaries) {
		size_t errors = policy->diagnostics.count[PD_SEVERITY_ERROR];

		if (pd_parser_stopped(parser))
			break;
		pd_draft_assemble(parser, pd_draft_of(*boundary));
		all_assembled &= policy->diagnostics.count[PD_SEVERITY_ERROR] == errors;
		if (all_assembled)
			compile_boundary(policy, *boundary);
		(*boundary)->rule_count = (*boundary)->model.rules.count;
		if (parser->options.forget_rules)
			pd_draft_forget_rules(pd_draft_of(*boundary));
	}
	return status_of(policy);
}

void pd_blocks_take(struct pd_blocks *blocks, struct pd_boundary *boundary)
{
	vec_push(blocks, boundary->block);
	boundary->block = NULL;
}

void pd_blocks_free(struct pd_blocks *blocks)
{
	vec_each(block, blocks)
		pd_block_free(*block);
	vec_free(blocks);
}
