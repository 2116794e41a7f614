#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Help, usage errors and exit statuses. Each call ends while its arguments are read, before the kernel is asked anything.
. selftests/lib/tap.sh

paddock=build/paddock
commands=$($paddock --help | sed -n 's/^  \([a-z-]*\) .*/\1/p')

tap_expect "the help lists the commands" 0 '^apply$' echo "$commands"
for command in $commands; do
	tap_expect "$command --help goes to standard output" 0 "^Usage: paddock $command" \
		sh -c "$paddock $command --help 2>/dev/null"
done
tap_expect "--version" 0 '^paddock [0-9]+\.[0-9]+\.[0-9]+$' $paddock --version
tap_expect "no command is bad usage" 2 '^Usage' $paddock
tap_expect "an unknown command is shown as text" 2 'unknown command .a\\x1b\[2J\\x0ab\\xff' $paddock $'a\e[2J\nb\xff'
tap_expect "options are not abbreviated" 2 'unknown option --js$' $paddock check --js
tap_expect "a flag takes no value" 2 '--json takes no value' $paddock check --json=no
tap_expect "a value is needed" 2 '--pid needs a value' $paddock explain --pid
tap_expect "too many operands" 2 'unexpected argument .extra' $paddock version extra
tap_equal "mistakes stay off standard output" "" "$($paddock check --js 2>/dev/null)"
tap_expect "output that cannot be written is a failure" 3 'cannot write' sh -c "$paddock --help >/dev/full"

tap_done
