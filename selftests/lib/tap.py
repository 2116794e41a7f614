# SPDX-License-Identifier: GPL-2.0-only
"""TAP for tests in Python: write unittest cases and end the file with `tap.main()`."""

import os
import sys
import unittest
from typing import Any, NoReturn


def require_guest() -> None:
    """Enforcement tests change the kernel that they run on."""
    if os.environ.get("PADDOCK_TEST_GUEST") != "1":
        print("Bail out! this test runs only in a guest: use selftests/run")
        sys.exit(1)


class TapResult(unittest.TestResult):
    """One line a test, and one more for each subtest or fixture that fails."""

    count = 0

    def report(self, verdict: str, test: unittest.TestCase, directive: str = "", detail: str = "") -> None:
        self.count += 1
        for line in detail.splitlines():
            print(f"# {line}")
        name = test.id().replace("__main__.", "").replace("#", r"\#").replace("\n", " ")
        print(f"{verdict} {self.count} {name}{directive}", flush=True)

    def addSuccess(self, test: unittest.TestCase) -> None:
        self.report("ok", test)

    def addError(self, test: unittest.TestCase, err: Any) -> None:
        super().addError(test, err)
        self.report("not ok", test, detail=self.errors[-1][1])

    addFailure = addError

    def addSubTest(self, test: unittest.TestCase, subtest: unittest.TestCase, err: Any) -> None:
        if err:
            self.addError(subtest, err)

    def addSkip(self, test: unittest.TestCase, reason: str) -> None:
        self.report("ok", test, f" # SKIP {reason}")

    def addExpectedFailure(self, test: unittest.TestCase, err: Any) -> None:
        self.report("not ok", test, " # TODO")

    def addUnexpectedSuccess(self, test: unittest.TestCase) -> None:
        self.report("ok", test, " # TODO")


def main() -> NoReturn:
    """Runs the cases of the main module, or those that the arguments name (`Class.test_method`)."""
    loader, module = unittest.defaultTestLoader, sys.modules["__main__"]
    names = sys.argv[1:]
    suite = loader.loadTestsFromNames(names, module) if names else loader.loadTestsFromModule(module)
    print("TAP version 13", flush=True)
    result = TapResult()
    suite.run(result)
    print(f"1..{result.count}")
    sys.exit(0 if result.wasSuccessful() else 1)
