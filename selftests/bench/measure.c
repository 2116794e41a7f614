// SPDX-License-Identifier: GPL-2.0-only
/*
 * measure [-n NAMESPACE] [-c CGROUP] [-a PROFILE] [-l RULE]... [-d DENIED] [-s SCRATCH] [-b CHANGE]
 *         CASE TARGET [ARG...]
 *
 * Confines itself, proves that DENIED is denied, and prints the nanoseconds that one operation takes. Under
 * QEMU's -icount shift=0, a nanosecond is an instruction. With a CHANGE, an unconfined task makes it before
 * each operation: `rename` renames a directory, `mount` also mounts and unmounts, `cgroup` also moves us to a
 * new one. `elsewhere` renames, mounts in a namespace of its own, and makes a cgroup and enters that itself.
 */
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mount.h>
#include <sys/personality.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "selftests/bench/measure.h"

#define MAX_RULES 32
#define MOST_ROUNDS 200
/*
 * SCHED_FIFO starves the kernel's own threads, and a fork costs some 3,000 more while they free nothing. This
 * is long enough for an RCU grace period.
 */
#define REST_MICROSECONDS 20000
#define SMALLEST_PAGE 4096
#define ROUNDS_AFTER_CHANGE 15
#define NEIGHBOURS_CGROUPS "/sys/fs/cgroup/paddock-bench"

static char *const *target;
static const char *cgroup, *scratch, *change;
static int fd, to_neighbour[2], from_neighbour[2];
static struct sockaddr_in server;

static uint64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static void open_and_close(void)
{
	close((int)must(open(*target, O_RDONLY)));
}

static void create_and_unlink(void)
{
	close((int)must(open(*target, O_WRONLY | O_CREAT | O_EXCL, 0600)));
	must(unlink(*target));
}

static void hold_file(void)
{
	fd = (int)must(open(*target, O_RDWR));
}

static void read_write_stat(void)
{
	struct stat status;
	char byte;

	must(pread(fd, &byte, 1, 0));
	must(pwrite(fd, &byte, 1, 0));
	must(stat(*target, &status));
}

static void name_server(void)
{
	server.sin_family = AF_INET;
	server.sin_port = htons((uint16_t)strtoul(*target, NULL, 10));
	if (!target[1] || !inet_aton(target[1], &server.sin_addr) ||
	    ntohl(server.sin_addr.s_addr) >> IN_CLASSA_NSHIFT != IN_LOOPBACKNET)
		errx(EXIT_FAILURE, "give a port and a loopback address");
}

/* Connecting a UDP socket sends nothing, so nothing but the call is counted. */
static void hold_socket(void)
{
	name_server();
	fd = (int)must(socket(AF_INET, SOCK_DGRAM, 0));
}

static void connect_again(void)
{
	must(connect(fd, (struct sockaddr *)&server, sizeof(server)));
}

static void fetch_page(void)
{
	static const char request[] = "GET /index.html HTTP/1.0\r\n\r\n", answer[] = "HTTP/1.1 200";
	char response[4096];

	fd = (int)must(socket(AF_INET, SOCK_STREAM, 0));
	connect_again();
	must(write(fd, request, strlen(request)));
	if (must(recv(fd, response, sizeof(response), MSG_WAITALL)) < (long)strlen(answer) ||
	    memcmp(response, answer, strlen(answer)) != 0)
		errx(EXIT_FAILURE, "the server gave no page");
	close(fd);
}

static void become_command(void)
{
	must(execv(*target, target));
}

static void run_command(void)
{
	pid_t child = (pid_t)must(fork());
	int status;

	if (!child)
		become_command();
	must(waitpid(child, &status, 0));
	if (status)
		errx(EXIT_FAILURE, "%s failed", *target);
}

/* Makes a change whenever it is sent the first letter of one. */
static void serve_as_neighbour(pid_t measurer)
{
	char names[2][PATH_MAX], fresh[PATH_MAX], request;

	for (int i = 0; i < 2; i++)
		snprintf(names[i], sizeof(names[i]), "%s/%d-%d", scratch, measurer, i);
	must(mkdir(names[0], 0700));
	close(to_neighbour[1]);
	if (*change == 'e') {
		must(unshare(CLONE_NEWNS));
		must(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
	}
	for (int turn = 0; read(to_neighbour[0], &request, 1) == 1; turn++) {
		must(rename(names[turn % 2], names[(turn + 1) % 2]));
		if (request != 'r') {
			must(mount(scratch, scratch, NULL, MS_BIND, NULL));
			must(umount(scratch));
		}
		if (request == 'c') {
			snprintf(fresh, sizeof(fresh), "%s/%d-%d", cgroup, measurer, turn);
			must(mkdir(fresh, 0700));
			enter_cgroup(fresh, measurer);
		} else if (request == 'e') {
			snprintf(fresh, sizeof(fresh), NEIGHBOURS_CGROUPS "/%d-%d", measurer, turn);
			must(mkdir(fresh, 0700));
			enter_cgroup(fresh, getpid());
		}
		must(write(from_neighbour[1], &request, 1));
	}
	_exit(EXIT_SUCCESS);
}

static void start_neighbour(void)
{
	pid_t measurer = getpid();

	must(pipe(to_neighbour));
	must(pipe(from_neighbour));
	if (!must(fork()))
		serve_as_neighbour(measurer);
	close(from_neighbour[1]);
}

static void ask_neighbour(char request)
{
	must(write(to_neighbour[1], &request, 1));
	if (read(from_neighbour[0], &request, 1) != 1)
		errx(EXIT_FAILURE, "the neighbour failed");
}

static const struct measurement {
	const char *name;
	int rounds, repeats;
	void (*operation)(void);
	void (*set_up)(void);
	int rank;   /* of the round that counts. The very best of a long operation is a matter of luck. */
	bool rests; /* before each round */
} measurements[] = {
        {"open", 9, 100, open_and_close, NULL, 0, false},
        {"create", MOST_ROUNDS, 1, create_and_unlink, NULL, 0, false},
        {"use", 9, 50, read_write_stat, hold_file, 0, false},
        {"connect", 9, 100, connect_again, hold_socket, 0, false},
        {"fetch", 150, 1, fetch_page, name_server, 150 / 4, false},
        /* On 7.3 its cost rises and falls over some 16 rounds, so this takes several such cycles. */
        {"spawn", 64, 1, run_command, NULL, 64 / 4, true},
        {"job", 2, 1, run_command, NULL, 0, false},
        {"exec", 1, 1, become_command, NULL, 0, false},
};

static int compare_times(const void *left, const void *right)
{
	return (*(const uint64_t *)left > *(const uint64_t *)right) -
	       (*(const uint64_t *)left < *(const uint64_t *)right);
}

static uint64_t time_rounds(const struct measurement *measurement)
{
	int rounds = change ? ROUNDS_AFTER_CHANGE : measurement->rounds,
	    repeats = change ? 1 : measurement->repeats;
	/* Each page of the stack that a fork touches is copied, so they must not depend on the arguments. */
	_Alignas(SMALLEST_PAGE) uint64_t times[MOST_ROUNDS];

	if (measurement->set_up)
		measurement->set_up();
	for (int round = 0; round < rounds; round++) {
		uint64_t start;

		if (change)
			ask_neighbour(*change);
		/* Opens are slower while a cgroup's memory charge is at a page's edge. This moves it on. */
		if (measurement->repeats > 1)
			must(eventfd(0, EFD_CLOEXEC));
		if (measurement->rests)
			must(usleep(REST_MICROSECONDS));
		start = now();
		for (int i = 0; i < repeats; i++)
			measurement->operation();
		times[round] = (now() - start) / (uint64_t)repeats;
	}
	qsort(times, (size_t)rounds, sizeof(*times), compare_times);
	return times[change ? 0 : measurement->rank];
}

static const struct measurement *find_measurement(const char *name)
{
	for (size_t i = 0; i < sizeof(measurements) / sizeof(*measurements); i++)
		if (!strcmp(measurements[i].name, name))
			return &measurements[i];
	errx(EXIT_FAILURE, "no case is called %s", name);
}

/* Random addresses change how many page tables a fork or an exec makes, by more than any rival adds. */
static void fix_addresses(char **arguments)
{
	if (must(personality(ADDR_NO_RANDOMIZE)) != ADDR_NO_RANDOMIZE)
		must(execv(*arguments, arguments));
}

int main(int count, char **arguments)
{
	const char *profile = NULL, *denied = NULL;
	const struct measurement *measurement;
	char *rules[MAX_RULES];
	int rule_count = 0;

	fix_addresses(arguments);
	for (int option; (option = getopt(count, arguments, "+n:c:a:l:d:s:b:")) != -1;) {
		if (option == 'n')
			must(setns((int)must(open(optarg, O_RDONLY | O_CLOEXEC)), CLONE_NEWNS));
		else if (option == 'c')
			cgroup = optarg;
		else if (option == 'a')
			profile = optarg;
		else if (option == 'l' && rule_count < MAX_RULES)
			rules[rule_count++] = optarg;
		else if (option == 'd')
			denied = optarg;
		else if (option == 's')
			scratch = optarg;
		else if (option == 'b')
			change = optarg;
		else
			return EXIT_FAILURE;
	}
	if (count - optind < 2)
		errx(EXIT_FAILURE, "give a case and its target");
	/* Then a client and its server, or a parent and its child, always take turns in the same order. */
	must(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){.sched_priority = 1}));
	measurement = find_measurement(arguments[optind]);
	target = arguments + optind + 1;
	if (change)
		start_neighbour();
	if (cgroup)
		enter_cgroup(cgroup, getpid());
	if (profile)
		enter_apparmor(profile);
	if (rule_count)
		enter_landlock(rules, rule_count);
	if (denied && (open(denied, O_RDONLY) >= 0 || errno != EACCES))
		errx(EXIT_FAILURE, "%s was not denied", denied);
	printf("%lu\n", (unsigned long)time_rounds(measurement));
	return EXIT_SUCCESS;
}
