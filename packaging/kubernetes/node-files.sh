# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=sh
# How a privileged pod of the image reaches its node, and puts the image's programs there.

HOST=/proc/1/root
LIBRARIES=/usr/local/lib/paddock

program=/usr/bin/paddock
[ -e $HOST$program ] || program=/usr/local/bin/paddock

die() {
	echo "$*" >&2
	exit 1
}

on_host() {
	PATH=/usr/bin:/bin nsenter -t 1 -m -- "$@"
}

# put MODE PATH: gives the host's file the bytes of stdin by one rename, so that no reader sees a part.
put() {
	mkdir -p "$HOST${2%/*}"
	cat >"$HOST$2.new"
	chmod "$1" "$HOST$2.new"
	sync "$HOST$2.new"
	mv "$HOST$2.new" "$HOST$2"
}

# Before the programs, since the runtime may start one at any moment. A directory's name is a digest of its files.
put_libraries() {
	for library in /node/lib/*/*; do
		[ -e "$HOST$LIBRARIES/${library#/node/lib/}" ] || put 755 "$LIBRARIES/${library#/node/lib/}" <"$library"
	done
}
