"""Print "N passed, N failed" for a Meson test log, counting each GoogleTest case."""

import json
import re
import sys
from collections import Counter
from pathlib import Path

CASE = re.compile(r"^\[ +(OK|FAILED|SKIPPED) +\] .* \(\d+ ms\)\r?$", re.MULTILINE)
OUTCOMES = {"OK": "OK", "EXPECTEDFAIL": "OK", "SKIP": "SKIPPED"}


def main() -> None:
    counts: Counter[str] = Counter()
    for line in Path(sys.argv[1]).read_text().splitlines():
        program = json.loads(line)
        cases = CASE.findall(program["stdout"] or "")
        outcome = OUTCOMES.get(program["result"], "FAILED")
        # A program that has no cases, or that died between two of them, counts as one.
        if not cases or (outcome == "FAILED" and "FAILED" not in cases):
            cases.append(outcome)
        counts.update(cases)
    skipped = f", {counts['SKIPPED']} skipped" if counts["SKIPPED"] else ""
    print(f"{counts['OK']} passed, {counts['FAILED']} failed{skipped}")


if __name__ == "__main__":
    main()
