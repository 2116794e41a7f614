# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The cache of downloaded and derived files, shared by every checkout of one user.

CACHE=${PADDOCK_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/paddock}
mkdir -p "$CACHE"
CACHE=$(realpath "$CACHE")

# mke2fs and depmod are outside an ordinary user's PATH.
PATH=$PATH:/usr/sbin:/sbin

die() {
	echo "${0##*/}: $*" >&2
	exit 1
}

# digest: a short name for the bytes on stdin.
digest() {
	sha256sum | cut -c 1-12
}

# cached NAME BUILDER [ARG...]: prints the entry's directory. If that is missing, BUILDER first runs
# in a staging directory, which one rename publishes, so that readers need no lock.
cached() {
	local entry=$CACHE/$1
	shift
	if [[ ! -d $entry ]]; then
		(
			flock 9
			[[ -d $entry ]] && exit
			rm -rf "$entry.new"
			mkdir "$entry.new"
			cd "$entry.new" || exit
			"$@"
			mv "$entry.new" "$entry"
		) 9>"$entry.lock" >&2
	fi
	echo "$entry"
}

# unpack DIRECTORY PACKAGE...
unpack() {
	local directory=$1 deb
	shift
	echo "Downloading $* into $CACHE (unpacked there, not installed)"
	apt-get -qq -o APT::Sandbox::User="$(id -un)" download "$@"
	for deb in *.deb; do
		dpkg-deb -x "$deb" "$directory"
		rm "$deb"
	done
}
