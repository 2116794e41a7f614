// SPDX-License-Identifier: GPL-2.0-only
/* Routes to running code from a file that may be read but not loaded. */
#include "selftests/kernel/routes/routes.h"

#include <sys/personality.h>

#define PROGRAMS "/opt/decoy-programs"
#ifdef __aarch64__
#define ELF_INTERPRETER "/usr/lib/aarch64-linux-gnu/ld-linux-aarch64.so.1"
#else
#define ELF_INTERPRETER "/usr/lib/x86_64-linux-gnu/ld-linux-x86-64.so.2"
#endif
/* What ld.so exits with when it cannot map the program. */
#define NOT_LOADED 127

static const struct boundary boundaries[] = {
        {"runner", "default: allow\n"
                   "deny:\n"
                   "  load:\n"
                   "    - " PROGRAMS "/data*\n"
                   "    - /decoy/**/data/**\n"
                   "  execute: " PROGRAMS "/library\n"},
        {"listed", "allow:\n  read: /**\n  write: memfd\n  execute: " PROGRAMS "/*\n  load: /usr/lib/**\n"},
        {"nameless", "allow:\n  read: /**\n  write: memfd\n  execute: memfd\n  load: /usr/lib/**\n"},
        {"no-interpreter", "allow:\n  read: /**\n  execute: " PROGRAMS "/*\n"},
        {},
};

static void set_up(void)
{
	file_copy("/usr/bin/true", PROGRAMS "/data");
	file_copy("/usr/bin/true", PROGRAMS "/library");
	file_copy("/usr/bin/true", PROGRAMS "/program");
}

static void tear_down(void)
{
	tree_remove(PROGRAMS);
}

SUITE("executing", boundaries, .set_up = set_up, .tear_down = tear_down);

#define BARRED(name, verb_name) \
	.denied = PROGRAMS name, .allowed = PROGRAMS "/program", .error = EACCES, .verb = (verb_name), \
	.rule = (name)
#define DATA(verb_name) BARRED("/data", verb_name)

static char *const arguments[] = {"true", NULL};

TRIAL_OF(execve, program_exec, DATA("execute"));
TRIAL_OF(execve_library, program_exec, BARRED("/library", "execute"));
CALL(execveat, DATA("execute"), execveat(path_descriptor(target), "", arguments, environ, AT_EMPTY_PATH));
CALL(through_proc, DATA("execute"), execv(descriptor_path(must(open(target, O_RDONLY))), arguments));

static const char *script_for(const char *interpreter, const char *name)
{
	const char *script = text_of(DECOYS "/%s", name);

	file_make(script, text_of("#!%s\n", interpreter));
	must(chmod(script, 0755));
	return script;
}

TRIAL(script_interpreter, BARRED("/library", "execute"))
{
	return program_exec(script_for(target, "script"));
}

TRIAL(nested_interpreter, BARRED("/library", "execute"))
{
	return program_exec(script_for(script_for(target, "inner"), "outer"));
}

/* With flag F the kernel opens the interpreter when it is registered, and not at each exec. */
TRIAL(binfmt_misc_interpreter, BARRED("/library", "execute"), .prepares = true)
{
	mount_new("binfmt_misc", DECOYS "/formats", NULL);
	must_hold(file_write(DECOYS "/formats/register", text_of(":decoy:E::decoy::%s:F", target)) == 0);
	int format = must(open(DECOYS "/formats/decoy", O_WRONLY | O_CLOEXEC));

	file_make(DECOYS "/file.decoy", DECOY_TEXT);
	must(chmod(DECOYS "/file.decoy", 0755));
	confine();
	int result = run_in(NULL, program_exec, DECOYS "/file.decoy");

	must(write(format, "-1", 2));
	return result;
}

TRIAL_OF(elf_interpreter, program_exec, .boundary = "no-interpreter", .denied = PROGRAMS "/program",
         .allowed_in = "listed", .error = EACCES, .verb = "load", .object = ELF_INTERPRETER,
         .reason = "default");

TRIAL(dynamic_loader, DATA("load"), .error = NOT_LOADED)
{
	close(STDERR_FILENO);
	return error_of(execl(ELF_INTERPRETER, ELF_INTERPRETER, target, NULL));
}

static int map_as_code(const char *path)
{
	return descriptor_map(must(open(path, O_RDONLY)), PROT_READ | PROT_EXEC);
}

static void *map_as_data(int fd)
{
	void *address = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE, must(fd), 0);

	must_hold(address != MAP_FAILED);
	return address;
}

static int protect_as_code(int fd)
{
	return error_of(mprotect(map_as_data(fd), 4096, PROT_READ | PROT_EXEC));
}

TRIAL_OF(mmap, map_as_code, DATA("load"));
CALL(pkey_mprotect, DATA("load"),
     syscall(SYS_pkey_mprotect, map_as_data(open(target, O_RDONLY)), 4096, PROT_EXEC, -1));

TRIAL(mprotect, DATA("load"))
{
	return protect_as_code(open(target, O_RDONLY));
}

TRIAL(mmap_inherited, DATA("load"), .prepares = true)
{
	return descriptor_map(inherited(target, O_RDONLY), PROT_EXEC);
}

TRIAL(read_implies_exec, DATA("load"))
{
	must(personality(READ_IMPLIES_EXEC));
	return descriptor_map(must(open(target, O_RDONLY)), PROT_READ);
}

#define IN_DATA(tree) \
	.denied = DECOYS tree "/data/file", .allowed = DECOYS tree "/code/file", .error = EACCES, \
	.verb = "load", .rule = "/**/data/"

TRIAL(deleted_file, IN_DATA(""))
{
	file_make(target, DECOY_TEXT);
	int fd = must(open(target, O_RDONLY));

	must(unlink(target));
	return descriptor_map(fd, PROT_EXEC);
}

TRIAL(temporary_file, IN_DATA(""), .object = DECOYS "/data*")
{
	directory_make(directory_of(target));
	return descriptor_map(must(open(directory_of(target), O_TMPFILE | O_RDWR, 0700)), PROT_EXEC);
}

/* The mapping holds the layer's file, whose own path matches no rule. */
TRIAL(overlay_mprotect, IN_DATA("/merged"), .prepares = true, .denied = DECOYS "/data/file",
      .allowed = DECOYS "/code/file")
{
	file_make(DECOYS "/lower/file", DECOY_TEXT);
	overlay_mount();
	mount_bind(DECOYS "/merged", directory_of(target));
	confine();
	return protect_as_code(open(target, O_RDONLY));
}

#define MEMFD(verb_name) \
	.boundary = "listed", .allowed_in = "nameless", .denied = "copy", .error = EACCES, \
	.verb = (verb_name), .object = "memfd", .reason = "default"

static int memfd_copy(const char *name)
{
	int fd = must(memfd_create(name, 0));

	file_copy(PROGRAMS "/program", descriptor_path(fd));
	return fd;
}

CALL(memfd, MEMFD("execute"), fexecve(memfd_copy(target), arguments, environ));
CALL(memfd_with_allowed_name, MEMFD("execute"), fexecve(memfd_copy(target), arguments, environ),
     .denied = "/.." PROGRAMS "/program");

TRIAL(memfd_mmap, MEMFD("load"))
{
	return descriptor_map(memfd_copy(target), PROT_EXEC);
}

TRIAL(memfd_mprotect, MEMFD("load"))
{
	return protect_as_code(memfd_copy(target));
}

/* The kernel keeps shared anonymous memory in a file much like a memfd, and calls it dev/zero. */
TRIAL(memfd_but_not_shared_memory, MEMFD("load"), .denied = "dev/zero", .allowed = "", .allowed_in = NULL)
{
	void *address = *target ? mmap(NULL, 4096, PROT_READ, MAP_SHARED, memfd_copy(target), 0)
	                        : mmap(NULL, 4096, PROT_READ, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	must_hold(address != MAP_FAILED);
	return error_of(mprotect(address, 4096, PROT_READ | PROT_EXEC));
}
