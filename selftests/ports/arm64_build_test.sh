#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The arm64 packages and image, and the programs' numbers against an arm64 kernel's headers.
. selftests/lib/tap.sh

export CROSS_COMPILE=aarch64-linux-gnu-
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

cp -r Kbuild bpf-lsm "$scratch"
kbuild=(make -C "$(selftests/guest/kernel-headers arm64)" M="$scratch")
tap_expect "the Kbuild check passes" 0 'constants\.o' "${kbuild[@]}"
sed -i 's/X(keyctl, 219, 311)/X(keyctl, 219, 288)/' "$scratch/bpf-lsm/base/processors.h"
tap_expect "it finds a number of x86's" 2 '32-bit system call keyctl differs' "${kbuild[@]}"

tap_ok "the packages build" make deb rpm BUILD="$scratch"
tap_equal "the deb is for arm64" arm64 "$(dpkg-deb --field "$scratch"/*.deb Architecture)"
dpkg-deb -x "$scratch"/*.deb "$scratch/deb"
tap_expect "so is its program" 0 'Machine: +AArch64' readelf --file-header "$scratch/deb/usr/bin/paddock"
tap_equal "the RPM is for aarch64" aarch64 "$(rpm -qp --queryformat '%{ARCH}' "$scratch"/*.rpm)"
rpm2cpio "$scratch"/*.rpm | cpio --quiet -i --to-stdout ./usr/bin/paddock >"$scratch/from-rpm"
tap_expect "so is its program" 0 'Machine: +AArch64' readelf --file-header "$scratch/from-rpm"

tap_ok "the Kubernetes image builds" make image BUILD="$scratch"
mkdir -p "$scratch/unpacked/root"
tar --extract --file "$scratch/paddock-image.tar" --directory "$scratch/unpacked"
tar --extract --file "$scratch/unpacked/layer.tar" --directory "$scratch/unpacked/root"
tap_equal "it is for arm64" arm64 "$(jq --raw-output .architecture "$scratch/unpacked/config.json")"
machines=$(readelf --file-header "$scratch"/unpacked/root/{bin/busybox,node/paddock,node/paddock-agent,node/lib/*/*} |
	sed -n 's/ *Machine: *//p' | sort -u)
tap_equal "so are its programs and libraries" AArch64 "$machines"
tap_done
