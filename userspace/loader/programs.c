// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/loader/programs.h"

#include "userspace/loader/pins.h"
#include "userspace/output/output.h"
#include "userspace/system/digest.h"

#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <sys/stat.h>

#include "paddock.skel.h"

#define ARGUMENTS_MARK "__args"
#define IF_PRESENT_MARK "__if_present"
#define OPTIONAL_PREFIX "optional_"
#define DIGEST_DIGITS 16

/* What libbpf said, the verifier's log included. Its callback takes no context. */
static struct pd_text library_log;

const char *pd_programs_digest(void)
{
	static char text[DIGEST_DIGITS + 1];
	const void *object;
	size_t size;

	if (*text)
		return text;
	object = paddock_bpf__elf_bytes(&size);
	memcpy(text, pd_digest_of(object, size).hex, DIGEST_DIGITS);
	return text;
}

__attribute__((format(printf, 2, 0))) static int keep_message(enum libbpf_print_level level,
                                                              const char *format, va_list arguments)
{
	char *message;
	int length = level == LIBBPF_WARN ? vasprintf(&message, format, arguments) : -1;

	if (length >= 0) {
		pd_text_add(&library_log, message, length);
		free(message);
	}
	return 0;
}

/* Adds the library's account to an error that was just printed. */
static int with_library_log(int result)
{
	AUTO_CLOSE int file = -1;

	if (!library_log.count)
		return result;
	pd_print_hint("%.*s", (int)strcspn(library_log.items, "\n"), library_log.items);
	mkdir(PD_STATE_DIRECTORY, 0755);
	file = open(PD_VERIFIER_LOG, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
	if (file < 0 || write(file, library_log.items, library_log.count) != (ssize_t)library_log.count)
		pd_print_errno(errno, "cannot save the verifier's log in " PD_VERIFIER_LOG);
	else
		pd_print_hint("the verifier's log is in " PD_VERIFIER_LOG);
	return result;
}

/* How many arguments the program's hook takes in this kernel, or -1 if there is no such hook. */
static int hook_arguments(const struct btf *kernel, const struct bpf_program *program)
{
	const char *target = strchr(bpf_program__section_name(program), '/');
	AUTO_FREE char *function =
	        pd_format("%s%s", bpf_program__type(program) == BPF_PROG_TYPE_LSM ? "bpf_lsm_" : "",
	                  target ? target + 1 : "");
	int id = btf__find_by_name_kind(kernel, function, BTF_KIND_FUNC);

	return id < 0 ? -1 : btf_vlen(btf__type_by_id(kernel, btf__type_by_id(kernel, id)->type));
}

static bool has_chosen_variant(const struct bpf_object *object, const char *name, size_t stem_length)
{
	struct bpf_program *other;

	bpf_object__for_each_program(other, object) {
		if (bpf_program__autoload(other) && !strncmp(bpf_program__name(other), name, stem_length))
			return true;
	}
	return false;
}

/*
 * A hook's arguments differ between kernels, and not by version alone, so the running kernel's BTF decides.
 */
static int choose_variants(struct bpf_object *object)
{
	struct btf *kernel = btf__load_vmlinux_btf();
	struct bpf_program *program;

	if (!kernel)
		return with_library_log(pd_failed(errno, "cannot read the kernel's BTF"));
	bpf_object__for_each_program(program, object) {
		const char *name = bpf_program__name(program), *mark = strstr(name, ARGUMENTS_MARK);

		if (mark)
			bpf_program__set_autoload(program,
			                          hook_arguments(kernel, program) ==
			                                  strtol(mark + strlen(ARGUMENTS_MARK), NULL, 10));
		else if (strstr(name, IF_PRESENT_MARK))
			bpf_program__set_autoload(program, hook_arguments(kernel, program) >= 0);
	}
	btf__free(kernel);
	bpf_object__for_each_program(program, object) {
		const char *name = bpf_program__name(program), *mark = strstr(name, ARGUMENTS_MARK);

		if (mark && !has_chosen_variant(object, name, mark - name + strlen(ARGUMENTS_MARK)))
			return pd_unable(
			        "this kernel's hook %s is missing, or takes arguments that this build does "
			        "not know",
			        bpf_program__section_name(program));
	}
	return 0;
}

static int run_preparation(const struct bpf_program *program)
{
	LIBBPF_OPTS(bpf_test_run_opts, run);
	int result = bpf_prog_test_run_opts(bpf_program__fd(program), &run);

	if (result)
		return pd_failed(result, "cannot run the program %s", bpf_program__name(program));
	if (run.retval)
		return pd_unable("the program %s did not find what it needs in this kernel (result %d)",
		                 bpf_program__name(program), (int)run.retval);
	return 0;
}

static int install(struct bpf_program *program, const char *directory, struct pd_strings *attached)
{
	const char *name = bpf_program__name(program);
	bool optional = !strncmp(name, OPTIONAL_PREFIX, strlen(OPTIONAL_PREFIX));
	AUTO_FREE char *path = pd_format("%s/%s", directory, name);
	AUTO_FREE char *program_path = pd_format("%s" PD_PROGRAM_SUFFIX, path);
	struct bpf_link *link;
	int result;

	if (bpf_program__type(program) == BPF_PROG_TYPE_SYSCALL)
		return run_preparation(program);
	/* Pinned first, so that it outlives a link that dies with this process. */
	result = bpf_obj_pin(bpf_program__fd(program), program_path);
	if (result)
		return pd_failed(result, "cannot pin %s", program_path);
	if (optional)
		return 0;
	link = bpf_program__attach(program);
	if (!link)
		return with_library_log(
		        pd_failed(errno, "cannot attach to %s", bpf_program__section_name(program)));
	result = bpf_obj_pin(bpf_link__fd(link), path);
	bpf_link__destroy(link);
	if (result)
		return pd_failed(result, "cannot pin %s", path);
	vec_push(attached, pd_strdup(name));
	return 0;
}

/* Those that deny come last, since they rely on what the others note. */
static int stage_of(const struct bpf_program *program)
{
	if (bpf_program__type(program) == BPF_PROG_TYPE_SYSCALL)
		return 0;
	return bpf_program__type(program) == BPF_PROG_TYPE_LSM ? 2 : 1;
}

static int load_object(struct bpf_object *object, const char *directory, struct pd_strings *attached)
{
	struct bpf_program *program;
	int result = choose_variants(object);

	if (result)
		return result;
	result = bpf_object__load(object);
	if (result)
		return with_library_log(pd_failed(result, "the kernel did not accept the BPF programs"));
	for (int stage = 0; stage <= 2; stage++) {
		bpf_object__for_each_program(program, object) {
			if (!result && bpf_program__autoload(program) && stage_of(program) == stage)
				result = install(program, directory, attached);
		}
	}
	return result;
}

int pd_programs_load(const char *directory, struct pd_strings *attached)
{
	LIBBPF_OPTS(bpf_object_open_opts, options, .object_name = "paddock", .pin_root_path = PD_PINNED_MAPS);
	libbpf_print_fn_t previous = libbpf_set_print(keep_message);
	size_t size;
	const void *bytes = paddock_bpf__elf_bytes(&size);
	struct bpf_object *object = bpf_object__open_mem(bytes, size, &options);
	int result = object ? load_object(object, directory, attached)
	                    : with_library_log(pd_failed(errno, "cannot open the built-in BPF programs"));

	bpf_object__close(object);
	libbpf_set_print(previous);
	pd_text_free(&library_log);
	return result;
}
