# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# For the tests that run some of the kernel suite's programs in a guest of their own.
. selftests/lib/tap.sh

# kernel_test NAME: one result for the whole of kernel/NAME_test.c, with its output as comments.
kernel_test() {
	"build/selftests/kernel/$1_test" 2>&1 | sed 's/^/# /'
	tap_equal "kernel/$1 passes" 0 "${PIPESTATUS[0]}"
}

# Loads the programs, which then stay for the tests that follow.
load() {
	printf 'version: 1\nboundary: first\nselect: {cgroups: /first}\n' >/tmp/first.yaml
	tap_expect "paddock loads" 0 '^enforcing' paddock apply /tmp/first.yaml
}

unload() {
	tap_expect "paddock unloads" 0 '^unloaded: nothing is enforced' paddock unload
	tap_equal "nothing stays pinned" "" "$(compgen -G '/sys/fs/bpf/paddock*')"
}
