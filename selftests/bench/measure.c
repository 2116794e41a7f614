// SPDX-License-Identifier: GPL-2.0-only
/*
 * measure [-c CGROUP] [-a PROFILE] [-l RULE]... [-d DENIED] [-s SCRATCH] CASE TARGET [ARG...]
 *
 * Confines itself, proves that DENIED is denied, and prints the nanoseconds that one operation takes. Under
 * QEMU's -icount shift=0, a nanosecond is an instruction.
 */
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "selftests/bench/measure.h"

#define MAX_RULES 32

static char *const *target;
static const char *cgroup, *scratch;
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
	server.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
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

/* An unconfined task that renames a directory when asked. With 'm' it also mounts; 'c' moves us too. */
static void serve_as_neighbour(pid_t measurer)
{
	char names[2][PATH_MAX], fresh[PATH_MAX], request;

	for (int i = 0; i < 2; i++)
		snprintf(names[i], sizeof(names[i]), "%s/%d-%d", scratch, measurer, i);
	must(mkdir(names[0], 0700));
	close(to_neighbour[1]);
	for (int turn = 0; read(to_neighbour[0], &request, 1) == 1; turn++) {
		must(rename(names[turn % 2], names[(turn + 1) % 2]));
		if (request != 'r') {
			must(mount(scratch, scratch, NULL, MS_BIND, NULL));
			must(umount(scratch));
		}
		if (request == 'c' && cgroup) {
			snprintf(fresh, sizeof(fresh), "%s/%d-%d", cgroup, measurer, turn);
			must(mkdir(fresh, 0700));
			enter_cgroup(fresh, measurer);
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

static void have_renamed(void)
{
	ask_neighbour('r');
}

static void have_mounted(void)
{
	ask_neighbour('m');
}

static void have_moved(void)
{
	ask_neighbour('c');
}

static const struct measurement {
	const char *name;
	int rounds, repeats;
	void (*operation)(void);
	void (*set_up)(void);
	void (*before_round)(void);
} measurements[] = {
        {"open", 9, 100, open_and_close, NULL, NULL},
        {"renamed", 25, 1, open_and_close, NULL, have_renamed},
        {"mounted", 25, 1, open_and_close, NULL, have_mounted},
        {"cold", 25, 1, open_and_close, NULL, have_moved},
        {"create", 9, 20, create_and_unlink, NULL, NULL},
        {"use", 9, 50, read_write_stat, hold_file, NULL},
        {"connect", 9, 100, connect_again, hold_socket, NULL},
        {"fetch", 15, 5, fetch_page, name_server, NULL},
        {"spawn", 15, 2, run_command, NULL, NULL},
        {"job", 4, 1, run_command, NULL, NULL},
        {"exec", 1, 1, become_command, NULL, NULL},
};

static uint64_t best_round(const struct measurement *measurement)
{
	uint64_t best = UINT64_MAX;

	if (measurement->set_up)
		measurement->set_up();
	for (int round = 0; round < measurement->rounds; round++) {
		uint64_t start;

		if (measurement->before_round)
			measurement->before_round();
		start = now();
		for (int i = 0; i < measurement->repeats; i++)
			measurement->operation();
		start = (now() - start) / (uint64_t)measurement->repeats;
		best = start < best ? start : best;
	}
	return best;
}

static const struct measurement *find_measurement(const char *name)
{
	for (size_t i = 0; i < sizeof(measurements) / sizeof(*measurements); i++)
		if (!strcmp(measurements[i].name, name))
			return &measurements[i];
	errx(EXIT_FAILURE, "no case is called %s", name);
}

int main(int count, char **arguments)
{
	const char *profile = NULL, *denied = NULL;
	const struct measurement *measurement;
	char *rules[MAX_RULES];
	int rule_count = 0;

	for (int option; (option = getopt(count, arguments, "+c:a:l:d:s:")) != -1;) {
		if (option == 'c')
			cgroup = optarg;
		else if (option == 'a')
			profile = optarg;
		else if (option == 'l' && rule_count < MAX_RULES)
			rules[rule_count++] = optarg;
		else if (option == 'd')
			denied = optarg;
		else if (option == 's')
			scratch = optarg;
		else
			return EXIT_FAILURE;
	}
	if (count - optind < 2)
		errx(EXIT_FAILURE, "give a case and its target");
	measurement = find_measurement(arguments[optind]);
	target = arguments + optind + 1;
	if (measurement->before_round)
		start_neighbour();
	if (cgroup)
		enter_cgroup(cgroup, getpid());
	if (profile)
		enter_apparmor(profile);
	if (rule_count)
		enter_landlock(rules, rule_count);
	if (denied && (open(denied, O_RDONLY) >= 0 || errno != EACCES))
		errx(EXIT_FAILURE, "%s was not denied", denied);
	printf("%lu\n", (unsigned long)best_round(measurement));
	return EXIT_SUCCESS;
}
