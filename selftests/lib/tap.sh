# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# TAP for tests in bash. Source it, make checks, and end with tap_done: a script that stops early has no plan, and fails.

tap_count=0
tap_failures=0
echo 'TAP version 13'

tap_pass() {
	echo "ok $((++tap_count)) $1"
}

# tap_fail NAME [DETAIL...]
tap_fail() {
	(($# < 2)) || printf '%s\n' "${@:2}" | sed 's/^/# /'
	echo "not ok $((++tap_count)) $1"
	tap_failures=$((tap_failures + 1))
}

# tap_equal NAME EXPECTED ACTUAL
tap_equal() {
	if [[ $2 == "$3" ]]; then
		tap_pass "$1"
	else
		tap_fail "$1" "expected: $2" "     got: $3"
	fi
}

# tap_expect NAME STATUS PATTERN COMMAND...: COMMAND must exit with exactly STATUS, and a line of its
# stdout or stderr must match the extended regular expression. It runs in a subshell.
tap_expect() {
	local name=$1 expected=$2 pattern=$3 output status=0
	shift 3
	output=$("$@" 2>&1) || status=$?
	if ((status == expected)) && grep -qE -- "$pattern" <<<"$output"; then
		tap_pass "$name"
	else
		tap_fail "$name" "command: $*" "expected status $expected and /$pattern/, got status $status and:" "$output"
	fi
}

# tap_ok NAME COMMAND...: COMMAND must succeed.
tap_ok() {
	tap_expect "$1" 0 '' "${@:2}"
}

tap_bail() {
	echo "Bail out! $*"
	exit 1
}

# Enforcement tests change the kernel that they run on.
require_guest() {
	[[ ${PADDOCK_TEST_GUEST-} == 1 ]] || tap_bail "this test runs only in a guest: use selftests/run"
}

tap_done() {
	echo "1..$tap_count"
	exit $((tap_failures > 0))
}
