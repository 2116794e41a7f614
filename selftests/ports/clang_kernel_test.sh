#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Paddock on a kernel like those of container hosts: built with Clang, with few symbols, and with a hardened JIT.
if [[ ${PADDOCK_TEST_GUEST-} != 1 ]]; then
	make -s build/selftests/kernel/{rules,caches}_test >&2 || exit
	exec selftests/guest/boot --kernel clang --small --append sysctl.net.core.bpf_jit_harden=2 --timeout 3600 -- "$0"
fi

. selftests/ports/programs.sh

tap_expect "Clang built the kernel" 0 'clang version' cat /proc/version
tap_ok "its BTF has type tags" grep -q "TYPE_TAG 'rcu'" <(bpftool btf dump file /sys/kernel/btf/vmlinux)
tap_equal "it lists no variables" "" "$(grep -w rename_lock /proc/kallsyms)"
tap_equal "its JIT blinds constants" 2 "$(cat /proc/sys/net/core/bpf_jit_harden)"

load
tap_expect "status says that the mount cache is off" 0 'mount cache is off' paddock status
tap_ok "every verb is enforced" paddock doctor --thorough
kernel_test rules
kernel_test caches
unload
tap_done
