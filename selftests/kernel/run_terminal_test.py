#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""Terminals, signals and pipes around `paddock run`."""

import os
import pty
import select
import shlex
import signal
import subprocess
import termios

import tap
from jobs import JobCase, job_cgroups, state_of
from live_policy import wait_for

# TIOCSTI, on each descriptor and on the controlling terminal.
TYPE = r"""perl -e 'open T, "+</dev/tty"; for $f (STDIN, STDOUT, STDERR, T) { $n++ if ioctl $f, 0x5412, $c = "x" }
print "typed ", $n + 0, "\n"'"""


class Terminal(JobCase):
    """The test sits at an interactive shell."""

    def setUp(self):
        super().setUp()
        self.master, self.slave = pty.openpty()
        self.addCleanup(os.close, self.master)
        self.addCleanup(os.close, self.slave)
        termios.tcsetwinsize(self.master, (31, 97))
        streams = {"stdin": self.slave, "stdout": self.slave, "stderr": self.slave}
        self.start(["env", "--default-signal", "setsid", "--ctty", "dash", "-i"], env=os.environ | {"PS1": "prompt> "},
                   **streams)
        self.unread = b""
        self.expect(b"prompt> ")

    def type(self, keys):
        os.write(self.master, keys.encode())

    def expect(self, text):
        """Returns what came before it."""
        while text not in self.unread:
            self.assertTrue(select.select([self.master], [], [], 120)[0], f"no {text} in {self.unread}")
            self.unread += os.read(self.master, 4096)
        before, _, self.unread = self.unread.partition(text)
        return before

    def launch(self, script, *options):
        (self.files / "launch").write_text("exec " + shlex.join(self.command(script, *options)))
        self.type(f"sh {self.files}/launch\n")

    def suspend_and_resume(self, while_stopped=lambda: None):
        task = min(map(int, (job_cgroups()[0] / "cgroup.procs").read_text().split()))
        self.type("\x1a")
        self.expect(b"prompt> ")
        wait_for(lambda: state_of(task) == "T", "the job to stop")
        while_stopped()
        self.type("fg\n")
        wait_for(lambda: state_of(task) != "T", "the job to go on")

    def interrupt(self):
        self.type("\x03")
        self.expect(b"prompt> ")
        self.type("echo status $?\n")
        self.expect(b"status 130")

    def test_without_one_the_job_reaches_the_callers_only_as_text(self):
        self.launch(r"""test -t 0 || test -t 1 || test -t 2 || echo none $(ls /dev/pts); """ + TYPE + r"""
            printf '\e]0;title\a\r\xc2\x9b\t\xc3'; sleep 0.3; printf '\xa9\n' >&2; exec sed -u s/^/got-/""")
        self.expect(b"none ptmx\r\ntyped 0\r\n")
        self.assertEqual(self.expect(b"\r\n").decode(), "\\x1b]0;title\\x07\\x0d\\xc2\\x9b\t\u00e9")
        self.type("one\n")
        self.expect(b"got-one")
        self.suspend_and_resume()
        self.type("two\n")
        self.expect(b"got-two")
        self.interrupt()

    def test_with_one_it_is_the_jobs_own(self):
        modes = termios.tcgetattr(self.slave)
        self.launch(r"""tty; stty size </dev/tty; printf '\e[1mbold\n'; trap 'stty size' WINCH; """ + TYPE + r"""
            until read -r -t 0.2 line; do :; done; exec sed -u s/^/got-/""", "--tty")
        self.expect(b"/dev/pts/0\r\n31 97\r\n\x1b[1mbold\r\n")
        self.expect(b"typed ")
        self.assertNotEqual(termios.tcgetattr(self.slave), modes)
        termios.tcsetwinsize(self.master, (40, 120))
        self.expect(b"40 120")
        self.type("\rone\r")
        self.expect(b"got-one")
        self.suspend_and_resume(lambda: self.assertEqual(termios.tcgetattr(self.slave), modes))
        wait_for(lambda: termios.tcgetattr(self.slave) != modes, "raw mode")
        self.type("two\r")
        self.expect(b"got-two")
        self.interrupt()
        self.assertEqual(termios.tcgetattr(self.slave), modes)


class Pipes(JobCase):
    def test_signals_reach_the_command(self):
        script = "trap 'echo caught; trap - TERM' TERM; echo ready; while :; do read -rt 0.1; done"
        front = self.start_ready(self.command(script))
        front.send_signal(signal.SIGTERM)
        self.assertEqual(front.stdout.readline(), "caught\n")
        front.send_signal(signal.SIGUSR1)
        self.finish(front, 128 + signal.SIGUSR1)

    def test_bytes_pass_unchanged_and_a_reader_may_leave(self):
        data = bytes(range(256)) * 1024
        (self.files / "data").write_bytes(data)
        with open(self.files / "data", "r+b") as writable:
            front = self.start(self.command("echo changed 2>&- >&0; cat; exec yes"), stdin=writable, text=False,
                               stderr=subprocess.DEVNULL)
        self.assertEqual(front.stdout.read(len(data)), data)
        front.stdout.close()
        self.assertEqual(front.wait(120), 128 + signal.SIGPIPE)
        self.assertEqual((self.files / "data").read_bytes(), data)


tap.main()
