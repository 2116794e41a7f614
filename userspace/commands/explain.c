// SPDX-License-Identifier: GPL-2.0-only
#include "policy-compiler/base/path_glob.h"
#include "policy-compiler/host/symlinks.h"
#include "policy-compiler/language/words.h"
#include "policy-compiler/query/question.h"
#include "policy-compiler/query/question_personal.h"
#include "userspace/commands/explain_outside.h"
#include "userspace/commands/policy_files.h"
#include "userspace/commands/subcommands.h"
#include "userspace/log/guard_denial.h"
#include "userspace/loader/entered.h"
#include "userspace/loader/former_mounts.h"
#include "userspace/loader/learned.h"
#include "userspace/loader/membership.h"
#include "userspace/system/cgroup.h"
#include "userspace/system/files.h"
#include "userspace/system/host.h"
#include "userspace/system/process.h"
#include "userspace/system/terminals.h"

#include <linux/magic.h>
#include <pwd.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#define MAX_SHOWN_LINE 200

struct asked {
	const struct pd_block *block;
	unsigned level;    /* of the instance's top cgroup, or 0 if there is no instance */
	uint64_t instance; /* that cgroup's ID */
};

struct inquiry {
	const char *only;    /* a boundary's name, or NULL for all */
	const char *program; /* the path of one to ask as, or NULL */
	bool json;
	bool live; /* so boundaries stack, and one in audit mode denies nothing */
	bool overflow;
	struct pd_asker asker;
	struct pd_mounts former_mounts;
	struct pd_learned_addresses learned;
	struct pd_question question;
	VEC(struct asked) asked;
	const char *cgroup; /* the process's */
	const struct pd_policy *policy;
};

static void inquiry_free(struct inquiry *inquiry)
{
	pd_question_free(&inquiry->question);
	pd_mounts_free(&inquiry->former_mounts);
	vec_free(&inquiry->asked);
	vec_free(&inquiry->learned);
}

static void warn_of_unseen(const struct inquiry *inquiry)
{
	const char *path = inquiry->question.query.path[PD_VIEW_VISIBLE];
	AUTO_RESOLVED struct pd_resolved resolved =
	        pd_path_resolve(inquiry->asker.view ?: inquiry->asker.host, path ?: "/", true);
	AUTO_FREE char *why = resolved.unseen ? pd_unseen_words(resolved.unseen, resolved.error) : NULL;

	if (why)
		pd_print_warning("%s, so the answer takes the path to have no link there", why);
}

/* The words of the object may come as one argument or several. */
static int read_question(struct inquiry *inquiry, char *const *words, size_t count)
{
	CLEANUP(pd_diagnostics_free) struct pd_diagnostics diagnostics = {0};
	AUTO_TEXT struct pd_text object = {0};
	int verb = pd_word_find(words[0], pd_verb_names, PD_VERBS), result;

	for (size_t i = 1; i < count; i++)
		pd_text_printf(&object, "%s%s", i > 1 ? " " : "", words[i]);
	if (verb >= 0) {
		result = pd_question_parse(&inquiry->question, &inquiry->asker, verb, object.items,
		                           (struct pd_position){0}, &diagnostics);
	} else {
		result = pd_error(&diagnostics, (struct pd_position){0}, "unknown verb '%.80s'", words[0]);
		pd_suggest_word(&diagnostics, words[0], pd_verb_names, PD_VERBS);
	}
	pd_diagnostics_print(&diagnostics);
	if (!result)
		warn_of_unseen(inquiry);
	return result;
}

static bool same_line(const struct pd_rule *rule, const struct pd_block *block, uint32_t origin)
{
	const char *source = pd_block_source(block, origin);

	return rule->at.line == PD_ORIGIN_LINE(origin) && !strcmp(rule->at.source->name, source);
}

/* Several rules may share a line, so this shows the line and not a rule. */
static void print_source(const struct inquiry *inquiry, const struct pd_block *block, uint32_t origin)
{
	const struct pd_boundary *boundary = pd_policy_find(inquiry->policy, pd_block_name(block));

	vec_each(rule, &boundary->model.rules) {
		const char *line = rule->at.source->text;

		if (!same_line(rule, block, origin))
			continue;
		for (unsigned i = 1; i < rule->at.line; i++)
			line = strchr(line, '\n') + 1;
		if (*line && strcspn(line, "\n") <= MAX_SHOWN_LINE)
			pd_print_line("%5u | %.*s", rule->at.line, (int)strcspn(line, "\n"), line);
		return;
	}
}

/* As in the log's JSON, where a guard's name has a field of its own. */
static void add_rule(struct json_object *object, struct pd_answer answer, const struct pd_block *block)
{
	AUTO_FREE char *rule = NULL;

	pd_json_add_text(object, "reason", pd_reason_name(answer.reason));
	pd_json_add_text(object, "guard", answer.reason == PD_BY_GUARD ? pd_guard_name(answer.guard) : NULL);
	if (answer.reason == PD_BY_GUARD)
		answer.reason = PD_BY_RULE;
	rule = pd_answer_decider(&answer, block);
	pd_json_add_text(object, "rule", rule);
}

static struct pd_guard_advice advise(const struct pd_question *question, const struct pd_block *block,
                                     const struct pd_answer *answer)
{
	if (answer->reason != PD_BY_GUARD)
		return (struct pd_guard_advice){0};
	return pd_guard_advise(&(struct pd_guard_denial){
	        answer->guard, pd_block_source(block, answer->origin), PD_ORIGIN_LINE(answer->origin),
	        question->query.verb, question->nameable, question->on_host});
}

static void show_answer(const struct inquiry *inquiry, const struct pd_question *question,
                        const struct pd_block *block, const struct pd_answer *answer,
                        struct json_object *answers)
{
	bool audit_mode = block->flags & PD_BLOCK_AUDIT_MODE;
	const char *verdict = answer->allowed ? "allowed" : audit_mode ? "would-deny" : "denied";
	AUTO_FREE char *decider = pd_answer_decider(answer, block), *audit = NULL;
	CLEANUP(pd_guard_advice_free) struct pd_guard_advice advice = advise(question, block, answer);

	if (answer->audited)
		audit = pd_answer_decider(
		        &(struct pd_answer){.reason = PD_BY_RULE, .origin = answer->audit_origin}, block);
	if (answers) {
		struct json_object *object = pd_json_append_object(answers);

		pd_json_add_text(object, "boundary", pd_block_name(block));
		pd_json_add_text(object, "verdict", verdict);
		if (question != &inquiry->question)
			pd_json_add_text(object, "outside_object", question->object);
		add_rule(object, *answer, block);
		pd_json_add_text(object, "audit", audit);
		pd_guard_advice_add_json(object, &advice);
		return;
	}
	pd_print_in(stdout, answer->allowed ? PD_GREEN : audit_mode ? PD_YELLOW : PD_RED, "%s", verdict);
	pd_print_line(": %s %s, in %s, by %s%s%s", pd_verb_name(question->query.verb), question->object,
	              pd_block_name(block), decider, audit ? "; audited by " : "", audit ? audit : "");
	if (inquiry->policy && PD_ORIGIN_LINE(answer->origin))
		print_source(inquiry, block, answer->origin);
	if (advice.because)
		pd_print_line("  because %s", advice.because);
	if (advice.cure)
		pd_print_line("  to lift the guard, add %s", advice.cure);
}

static void add_block(struct inquiry *inquiry, const struct pd_block *block, unsigned level)
{
	if (!inquiry->only || !strcmp(inquiry->only, pd_block_name(block)))
		vec_push(&inquiry->asked, (struct asked){block, level, 0});
}

/* Whether it is one of systemd's own slices, or a file of one. */
static bool in_system_slice(const char *path, bool is_cgroup)
{
	static const char suffix[] = ".slice";
	const char *end = is_cgroup ? path + strlen(path) : strrchr(path, '/');

	for (const char *name = path; name < end;) {
		size_t length = pd_name_length(name);

		name += length + 1;
		if (length < strlen(suffix) || strncmp(name - strlen(suffix), suffix, strlen(suffix)) != 0)
			return false;
	}
	return end > path;
}

/* To be freed. */
static char *top_of_instance(const struct inquiry *inquiry, unsigned level)
{
	const char *end = inquiry->cgroup;

	while (level--)
		end += pd_name_length(end) + 1;
	return pd_strndup(inquiry->cgroup, end - inquiry->cgroup);
}

static bool has_process(const struct inquiry *inquiry, unsigned level, pid_t pid)
{
	AUTO_FREE char *top = top_of_instance(inquiry, level), *cgroup = NULL;

	return !pd_cgroup_path_of_process(pid, &cgroup) && pd_path_below(cgroup, top);
}

static bool has_terminal(const struct inquiry *inquiry, unsigned level)
{
	const uint32_t *number = inquiry->question.query.key;
	pid_t holder = pd_terminal_holder(makedev(number[1], number[2]), (pid_t)inquiry->asker.pid);

	return holder ? has_process(inquiry, level, holder) : inquiry->question.made_terminal;
}

/* Whatever the rules say, an instance manages only what lies below its top cgroup. */
static bool writes_beyond_instance(const struct inquiry *inquiry, unsigned level)
{
	static const char *const delegated[] = {"/cgroup.procs", "/cgroup.threads",
	                                        "/cgroup.subtree_control"};
	const struct pd_question *question = &inquiry->question;
	const char *rest;
	AUTO_FREE char *top = NULL;

	if (!level || question->query.verb != PD_WRITE || question->query.fs_magic != CGROUP2_SUPER_MAGIC)
		return false;
	top = top_of_instance(inquiry, level);
	rest = pd_path_below(question->query.path[PD_VIEW_FS], top);
	if (!rest || !*rest ||
	    (question->mode && in_system_slice(question->query.path[PD_VIEW_FS], S_ISDIR(question->mode))))
		return true;
	return S_ISREG(question->mode) && !strchr(rest + 1, '/') &&
	       pd_word_find(rest, delegated, ARRAY_SIZE(delegated)) < 0;
}

/* The ID of the one that `--program` names in this boundary, or 0. */
static uint64_t program_of(const struct inquiry *inquiry, const struct pd_block *block)
{
	struct pd_node node;
	AUTO_FREE char *path =
	        pd_links_resolve(inquiry->asker.view ?: inquiry->asker.host, inquiry->program, &node);

	return pd_program_at(block, path);
}

/* As an exec does. */
static void enter_program(struct pd_query_programs *programs, uint64_t id)
{
	programs->running = 0;
	if (!id || programs->count >= PD_MAX_ENTERED)
		return;
	programs->running = 1U << programs->count;
	programs->id[programs->count++] = id;
}

static bool knows_program(const struct inquiry *inquiry)
{
	vec_each(asked, &inquiry->asked)
		if (program_of(inquiry, asked->block))
			return true;
	return false;
}

static struct pd_answer ask(const struct inquiry *inquiry, struct pd_question question,
                            const struct asked *asked)
{
	const char *path = question.query.path[PD_VIEW_VISIBLE];
	struct pd_answer answer;

	if (inquiry->live && path && pd_is_process_entry(path))
		question.query.is_personal =
		        has_process(inquiry, asked->level, (pid_t)strtol(path + strlen("/proc/"), NULL, 10));
	if (inquiry->live && question.is_hosts_terminal && has_terminal(inquiry, asked->level))
		question.query.conditions |= PD_IF_OWNED;
	if (inquiry->live && !question.query.host_names[0])
		pd_learned_add_names(&inquiry->learned, asked->instance, asked->block->id, &question.query);
	if (inquiry->live)
		question.query.programs = pd_programs_of_process((pid_t)inquiry->asker.pid);
	if (inquiry->program)
		enter_program(&question.query.programs, program_of(inquiry, asked->block));
	answer = pd_question_ask(&question, asked->block);
	if (inquiry->overflow)
		return (struct pd_answer){.reason = PD_BY_TOO_MANY_BOUNDARIES};
	if (answer.allowed && !(asked->block->flags & PD_BLOCK_FREE_CGROUPS) &&
	    writes_beyond_instance(inquiry, asked->level))
		return (struct pd_answer){.reason = PD_BY_INSTANCE};
	return answer;
}

static enum pd_exit answer_all(struct inquiry *inquiry)
{
	AUTO_JSON struct json_object *result = inquiry->json ? json_object_new_object() : NULL;
	struct json_object *answers = result ? pd_json_add_array(result, "boundaries") : NULL;
	bool denied = false, would_deny = false;

	if (!inquiry->asked.count && inquiry->only)
		return pd_exit_status(
		        pd_refuse("no boundary `%s` %s", inquiry->only,
		                  inquiry->live ? "confines that process" : "is defined there"));
	if (!inquiry->asked.count && !inquiry->live)
		return pd_exit_status(pd_refuse("no boundary is defined there"));
	if (inquiry->program && !knows_program(inquiry))
		pd_print_warning("no boundary has rules for the program %s", inquiry->program);
	vec_each(asked, &inquiry->asked) {
		CLEANUP(pd_question_free) struct pd_question outside = {0};
		const struct pd_question *question =
		        inquiry->live && pd_question_from_outside(&inquiry->question, &inquiry->asker,
		                                                  asked->block, asked->instance, &outside)
		                ? &outside
		                : &inquiry->question;
		struct pd_answer answer = ask(inquiry, *question, asked);
		bool enforced = !(asked->block->flags & PD_BLOCK_AUDIT_MODE) || inquiry->overflow;

		show_answer(inquiry, question, asked->block, &answer, answers);
		/* The overall rule is the first that denies, or else the first. */
		if (result && (asked == inquiry->asked.items ||
		               (!answer.allowed && !denied && (enforced || !would_deny))))
			add_rule(result, answer, asked->block);
		denied |= !answer.allowed && enforced;
		would_deny |= !answer.allowed;
	}
	if (result) {
		pd_json_add_text(result, "verdict",
		                 denied       ? "denied"
		                 : would_deny ? "would-deny"
		                              : "allowed");
		pd_json_add_text(result, "verb", pd_verb_name(inquiry->question.query.verb));
		pd_json_add_text(result, "object", inquiry->question.object);
		pd_json_print(result);
	} else if (!inquiry->asked.count) {
		pd_print_in(stdout, PD_GREEN, "allowed");
		pd_print_line(": the process is under no boundary");
	}
	return would_deny ? PD_EXIT_FINDING : PD_EXIT_DONE;
}

static enum pd_exit explain_file(struct inquiry *inquiry, const struct pd_call *call)
{
	AUTO_FREE char *workdir = getcwd(NULL, 0);
	AUTO_POLICY struct pd_policy *policy =
	        pd_policy_new(inquiry->asker.host,
	                      &(struct pd_policy_options){.workdir = workdir, .skip_expectations = true});
	enum pd_exit status = pd_policy_examine(policy, call->operands, 1, workdir);

	pd_diagnostics_print(&policy->diagnostics);
	/* The rules are compiled, and a task follows whatever link it meets. */
	inquiry->asker.host->as_tasks_see_it = true;
	inquiry->asker.workdir = workdir;
	inquiry->policy = policy;
	if (status || read_question(inquiry, call->operands + 1, call->count - 1))
		return PD_EXIT_BAD_INPUT;
	pd_policy_know_peer(policy, &inquiry->question);
	vec_each(boundary, &policy->boundaries)
		add_block(inquiry, (*boundary)->block, 0);
	return answer_all(inquiry);
}

static enum pd_exit explain_process(struct inquiry *inquiry, const struct pd_call *call, pid_t pid)
{
	AUTO_CGROUP struct pd_cgroup cgroup = {0};
	AUTO_LIVE struct pd_live live = {0};
	struct pd_membership membership;
	const struct pd_block *peer;
	int result = geteuid() ? pd_unable("only root can read the live tables")
	                       : pd_cgroup_of_process(pid, &cgroup);

	result = result ?: pd_process_as_asker(pid, &inquiry->asker);
	/* Held only to be freed on return. */
	AUTO_HOST __attribute__((unused)) struct pd_host *view = inquiry->asker.view;

	if (result || (result = pd_live_open(&live)))
		return pd_exit_status(result);
	pd_former_mounts_read(&inquiry->former_mounts);
	inquiry->asker.former_mounts = &inquiry->former_mounts;
	inquiry->asker.cgroup = cgroup.path;
	inquiry->live = true;
	inquiry->asker.host->as_tasks_see_it = true;
	if (read_question(inquiry, call->operands, call->count))
		return PD_EXIT_BAD_INPUT;
	peer = inquiry->question.peer_boundary ? pd_live_find(&live, inquiry->question.peer_boundary) : NULL;
	if (peer && peer->flags & (PD_BLOCK_UNGUARDED | PD_BLOCK_TENANT))
		pd_question_about_unguarded_peer(&inquiry->question);
	membership = pd_cgroup_membership(live.image, &cgroup);
	inquiry->overflow = membership.overflow;
	inquiry->cgroup = cgroup.path;
	if (inquiry->question.query.verb == PD_CONNECT && (result = pd_learned_read(&inquiry->learned)))
		return pd_exit_status(pd_failed(result, "cannot read the learned addresses"));
	for (unsigned i = 0; i < membership.count; i++)
		add_block(inquiry, membership.instance[i].block, membership.instance[i].level);
	vec_each(asked, &inquiry->asked)
		asked->instance = cgroup.level[asked->level - 1].id;
	return answer_all(inquiry);
}

static uint32_t user_number(const struct pd_call *call, const char *user)
{
	const struct passwd *entry;
	uint32_t uid;

	if (pd_word_number(user, UINT32_MAX - 1, &uid))
		return uid;
	entry = getpwnam(user);
	if (!entry)
		pd_call_misused(call, "there is no user `%s`", user);
	return entry->pw_uid;
}

enum pd_exit pd_command_explain(struct pd_call *call)
{
	AUTO_HOST struct pd_host *host = NULL;
	CLEANUP(inquiry_free) struct inquiry inquiry = {0};
	const char *pid = NULL, *user = NULL;
	const struct pd_option options[] = {
	        {"pid", "ask the live tables, as this process", .value = &pid, .value_name = "PID"},
	        {"boundary", "answer only for this boundary", .value = &inquiry.only, .value_name = "NAME"},
	        {"user", "ask as this user, for `owned` and `personal` rules", .value = &user,
	         .value_name = "USER"},
	        {"program", "ask as a task that has executed this file", .value = &inquiry.program,
	         .value_name = "PATH"},
	        PD_OPTION_JSON(&inquiry.json),
	        {0},
	};

	pd_call_parse(call, options, 2, PD_ANY_NUMBER);
	if (!pid && call->count < 3)
		pd_call_misused(call, "give a file, a verb and an object");
	if (inquiry.program && *inquiry.program != '/')
		pd_call_misused(call, "--program takes an absolute path");
	host = pd_host_new();
	inquiry.asker.host = host;
	inquiry.asker.knows_user = user;
	inquiry.asker.uid = user ? user_number(call, user) : 0;
	return pid ? explain_process(&inquiry, call, pd_call_pid(call, pid)) : explain_file(&inquiry, call);
}
