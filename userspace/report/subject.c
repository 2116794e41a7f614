// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/report/subject.h"

#include "policy-compiler/language/words.h"
#include "policy-compiler/objects/object.h"
#include "policy-compiler/parse/shipped.h"
#include "policy-compiler/policy.h"
#include "policy-compiler/programs.h"
#include "userspace/system/files.h"
#include "userspace/system/host.h"

#include <arpa/inet.h>
#include <string.h>

#define LISTED_RANGES 12

/* `program` is NULL for a rule of the whole boundary. */
static void add_allowance(struct pd_assessed *subject, enum pd_verb verb, const char *object,
                          const char *program)
{
	vec_push(&subject->allowances,
	         (struct pd_allowance){verb, program ? pd_format("%s (only %s)", object, program)
	                                             : pd_strdup(object)});
}

/* `program` is the one that includes all these rules, or NULL. */
static void add_allowances(struct pd_assessed *subject, const struct pd_model *model, const char *program)
{
	const char *previous = NULL;

	/* Braces make several rules of one text. */
	vec_each(rule, &model->rules) {
		if (rule->effect != PD_ALLOW || !(rule->findings & PD_FOUND_EFFECT) || rule->text == previous)
			continue;
		add_allowance(subject, rule->verb, rule->text,
		              rule->program ? pd_program_of_rule(model, rule)->name : program);
		previous = rule->text;
	}
}

static bool selects_only_containers(const struct pd_model *model)
{
	bool any = false;

	vec_each(selector, &model->selectors) {
		if (!selector->except && !pd_selector_names_containers(selector->type))
			return false;
		any |= !selector->except;
	}
	return any;
}

void pd_assessed_of_boundary(struct pd_assessed *subject, struct pd_host *host, const struct pd_model *model,
                             const struct pd_block *block)
{
	bool job = model->spec->run.present;

	/* Unless it is a job, it may be root. */
	*subject = (struct pd_assessed){.asker = {.host = host, .knows_user = !job},
	                                .model = model,
	                                .job = job,
	                                .container = selects_only_containers(model)};
	vec_push(&subject->blocks, block);
	add_allowances(subject, model, NULL);
}

/* A block's notes name the shipped rule sets, but do not repeat their rules. */
static void add_rule_set(struct pd_assessed *subject, const char *name, const char *program)
{
	AUTO_FREE char *file = pd_format("rule-sets/%s.yaml", name);
	AUTO_FREE char *text = pd_format("version: 1\nboundary: set\ninclude: %s\n", name);
	AUTO_POLICY struct pd_policy *policy = NULL;
	const struct pd_shipped_file *shipped = pd_shipped_files;

	while (shipped->name && strcmp(shipped->name, file) != 0)
		shipped++;
	if (!shipped->name)
		return;
	policy = pd_policy_new(subject->asker.host, &(struct pd_policy_options){.without_annexes = true});
	if (!pd_policy_add_text(policy, file, text, strlen(text)) && !pd_policy_compile(policy))
		add_allowances(subject, &policy->boundaries.items[0]->model, program);
}

void pd_assessed_add_loaded(struct pd_assessed *subject, const struct pd_block *block)
{
	vec_push(&subject->blocks, block);
	for (const char *note = NULL; (note = pd_block_note(block, PD_NOTE_STATEMENT, note));) {
		const char *program, *statement = pd_block_program_statement(block, note, &program) ?: note;
		const char *set = pd_after_keyword(statement, "include"),
		           *rule = pd_after_keyword(statement, "allow");

		if (set)
			add_rule_set(subject, set, program);
		for (enum pd_verb verb = 0; rule && verb < PD_VERBS; verb++) {
			const char *object = pd_after_keyword(rule, pd_verb_name(verb));

			if (object)
				add_allowance(subject, verb, object, program);
		}
	}
}

void pd_assessed_free(struct pd_assessed *subject)
{
	vec_each(allowance, &subject->allowances)
		free(allowance->object);
	vec_free(&subject->allowances);
	vec_free(&subject->blocks);
	free(subject->inert);
	pd_host_free(subject->asker.view);
}

/* The workload can start any of its programs, so what one of them gains counts. */
static struct pd_answer ask_as_any_task(struct pd_question question, const struct pd_block *block)
{
	struct pd_answer answer = pd_question_ask(&question, block);

	for (const char *program = NULL; !answer.allowed && block->programs &&
	                                 (program = pd_block_note(block, PD_NOTE_PROGRAM, program));) {
		struct pd_answer own;

		question.query.programs = pd_running_program(pd_program_id(pd_block_name(block), program));
		own = pd_question_ask(&question, block);
		if (own.allowed)
			answer = own;
	}
	return answer;
}

bool pd_assessed_allows(const struct pd_assessed *subject, enum pd_verb verb, const char *object,
                        char **decider)
{
	CLEANUP(pd_diagnostics_free) struct pd_diagnostics diagnostics = {0};
	CLEANUP(pd_question_free) struct pd_question question = {0};
	struct pd_answer answer = {.allowed = true};
	const struct pd_block *last = NULL;

	/* What cannot be asked must not pass for denied. */
	if (!pd_question_parse(&question, &subject->asker, verb, object, (struct pd_position){0},
	                       &diagnostics)) {
		for (size_t i = 0; answer.allowed && i < subject->blocks.count; i++)
			answer = ask_as_any_task(question, last = subject->blocks.items[i]);
	}
	if (decider)
		*decider = last ? pd_answer_decider(&answer, last) : pd_strdup("no rule");
	return answer.allowed;
}

bool pd_assessed_judges(const struct pd_assessed *subject, const struct pd_query *query)
{
	vec_each(block, &subject->blocks) {
		if (!((*block)->programs ? ask_as_any_task((struct pd_question){.query = *query}, *block)
		                         : pd_evaluate(*block, query))
		             .allowed)
			return false;
	}
	return true;
}

bool pd_assessed_all_have(const struct pd_assessed *subject, enum pd_block_flag flag)
{
	vec_each(block, &subject->blocks) {
		if (!((*block)->flags & flag))
			return false;
	}
	return true;
}

unsigned pd_assessed_version(const struct pd_assessed *subject)
{
	unsigned version = 1;

	vec_each(block, &subject->blocks)
		if (pd_block_version(*block) > version)
			version = pd_block_version(*block);
	return version;
}

static const char *statement_of(const struct pd_block *block, const char *start)
{
	for (const char *note = NULL; (note = pd_block_note(block, PD_NOTE_STATEMENT, note));) {
		if (!strncmp(note, start, strlen(start)))
			return note + strlen(start);
	}
	return NULL;
}

const char *pd_assessed_statement(const struct pd_assessed *subject, const char *start)
{
	const char *found = NULL;

	vec_each(block, &subject->blocks)
		found = found ?: statement_of(*block, start);
	return found;
}

static bool leaves_out(const struct pd_block *block, enum pd_guard guard)
{
	AUTO_FREE char *kept = pd_format("guards %s", pd_guard_name(guard));

	return !(pd_guards_of(pd_block_version(block)) >> guard & 1) ||
	       (statement_of(block, "guards ") && !statement_of(block, kept));
}

char *pd_assessed_waiver(const struct pd_assessed *subject, enum pd_guard guard)
{
	AUTO_FREE char *whole = pd_format("waive %s: ", pd_guard_name(guard));
	AUTO_FREE char *part = pd_format("waive %s in part: ", pd_guard_name(guard));
	const char *reason;

	vec_each(block, &subject->blocks) {
		if (!statement_of(*block, whole) && !statement_of(*block, part) && !leaves_out(*block, guard))
			return NULL;
	}
	reason = pd_assessed_statement(subject, part);
	if (reason)
		return pd_format("waived in part: %s", reason);
	reason = pd_assessed_statement(subject, whole);
	if (reason)
		return pd_format("waived: %s", reason);
	return subject->blocks.count ? pd_strdup("off, since 'guards' leaves it out") : NULL;
}

void pd_assessed_ports(const struct pd_assessed *subject, enum pd_verb verb, enum pd_protocol protocol,
                       const char *address, bool ports[PD_PORTS])
{
	size_t words = strchr(address, ':') ? 4 : 1;
	struct pd_query query = {verb, words == 4 ? PD_KIND_INET6 : PD_KIND_INET4, PD_MAY_USE,
	                         .peer.type = PD_PEER_UNKNOWN};

	inet_pton(words == 4 ? AF_INET6 : AF_INET, address, query.key);
	for (size_t i = 0; i < words; i++)
		query.key[i] = ntohl(query.key[i]);
	for (uint32_t port = 1; port < PD_PORTS; port++) {
		query.key[words] = PD_PORT(protocol, port);
		ports[port] = ports[port] || pd_assessed_judges(subject, &query);
	}
}

void pd_assessed_ports_to_anywhere(const struct pd_assessed *subject, enum pd_protocol protocol,
                                   bool ports[PD_PORTS])
{
	/* Only the tables are asked. The documentation ranges would not do, since examples name them. */
	static const char *const strangers[] = {"11.22.33.44", "199.88.77.66", "2f00::1"};

	for (size_t i = 0; i < ARRAY_SIZE(strangers); i++)
		pd_assessed_ports(subject, PD_CONNECT, protocol, strangers[i], ports);
}

char *pd_ports_words(enum pd_protocol protocol, const bool ports[PD_PORTS])
{
	const char *name = protocol == PD_TCP ? "tcp" : "udp";
	struct pd_text words = {0};
	unsigned ranges = 0;

	for (uint32_t low = 1, high; low < PD_PORTS; low = high + 1) {
		for (high = low; ports[low] && high + 1 < PD_PORTS && ports[high + 1];)
			high++;
		if (high - low == PD_PORTS - 2)
			return pd_format("%s on every port", name);
		if (!ports[low] || ++ranges > LISTED_RANGES)
			continue;
		pd_text_printf(&words, "%s %u", ranges == 1 ? name : ",", low);
		if (high > low)
			pd_text_printf(&words, "-%u", high);
	}
	if (ranges > LISTED_RANGES)
		pd_text_printf(&words, " and %u more", ranges - LISTED_RANGES);
	return ranges ? pd_text_take(&words) : NULL;
}
