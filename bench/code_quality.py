#!/usr/bin/env python3
"""Totals the counts that `--target scalar --backend` leaves, beside Mesa's.

The exit status is 1 if a total is worse than in code_quality.json, or misses its goal against
Mesa. docs/contributing/code-quality.md gives the method.
"""

import argparse
import csv
import json
import subprocess
import sys
from pathlib import Path

RECORD = Path(__file__).with_suffix(".json")
GROUPS: dict[str, list[str]] = {"corpus": ["--tier", "core"], "large": []}
ROLLED = ["alu", "loads", "branches", "loops", "scratch", "pressure"]
UNROLLED = ["alu", "loops"]
# The largest share of Mesa's total that each may be.
GOALS = {"alu": 0.95, "loads": 1, "branches": 1, "scratch": 1, "unrolled_loops": 1}

Counts = dict[str, int]


def measure(weft: str, shared: Path, group: str, modules: set[str]) -> dict[str, Counts]:
    """The counts of the first entry point of each of those modules."""
    command = [weft, "check", "--list", f"{shared}/{group}/manifest.tsv", *GROUPS[group]]
    command += ["--target", "scalar", "--backend", "--report", "-"]
    counts: dict[str, Counts] = {}
    for prefix, keys in (("", ROLLED), ("unrolled_", UNROLLED)):
        options = [] if prefix else ["--skip", "unroll_loops"]
        report = subprocess.run(command + options, stdout=subprocess.PIPE, check=True).stdout
        for row in map(json.loads, report.splitlines()):
            path = Path(row["file"]).relative_to(shared).as_posix()
            for key in keys if path in modules else []:
                counts.setdefault(path, {}).setdefault(prefix + key, row[key])
    return counts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path, help="the folder of mesa-counts.tsv and the modules")
    parser.add_argument("--weft", default="build/tools/weft")
    parser.add_argument("--update", action="store_true", help="record the totals")
    options = parser.parse_args()

    with (options.shared / "mesa-counts.tsv").open(encoding="utf-8") as table:
        mesa = {row["path"]: row for row in csv.DictReader(table, delimiter="\t")}
    recorded: dict[str, Counts] = json.loads(RECORD.read_text(encoding="utf-8"))
    faults = []
    for group in GROUPS:
        modules = {path for path in mesa if path.startswith(group)}
        counts = measure(options.weft, options.shared, group, modules)
        faults += [f"{path} was not measured" for path in sorted(modules - set(counts))]
        for path, ours in counts.items():
            theirs = int(mesa[path]["alu"])
            if ours["alu"] > max(1.2 * theirs, theirs + 10):
                faults.append(f"{path}: alu {ours['alu']}, and Mesa's is {theirs}")
        print(f"{group}: {len(counts)} modules")
        for key in ROLLED + ["unrolled_" + key for key in UNROLLED]:
            total = sum(ours[key] for ours in counts.values())
            theirs = sum(int(mesa[path].get(key, 0)) for path in counts)
            if options.update:
                recorded.setdefault(group, {})[key] = total
            before = recorded[group][key]
            print(f"  {key:15} {total:7}  recorded {before:7}  Mesa {theirs or '-':>7}")
            if total > before:
                faults.append(f"{group}: {key} has risen from {before} to {total}")
            if key in GOALS and total > GOALS[key] * theirs:
                faults.append(f"{group}: {key} is over {GOALS[key]} of Mesa's")
    if options.update:
        RECORD.write_text(json.dumps(recorded, indent=2) + "\n", encoding="utf-8")
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
