#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# One machine, booted three times. The checks are in boot_checks.py.
. selftests/lib/tap.sh

kernel=$1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# shellcheck disable=SC2317 # called through tap_ok
boot() {
	selftests/guest/boot --kernel "$kernel" --keep-disk "$scratch/disk" "${@:2}" -- \
		env PYTHONPATH=selftests/lib selftests/boots/boot_checks.py "$1"
}

tap_ok "a kernel that cannot enforce is refused, with the remedy" boot WithoutBpf --append lsm=lockdown,apparmor
tap_ok "paddock=off is the way out of a lock-out" boot SwitchedOff --systemd --append paddock=off
tap_ok "after a reboot, services are confined from their start, whatever files are bad" boot Enabled --systemd

tap_done
