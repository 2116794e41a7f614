#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The packages that a fresh clone builds, on one machine booted twice. The checks are in packages_checks.py.
. selftests/lib/tap.sh

kernel=$1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
brought=$scratch/brought

# The next release is this one with its programs from another compiler.
make_upgrade() {
	dpkg-deb --raw-extract "$brought/paddock.deb" "$scratch/next" &&
		strip -o "$scratch/next/usr/bin/paddock" build/next/paddock &&
		sed -i 's/^Version: .*/&+next/' "$scratch/next/DEBIAN/control" &&
		dpkg-deb --root-owner-group -Znone --build "$scratch/next" "$brought/next.deb" >/dev/null
}

# The guests have no rpm, and are the same Debian as this machine.
bring_rpm() {
	mkdir "$brought/rpm" && cp -rL /usr/bin/rpm "$brought/rpm" && cp -rL /usr/lib/rpm "$brought/rpm/settings" &&
		ldd /usr/bin/rpm | awk '$2 == "=>" && $1 !~ /^lib[cm]\./ { print $3 }' | xargs cp -Lt "$brought/rpm"
}

# shellcheck disable=SC2317 # called through tap_ok
boot() {
	selftests/guest/boot --kernel "$kernel" --systemd --keep-disk "$scratch/disk" --bring "$brought" -- \
		env PYTHONPATH=selftests/lib selftests/boots/packages_checks.py "$@"
}

packages=$(selftests/lib/clone-packages) || tap_bail "a fresh clone does not build the packages"
install -D "$packages"/*.deb "$brought/paddock.deb"
install -D "$packages"/*.rpm "$brought/paddock.rpm"
{ make_upgrade && bring_rpm; } || tap_bail "cannot prepare the guest's files"

tap_ok "the RPM installs, enforces and erases; the deb installs and confines nothing" boot Rpm Install
tap_ok "after a reboot it enforces, upgrades with no gap, and purges" boot Rebooted

tap_done
