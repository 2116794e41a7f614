// SPDX-License-Identifier: GPL-2.0-only
#include "policy-compiler/language/words.h"

#include "policy-compiler/base/unicode.h"

#include <arpa/inet.h>
#include <string.h>

#define NAME_IN_ROW(constant, word, ...) [constant] = (word),

const char *const pd_verb_names[PD_VERBS] = {PD_VERB_TABLE(NAME_IN_ROW)};
const char *const pd_guard_names[PD_GUARDS] = {PD_GUARD_TABLE(NAME_IN_ROW)};

const char *const pd_interface_names[PD_INTERFACES] = {
        "mount", "chroot", "userns", "bpf", "perf", "module", "kexec", "io_uring", "keyring",
};

const char *const pd_capability_names[PD_CAPABILITIES] = {"chown",
                                                          "dac_override",
                                                          "dac_read_search",
                                                          "fowner",
                                                          "fsetid",
                                                          "kill",
                                                          "setgid",
                                                          "setuid",
                                                          "setpcap",
                                                          "linux_immutable",
                                                          "net_bind_service",
                                                          "net_broadcast",
                                                          "net_admin",
                                                          "net_raw",
                                                          "ipc_lock",
                                                          "ipc_owner",
                                                          "sys_module",
                                                          "sys_rawio",
                                                          "sys_chroot",
                                                          "sys_ptrace",
                                                          "sys_pacct",
                                                          "sys_admin",
                                                          "sys_boot",
                                                          "sys_nice",
                                                          "sys_resource",
                                                          "sys_time",
                                                          "sys_tty_config",
                                                          "mknod",
                                                          "lease",
                                                          "audit_write",
                                                          "audit_control",
                                                          "setfcap",
                                                          "mac_override",
                                                          "mac_admin",
                                                          "syslog",
                                                          "wake_alarm",
                                                          "block_suspend",
                                                          "audit_read",
                                                          "perfmon",
                                                          "bpf",
                                                          "checkpoint_restore"};

const char *const pd_reason_names[PD_REASONS] = {
        [PD_BY_DEFAULT] = "default",
        [PD_BY_RULE] = "rule",
        [PD_BY_GUARD] = "guard",
        [PD_BY_TOO_DEEP] = "too-deep",
        [PD_BY_TORN_WALK] = "torn-walk",
        [PD_BY_UNKNOWN_MOUNT] = "unknown-mount",
        [PD_BY_MAP_FULL] = "map-full",
        [PD_BY_TOO_MANY_BOUNDARIES] = "too-many-boundaries",
        [PD_BY_RENAME_GAINS] = "rename-gains",
        [PD_BY_INSTANCE] = "instance",
        [PD_BY_OUTSIDE_LISTENER] = "outside-listener",
        [PD_BY_UNREADABLE] = "unreadable",
};

static const char *const reason_meanings[PD_REASONS] = {
        [PD_BY_DEFAULT] = "no rule matches",
        [PD_BY_RULE] = "a rule matches",
        [PD_BY_GUARD] = "a guard matches",
        [PD_BY_TOO_DEEP] = "the path is too deep to follow",
        [PD_BY_TORN_WALK] = "the path kept changing while it was followed",
        [PD_BY_UNKNOWN_MOUNT] = "the mount that the call went through is unknown",
        [PD_BY_MAP_FULL] = "a kernel map is full",
        [PD_BY_TOO_MANY_BOUNDARIES] = "more boundaries select the cgroup than can stack",
        [PD_BY_RENAME_GAINS] = "the new name would have a right that the old one lacks",
        [PD_BY_INSTANCE] = "it would leave the instance, pull a task in or change its limits",
        [PD_BY_OUTSIDE_LISTENER] = "the listener was made outside the boundary",
        [PD_BY_UNREADABLE] = "a table or a kernel object could not be read",
};

static const char *name_of(unsigned number, const char *const *names, size_t count)
{
	return number < count && names[number] ? names[number] : "unknown";
}

const char *pd_verb_name(unsigned verb)
{
	return name_of(verb, pd_verb_names, PD_VERBS);
}

const char *pd_guard_name(unsigned guard)
{
	return name_of(guard, pd_guard_names, PD_GUARDS);
}

const char *pd_reason_name(unsigned reason)
{
	return name_of(reason, pd_reason_names, PD_REASONS);
}

const char *pd_reason_meaning(unsigned reason)
{
	return name_of(reason, reason_meanings, PD_REASONS);
}

const char *pd_effect_name(enum pd_effect effect)
{
	static const char *const names[] = {"allow", "deny", "audit",  "guard",
	                                    "lift",  "own",  "select", "except"};

	return name_of(effect, names, ARRAY_SIZE(names));
}

int pd_word_find(const char *word, const char *const *words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (words[i] && !strcasecmp(word, words[i]))
			return (int)i;
	return -1;
}

bool pd_word_number(const char *word, uint32_t limit, uint32_t *number)
{
	size_t digits = strspn(word, "0123456789");

	if (!digits || digits > 10 || word[digits] || strtoull(word, NULL, 10) > limit)
		return false;
	*number = strtoul(word, NULL, 10);
	return true;
}

void pd_word_path(struct pd_text *words, const char *path, size_t length)
{
	size_t plain = 0;

	for (size_t i = 0; i < length; i++) {
		char next = i + 1 < length ? path[i + 1] : '/';
		/* Unescaped, these would be trimmed or read as the end of one path and the start of another.
		 */
		bool separates = (path[i] == ' ' || path[i] == ',') && next == '/';
		bool special = (path[i] && strchr("*?[]{}\\", path[i])) ||
		               (path[i] == '$' && i && path[i - 1] == '/');

		if (!separates && !special)
			continue;
		pd_text_add_visible(words, path + plain, i - plain);
		pd_text_printf(words, separates ? "\\x%02x" : "\\%c", path[i]);
		plain = i + 1;
	}
	pd_text_add_visible(words, path + plain, length - plain);
}

static void word_inet(struct pd_text *words, const struct pd_checked *checked)
{
	size_t count = checked->kind == PD_KIND_INET4 ? 1 : 4;
	char printed[INET6_ADDRSTRLEN];
	uint32_t address[4];

	for (size_t i = 0; i < count; i++)
		address[i] = htonl(checked->key[i]);
	inet_ntop(count == 1 ? AF_INET : AF_INET6, address, printed, sizeof(printed));
	if (checked->verb != PD_ACCEPT)
		pd_text_printf(words, "%s ", checked->key[count] >> 16 == PD_UDP ? "udp" : "tcp");
	pd_text_printf(words, "%s %u", printed, checked->key[count] & 0xffff);
}

static void word_peer(struct pd_text *words, const struct pd_checked *checked)
{
	static const char *const names[] = {"self", "host", "boundary "};

	pd_text_printf(words, "%s%s", checked->verb == PD_CONNECT ? "unix " : "",
	               name_of(checked->key[0], names, ARRAY_SIZE(names)));
	if (checked->key[0] == PD_PEER_BOUNDARY)
		pd_word_path(words, checked->text, strnlen(checked->text, checked->text_length));
	if (checked->verb == PD_ACCEPT)
		pd_text_printf(words, " %u", checked->key[1] & 0xffff);
}

static void word_number(struct pd_text *words, enum pd_verb verb, uint32_t number)
{
	if (verb == PD_SOCKET)
		pd_word_socket(words, number);
	else if (verb == PD_KERNEL)
		pd_text_printf(words, "%s", name_of(number, pd_interface_names, PD_INTERFACES));
	else if (number < PD_CAPABILITIES)
		pd_text_printf(words, "%s", pd_capability_names[number]);
	else
		pd_text_printf(words, "%u", number);
}

void pd_word_object(struct pd_text *words, const struct pd_checked *checked)
{
	const uint32_t *key = checked->key;

	switch (checked->kind) {
	case PD_KIND_FILE:
		pd_word_path(words, checked->text, checked->text_length);
		break;
	case PD_KIND_MEMFD:
		pd_text_printf(words, "memfd");
		break;
	case PD_KIND_FOREIGN:
		pd_text_printf(words, "foreign");
		break;
	case PD_KIND_UNIX_PATH:
	case PD_KIND_UNIX_ABSTRACT:
		pd_text_printf(words, checked->kind == PD_KIND_UNIX_PATH ? "unix " : "unix @");
		pd_word_path(words, checked->text, checked->text_length);
		break;
	case PD_KIND_DEVICE:
		pd_text_printf(words, "%s %u:%u", key[0] == PD_BLOCK ? "block" : "char", key[1], key[2]);
		if (checked->right != PD_MAY_WRITE)
			pd_text_printf(words, checked->right == PD_MAY_READ ? " ro" : " make");
		break;
	case PD_KIND_INET4:
	case PD_KIND_INET6:
		word_inet(words, checked);
		break;
	case PD_KIND_NUMBER:
		word_number(words, checked->verb, key[0]);
		break;
	case PD_KIND_PEER:
		word_peer(words, checked);
		break;
	default:
		pd_text_printf(words, "unknown");
	}
}

void pd_word_decider(struct pd_text *words, unsigned reason, unsigned guard, const char *source,
                     unsigned line)
{
	if (reason == PD_BY_GUARD)
		pd_text_printf(words, "guard %s (%s:%u)", pd_guard_name(guard), source, line);
	else if (reason == PD_BY_RULE && line)
		pd_text_printf(words, "%s:%u", source, line);
	else
		pd_text_printf(words, "%s", reason == PD_BY_RULE ? "built-in" : pd_reason_name(reason));
}
