// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/report/leaks.h"

#include "policy-compiler/base/path_glob.h"
#include "policy-compiler/language/words.h"
#include "policy-compiler/objects/object.h"
#include "userspace/output/output.h"
#include "userspace/system/files.h"

#define LISTED 12
#define DNS_PORT 53

static void add_egress(const struct pd_assessed *subject, struct pd_report *report)
{
	AUTO_FREE char *list = NULL;
	AUTO_STRINGS struct pd_strings open = {0};
	bool dns = false;

	for (enum pd_protocol protocol = PD_TCP; protocol <= PD_UDP; protocol++) {
		AUTO_FREE bool *ports = pd_alloc(PD_PORTS, sizeof(*ports));
		char *words;

		pd_assessed_ports_to_anywhere(subject, protocol, ports);
		words = pd_ports_words(protocol, ports);
		if (words)
			vec_push(&open, words);
		dns |= ports[DNS_PORT];
		for (unsigned port = 1; port < PD_PORTS; port++)
			report->egress |= ports[port] && port != DNS_PORT;
	}
	list = pd_list_words(&open, LISTED);
	if (open.count)
		pd_report_row(report, PD_SECTION_LEAKS, "any address", "open", "%s", list);
	else
		pd_report_row(report, PD_SECTION_LEAKS, "any address",
		              subject->inert ? "not enforced" : "closed",
		              "no TCP or UDP port is allowed to an address that no rule names");
	if (report->egress)
		pd_report_flag(report, "open-egress", PD_HIGH, "It may connect to any address: %s.", list);
	else if (dns)
		pd_report_flag(report, "dns-egress", PD_LOW,
		               "It may send to port 53 of any address, which is enough to carry data out.");
	report->egress |= dns;
}

/* The objects of the verb's allow rules, once each. */
static void list_allowed(const struct pd_assessed *subject, enum pd_verb verb, struct pd_strings *objects)
{
	/* Looking for repeats among very many would take too long, and only the first few are shown. */
	const size_t compared = 1000;

	vec_each(allowance, &subject->allowances) {
		if (allowance->verb == verb &&
		    (objects->count > compared || !pd_strings_have(objects, allowance->object)))
			vec_push(objects, pd_strdup(allowance->object));
	}
}

static void add_verb(const struct pd_assessed *subject, struct pd_report *report, enum pd_verb verb,
                     const char *topic, const char *by_default)
{
	AUTO_STRINGS struct pd_strings objects = {0};
	AUTO_FREE char *list = NULL;

	if (by_default && pd_assessed_all_have(subject, PD_BLOCK_DEFAULT_ALLOW))
		vec_push(&objects, pd_strdup(by_default));
	list_allowed(subject, verb, &objects);
	list = pd_list_words(&objects, LISTED);
	if (objects.count)
		pd_report_row(report, PD_SECTION_LEAKS, topic, "permitted", "%s%s", list,
		              subject->blocks.count > 1 ? ", as far as the other boundaries allow" : "");
}

static void add_writable_code(const struct pd_assessed *subject, struct pd_report *report)
{
	static const char *const places[] = {"owned /tmp/program", "owned /var/tmp/program",
	                                     "owned /dev/shm/program", "memfd"};
	AUTO_STRINGS struct pd_strings found = {0};
	AUTO_FREE char *list = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		if (pd_assessed_allows(subject, PD_WRITE, places[i], NULL) &&
		    pd_assessed_allows(subject, PD_LOAD, places[i], NULL))
			vec_push(&found, pd_strdup(pd_after_keyword(places[i], "owned") ?: places[i]));
	}
	for (size_t i = 0; subject->model && i < subject->model->rules.count; i++) {
		const struct pd_rule *rule = &subject->model->rules.items[i];

		if (rule->writable_by && rule->effect == PD_ALLOW && !rule->at.source->shipped)
			vec_push(&found, pd_strdup(rule->text));
	}
	list = pd_list_words(&found, 4);
	if (found.count)
		pd_report_flag(report, "writable-code", PD_LOW, "It may write files and then run them: %s.",
		               list);
}

/* Executing a file, and what that implies, leaves the file as it was. Any other right may not. */
static bool may_change_files(enum pd_verb verb)
{
	return pd_verb_class(verb) == PD_ON_FILES &&
	       pd_verb_right(verb) & ~(pd_verb_right(PD_EXECUTE) | pd_verb_implied_rights(PD_EXECUTE));
}

void pd_report_leaks(const struct pd_assessed *subject, struct pd_report *report)
{
	add_egress(subject, report);
	add_verb(subject, report, PD_CONNECT, "connections", "loopback and unix sockets that nothing denies");
	add_verb(subject, report, PD_LISTEN, "replies to clients",
	         "any address and port that nothing denies");
	add_verb(subject, report, PD_ACCEPT, "clients", NULL);
	add_verb(subject, report, PD_SOCKET, "other sockets", "any kind that nothing denies");
	for (enum pd_verb verb = 0; verb < PD_VERBS; verb++) {
		if (may_change_files(verb))
			add_verb(subject, report, verb,
			         verb == PD_WRITE ? "written files" : pd_verb_name(verb),
			         "any file that nothing denies");
	}
	add_verb(subject, report, PD_DEVICE, "devices", "any device that nothing denies");
	for (enum pd_verb verb = 0; verb < PD_VERBS; verb++) {
		if (pd_verb_class(verb) == PD_ON_PEERS)
			add_verb(subject, report, verb, pd_verb_name(verb), NULL);
	}
	pd_report_row(report, PD_SECTION_LEAKS, "descriptors", "permitted",
	              "its output and exit status, and whatever was opened before the boundary took hold");
	add_writable_code(subject, report);
}
