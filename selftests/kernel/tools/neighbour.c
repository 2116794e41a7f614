// SPDX-License-Identifier: GPL-2.0-only
/*
 * Stands for another tool with a program on file_open. The program goes to sleep in this process's open(),
 * before the hook's older programs are called. Prints "asleep" then, and wakes when standard input ends.
 */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <err.h>
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PAGE_BYTES 4096
#define FAULTING_PAGE 0x10000000

static void attach_sleeper(void)
{
	const struct bpf_insn code[] = {
	        {.code = BPF_JMP | BPF_CALL, .imm = BPF_FUNC_get_current_pid_tgid},
	        {.code = BPF_JMP32 | BPF_JNE, .dst_reg = BPF_REG_0, .imm = getpid(), .off = 5},
	        {.code = BPF_ALU64 | BPF_MOV | BPF_X, .dst_reg = BPF_REG_1, .src_reg = BPF_REG_10},
	        {.code = BPF_ALU64 | BPF_ADD, .dst_reg = BPF_REG_1, .imm = -8},
	        {.code = BPF_ALU64 | BPF_MOV, .dst_reg = BPF_REG_2, .imm = 1},
	        {.code = BPF_ALU64 | BPF_MOV, .dst_reg = BPF_REG_3, .imm = FAULTING_PAGE},
	        {.code = BPF_JMP | BPF_CALL, .imm = BPF_FUNC_copy_from_user},
	        {.code = BPF_ALU64 | BPF_MOV, .dst_reg = BPF_REG_0},
	        {.code = BPF_JMP | BPF_EXIT},
	};
	LIBBPF_OPTS(bpf_prog_load_opts, options, .expected_attach_type = BPF_LSM_MAC,
	            .attach_btf_id = libbpf_find_vmlinux_btf_id("file_open", BPF_LSM_MAC),
	            .prog_flags = BPF_F_SLEEPABLE);
	int program = bpf_prog_load(BPF_PROG_TYPE_LSM, "neighbour", "GPL", code, sizeof(code) / sizeof(*code),
	                            &options);

	if (program < 0 || bpf_link_create(program, 0, BPF_LSM_MAC, NULL) < 0)
		err(1, "attaching");
}

static void *hold_fault(void *faults)
{
	struct uffd_msg message;

	if (read(*(int *)faults, &message, sizeof(message)) < 0)
		err(1, "waiting for the fault");
	puts("asleep");
	fflush(stdout);
	getchar();
	close(*(int *)faults);
	return NULL;
}

int main(void)
{
	struct uffdio_api api = {.api = UFFD_API};
	struct uffdio_register page = {{FAULTING_PAGE, PAGE_BYTES}, .mode = UFFDIO_REGISTER_MODE_MISSING};
	int faults = syscall(SYS_userfaultfd, O_CLOEXEC);
	pthread_t holder;

	if (mmap((void *)FAULTING_PAGE, PAGE_BYTES, PROT_READ,
	         MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) == MAP_FAILED ||
	    ioctl(faults, UFFDIO_API, &api) || ioctl(faults, UFFDIO_REGISTER, &page) ||
	    pthread_create(&holder, NULL, hold_fault, &faults))
		err(1, "preparing the fault");
	attach_sleeper();
	return open("/", O_RDONLY) < 0;
}
