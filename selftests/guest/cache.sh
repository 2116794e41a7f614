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

# depends PACKAGE PREFIX: the dependencies of PACKAGE's newest version whose names start with PREFIX.
depends() {
	apt-cache depends "$1" 2>/dev/null | awk -v prefix="$2" '/Depends:/ && index($2, prefix) == 1 { print $2 }'
}

# kernel_package image|headers SERIES: the package that Debian's meta package points at.
kernel_package() {
	local meta package
	case $2 in
	6.1) meta=linux-$1-amd64 ;;
	6.12) meta=linux-$1-6.12-amd64 ;;
	*) die "no kernel '$2': choose 6.1 or 6.12" ;;
	esac
	package=$(depends "$meta" "linux-$1-$2.")
	[[ $package ]] || die "apt offers no $2 kernel through $meta: run 'apt-get update' on Debian 12"
	echo "$package"
}

# lists_digest: changes whenever `apt-get update` brings news. Asking apt itself can take a second.
lists_digest() {
	find /var/lib/apt/lists -maxdepth 1 -name '*_Packages*' -printf '%f %s %T@\n' | sort | digest
}

# newest_kernel_package image|headers SERIES: kernel_package, remembered until the lists change.
newest_kernel_package() {
	local note package
	note=$CACHE/newest-$1-$2-$(lists_digest)
	if [[ ! -s $note ]]; then
		package=$(kernel_package "$1" "$2")
		echo "$package" >"$note.$$"
		mv "$note.$$" "$note"
	fi
	cat "$note"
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
