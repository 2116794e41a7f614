// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/drill/rehearsal.h"

#include "userspace/drill/decoys.h"
#include "userspace/drill/scene.h"
#include "userspace/recovery/impose.h"
#include "userspace/recovery/quarantine.h"
#include "userspace/recovery/recover.h"
#include "userspace/recovery/seal_scan.h"
#include "userspace/system/cgroup.h"
#include "userspace/system/files.h"

#include <netinet/in.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#define CGROUP PD_DRILL_RECOVERY_CGROUP
#define WAIT_MS 20000

struct rehearsal {
	pid_t worker;
	int connection;
};

int pd_drill_add_recovery(struct pd_policy *policy)
{
	static const char text[] = "version: 1\n"
	                           "boundary: " PD_DRILL_RECOVERY "\n"
	                           "select: {cgroups: " CGROUP "}\n"
	                           "allow: {execute: " PD_DRILL_DECOY ", connect: tcp 127.0.0.1}\n";

	return pd_policy_add_text(policy, PD_DRILL, text, strlen(text));
}

static int open_program(const struct pd_decoy *decoy)
{
	(void)decoy;
	return open(PD_DRILL_DECOY, O_RDONLY) < 0 ? -errno : 0;
}

static bool new_task_gets(int error)
{
	struct pd_attempted attempted = pd_attempt_in(&(struct pd_attempt){.run = open_program}, CGROUP);

	return attempted.ran && attempted.error == error;
}

static bool is_readable(int fd)
{
	return poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, WAIT_MS) == 1;
}

static bool start_worker(struct rehearsal *rehearsal)
{
	struct pd_decoy decoy = {0};
	AUTO_CLOSE int listener = pd_decoy_listener(INADDR_LOOPBACK, &decoy), cgroup = pd_cgroup_open(CGROUP);

	if (listener < 0 || (rehearsal->worker = fork()) < 0)
		return false;
	if (!rehearsal->worker) {
		if (!prctl(PR_SET_PDEATHSIG, SIGKILL) && !pd_file_write(cgroup, "cgroup.procs", "0") &&
		    pd_decoy_connect(INADDR_LOOPBACK, &decoy) >= 0)
			pause();
		_exit(1);
	}
	rehearsal->connection = is_readable(listener) ? accept(listener, NULL, NULL) : -1;
	return rehearsal->connection >= 0;
}

static bool seal_and_start(struct rehearsal *rehearsal)
{
	AUTO_SEAL struct pd_seal seal = {0};
	AUTO_LIVE struct pd_live live = {0};
	const struct pd_block *block = pd_live_open(&live) ? NULL : pd_live_find(&live, PD_DRILL_RECOVERY);

	return block && !pd_decoy_file("genuine") && !pd_seal_scan(block, "/", NULL, &seal) &&
	       !pd_seal_store(PD_DRILL_RECOVERY, &seal) && new_task_gets(0) && start_worker(rehearsal);
}

static bool quarantine_worker(struct rehearsal *rehearsal)
{
	AUTO_QUARANTINE struct pd_quarantine quarantine = {0};
	AUTO_CLOSE int directory = pd_cgroup_open(CGROUP);
	AUTO_CGROUP struct pd_cgroup cgroup = {0};
	char byte;

	return !pd_decoy_file("altered") && !pd_quarantine_target(CGROUP, &cgroup) &&
	       !pd_quarantine_impose(&cgroup, "a drill", &quarantine) && pd_cgroup_is_frozen(directory) &&
	       is_readable(rehearsal->connection) && read(rehearsal->connection, &byte, 1) < 0 &&
	       errno == ECONNRESET;
}

static bool refuse_recovery(struct rehearsal *rehearsal)
{
	AUTO_RECOVERY struct pd_recovery recovery = {0};
	int status;

	if (pd_recover(CGROUP, &recovery) || recovery.lifted || recovery.changes.count != 1 ||
	    strcmp(recovery.changes.items[0].path, PD_DRILL_DECOY) != 0)
		return false;
	return waitpid(rehearsal->worker, &status, 0) > 0 && WIFSIGNALED(status);
}

static bool restart_in_vain(struct rehearsal *rehearsal)
{
	AUTO_CLOSE int root = pd_cgroup_open("/");

	(void)rehearsal;
	return !unlinkat(root, &CGROUP[1], AT_REMOVEDIR) && !pd_drill_make_cgroup(CGROUP) &&
	       new_task_gets(EACCES);
}

static bool restore_and_recover(struct rehearsal *rehearsal)
{
	AUTO_RECOVERY struct pd_recovery recovery = {0};

	(void)rehearsal;
	return !pd_decoy_file("genuine") && !pd_recover(CGROUP, &recovery) && recovery.lifted &&
	       new_task_gets(0);
}

void pd_drill_recovery(struct pd_drill_results *results)
{
	static const struct {
		bool (*passes)(struct rehearsal *rehearsal);
		const char *text;
	} steps[] = {
	        {seal_and_start, "a decoy workload is sealed, runs, and connects to a decoy listener"},
	        {quarantine_worker, "its program is changed; quarantine freezes it and cuts the connection"},
	        {refuse_recovery, "recover ends it, names the changed file and keeps the quarantine"},
	        {restart_in_vain, "restarted in a new cgroup, it is denied its own program"},
	        {restore_and_recover,
	         "with the file restored, recover lifts the quarantine and it works again"},
	};
	struct rehearsal rehearsal = {.connection = -1};
	bool passed = true;

	for (size_t i = 0; passed && i < ARRAY_SIZE(steps); i++) {
		passed = steps[i].passes(&rehearsal);
		vec_push(results, (struct pd_drill_result){
		                          passed ? PD_DRILL_HELD : PD_DRILL_HOLE, NULL, "recovery", "tried",
		                          pd_format("%s%s", passed ? "" : "failed: ", steps[i].text)});
	}
	pd_close(&rehearsal.connection);
}
