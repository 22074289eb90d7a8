#!/usr/bin/env python3
"""Checks the two rules of docs/contributing/architecture.md that a compiler does not.

A folder includes only the private headers that it may use, and no code outside the op table
computes with op numbers. Comparing two ops directly is caught by no_op_order.h.
"""

import argparse
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# Beside its own, the private headers that each folder may include. Other folders may include any.
MAY_INCLUDE: dict[str, tuple[str, ...]] = {
    "include": (),
    "examples": (),
    "support": (),
    "ir": ("support/",),
    "analysis": ("support/", "ir/"),
    "spirv": ("support/", "ir/", "analysis/", "lower/control_flow/"),
    "opt": ("support/",),
    "lower": ("support/",),
    "pipeline": ("support/", "ir/", "analysis/", "opt/", "lower/"),
    "eval": ("support/", "ir/"),
    "tools": ("support/",),
}
PRIVATE_FOLDERS = (*MAY_INCLUDE, "vulkan", "tests", "bench")
OP_TABLE = ("include/weft/op.h", "ir/op_table.cpp")

INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)
COMMENT_OR_STRING = re.compile(r'//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"', re.DOTALL)
ARGUMENT = r"\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)"
INTEGER = r"(?:u?int\d*(?:_t)?|size_t|unsigned)"
CAST = re.compile(rf"(?:static_cast<(Op|{INTEGER})>|(?<![\w:])(Op|{INTEGER}))({ARGUMENT})")
NAMES_AN_OP = re.compile(rf"\((?:Op::\w+|(?:[\w\[\]()]+(?:\.|->))*(?:\w+_)?op_?(?:{ARGUMENT})?)\)")
OPERATOR_BEFORE = re.compile(r"\s(?:[-+*/]=?|[<>]=?)\s+$")
OPERATOR_AFTER = re.compile(r"\s+(?:[-+*/]|[<>]=?)\s")


def line_of(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1


def forbidden_includes(root: Path, path: Path, text: str) -> Iterator[tuple[int, str]]:
    folder = path.parts[0]
    if folder not in MAY_INCLUDE:
        return
    for match in INCLUDE.finditer(text):
        beside = (root / path.parent / match[1]).resolve()
        header = beside.relative_to(root).as_posix() if beside.is_file() else match[1]
        is_private = header.split("/")[0] in PRIVATE_FOLDERS and (root / header).is_file()
        if is_private and not header.startswith((f"{folder}/", *MAY_INCLUDE[folder])):
            yield line_of(text, match.start(1)), f"{folder}/ may not include {header}"


def op_arithmetic(text: str) -> Iterator[tuple[int, str]]:
    code = COMMENT_OR_STRING.sub(lambda match: "\n" * match[0].count("\n"), text)
    for match in CAST.finditer(code):
        argument = match[3]
        if "Op" in (match[1], match[2]):
            is_computed = re.search(r"\s[-+*/]\s", argument)
        else:
            is_computed = NAMES_AN_OP.fullmatch(argument) and (
                OPERATOR_BEFORE.search(code[max(match.start() - 60, 0) : match.start()])
                or OPERATOR_AFTER.match(code, match.end())
            )
        if is_computed:
            yield line_of(code, match.start()), "computes with an op's number; ask the op table"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--root", type=Path, default=Path(__file__).parent.parent)
    parser.add_argument("files", type=Path, nargs="+")
    options = parser.parse_args()
    root = options.root.resolve()
    status = 0
    for file in options.files:
        path = file.resolve().relative_to(root)
        text = file.read_text(encoding="utf-8")
        findings = list(forbidden_includes(root, path, text))
        if path.as_posix() not in OP_TABLE:
            findings += op_arithmetic(text)
        for line, message in findings:
            print(f"{path}:{line}: {message}")
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
