#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""The Kbuild check passes on both kernels, fails on a kernel that differs, and covers what the programs read."""

import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

import tap

LIST = Path("bpf-lsm/kbuild/hooks.def")


def output(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def headers(series):
    return Path(output("selftests/guest/kernel-headers", series).strip())


class Check(unittest.TestCase):
    def setUp(self):
        self.tree = Path(self.enterContext(tempfile.TemporaryDirectory()))
        shutil.copytree("bpf-lsm", self.tree / "bpf-lsm")
        for name in "Kbuild", ".gitignore":
            shutil.copy(name, self.tree)
        (self.tree / "Makefile").write_text("$(error the top Makefile was read)\n")

    def make(self, kernel, *words):
        environment = {key: value for key, value in os.environ.items() if not key.startswith(("MAKE", "MFLAGS"))}
        return subprocess.run(["make", "-k", "-C", kernel, f"M={self.tree}", *words], env=environment,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)

    def test_both_kernels_pass_and_leave_no_module_or_litter(self):
        output("git", "init", "-q", cwd=self.tree)
        output("git", "add", ".", cwd=self.tree)
        for series in "6.1", "6.12":
            done = self.make(headers(series))
            self.assertEqual(done.returncode, 0, done.stdout)
            self.assertIn("prototypes.o", done.stdout)
            self.assertNotRegex(done.stdout, r"\.(c|h|def):\d+.*warning")
        self.assertEqual(list(self.tree.rglob("*.ko")), [])
        self.assertEqual(output("git", "ls-files", "--others", "--exclude-standard", cwd=self.tree), "")

    def test_a_kernel_that_differs_fails(self):
        kernel, altered = headers("6.1"), self.tree / "altered"

        def alter(name, *changes):
            text = next(kernel.parent.glob(f"linux-headers-*/**/include/{name}")).read_text()
            for old, new in changes:
                text, count = re.subn(old, new, text)
                self.assertEqual(count, 1, old)
            (altered / name).parent.mkdir(parents=True, exist_ok=True)
            (altered / name).write_text(text)

        alter("linux/lsm_hook_defs.h",
              (r" path_link, (struct dentry \*\w+),\s+([^,]+),", r" path_link, \2, \1,"),
              (r"int, 0, file_open,", "void, LSM_RET_VOID, file_open,"),
              (r" inode_setattr,", " inode_setattr, int one, int two,"),
              (r" userns_create,", " userns_make,"),
              (r"\Z", "LSM_HOOK(int, 0, file_truncate, struct inode *inode)\n"))
        alter("linux/mount.h", (r"(MNT_INTERNAL\s+)0x4000", r"\g<1>0x8000"),
              (r" mnt_want_write\(struct vfsmount", " mnt_want_write(struct path"))
        alter("generated/asm/unistd_32_ia32.h", (r"__NR_ia32_setns 346", "__NR_ia32_setns 1"))
        (altered / "generated/asm").rename(altered / "asm")
        (altered / "options.h").write_text("#undef CONFIG_DEBUG_INFO_BTF\n")

        done = self.make(kernel, f"NOSTDINC_FLAGS=-nostdinc -I{altered}", f"KCPPFLAGS=-include {altered}/options.h")
        self.assertNotEqual(done.returncode, 0)
        failures = re.findall(r'static assertion failed: "(.*?)(?: differs.*|=y.*)?"', done.stdout)
        self.assertEqual(set(failures), {
            "hook path_link", "hook file_open", "hook inode_setattr", "hook userns_create is missing",
            "hook file_truncate", "hook mnt_want_write", "MNT_INTERNAL", "32-bit system call setns",
            "paddock needs CONFIG_DEBUG_INFO_BTF"}, done.stdout)


def listed():
    """Maps (hook, the suffix of its program's name) to the types of its arguments."""
    entries = {}
    for kind, hook, rest in re.findall(r"^(\w+)\((\w+), \w+(?:, )?(.*)\)$", LIST.read_text(), re.M):
        for arguments in re.findall(r"\((.*?)\)", rest) or [rest]:
            types = arguments.split(", ") if arguments else []
            suffix = {"HOOK_IF_PRESENT": "if_present", "HOOK_VARIANTS": f"args{len(types)}"}.get(kind, "")
            entries[hook, suffix] = types
    return entries


def programs():
    """Maps the same keys to the types of the arguments that a program declares."""
    source = output("clang", "-E", "-P", "--target=bpf", "-D__TARGET_ARCH_x86", "-I.", "-idirafter",
                    f"/usr/include/{os.uname().machine}-linux-gnu", "bpf-lsm/paddock.bpf.c")
    source = re.sub(r'(?m)^#pragma.*|" +"', "", source)
    found = {}
    for hook, name in re.findall(r'section\("(?:lsm|lsm\.s|fentry|fexit|tp_btf)/(\w+)"\)[^;{]*?\bint (\w+)\(', source):
        arguments = re.search(rf"____{name}\(unsigned long long \*ctx ?(.*?)\);", source, re.S)[1]
        found[hook, name.partition("__")[2]] = [re.sub(r"^const |\s*\w+$", "", " ".join(argument.split()))
                                                for argument in arguments.split(",")[1:]]
    return found


class Coverage(unittest.TestCase):
    def test_the_list_has_every_hook_of_the_built_object(self):
        sections = output("readelf", "--wide", "--sections", "build/paddock.bpf.o")
        hooks = set(re.findall(r"\] (?!\.rel|cgroup_skb/)[\w.]+/(\w+)", sections))
        self.assertIn("file_open", hooks)
        self.assertEqual({hook for hook, _ in listed()}, hooks)

    def test_the_list_has_every_argument_that_a_program_declares(self):
        entries, found = listed(), programs()
        self.assertEqual(set(entries), set(found))
        self.assertEqual(found["path_mkdir", ""], ["struct path *", "struct dentry *"])
        for key, types in found.items():
            with self.subTest(hook=key):
                self.assertLessEqual(len(types), 5)
                self.assertEqual([kind.replace("void *", "UNREAD") for kind in types], entries[key][:len(types)])


tap.main()
