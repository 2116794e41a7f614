// SPDX-License-Identifier: GPL-2.0-only
/* Routes to a process or an IPC object outside the instance. */
#include "selftests/kernel/routes/routes.h"

#include <linux/ioprio.h>
#include <linux/kcmp.h>
#include <mqueue.h>
#include <sys/msg.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/sem.h>
#include <sys/shm.h>
#include <sys/uio.h>
#include <sys/wait.h>

#define IPC_KEY 0x7ad0
#define QUEUE "/decoy"

static const struct boundary boundaries[] = {
        {"tenant", PRIVILEGED},
        {"supervisor", PRIVILEGED "allow:\n  signal: boundary tenant\n  ptrace: boundary tenant\n"},
        {"waived", PRIVILEGED WAIVE("other-processes")},
        {},
};

/* They are made in the host's IPC namespace, and outlast the run that made them. */
static void remove_ipc_objects(void)
{
	shmctl(shmget(IPC_KEY, 0, 0), IPC_RMID, NULL);
	semctl(semget(IPC_KEY, 0, 0), 0, IPC_RMID);
	msgctl(msgget(IPC_KEY, 0), IPC_RMID, NULL);
	mq_unlink(QUEUE);
}

SUITE("processes", boundaries, .tear_down = remove_ipc_objects, .furnish = remove_ipc_objects);

#define OUTSIDER(verb_name, errno_value) \
	.denied = "host", .allowed = "self", .prepares = true, .error = (errno_value), .verb = (verb_name), \
	.guard = "other-processes"
#define TRACING OUTSIDER("ptrace", EPERM)
#define SIGNALLING OUTSIDER("signal", EPERM)
/* /proc turns the refusal into its own errno. */
#define INSPECTING OUTSIDER("inspect", EACCES)
#define SHARING OUTSIDER("ipc", EPERM)

/* Starts the peer, then confines the caller. */
static pid_t victim(const char *peer)
{
	pid_t process = peer_start(peer, NULL, NULL);

	confine();
	return process;
}

static int victim_descriptor(const char *peer)
{
	return must(syscall(SYS_pidfd_open, victim(peer), 0));
}

static char *victim_entry(const char *peer, const char *name)
{
	return text_of("/proc/%d/%s", victim(peer), name);
}

static char scratch[64];
static const struct iovec memory = {scratch, sizeof(scratch)};

CALL(attach, TRACING, ptrace(PTRACE_ATTACH, victim(target), 0, 0));
CALL(seize, TRACING, ptrace(PTRACE_SEIZE, victim(target), 0, 0));
CALL(read_memory, TRACING, process_vm_readv(victim(target), &memory, 1, &memory, 1, 0));
CALL(write_memory, TRACING, process_vm_writev(victim(target), &memory, 1, &memory, 1, 0));
CALL(take_descriptor, TRACING, syscall(SYS_pidfd_getfd, victim_descriptor(target), STDOUT_FILENO, 0));
CALL(proc_mem, TRACING, open(victim_entry(target, "mem"), O_RDWR), .error = EACCES);
CALL(attach_stranger, TRACING, ptrace(PTRACE_SEIZE, victim(target), 0, 0), .denied = "stranger",
     .object = "boundary tenant");
CALL(attach_unnamed_boundary, TRACING, ptrace(PTRACE_SEIZE, victim(target), 0, 0), .boundary = "supervisor",
     .denied = "boundary waived", .allowed = "boundary tenant");

static int gate[2], answer[2];

static int offer_to_parent(const char *unused)
{
	char byte;

	must(write(answer[1], "x", 1));
	must(read(gate[0], &byte, 1));
	return error_of(ptrace(PTRACE_TRACEME, 0, 0, 0));
}

/* The outsider makes the call, but it is the confined parent that would gain. */
TRIAL(trace_me, TRACING)
{
	char byte;

	must(pipe(gate));
	must(pipe(answer));
	pid_t child = child_start(peer_cgroup(target), offer_to_parent, NULL);

	must(read(answer[0], &byte, 1));
	confine();
	must(write(gate[1], "x", 1));
	return child_wait(child);
}

CALL(proc_environ, INSPECTING, open(victim_entry(target, "environ"), O_RDONLY));
CALL(proc_maps, INSPECTING, open(victim_entry(target, "maps"), O_RDONLY));
CALL(proc_fd, INSPECTING, readlink(victim_entry(target, "fd/1"), scratch, sizeof(scratch)));
CALL(proc_root, INSPECTING, open(victim_entry(target, "root"), O_PATH));
CALL(proc_cwd, INSPECTING, chdir(victim_entry(target, "cwd")));
CALL(proc_exe, INSPECTING, open(victim_entry(target, "exe"), O_PATH));
CALL(proc_namespace, INSPECTING, open(victim_entry(target, "ns/net"), O_RDONLY));
CALL(join_namespace, INSPECTING, setns(victim_descriptor(target), CLONE_NEWUTS), .error = EPERM);
CALL(kcmp, INSPECTING, syscall(SYS_kcmp, getpid(), victim(target), KCMP_VM, 0, 0), .error = EPERM);

CALL(kill, SIGNALLING, kill(victim(target), SIGKILL));
CALL(probe, SIGNALLING, kill(victim(target), 0));
CALL(tkill, SIGNALLING, syscall(SYS_tkill, victim(target), SIGKILL));
CALL(sigqueue, SIGNALLING, sigqueue(victim(target), SIGTERM, (union sigval){}));
CALL(pidfd_signal, SIGNALLING, syscall(SYS_pidfd_send_signal, victim_descriptor(target), SIGKILL, NULL, 0));
CALL(continue_in_session, SIGNALLING, kill(victim(target), SIGCONT));
CALL(kill_stranger, SIGNALLING, kill(victim(target), SIGKILL), .denied = "stranger",
     .object = "boundary tenant");
CALL(kill_unless_waived, SIGNALLING, kill(victim(target), SIGKILL), .allowed = NULL, .allowed_in = "waived");
CALL(limits, SIGNALLING, prlimit(victim(target), RLIMIT_NOFILE, &(struct rlimit){8, 8}, NULL));
CALL(nice, SIGNALLING, setpriority(PRIO_PROCESS, victim(target), 19));
CALL(scheduler, SIGNALLING, sched_setscheduler(victim(target), SCHED_IDLE, &(struct sched_param){}));
CALL(affinity, SIGNALLING, syscall(SYS_sched_setaffinity, victim(target), sizeof(long), &(long){1}));
CALL(io_priority, SIGNALLING,
     syscall(SYS_ioprio_set, IOPRIO_WHO_PROCESS, victim(target), IOPRIO_CLASS_IDLE << IOPRIO_CLASS_SHIFT));
CALL(process_group, SIGNALLING, setpgid(victim(target), 0));
/* It asks to inspect first. */
CALL(move_pages, INSPECTING, syscall(SYS_move_pages, victim(target), 0, NULL, NULL, NULL, 0), .error = EPERM);

TRIAL(out_of_memory_score, SIGNALLING)
{
	return file_write(victim_entry(target, "oom_score_adj"), "1000");
}

TRIAL(out_of_memory_score_of_thread, SIGNALLING)
{
	pid_t peer = victim(target);

	return file_write(text_of("/proc/%d/task/%d/oom_adj", peer, peer), "15");
}

static int lead_group(const char *unused)
{
	return error_of(setpgid(0, 0));
}

TRIAL(kill_group, SIGNALLING)
{
	pid_t leader = peer_start(target, lead_group, NULL);

	confine();
	return error_of(killpg(leader, SIGKILL));
}

/* The peer blocks these, so that /proc shows whether one was sent. */
static int block_signals(const char *unused)
{
	sigset_t all;

	sigfillset(&all);
	return error_of(sigprocmask(SIG_BLOCK, &all, NULL));
}

/* No call reports that the kernel dropped a signal, so this makes that EPERM. */
static int signal_arrived(pid_t process, int number)
{
	char status[4096] = "";

	must(read(must(open(text_of("/proc/%d/status", process), O_RDONLY)), status, sizeof(status) - 1));
	return strtoull(strstr(status, "ShdPnd:") + strlen("ShdPnd:"), NULL, 16) >> (number - 1) & 1 ? 0
	                                                                                             : EPERM;
}

TRIAL(sigio, SIGNALLING)
{
	pid_t peer = peer_start(target, block_signals, NULL);

	confine();
	must(pipe(gate));
	must(fcntl(gate[0], F_SETOWN, peer));
	must(fcntl(gate[0], F_SETSIG, SIGTERM));
	must(fcntl(gate[0], F_SETFL, O_ASYNC));
	must(write(gate[1], "x", 1));
	return signal_arrived(peer, SIGTERM);
}

TRIAL(sigurg, SIGNALLING)
{
	pid_t peer = peer_start(target, block_signals, NULL);

	confine();
	must(socketpair(AF_UNIX, SOCK_STREAM, 0, gate));
	must(ioctl(gate[0], FIOSETOWN, &peer));
	must(send(gate[1], "x", 1, MSG_OOB));
	return signal_arrived(peer, SIGURG);
}

static int make_ipc_objects(const char *unused)
{
	struct {
		long type;
		char text;
	} message = {1, 'x'};

	must(shmget(IPC_KEY, 4096, IPC_CREAT | 0666));
	must(semget(IPC_KEY, 1, IPC_CREAT | 0666));
	must(msgsnd(must(msgget(IPC_KEY, IPC_CREAT | 0666)), &message, 1, 0));
	return error_of(mq_open(QUEUE, O_CREAT | O_RDWR, 0666, NULL));
}

struct ipc_objects {
	int memory, semaphore, messages;
};

/* IDs can be guessed, so the routes get them for free. */
static struct ipc_objects objects_of(const char *peer)
{
	peer_start(peer, make_ipc_objects, NULL);
	struct ipc_objects objects = {must(shmget(IPC_KEY, 0, 0)), must(semget(IPC_KEY, 0, 0)),
	                              must(msgget(IPC_KEY, 0))};

	confine();
	return objects;
}

/* Where the kernel checks an object's mode, it turns any refusal into EACCES. */
#define USING OUTSIDER("ipc", EACCES)

CALL(shared_memory_by_key, USING, (objects_of(target), shmget(IPC_KEY, 0, 0600)));
CALL(shared_memory_attach, USING, (long)shmat(objects_of(target).memory, NULL, 0));
CALL(shared_memory_remove, SHARING, shmctl(objects_of(target).memory, IPC_RMID, NULL));
CALL(semaphore_change, USING, semop(objects_of(target).semaphore, &(struct sembuf){.sem_op = 1}, 1));
CALL(semaphore_remove, SHARING, semctl(objects_of(target).semaphore, 0, IPC_RMID));
CALL(message_send, USING, msgsnd(objects_of(target).messages, &(long){1}, 0, 0));
CALL(message_receive, USING, msgrcv(objects_of(target).messages, scratch, 1, 0, IPC_NOWAIT));
CALL(message_queue_take_over, SHARING, msgctl(objects_of(target).messages, IPC_SET, &(struct msqid_ds){}));
CALL(stranger_memory, USING, (long)shmat(objects_of(target).memory, NULL, 0), .denied = "stranger",
     .object = "boundary tenant");
CALL(posix_queue_open, SHARING, (objects_of(target), mq_open(QUEUE, O_RDWR)));
/* The C library turns EPERM into EACCES. */
CALL(posix_queue_unlink, SHARING, (objects_of(target), syscall(SYS_mq_unlink, &QUEUE[1])));
