// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/run/credentials.h"

#include "userspace/system/clock.h"
#include "userspace/system/program.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#define MAX_SECRET (1 << 20)
#define PATIENCE_SECONDS 60

/* Appends what can be read without waiting. Growing the buffer would leave copies that cannot be wiped. */
static int read_secret(int fd, struct pd_text *secret)
{
	vec_reserve(secret, MAX_SECRET + 2);
	return pd_read_to_end(fd, MAX_SECRET, secret);
}

/* Its exit ends the wait, since something that it left running may hold the pipe open. */
static int collect(pid_t child, int output, struct pd_text *printed)
{
	int64_t deadline = pd_now_ms() + PATIENCE_SECONDS * 1000;
	AUTO_CLOSE int process = syscall(SYS_pidfd_open, child, 0);
	struct pollfd watched[] = {{process, POLLIN, 0}, {output, POLLIN, 0}};

	if (process < 0 || fcntl(output, F_SETFL, O_NONBLOCK))
		return -errno;
	for (int64_t left; !watched[0].revents;) {
		int result;

		if ((left = deadline - pd_now_ms()) <= 0)
			return -ETIMEDOUT;
		poll(watched, ARRAY_SIZE(watched), left);
		result = read_secret(output, printed);
		if (result && result != -EAGAIN)
			return result;
		if (!result)
			watched[1].fd = -1;
	}
	return 0;
}

static int run_command(const char *name, const char *key, const char *command, int input,
                       struct pd_text *printed)
{
	AUTO_FREE char *variable = pd_format("PADDOCK_CREDENTIAL=%s", name);
	int ends[2], status = 0, result;
	pid_t child;

	if (pipe2(ends, O_CLOEXEC))
		return pd_failed(errno, "cannot make a pipe");
	child = pd_program_start((const char *[]){"/bin/sh", "-c", command, NULL}, input, ends[1], variable);
	close(ends[1]);
	result = child < 0 ? child : collect(child, ends[0], printed);
	close(ends[0]);
	if (child > 0 && result)
		kill(-child, SIGKILL);
	if (child > 0 && waitpid(child, &status, 0) < 0)
		result = result ?: -errno;
	if (result)
		return pd_failed(result, "credential %s: its `%s` did not finish", name, key);
	if (status)
		return pd_unable("credential %s: its `%s` failed with status %d", name, key,
		                 pd_job_exit_status(status));
	return 0;
}

static int fetch(const struct pd_credential *credential, struct pd_text *secret)
{
	const char *path = credential->file ?: "/dev/null";
	AUTO_CLOSE int input = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	int result = input < 0 ? -errno : read_secret(input, secret);

	if (result)
		return pd_failed(result, "credential %s: cannot read %s", credential->name, path);
	if (credential->command)
		result = run_command(credential->name, "command", credential->command, input, secret);
	return result || secret->count ? result : pd_unable("credential %s is empty", credential->name);
}

static int make_directory(int parent, const char *name, mode_t mode)
{
	if ((mkdirat(parent, name, mode) && errno != EEXIST) || fchmodat(parent, name, mode, 0))
		return -errno;
	return pd_directory_open(parent, name);
}

/* Root keeps its own copy for `revoke`, which runs after the job's has gone. */
static int note_issue(int record, const struct pd_credential *credential, const struct pd_text *secret)
{
	AUTO_CLOSE int all = make_directory(record, "issued", 0700);
	AUTO_CLOSE int issued = all < 0 ? all : make_directory(all, credential->name, 0700);

	if (issued < 0 || !credential->revoke)
		return issued < 0 ? issued : 0;
	return pd_file_create(issued, "secret", secret->items, secret->count, 0600)
	               ?: pd_file_create(issued, "revoke", credential->revoke, strlen(credential->revoke),
	                                 0600);
}

static int hand_over(const struct pd_job *job, const char *name, const struct pd_text *secret)
{
	AUTO_CLOSE int shown = make_directory(job->record, "credentials", 0755);
	int result = shown < 0 ? shown : pd_file_create(shown, name, secret->items, secret->count, 0400);

	if (result)
		return result;
	return fchownat(shown, name, job->user.uid, job->user.gid, 0) ? -errno : 0;
}

static void forget(struct pd_text *secret)
{
	if (secret->items)
		explicit_bzero(secret->items, secret->count);
	pd_text_free(secret);
}

int pd_credential_issue(const struct pd_job *job, const struct pd_credential *credential)
{
	CLEANUP(forget) struct pd_text secret = {0};
	int fetched = fetch(credential, &secret);
	/* A command that failed may have issued something first. */
	int result = secret.count ? note_issue(job->record, credential, &secret) : 0;

	if (!result && !fetched)
		result = hand_over(job, credential->name, &secret);
	return result ? pd_failed(result, "cannot store the credential %s", credential->name) : fetched;
}

/* Emptied first, for a job that holds it open. */
static int take_from_job(int record, const char *name)
{
	AUTO_FREE char *path = pd_format("credentials/%s", name);
	AUTO_CLOSE int file = openat(record, path, O_WRONLY | O_TRUNC | O_CLOEXEC);

	if ((file < 0 || unlinkat(record, path, 0)) && errno != ENOENT)
		return pd_failed(errno, "cannot withdraw the credential %s", name);
	return 0;
}

int pd_credential_withdraw(int record, const char *name)
{
	AUTO_FREE char *path = pd_format("issued/%s", name), *command = NULL;
	AUTO_CLOSE int issued = pd_directory_open(record, path), secret = -1;
	CLEANUP(forget) struct pd_text printed = {0};
	int result = take_from_job(record, name);

	/* The lock waits for a revocation that is under way, which then leaves nothing to do. */
	if (issued < 0 || TEMP_FAILURE_RETRY(flock(issued, LOCK_EX)))
		return result;
	secret = openat(issued, "secret", O_RDONLY | O_CLOEXEC);
	if (secret >= 0 && !pd_file_read(issued, "revoke", PD_MAX_FILE_SIZE, &command))
		result = run_command(name, "revoke", command, secret, &printed) ?: result;
	pd_tree_remove(record, path);
	return result;
}

int pd_credentials_withdraw(int record)
{
	AUTO_STRINGS struct pd_strings names = {0};
	int result = 0;

	pd_directory_list(record, "issued", &names);
	vec_each(name, &names)
		result = pd_credential_withdraw(record, *name) ?: result;
	return result;
}
