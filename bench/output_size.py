#!/usr/bin/env python3
"""Counts the function-body instructions that Weft and spirv-opt each leave of a corpus.

Weft's IR has no matrix values, so an instruction on a matrix counts as the vector instructions that
it stands for. Only their arithmetic and memory accesses count, not the extracts and access chains
that feed them, which favours spirv-opt. The exit status is 1 if Weft leaves more.
"""

import argparse
import csv
import os
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

# Debug information is dropped, as Weft's writer drops it.
OPTIMIZE = [
    "spirv-opt",
    "--skip-validation",
    "--strip-debug",
    "--strip-nonsemantic",
    "--merge-return",
    "--inline-entry-points-exhaustive",
    "--eliminate-dead-functions",
    "--private-to-local",
    "--scalar-replacement",
    "--ssa-rewrite",
    "--ccp",
    "--redundancy-elimination",
    "--eliminate-dead-code-aggressive",
    *("-", "-o", "-"),
]
NOT_IN_A_BODY = {"OpFunction", "OpFunctionParameter", "OpFunctionEnd", "OpLine", "OpNoLine"}

# By size: the arithmetic of expanding by cofactors, with each minor worked out once.
DETERMINANT = {2: 3, 3: 14, 4: 45}
INVERSE = {2: 9, 3: 43, 4: 159}


def run(command: list[str], given: bytes) -> bytes:
    return subprocess.run(command, input=given, capture_output=True, check=True).stdout


@dataclass
class Matrix:
    columns: int
    rows: int


class Weigher:
    """Knows which values of one module are matrices."""

    def __init__(self) -> None:
        self.vectors: dict[str, int] = {}
        self.matrices: dict[str, Matrix] = {}  # types and values alike

    def record(self, result: str, opcode: str, operands: list[str]) -> None:
        if opcode == "OpTypeVector":
            self.vectors[result] = int(operands[1])
        elif opcode == "OpTypeMatrix":
            self.matrices[result] = Matrix(int(operands[1]), self.vectors[operands[0]])
        elif result and operands and operands[0] in self.matrices and "OpType" not in opcode:
            self.matrices[result] = self.matrices[operands[0]]

    def weight(self, opcode: str, operands: list[str]) -> int:
        found = [self.matrices[word] for word in operands if word in self.matrices]
        if not found:
            return 1
        last = found[-1]
        match opcode:
            case "OpMatrixTimesVector":  # a product for each column, and their sum
                return 2 * last.columns - 1
            case "OpMatrixTimesMatrix":
                return last.columns * (2 * last.rows - 1)
            case "OpExtInst" if "Determinant" in operands:
                return DETERMINANT[last.columns]
            case "OpExtInst" if "MatrixInverse" in operands:
                return INVERSE[last.columns]
            case "OpCompositeConstruct" | "OpCompositeExtract" | "OpCompositeInsert":
                return 1
        return last.columns


def count(binary: bytes) -> Counter[str]:
    """The weighted instructions of the first entry point and what it calls, by opcode."""
    weigher = Weigher()
    bodies: dict[str, Counter[str]] = {}
    callees: dict[str, list[str]] = {}
    entry_points: list[str] = []
    function = ""
    text = run(["spirv-dis", "--raw-id", "--no-header", "-"], binary).decode(errors="replace")
    for words in filter(None, map(str.split, text.splitlines())):
        result = words[0] if words[1:2] == ["="] else ""
        opcode, *operands = words[2:] if result else words
        weigher.record(result, opcode, operands)
        if opcode == "OpEntryPoint":
            entry_points.append(operands[1])
        elif opcode == "OpFunction":
            function = result
            bodies[function], callees[function] = Counter(), []
        elif opcode == "OpFunctionCall":
            callees[function].append(operands[1])
        if function and opcode not in NOT_IN_A_BODY:
            bodies[function][opcode] += weigher.weight(opcode, operands)
    reached = entry_points[:1]
    for function in reached:
        reached.extend(set(callees[function]).difference(reached))
    return sum((bodies[function] for function in reached), Counter())


Row = tuple[str, Counter[str], Counter[str]]


def measure(weft: str, corpus: Path, module: dict[str, str]) -> Row | None:
    """The module's name and both counts, or nothing if spirv-opt refuses it."""
    binary = (corpus / module["path"]).read_bytes()
    if module["path"].endswith(".spvasm"):
        binary = run(["spirv-as", "--target-env", "spv" + module["spirv"], "-", "-o", "-"], binary)
    entry = ["--entry", module["entry"], "--stage", module["stage"]]
    written = run([weft, "translate", "-", *entry, "--emit", "spirv"], binary)
    try:
        optimized = run(OPTIMIZE, binary)
    except subprocess.CalledProcessError:
        return None
    return module["path"], count(written), count(optimized)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="the folder that holds manifest.tsv")
    parser.add_argument("--weft", default="build/tools/weft", help="the command")
    parser.add_argument("--every", type=int, default=1, help="only every Nth module")
    parser.add_argument("--worst", type=int, default=0, help="list N opcodes and N modules")
    args = parser.parse_args()

    with (args.corpus / "manifest.tsv").open() as manifest:
        valid = [
            row for row in csv.DictReader(manifest, delimiter="\t") if row["tier"] != "invalid"
        ]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        measured = list(
            pool.map(lambda module: measure(args.weft, args.corpus, module), valid[:: args.every])
        )
    rows = [row for row in measured if row]
    ours: Counter[str] = sum((row[1] for row in rows), Counter())
    theirs: Counter[str] = sum((row[2] for row in rows), Counter())
    by_opcode = [(opcode, ours[opcode], theirs[opcode]) for opcode in ours | theirs]
    by_module = [(name, a.total(), b.total()) for name, a, b in rows]
    for table in (by_opcode, by_module):
        for name, a, b in sorted(table, key=lambda row: row[2] - row[1])[: args.worst]:
            print(f"{a:8} {b:8}  {name}")
    print(f"{len(rows)} modules; spirv-opt refuses {len(measured) - len(rows)} more")
    print(f"Weft {ours.total()}, spirv-opt {theirs.total()}: {ours.total() / theirs.total():.3f}")
    return int(ours.total() > theirs.total())


if __name__ == "__main__":
    sys.exit(main())
