#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Cross-builds paddock, and runs it on Debian's arm64 kernel.
TESTS=(containment rules names metadata caches races)

if [[ ${PADDOCK_TEST_GUEST-} != 1 ]]; then
	programs=("${TESTS[@]/#/build/arm64/selftests/kernel/}")
	make -s -j"$(nproc)" BUILD=build/arm64 CROSS_COMPILE=aarch64-linux-gnu- \
		all build/arm64/demo/attempt "${programs[@]/%/_test}" >&2 || exit
	exec selftests/guest/boot --kernel arm64 --timeout 3600 -- "$0"
fi

. selftests/ports/programs.sh

tap_equal "the guest is arm64" aarch64 "$(uname -m)"
load
tap_ok "every verb is enforced" paddock doctor --thorough
for test in "${TESTS[@]}"; do
	kernel_test "$test"
done
tap_ok "the first boundary goes" paddock remove first
# This comes last, and writes to a file, because it leaves servers running.
selftests/demo/run >/tmp/demo 2>&1
tap_expect "nginx and a container under the baseline are confined" 0 'All [0-9]+ outcomes were as' cat /tmp/demo
unload
tap_done
