#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# One incident, over two boots. The checks are in recovery_checks.py.
. selftests/lib/tap.sh

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
boot=(selftests/guest/boot --kernel "$1" --keep-disk "$scratch/disk" --systemd --
	env PYTHONPATH=selftests/lib selftests/boots/recovery_checks.py)

tap_ok "a quarantine outlasts a restart of the unit" "${boot[@]}" Incident
tap_ok "it outlasts a reboot, and is lifted once the program is restored" "${boot[@]}" AfterReboot

tap_done
