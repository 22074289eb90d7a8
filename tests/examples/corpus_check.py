#!/usr/bin/env python3
"""Runs the two C programs that must take a whole corpus.

copy-modules must copy every valid module, and each invalid one that Weft reads. examples/back_end
must give a listing for just those modules that `weft check --backend --target v3d` accepts, and
the command's message for the others. On a sample it also verifies its own pass.

Usage: corpus_check.py BUILD MANIFEST...
"""

import csv
import json
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

BUILD = Path(sys.argv[1])
VERIFIED_SHARE = 8
Row = dict[str, str]


def run(*command: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, text=True, check=False)


def binary_of(row: Row, folder: Path, output: Path) -> Path | None:
    """None for an invalid module that cannot even be assembled."""
    path = folder / row["path"]
    if path.read_bytes().startswith(b"\x03\x02\x23\x07"):
        return path
    done = run("spirv-as", "--target-env", "spv" + row["spirv"], path, "-o", output)
    assert done.returncode == 0 or row["tier"] == "invalid", done.stderr
    return output if done.returncode == 0 else None


def first_rows(paths: list[Path], target: str) -> dict[Path, Row]:
    """What the command says of each module's first entry point."""
    done = run(
        BUILD / "tools/weft", "check", *paths, "--backend", "--target", target, "--report", "-"
    )
    rows = [json.loads(line) for line in done.stdout.splitlines()]
    return {Path(row["file"]): row for row in reversed(rows)}


def example_fault(number: int, path: Path, expected: Row) -> str:
    options = ["--verify"] if number % VERIFIED_SHARE == 0 else []
    done = run(BUILD / "examples/back_end", *options, path)
    if expected["status"] == "ok":
        is_right = done.returncode == 0 and ".memory" in done.stdout
    else:
        is_right = (done.returncode, done.stdout) == (1, "") and expected["message"] in done.stderr
    return "" if is_right else f"{path}: status {done.returncode}: {done.stderr}\n"


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor() as pool:
        rows = [
            (row, Path(manifest).parent)
            for manifest in sys.argv[2:]
            for row in csv.DictReader(Path(manifest).read_text().splitlines(), delimiter="\t")
        ]
        outputs = (Path(scratch, f"{number}.spv") for number in range(len(rows)))
        paths = list(pool.map(binary_of, *zip(*rows, strict=True), outputs))
        tiers = {path: row["tier"] for path, (row, _) in zip(paths, rows, strict=True) if path}
        valid = [path for path, tier in tiers.items() if tier != "invalid"]
        invalid = first_rows([path for path in tiers if path not in valid], "scalar")
        tolerated = [path for path, row in invalid.items() if row["status"] == "ok"]
        copies = subprocess.run(
            [BUILD / "tests/pipeline/copy-modules", *valid, *tolerated], check=False
        )

        expected = first_rows(valid, "v3d")
        faults = "".join(
            pool.map(example_fault, range(len(valid)), valid, map(expected.get, valid))
        )
        listed = [tiers[path] for path in valid if expected[path]["status"] == "ok"]
        print(f"{faults}back_end: {len(listed)} listings, {listed.count('core')} of core modules")
        return 1 if faults or copies.returncode != 0 or not listed else 0


if __name__ == "__main__":
    sys.exit(main())
