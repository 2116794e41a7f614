// SPDX-License-Identifier: GPL-2.0-only
/* paddock-agent is a program of its own, so that `paddock` and each container's hook need not load libcurl.
 */
#include "userspace/agent/boot.h"
#include "userspace/agent/publishing.h"
#include "userspace/agent/roles.h"
#include "userspace/output/output.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

/* A hold that came back without its roster would hit the pods that have started since. */
static int withdraw(void)
{
	return pd_boot_forget() ?: pd_publication_withdraw();
}

static const struct {
	const char *name;
	int (*run)(void);
	const char *summary;
} roles[] = {
        {"node", pd_agent_serve_node,
         "keep this node in step with the cluster; paddock-agent.service runs this"},
        {"statuses", pd_agent_write_statuses,
         "write the resources' status; the Deployment paddock-status runs this"},
        {"withdraw", withdraw, "lift the cluster's boundaries from this node, and hold no pod"},
};

/* As a container's first process, it would otherwise ignore the signal. It has nothing to put in order. */
static void end(int number)
{
	(void)number;
	_exit(PD_EXIT_DONE);
}

int main(int argc, char **argv)
{
	bool asked = argc == 2 && !strcmp(argv[1], "--help");
	FILE *stream = asked ? stdout : stderr;

	setvbuf(stderr, NULL, _IOLBF, 0);
	if (getpid() == 1)
		signal(SIGTERM, end);
	for (size_t i = 0; argc == 2 && i < ARRAY_SIZE(roles); i++)
		if (!strcmp(argv[1], roles[i].name))
			return pd_exit_status(roles[i].run());
	fputs("Usage: paddock-agent ROLE\n\n", stream);
	for (size_t i = 0; i < ARRAY_SIZE(roles); i++)
		fprintf(stream, "  %-9s %s\n", roles[i].name, roles[i].summary);
	return asked ? PD_EXIT_DONE : PD_EXIT_BAD_INPUT;
}
