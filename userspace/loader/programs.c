// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/loader/programs.h"

#include "bpf-lsm/abi/state.h"
#include "policy-compiler/base/path_glob.h"
#include "userspace/loader/features.h"
#include "userspace/loader/pins.h"
#include "userspace/output/output.h"

#include <bpf/libbpf.h>
#include <sys/stat.h>

#include "paddock.skel.h"
#include "paddock_6_1.skel.h"
#include "paddock_basic.skel.h"
#include "paddock_basic_6_1.skel.h"
#include "programs_digest.h"

#define ARGUMENTS_MARK "__args"
#define IF_PRESENT_MARK "__if_present"
#define OPTIONAL_PREFIX "optional_"
#define MOST_LACKS_NAMED 16

/* What libbpf said, the verifier's log included. Its callback takes no context. */
static struct pd_text library_log;

const char *pd_programs_digest(void)
{
	return PD_PROGRAMS_DIGEST;
}

__attribute__((format(printf, 2, 0))) static int keep_message(enum libbpf_print_level level,
                                                              const char *format, va_list arguments)
{
	char *message;
	/* The build drops the source lines on purpose, and libbpf warns of that for each program. */
	bool matters = level == LIBBPF_WARN && !strstr(format, "missing .BTF.ext line info");
	int length = matters ? vasprintf(&message, format, arguments) : -1;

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

/* The hook or function that it attaches to. */
static const char *target_of(const struct bpf_program *program)
{
	const char *slash = strchr(bpf_program__section_name(program), '/');

	return slash ? slash + 1 : "";
}

/* How many arguments the program's hook takes in this kernel, or -1 if there is no such hook. */
static int hook_arguments(const struct btf *kernel, const struct bpf_program *program)
{
	AUTO_FREE char *function =
	        pd_format("%s%s", bpf_program__type(program) == BPF_PROG_TYPE_LSM ? "bpf_lsm_" : "",
	                  target_of(program));

	return pd_kernel_arguments(kernel, function);
}

/* Tracepoints and the hooks of cgroups are not functions. */
static bool attaches_to_function(const struct bpf_program *program)
{
	enum bpf_attach_type type = bpf_program__expected_attach_type(program);

	return type == BPF_LSM_MAC || type == BPF_TRACE_FENTRY || type == BPF_TRACE_FEXIT;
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
static void choose_variants(struct bpf_object *object, const struct btf *kernel, bool extended)
{
	struct bpf_program *program;

	bpf_object__for_each_program(program, object) {
		const char *name = bpf_program__name(program), *mark = strstr(name, ARGUMENTS_MARK);

		if (mark)
			bpf_program__set_autoload(program,
			                          hook_arguments(kernel, program) ==
			                                  strtol(mark + strlen(ARGUMENTS_MARK), NULL, 10));
		else if (strstr(name, IF_PRESENT_MARK))
			bpf_program__set_autoload(program, hook_arguments(kernel, program) >= 0);
		/* Among the basic programs, it serves only AT_EXECVE_CHECK. */
		else if (!extended && !strcmp(name, "pd_exec_check"))
			bpf_program__set_autoload(program, pd_kernel_has(kernel, "linux_binprm.is_check"));
	}
}

/* Their empty tables alone would take most of a megabyte. A program that used one would fail to load. */
static void omit_extended_maps(struct bpf_object *object)
{
	static const char *const names[] = {"learned", "address_books", "outsides"};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		bpf_map__set_autocreate(bpf_object__find_map_by_name(object, names[i]), false);
}

/* After choose_variants(). NULL if the program has what it needs. */
static char *lack_of(const struct bpf_object *object, const struct bpf_program *program,
                     const struct btf *kernel)
{
	const char *name = bpf_program__name(program), *mark = strstr(name, ARGUMENTS_MARK);

	if (!attaches_to_function(program) || strstr(name, IF_PRESENT_MARK))
		return NULL;
	if (hook_arguments(kernel, program) < 0)
		return pd_format("the %s %s",
		                 bpf_program__type(program) == BPF_PROG_TYPE_LSM ? "hook" : "function",
		                 target_of(program));
	if (mark && !has_chosen_variant(object, name, mark - name + strlen(ARGUMENTS_MARK)))
		return pd_format("a hook %s with arguments that this build knows", target_of(program));
	return NULL;
}

/* Chooses the programs that suit this kernel. Returns as pd_programs_lack(). */
static char *fit_to_kernel(struct bpf_object *object, const struct btf *kernel, bool extended)
{
	AUTO_STRINGS struct pd_strings missing = {0};
	AUTO_FREE char *list = NULL;
	struct bpf_program *program;

	pd_features_missing(kernel, &missing);
	choose_variants(object, kernel, extended);
	bpf_object__for_each_program(program, object) {
		AUTO_FREE char *lack = lack_of(object, program, kernel);

		if (lack && !pd_strings_have(&missing, lack))
			vec_push(&missing, pd_strdup(lack));
	}
	if (!missing.count)
		return NULL;
	list = pd_list_words(&missing, MOST_LACKS_NAMED);
	return pd_format("the kernel lacks %s", list);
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
	int result = bpf_object__load(object);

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

static const void *variant_for(const struct btf *kernel, bool extended, size_t *size)
{
	if (pd_kernel_loads_directly(kernel))
		return extended ? paddock_bpf__elf_bytes(size) : paddock_basic_bpf__elf_bytes(size);
	return extended ? paddock_6_1_bpf__elf_bytes(size) : paddock_basic_6_1_bpf__elf_bytes(size);
}

/* Returns as pd_programs_lack(). The caller closes the object, whatever the result. */
static char *open_object(bool extended, struct bpf_object **object)
{
	LIBBPF_OPTS(bpf_object_open_opts, options, .object_name = "paddock", .pin_root_path = PD_PINNED_MAPS);
	AUTO_BTF struct btf *kernel = btf__load_vmlinux_btf();
	const void *bytes;
	size_t size;

	if (!kernel)
		return pd_format("the kernel's features are unknown, as its BTF cannot be read: %s",
		                 strerror(errno));
	bytes = variant_for(kernel, extended, &size);
	*object = bpf_object__open_mem(bytes, size, &options);
	if (!*object)
		return pd_format("the built-in BPF programs cannot be opened: %s", strerror(errno));
	/* Sharing a pin makes it the same map: see bpf-lsm/base/maps.h. */
	if (bpf_map__set_pin_path(bpf_object__find_map_by_name(*object, PD_CONTROL_SECTION),
	                          PD_PINNED_MAPS "/control"))
		return pd_format("the built-in BPF programs cannot be given their pins: %s", strerror(errno));
	if (!extended)
		omit_extended_maps(*object);
	return fit_to_kernel(*object, kernel, extended);
}

char *pd_programs_lack(void)
{
	libbpf_print_fn_t previous = libbpf_set_print(NULL);
	struct bpf_object *object = NULL;
	char *lack = open_object(true, &object);

	bpf_object__close(object);
	libbpf_set_print(previous);
	return lack;
}

int pd_programs_load(const char *directory, bool extended, struct pd_strings *attached)
{
	libbpf_print_fn_t previous = libbpf_set_print(keep_message);
	struct bpf_object *object = NULL;
	AUTO_FREE char *lack = open_object(extended, &object);
	int result =
	        lack ? with_library_log(pd_unable("%s", lack)) : load_object(object, directory, attached);

	bpf_object__close(object);
	libbpf_set_print(previous);
	pd_text_free(&library_log);
	return result;
}
