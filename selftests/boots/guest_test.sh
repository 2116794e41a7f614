#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Every other test trusts the guest to report its failures.
. selftests/lib/tap.sh

kernel=$1
image=$(selftests/guest/kernel-image "$kernel")
release=${image##*/linux-image-}

# shellcheck disable=SC2317 # called through tap_expect
boot() {
	selftests/guest/boot --kernel "$kernel" "$@"
}

# shellcheck disable=SC2016 # the guest expands these
tap_expect "the command's output and status come back, from the right kernel with no network card" \
	3 "^${release//+/[+]} lo$" boot -- sh -c 'sleep 1000 & echo "$(uname -r)" "$(ls /sys/class/net)" >&2; exit 3'
tap_expect "a kernel warning fails a command that succeeds" 125 'kernel complained' \
	boot -- sh -c 'echo "<4>WARNING: CPU: 0 PID: 1 at made/up.c:1" >/dev/kmsg'
tap_expect "a crash fails" 125 'guest died' boot -- sh -c 'echo c >/proc/sysrq-trigger'
tap_expect "a hang fails" 125 'timed out' boot --timeout 2 -- sleep 1000

tap_done
