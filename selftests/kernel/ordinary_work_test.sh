#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Everyday tools give the same results confined and unconfined, on each file system, and leave the log empty.
# shellcheck disable=SC2317 # tap_ok calls the functions
. selftests/lib/tap.sh
require_guest

top=/srv/ordinary
cgroup=/ordinary-$$
systems=(ext4 tmpfs overlay xfs btrfs)

seed() {
	local tree
	for tree in "$1"/{confined,unconfined}; do
		mkdir -p "$tree"/{one/seed/sub,two,unlike}
		echo text | tee "$tree"/one/seed/{file,sub/other} >/dev/null
		ln "$tree/one/seed/file" "$tree/one/seed/hard"
		ln -s file "$tree/one/seed/soft"
		chown tester: "$tree/one/seed/file"
		touch -d @1000 "$tree/one/seed/file"
		setfacl -m u:tester:r "$tree/one/seed/sub/other"
	done
}

# On the overlay the seed starts in the lower layer, so that the tools cause copy-ups.
furnish() {
	local place=$top/on/$1
	mkdir -p "$place"
	case $1 in
	ext4) mount --bind "$place" "$place" ;;
	tmpfs) mount -t tmpfs tmpfs "$place" ;;
	overlay)
		mkdir $top/{lower,upper,work}
		seed $top/lower
		mount -t overlay -o "lowerdir=$top/lower,upperdir=$top/upper,workdir=$top/work,redirect_dir=on" overlay "$place"
		return
		;;
	*) truncate -s 300M "$top/$1.image" && "mkfs.$1" -qK "$top/$1.image" >/dev/null && mount -o loop "$top/$1.image" "$place" ;;
	esac
	seed "$place"
}

confined() {
	local instance=/sys/fs/cgroup$cgroup/$1
	shift
	mkdir -p "$instance"
	(cd / && echo 0 >"$instance/cgroup.procs" && exec "$@") </dev/null 2>&1
}

same_result() {
	local expected actual
	expected=$("$top/ordinary-work" "$2" "$top/on/$1/unconfined" 2>&1) &&
		actual=$(confined "$1" "$top/ordinary-work" "$2" "$top/on/$1/confined") &&
		[ -n "$expected" ] && [ "$expected" = "$actual" ] && return
	printf 'unconfined:\n%s\nconfined:\n%s\n' "$expected" "${actual-}"
	return 1
}

records() {
	jq -r --arg cgroup "$cgroup/$1" 'select(.cgroup == $cgroup) | "\(.verb) \(.object) \(.rule)"' $top/log
}

mkdir -p $top
cp selftests/kernel/tools/ordinary-work $top/
cat >$top/policy.yaml <<EOF
version: 1
boundary: ordinary
select:
  cgroups: $cgroup/*
allow:
  read:
    - /
    - /etc/**
    - /proc/{filesystems,sys/**}
    - /proc/self/**
    - /sys/devices/system/cpu/**
    - $top/on/*/confined
  execute:
    - /usr/**
    - $top/ordinary-work
    - $top/on/*/confined/{one,two}/**
  write: $top/on/*/confined/{one,two,unlike}/**
  device: [/dev/null, /dev/tty, /dev/urandom]
  capability: [chown, dac_override, dac_read_search, fowner, fsetid]
EOF
tap_ok "apply" paddock apply $top/policy.yaml

for system in "${systems[@]}"; do
	furnish "$system"
	for job in compile archive synchronise commit move script; do
		tap_ok "$job on $system" same_result "$system" $job
	done
done

# Only there may nothing be executed, so the rename is refused and mv has to copy.
tree=$top/on/ext4/confined
mkdir $tree/unlike/tree
echo copied >$tree/unlike/tree/file
tap_ok "mv between trees with different rules" confined unlike mv $tree/unlike/tree $tree/two/arrived
tap_equal "it moved the tree" "copied" "$(cat $tree/two/arrived/file && ls $tree/unlike)"
tap_expect "the boundary is in force" 1 "Permission denied" confined control cat $top/policy.yaml

paddock log --json >$top/log
for system in "${systems[@]}"; do
	tap_equal "the log is empty on $system" "" "$(records "$system")"
done
tap_equal "the refused rename is logged" "write $tree/two/arrived rename-gains" "$(records unlike)"
tap_equal "the denial is logged" "read $top/policy.yaml default" "$(records control)"

paddock remove ordinary >/dev/null
umount $top/on/*
rm -r $top
rmdir "/sys/fs/cgroup$cgroup"/*/ "/sys/fs/cgroup$cgroup"
tap_done
