#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""Nothing that is stored in the kernel moves, and nothing is added without a record of its layout."""

import re
import shutil
import sys
import tempfile
import unittest
from pathlib import Path

import release
import tap

sys.path.insert(0, "selftests/layouts")
from records import Layout

ADVICE = """Nothing of a released layout may move. To add to one, raise PD_LAYOUT. Then, or if the layout is not
released yet, run `make layout-record`. A name that changed is changed by hand in selftests/layouts/*.txt."""


class Records(unittest.TestCase):
    def test_the_tree_is_as_recorded(self):
        if differences := Layout(Path.cwd()).differences():
            self.fail("\n".join(["", *differences, ADVICE]))


class Faults(unittest.TestCase):
    def altered(self, *changes):
        tree = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for top in "bpf-lsm", "policy-compiler":
            shutil.copytree(top, tree / top)
        for pattern, replacement in changes:
            [header] = [path for path in tree.rglob("*.h") if re.search(pattern, path.read_text())]
            header.write_text(re.sub(pattern, replacement, header.read_text()))
        return Layout(tree)

    def test_each_kind_of_change_is_named(self):
        cases = [(r"(\tPD_TCP,\n)(\tPD_UDP,\n)", r"\2\1", "PD_TCP is 0 in layout 2, but now 1"),
                 (r"(\t__u64 serial;\n)(\t__u64 slot;\n)", r"\2\1", "pd_log_head.slot is 64 bits at bit 64 in"),
                 (r"__u16 text_length;", "__u8 text_length, extra;", "pd_event.extra is new"),
                 (r"\tPD_INET_SOURCE_ROUTE,", r"\g<0> PD_INET_EXTRA,", "PD_INET_EXTRA is new"),
                 (r"#define PD_LINE_NAME 2", "#define PD_LINE_NAME 3", "PD_LINE_NAME is 2 in layout 2, but now 3"),
                 (r"\(protocol\) << 16", "(protocol) << 17", "PD_PORT(...) is"),
                 (r'("listen", +\w+, +)PD_MAY_LISTEN', r"\1PD_MAY_CONNECT", "pd_verb_right(PD_LISTEN) is 32"),
                 (r"enum pd_note_type \{", r"\g<0> PD_NOTE_EXTRA,", "PD_NOTE_FILE is 2 in layout 2, but now 3"),
                 (r"enum pd_selector_type \{", r"\g<0> PD_SELECT_EXTRA,", "PD_SELECT_UNIT is 1 in layout 2"),
                 (r"\(made_cgroups, __u8", "(made_cgroups, __u32", "map made_cgroups.value is 8 bits in layout 2"),
                 (r"max_entries, PD_MAX_TAPS", "max_entries, 1", "map taps.max_entries is 16 in layout 2")]
        differences = "\n".join(self.altered(*(case[:2] for case in cases)).differences())
        for _, _, expected in cases:
            self.assertIn(expected, differences)

    def test_a_new_number_excuses_no_move(self):
        layout = self.altered((r"(#define PD_LAYOUT \d+)", r"\1 + 1"), (r"\tPD_TCP,", "\tPD_TCP = 7,"))
        self.assertIn(f"layout {layout.number} has no record", layout.differences())
        self.assertIn("PD_TCP is 0 in layout 2, but now 7", layout.differences())

    def test_a_released_record_is_not_rewritten(self):
        layout = self.altered((r"#define PD_LAYOUT \d+", f"#define PD_LAYOUT {release.LAYOUT}"))
        self.assertRaisesRegex(SystemExit, "is released", layout.record)


tap.main()
