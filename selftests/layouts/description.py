# SPDX-License-Identifier: GPL-2.0-only
"""Describes what a source tree stores in the kernel, as its compiler sees it: one name and value for each fact."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

BPFTOOL = shutil.which("bpftool") or "/usr/sbin/bpftool"
BPF_FLAGS = ["--target=bpf", "-D__TARGET_ARCH_x86", "-O2", "-idirafter", f"/usr/include/{os.uname().machine}-linux-gnu"]
# These belong to the compiler, but travel in the notes of each block.
NOTE_ENUMS = ("pd_note_type", "pd_selector_type")
# A macro that packs or unpacks bits is known by what it makes of these.
SAMPLE_ARGUMENTS = ("0x9e3779b1U", "0x85ebca77U", "0xc2b2ae3dU", "0x27d4eb2fU", "0x165667b1U", "0xd3a2646dU")

Type = dict[str, Any]
Facts = Iterator[tuple[str, str]]


def clang(tree: Path, source: str, *options: object) -> str:
    command = ["clang", "-std=gnu11", "-w", f"-I{tree}", *map(str, options), "-xc", "-"]
    return subprocess.check_output(command, input=source, text=True)


def including(headers: list[Path]) -> str:
    return "".join(f'#include "{header}"\n' for header in headers)


class Btf:
    def __init__(self, path: Path) -> None:
        dump = json.loads(subprocess.check_output([BPFTOOL, "--json", "btf", "dump", "file", path]))
        self.types: dict[int, Type] = {one["id"]: one for one in dump["types"]}

    def of_kind(self, *kinds: str) -> list[Type]:
        return [one for one in self.types.values() if one["kind"] in kinds]

    def type_of(self, user: Type) -> Type:
        found = self.types[user["type_id"]]
        return self.type_of(found) if found["kind"] in ("TYPEDEF", "CONST", "VOLATILE") else found

    def shape(self, one: Type) -> str:
        if one["kind"] == "ARRAY":
            return f"{one['nr_elems']} x {self.shape(self.type_of(one))}"
        return f"{one['size'] * 8} bits"

    def fields(self, name: str, record: Type, start: int = 0) -> Facts:
        for member in record["members"]:
            inner, offset = self.type_of(member), start + member["bits_offset"]
            if member["name"] == "(anon)":
                yield from self.fields(name, inner, offset)
            elif not member["name"].startswith("unused"):
                shape = f"{member['bitfield_size']} bits" if member.get("bitfield_size") else self.shape(inner)
                yield f"{name}.{member['name']}", f"{shape} at bit {offset}"
                if inner["name"] == "(anon)" and "members" in inner:
                    yield from self.fields(f"{name}.{member['name']}", inner, offset)

    def map_settings(self, name: str, definition: Type) -> Facts:
        """libbpf's macros give a number as a pointer to an array that long, and a type as a pointer to it."""
        for member in definition["members"]:
            setting, inner = f"{name}.{member['name']}", self.type_of(member)
            if member["name"] == "values":
                yield from self.map_settings(setting, self.type_of(self.type_of(inner)))
            elif member["name"] in ("key", "value"):
                yield setting, self.shape(self.type_of(inner))
            else:
                yield setting, str(self.type_of(inner)["nr_elems"])


def declared_types(tree: Path, headers: list[Path], scratch: Path) -> Btf:
    clang(tree, including(headers), "-g", "-fno-eliminate-unused-debug-types", "-c", "-o", scratch / "types.o")
    subprocess.run(["pahole", "--btf_encode", scratch / "types.o"], check=True)
    return Btf(scratch / "types.o")


def enumerators(enums: list[Type]) -> Facts:
    """One that is its enum's name in the plural counts the others, so it grows and is not stored."""
    for enum in enums:
        counts = [enum["name"].upper() + ending for ending in ("S", "ES")]
        yield from ((one["name"], str(one["val"])) for one in enum["values"]
                    if one["name"].startswith("PD_") and one["name"] not in counts)


def numeric_macros(tree: Path, source: str) -> list[str]:
    """A use of each macro that gives a number, unlike those that give text or code."""
    uses = []
    for name, parameters in re.findall(r"(?m)^#define (PD_\w+)(\([\w,]*\))? ", clang(tree, source, "-E", "-dM")):
        uses.append(f"{name}({', '.join(SAMPLE_ARGUMENTS[:parameters.count(',') + 1])})" if parameters else name)
    expansions = clang(tree, source + "".join(f"@ {use}\n" for use in uses), "-E", "-P").split("@")[1:]
    arithmetic = re.compile(r"(?:\b(?:\d\w*|PD_\w+|__[us]\d+|sizeof|struct \w+)\b|[-+*/%<>&|^~?:()\s])+")
    return [use for use, text in zip(uses, expansions, strict=True)
            if arithmetic.fullmatch(text.strip()) and not re.search(r"\w\(", text.replace("sizeof", ""))]


def evaluate(tree: Path, source: str, expressions: list[str], scratch: Path) -> Facts:
    lines = "".join(f'__builtin_printf("%lld\\n", (long long)({one}));' for one in expressions)
    clang(tree, f"{source}int main(void) {{ {lines} }}", "-o", scratch / "values")
    values = subprocess.check_output([scratch / "values"], text=True).split()
    for expression, value in zip(expressions, values, strict=True):
        yield re.sub(r"\(0x.*", "(...)", expression), value


def pinned_maps(tree: Path, scratch: Path) -> Facts:
    headers = [path for path in tree.glob("bpf-lsm/**/*.[ch]") if "LIBBPF_PIN_BY_NAME" in path.read_text()]
    clang(tree, including(headers), *BPF_FLAGS, "-g", "-c", "-o", scratch / "maps.o")
    btf = Btf(scratch / "maps.o")
    for variable in btf.of_kind("VAR"):
        if any(member["name"] == "pinning" for member in btf.type_of(variable).get("members", [])):
            yield from btf.map_settings(f"map {variable['name']}", btf.type_of(variable))


def facts(tree: Path, scratch: Path) -> Facts:
    headers = sorted(tree.glob("bpf-lsm/abi/*.h"))
    source, btf = including(headers), declared_types(tree, headers, scratch)
    for record in btf.of_kind("STRUCT", "UNION"):
        if record["name"].startswith("pd_"):
            yield record["name"], btf.shape(record)
            yield from btf.fields(record["name"], record)
    enums = btf.of_kind("ENUM", "ENUM64")
    yield from enumerators(enums)

    # A verb's rules are stored under its right and in its space.
    columns = [f"pd_verb_{column}({verb})" for column in ("right", "space")
               for verb, _ in enumerators([enum for enum in enums if enum["name"] == "pd_verb"])]
    yield from evaluate(tree, source, numeric_macros(tree, source) + columns, scratch)

    language = declared_types(tree, sorted(tree.glob("policy-compiler/language/*.h")), scratch)
    by_name = {enum["name"]: enum for enum in language.of_kind("ENUM")}
    yield from enumerators([by_name[name] for name in NOTE_ENUMS])
    yield from pinned_maps(tree, scratch)


def describe(tree: Path) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as scratch:
        return dict(facts(tree.resolve(), Path(scratch)))
