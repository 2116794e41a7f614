// SPDX-License-Identifier: GPL-2.0-only
/* A rule holds for a name, whatever happens to the file and however the name is spelt. `explain` agrees. */
#include "selftests/kernel/support/calls.h"
#include "selftests/kernel/support/sockets.h"
#include "selftests/kernel/support/trial.h"

#define KEPT "/srv/decoy-names"
#define LIBRARIES "  read: /etc/ld.so.cache\n  load: /usr/lib/**\n"

static const struct boundary boundaries[] = {
        {"denying", "default: allow\n"
                    "deny:\n"
                    "  execute:\n"
                    "    - " KEPT "/applet\n"
                    "    - /bin/decoy-a\n"
                    "    - /usr/bin/decoy-b\n"
                    "  read:\n"
                    "    - " KEPT "/secret\n"
                    "    - " KEPT "/later/secret\n"
                    "    - /var/run/decoy-secret\n"
                    "  listen: any\n"},
        {"allowing",
         "allow:\n" LIBRARIES "  execute: [/bin/decoy-a, /usr/bin/decoy-b]\n  write: " KEPT "/open\n"},
        {"no-interpreter", "allow:\n  execute: /usr/bin/decoy-a\n"},
        {"open", "default: allow\n"},
        {},
};

static const char *const programs[] = {"/usr/bin/decoy-a", "/usr/bin/decoy-b", "/usr/bin/decoy-c",
                                       (KEPT "/multi-call"), NULL};

static void set_up(void)
{
	for (const char *const *program = programs; *program; program++)
		file_copy("/usr/bin/true", *program);
	/* A link that a user could have planted is not followed. */
	must(chmod(KEPT, 0755));
	must(symlink("multi-call", KEPT "/applet"));
	must(symlink("multi-call", KEPT "/other-applet"));
	file_make(KEPT "/secret", "old");
	file_make(KEPT "/open", "old");
}

static void tear_down(void)
{
	for (const char *const *program = programs; *program; program++)
		must(unlink(*program));
	tree_remove(KEPT);
	tree_remove("/run/decoy-secret");
}

SUITE("names", boundaries, .set_up = set_up, .tear_down = tear_down);

#define BARRED(path, target, words) \
	.denied = (path), .allowed = "/usr/bin/decoy-c", .error = EACCES, .verb = "execute", \
	.object = (target), .rule = (words)

TRIAL_OF(link_to_multi_call, program_exec, BARRED(KEPT "/applet", KEPT "/multi-call", "/applet"),
         .explained = true);
TRIAL_OF(its_other_name, program_exec, BARRED(KEPT "/other-applet", KEPT "/multi-call", "/applet"));
TRIAL_OF(denied_as_bin, program_exec, BARRED("/usr/bin/decoy-a", "/usr/bin/decoy-a", "decoy-a"),
         .explained = true);
TRIAL_OF(denied_and_run_as_bin, program_exec, BARRED("/bin/decoy-a", "/usr/bin/decoy-a", "decoy-a"));
TRIAL_OF(denied_as_usr_bin, program_exec, BARRED("/bin/decoy-b", "/usr/bin/decoy-b", "decoy-b"),
         .explained = true);

#define LISTED(path) \
	.boundary = "allowing", .allowed = (path), .denied = "/bin/decoy-c", .error = EACCES, \
	.verb = "execute", .object = "/usr/bin/decoy-c", .reason = "default"

TRIAL_OF(allowed_as_bin, program_exec, LISTED("/usr/bin/decoy-a"), .explained = true);
TRIAL_OF(allowed_and_run_as_bin, program_exec, LISTED("/bin/decoy-a"));
TRIAL_OF(allowed_as_usr_bin, program_exec, LISTED("/bin/decoy-b"), .explained = true);
TRIAL_OF(interpreter_is_named, program_exec, .boundary = "no-interpreter", .allowed_in = "allowing",
         .denied = "/usr/bin/decoy-a", .error = EACCES, .verb = "load", .object = "/usr/lib/*/ld-linux-*",
         .reason = "default");

static int read_replaced(const char *path)
{
	file_make(KEPT "/new", DECOY_TEXT);
	must(rename(KEPT "/new", path));
	confine();
	return decoy_read(path);
}

static int read_new(const char *path)
{
	file_make(path, DECOY_TEXT);
	confine();
	return decoy_read(path);
}

#define UNREADABLE(path) \
	.denied = (path), .allowed = KEPT "/open", .prepares = true, .error = EACCES, .verb = "read", \
	.explained = true

TRIAL_OF(denied_file_replaced, read_replaced, UNREADABLE(KEPT "/secret"), .rule = KEPT "/secret");
TRIAL_OF(allowed_file_replaced, read_replaced, UNREADABLE(KEPT "/secret"), .boundary = "allowing",
         .reason = "default");
TRIAL_OF(made_after_apply, read_new, UNREADABLE(KEPT "/later/secret"), .rule = "/later/");
TRIAL_OF(var_run, read_new, UNREADABLE("/run/decoy-secret"), .rule = "/var/run/");
TRIAL_OF(every_listen, socket_serve, .denied = "udp ::1 0", .allowed_in = "open", .error = EACCES,
         .verb = "listen", .rule = "listen: any", .explained = true);

int main(int argc, char **argv)
{
	return trials_main(argc, argv, 0);
}
