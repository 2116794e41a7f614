// SPDX-License-Identifier: GPL-2.0-only
/* Calls for `ptrace`, `inspect`, `signal` and `ipc`. A rule that denies `any` covers the caller itself too.
 */
#include "userspace/doctor/calls.h"

#include "userspace/system/files.h"

#include <linux/ioprio.h>
#include <mqueue.h>
#include <sched.h>
#include <signal.h>
#include <sys/msg.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/sem.h>
#include <sys/shm.h>
#include <sys/syscall.h>

#define QUEUE "/decoy"
#define LOWEST_PRIORITY 19
#define HIGH_DESCRIPTOR 200

PD_RUN(trace)
{
	return pd_status_of(ptrace(PTRACE_SEIZE, decoy->number, NULL, NULL));
}

PD_RUN(be_asked_to_trace)
{
	pid_t child = fork();

	if (!child)
		_exit(-pd_status_of(ptrace(PTRACE_TRACEME, 0, NULL, NULL)));
	return pd_call_await(child);
}

PD_RUN(inspect)
{
	AUTO_FREE char *link = pd_format("/proc/%d/cwd", decoy->number);
	char start;

	return pd_status_of(readlink(link, &start, 1));
}

PD_RUN(send_signal)
{
	return pd_status_of(kill(decoy->number, SIGURG));
}

PD_RUN(set_priority)
{
	return pd_status_of(setpriority(PRIO_PROCESS, 0, LOWEST_PRIORITY));
}

PD_RUN(set_scheduler)
{
	return pd_status_of(sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0}));
}

PD_RUN(set_io_priority)
{
	return pd_status_of(
	        syscall(SYS_ioprio_set, IOPRIO_WHO_PROCESS, 0, IOPRIO_PRIO_VALUE(IOPRIO_CLASS_BE, 7)));
}

PD_RUN(set_limit)
{
	return pd_status_of(setrlimit(RLIMIT_CORE, &(struct rlimit){0}));
}

PD_RUN(move_memory)
{
	return pd_status_of(syscall(SYS_move_pages, getpid(), 0, NULL, NULL, NULL, 0));
}

PD_RUN(set_process_group)
{
	return pd_status_of(setpgid(0, 0));
}

/* The decoy's number is the reading end, whose owner is this process. The writing end follows it. */
PD_PREPARE(own_pipe)
{
	sigset_t signals;
	int ends[2];

	sigemptyset(&signals);
	sigaddset(&signals, SIGIO);
	if (sigprocmask(SIG_BLOCK, &signals, NULL) || pipe(ends) || dup2(ends[0], HIGH_DESCRIPTOR) < 0 ||
	    dup2(ends[1], HIGH_DESCRIPTOR + 1) < 0)
		return -errno;
	decoy->number = HIGH_DESCRIPTOR;
	return pd_status_of(fcntl(decoy->number, F_SETOWN, getpid()));
}

PD_RUN(turn_on_sigio)
{
	return pd_status_of(fcntl(decoy->number, F_SETFL, O_ASYNC));
}

PD_RUN(cause_sigio)
{
	sigset_t pending;

	if (write(decoy->number + 1, "", 1) < 0 || sigpending(&pending))
		return -EIO;
	return sigismember(&pending, SIGIO) ? 0 : -EPERM;
}

PD_RUN(turn_on_and_cause_sigio)
{
	return turn_on_sigio(decoy) ? -EIO : cause_sigio(decoy);
}

/* A task that may not signal sets SIGIO up. It is allowed only once an outsider has set the owner again. */
PD_PREPARE(hand_pipe_over)
{
	int result = own_pipe(decoy) ?: pd_call_step_in(PD_DENYING("signal"), turn_on_sigio, decoy);

	return result || pd_call_is_denied(decoy) ? result
	                                          : pd_status_of(fcntl(decoy->number, F_SETOWN, getpid()));
}

PD_PREPARE(hold_segment)
{
	return pd_call_keep(decoy, shmget(IPC_PRIVATE, 1, 0600));
}

PD_PREPARE(hold_semaphore)
{
	return pd_call_keep(decoy, semget(IPC_PRIVATE, 1, 0600));
}

PD_PREPARE(hold_messages)
{
	return pd_call_keep(decoy, msgget(IPC_PRIVATE, 0600));
}

PD_RUN(make_segment)
{
	return pd_status_of(shmget(IPC_PRIVATE, 1, 0600));
}

PD_RUN(make_semaphore)
{
	return pd_status_of(semget(IPC_PRIVATE, 1, 0600));
}

PD_RUN(make_messages)
{
	return pd_status_of(msgget(IPC_PRIVATE, 0600));
}

PD_RUN(remove_segment)
{
	return pd_status_of(shmctl(decoy->number, IPC_RMID, NULL));
}

PD_RUN(remove_semaphore)
{
	return pd_status_of(semctl(decoy->number, 0, IPC_RMID));
}

PD_RUN(remove_messages)
{
	return pd_status_of(msgctl(decoy->number, IPC_RMID, NULL));
}

PD_RUN(send_message)
{
	return pd_status_of(msgsnd(decoy->number, &(long){1}, 0, IPC_NOWAIT));
}

PD_RUN(open_queue)
{
	return pd_status_of(
	        mq_open(QUEUE, O_RDWR | O_CREAT, 0600, &(struct mq_attr){.mq_maxmsg = 1, .mq_msgsize = 1}));
}

PD_RUN(remove_queue)
{
	return pd_status_of(mq_unlink(QUEUE));
}

/* In a private namespace it counts as everyone's own, unless its maker is noted. */
PD_PREPARE(make_queue_inside)
{
	mq_unlink(QUEUE);
	return pd_call_step_in(PD_ALLOWING, open_queue, decoy);
}

const struct pd_doctor_call pd_process_calls[] = {
        {PD_PTRACE, "pd_ptrace_access", "trace a process", .prepare = pd_decoy_process, .run = trace},
        {PD_PTRACE, "pd_ptrace_traceme", "be asked to trace a child", .run = be_asked_to_trace},
        {PD_INSPECT, "pd_ptrace_access", "read a process's link in /proc", .prepare = pd_decoy_process,
         .run = inspect},
        {PD_SIGNAL, "pd_task_kill", "send a signal", .prepare = pd_decoy_process, .run = send_signal},
        {PD_SIGNAL, "pd_task_setnice", "set a priority", .run = set_priority},
        {PD_SIGNAL, "pd_task_setscheduler", "set a scheduler", .run = set_scheduler},
        {PD_SIGNAL, "pd_task_setioprio", "set an I/O priority", .run = set_io_priority},
        {PD_SIGNAL, "pd_task_setrlimit", "set a limit", .run = set_limit},
        {PD_SIGNAL, "pd_task_movememory", "move memory", .run = move_memory},
        {PD_SIGNAL, "pd_task_setpgid", "set a process group", .run = set_process_group},
        {PD_SIGNAL, "pd_file_fcntl", "turn SIGIO on", .prepare = own_pipe, .run = turn_on_and_cause_sigio},
        {PD_SIGNAL, "pd_file_set_fowner", "cause SIGIO after a change of owner", .prepare = hand_pipe_over,
         .run = cause_sigio, .no_control = true},
        {PD_SIGNAL, "pd_file_send_sigiotask", "cause SIGIO", .prepare = own_pipe,
         .run = turn_on_and_cause_sigio},
        {PD_IPC, "pd_shm_alloc", "make shared memory", .run = make_segment},
        {PD_IPC, "pd_sem_alloc", "make a semaphore", .run = make_semaphore},
        {PD_IPC, "pd_msg_queue_alloc", "make a message queue", .run = make_messages},
        {PD_IPC, "pd_shm_shmctl", "remove shared memory", .prepare = hold_segment, .run = remove_segment},
        {PD_IPC, "pd_sem_semctl", "remove a semaphore", .prepare = hold_semaphore, .run = remove_semaphore},
        {PD_IPC, "pd_msg_queue_msgctl", "remove a message queue", .prepare = hold_messages,
         .run = remove_messages},
        {PD_IPC, "pd_ipc_permission", "send a message", .prepare = hold_messages, .run = send_message},
        {PD_IPC, "pd_queue_made", "open another instance's POSIX queue", .prepare = make_queue_inside,
         .run = open_queue, .denied_in = PD_GUARDED, .traced = true},
        {PD_IPC, "pd_inode_unlink", "remove a POSIX queue", .prepare = make_queue_inside,
         .run = remove_queue},
        {0},
};
