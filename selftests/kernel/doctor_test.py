#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""`doctor` judges a kernel by its features, and `doctor --thorough` notices any hook that is not attached."""

import contextlib
import json
import os
import random
import re
import subprocess
from pathlib import Path

import tap
from live_policy import CGROUPS, PINS, SOAK, LiveCase, figure, libbpf, paddock, status_json

BTF = Path("/sys/kernel/btf/vmlinux")
VERBS = re.findall(r'X\(PD_\w+, +"(\w+)"', Path("bpf-lsm/abi/verbs.h").read_text())
CGROUP_ATTACH_TYPES = {"optional_ingress": 0, "optional_egress": 1}
SAMPLE = 3
# What the docs admit is known only by its attachment, on any kernel.
UNSEEN = {"pd_file_system_freed", "pd_cgroup_rmdir", "pd_file_ioctl_compat", "pd_bprm_committed", "optional_egress",
          "pd_shm_free", "pd_sem_free", "pd_msg_queue_free", "pd_queue_freed", "pd_sb_umount"}
# Kernels before 6.14 have its hook, but not the call.
NEWER = {"pd_exec_check"}


def doctor(*options, status, replacing=()):
    """Each of `replacing` is a file and its stand-in, which only this command sees."""
    mounts = "".join(f"mount --bind {stand_in} {file} && " for file, stand_in in replacing)
    command = ["unshare", "--mount", "sh", "-c", mounts + 'exec "$@"', "-"] if replacing else []
    done = subprocess.run([*command, "paddock", "doctor", "--json", *options], capture_output=True, text=True)
    assert done.returncode == status, f"status {done.returncode}:\n{done.stdout}{done.stderr}"
    return json.loads(done.stdout)


def checks(report, result):
    return [check for check in report["checks"] if check["result"] == result]


def links():
    [load] = PINS.glob("hooks-*")
    return sorted(path for path in load.iterdir() if Path(f"{path}-program").exists())


def program_of(link):
    return link.name.partition("__")[0]


def checked(result):
    assert result >= 0, os.strerror(-result)
    return result


@contextlib.contextmanager
def detached(link):
    # Closing the last descriptor waits until it is detached. Removing the pin alone would not.
    held = checked(libbpf.bpf_obj_get(bytes(link)))
    link.unlink()
    os.close(held)
    try:
        yield
    finally:
        program, root = checked(libbpf.bpf_obj_get(bytes(link) + b"-program")), os.open(CGROUPS, os.O_RDONLY)
        if link.name in CGROUP_ATTACH_TYPES:
            again = checked(libbpf.bpf_link_create(program, root, CGROUP_ATTACH_TYPES[link.name], None))
        else:
            again = checked(libbpf.bpf_raw_tracepoint_open(None, program))
        checked(libbpf.bpf_obj_pin(again, bytes(link)))
        for fd in again, program, root:
            os.close(fd)


def host_state():
    return {"cgroups": sorted(path.name for path in CGROUPS.iterdir() if path.is_dir()),
            "run": sorted(os.listdir("/run")), "mounts": Path("/proc/self/mountinfo").read_text(),
            "name": os.uname().nodename, "packets": Path("/proc/net/dev").read_text(),
            "ipc": [path.read_text() for path in sorted(Path("/proc/sysvipc").iterdir())],
            "links": links(),
            "boundaries": [boundary["name"] for boundary in status_json()["boundaries"]]}


class Requirements(LiveCase):
    def btf_without(self, *names):
        """Each name gets a different last letter."""
        btf = BTF.read_bytes()
        for name in names:
            btf = btf.replace(f"\0{name}\0".encode(), f"\0{name[:-1]}Q\0".encode())
        (self.files / "btf").write_bytes(btf)
        return [(BTF, self.files / "btf")]

    def test_names_each_feature_that_a_kernel_lacks(self):
        lacks = {"__bpf_prog_enter_recur": "a busy hook", "BPF_FUNC_loop": "bpf_loop", "ancestors": "its ancestors",
                 "skc_v6_rcv_saddr": "CONFIG_IPV6", "bpf_lsm_userns_create": "the hook userns_create",
                 "bpf_lsm_inode_setattr": "the hook inode_setattr", "mnt_want_write": "the function mnt_want_write"}
        [failed] = checks(doctor(status=3, replacing=self.btf_without(*lacks, "bpf_lsm_file_truncate")), "failed")
        self.assertEqual(failed["name"], "kernel")
        for words in lacks.values():
            self.assertIn(words, failed["finding"])
        self.assertEqual(failed["finding"].count(", "), len(lacks) - 1, failed["finding"])

    def test_an_old_version_number_and_slow_paths_are_no_failure(self):
        self.apply()
        self.assertIn("ok     kernel", paddock("--uname-2.6", "paddock", "doctor", program="setarch"))
        report = doctor(status=0, replacing=self.btf_without("seq", "ns_id", "bpf_rdonly_cast"))
        notes = "\n".join(check["finding"] for check in checks(report, "note"))
        self.assertRegex(notes, "mount cache is off.*mount namespaces\n.*bpf_rdonly_cast")

    def test_status_says_when_the_mount_cache_is_off(self):
        self.apply()
        self.assertNotIn("mount cache", "".join(status_json()["notes"]))
        control, key = checked(libbpf.bpf_obj_get(bytes(PINS / "maps/control"))), bytes(4)
        self.addCleanup(os.close, control)
        value = bytes(bytearray(64))
        checked(libbpf.bpf_map_lookup_elem(control, key, value))
        checked(libbpf.bpf_map_update_elem(control, key, value[:8] + bytes(16) + value[24:], 0))
        try:
            self.assertRegex(paddock("status"), "note: the mount cache is off.*KALLSYMS_ALL")
            self.assert_confined()
        finally:
            checked(libbpf.bpf_map_update_elem(control, key, value, 0))

    def test_gives_each_distribution_its_own_steps(self):
        modules = ("/sys/kernel/security/lsm", self.file("lsm", "lockdown,yama,selinux"))
        for release, step in (("ID=ubuntu\nID_LIKE=debian\n", "update-grub"),
                              ('ID_LIKE="rhel centos fedora"\nID="rocky"\nVERSION_ID=suse', "grubby"),
                              ("ID='opensuse-leap'\r\nID_LIKE='suse opensuse'\r\n", "grub2-mkconfig"),
                              ('ID=pop\nID_LIKE="ubuntu debian"\n', "kernelstub"),
                              ("VARIANT_ID=arch\n", "the kernel's command line")):
            replacing = [modules, ("/etc/os-release", self.file("os-release", release))]
            [failed] = checks(doctor(status=3, replacing=replacing), "failed")
            self.assertIn(step, failed["remedy"])
            self.assertIn("lsm=lockdown,yama,selinux,bpf", failed["remedy"])


def records_without_times():
    """A time is worked out from two clocks, so it can differ by a little from one reading to the next."""
    return {line.partition(" ")[2] for line in paddock("log").splitlines()}


class Thorough(LiveCase):
    def apply_with_optional_hooks(self):
        self.apply(self.boundary(allow={"accept": "127.0.0.1"}, waive={"cgroups": "under test"}))

    def test_proves_every_verb_and_leaves_nothing(self):
        self.apply()
        before, logged = host_state(), records_without_times()
        report = doctor("--thorough", status=0)
        self.assertEqual(host_state(), before)
        new_records = records_without_times() - logged
        self.assertEqual([line for line in new_records if not re.search(r": (instance|outside-listener)\b", line)], [])
        self.assert_confined()
        self.assertEqual([check["name"] for check in checks(report, "ok")][-len(VERBS):], VERBS)
        by_attachment = {one["program"] for one in report["evidence"] if one["method"] == "attachment"}
        self.assertEqual(by_attachment - UNSEEN - NEWER, set())
        self.assertLessEqual({program_of(link) for link in links()}, {one["program"] for one in report["evidence"]})

    def test_no_call_passes_with_no_hook(self):
        self.apply_with_optional_hooks()
        with contextlib.ExitStack() as stack:
            for link in links():
                if program_of(link) not in UNSEEN:
                    stack.enter_context(detached(link))
            report = doctor("--thorough", status=1)
        self.assertEqual([one for one in report["evidence"] if one["method"] == "tried" and one["ok"]], [])
        self.assertLessEqual(set(VERBS), {check["name"] for check in checks(report, "failed")})

    def assert_noticed(self, link):
        with detached(link):
            report = doctor("--thorough", status=1)
            self.assertFalse(link.exists(), "it was attached again")
        own = [one for one in report["evidence"] if one["program"] == program_of(link)]
        tried = [one for one in own if one["method"] == "tried"]
        self.assertTrue(tried or program_of(link) in UNSEEN | NEWER, own)
        self.assertEqual([one for one in own if one["ok"]], [])
        verbs = {one["verb"] for one in own}
        self.assertTrue(verbs and verbs <= set(VERBS) & {check["name"] for check in checks(report, "failed")}, own)
        figure(f"without {link.name}: {', '.join(sorted(verbs))}, by {'a call' if tried else 'attachment'}")

    def test_each_hook_is_missed(self):
        self.apply_with_optional_hooks()
        if SOAK:
            paddock("quarantine", self.inside)
            self.addCleanup(paddock, "recover", "--without-seal", self.inside)
        chosen = links() if SOAK else random.Random(os.uname().release).sample(links(), SAMPLE)
        # Those that free notes go last, since a stale note can stand in for one that was never taken.
        for link in sorted(chosen, key=lambda link: program_of(link) in UNSEEN):
            with self.subTest(link.name):
                self.assert_noticed(link)
        self.assertTrue(doctor(status=0)["ok"])

    def test_refuses_where_it_could_prove_nothing(self):
        self.apply(self.boundary(select={"cgroups": "/paddock-drill"}))
        self.assertRegex(paddock("doctor", "--thorough", status=3), f"boundary {self.name} selects")
        self.assertFalse((CGROUPS / "paddock-drill").exists())


tap.main()
