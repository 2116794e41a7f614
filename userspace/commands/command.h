/* SPDX-License-Identifier: GPL-2.0-only */
/* The commands, and how each reads its arguments. */
#ifndef PADDOCK_COMMAND_H
#define PADDOCK_COMMAND_H

#include "userspace/output/output.h"

#include <sys/types.h>

struct pd_call;

struct pd_command {
	const char *name;
	int (*run)(struct pd_call *call); /* returns the exit status */
	const char *synopsis;             /* what follows the options; a newline starts another form */
	const char *summary;
	bool needs_root;
	bool takes_command; /* the words after `--` are a command line, not operands */
	int own_failure;    /* if set, the exit status for bad usage and for not being root */
};

struct pd_call {
	const struct pd_command *command;
	/* All the words after the command's name, until pd_call_parse() leaves only the operands. */
	char **operands;
	size_t count;
	char **command_line; /* ends with NULL; NULL if none was given */
};

/* A list of these ends with a zeroed one. Set `flag`, or else `value` and `value_name`. */
struct pd_option {
	const char *name;
	const char *help;
	bool *flag;
	const char **value;
	const char *value_name;
	char letter; /* optional */
};

#define PD_OPTION_JSON(variable) \
	{ \
		"json", "print JSON", .flag = (variable) \
	}
#define PD_ANY_NUMBER SIZE_MAX

/*
 * Every command calls this first. It ends the process after --help, on bad usage, with fewer than `least` or
 * more than `most` operands, and if the command needs root and lacks it.
 */
void pd_call_parse(struct pd_call *call, const struct pd_option *options, size_t least, size_t most);
_Noreturn void pd_call_misused(const struct pd_call *call, const char *format, ...) PRINTF_LIKE(2);
/* These end the process on anything but a decimal number in range. */
uint64_t pd_call_number(const struct pd_call *call, const char *option, const char *text, uint64_t least,
                        uint64_t most);
pid_t pd_call_pid(const struct pd_call *call, const char *text);

int pd_command_apply(struct pd_call *call);
int pd_command_bind(struct pd_call *call);
int pd_command_check(struct pd_call *call);
int pd_command_compile(struct pd_call *call);
int pd_command_doctor(struct pd_call *call);
int pd_command_drill(struct pd_call *call);
int pd_command_explain(struct pd_call *call);
int pd_command_learn(struct pd_call *call);
int pd_command_log(struct pd_call *call);
int pd_command_oci_hook(struct pd_call *call);
int pd_command_quarantine(struct pd_call *call);
int pd_command_recover(struct pd_call *call);
int pd_command_remove(struct pd_call *call);
int pd_command_report(struct pd_call *call);
int pd_command_run(struct pd_call *call);
int pd_command_seal(struct pd_call *call);
int pd_command_status(struct pd_call *call);
int pd_command_unload(struct pd_call *call);

#endif
