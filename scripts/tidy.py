#!/usr/bin/env python3
"""Runs clang-tidy over sources, those of one folder together.

Most of clang-tidy's time goes to the standard headers, which a group reads only once. A group whose
private names clash does not compile, and is halved until it does.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

WITH_A_FILE = {"-o", "-c", "-MQ", "-MF"}


@dataclass(frozen=True)
class Setting:
    folder: Path
    suffix: str
    flags: tuple[str, ...]


def flags_of(command: str) -> tuple[str, ...]:
    words = shlex.split(command)
    start = next(i for i, word in enumerate(words) if word.startswith("-"))
    return tuple(
        word
        for before, word in zip(words[start - 1 :], words[start:], strict=False)
        if word not in WITH_A_FILE and before not in WITH_A_FILE and word != "-MD"
    )


def guessed_flags(source: Path, commands: dict[Path, tuple[str, ...]]) -> tuple[str, ...]:
    """For a file that this build leaves out, such as one for another platform."""
    includes = {
        flag: None for flags in commands.values() for flag in flags if flag.startswith("-I")
    }
    return (
        "-std=c++20" if source.suffix == ".cpp" else "-std=c11",
        *(["--target=x86_64-w64-mingw32"] if source.name == "windows.cpp" else includes),
        *("-I..", "-I../include"),
        '-DWEFT_SERVER=""',  # of tests/platforms/
    )


def tidy(build: Path, setting: Setting, sources: list[Path]) -> str:
    """What clang-tidy finds wrong."""
    with tempfile.NamedTemporaryFile("w", dir=build, suffix=setting.suffix) as group:
        if setting.suffix == ".cpp":
            group.write(f'#include "{Path(__file__).resolve().parent / "no_op_order.h"}"\n')
        for source in sources:
            group.write(f'#include "{source}" // NOLINT(bugprone-suspicious-include)\n')
        group.flush()
        config = Path(__file__).resolve().parent.parent / ".clang-tidy"
        command = ["clang-tidy-19", "--quiet", f"--config-file={config}", group.name]
        result = subprocess.run(
            [*command, "--", *setting.flags], cwd=build, capture_output=True, text=True, check=False
        )
    if result.returncode == 0:
        return ""
    if len(sources) > 1 and "[clang-diagnostic-error]" in result.stdout:
        half = len(sources) // 2
        print(f"Names clash in {setting.folder}, so its files are checked apart, and slowly.")
        return tidy(build, setting, sources[:half]) + tidy(build, setting, sources[half:])
    return result.stdout + re.sub(r"\d+ warnings? generated.\n", "", result.stderr) or "failed\n"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder that has compile_commands.json")
    parser.add_argument("sources", type=Path, nargs="+")
    options = parser.parse_args()
    build = options.build.resolve()
    commands = {
        (build / entry["file"]).resolve(): flags_of(entry["command"])
        for entry in json.loads((build / "compile_commands.json").read_text())
    }
    groups: dict[Setting, list[Path]] = defaultdict(list)
    for given in options.sources:
        source: Path = given.resolve()
        if source in commands:
            groups[Setting(source.parent, source.suffix, commands[source])].append(source)
        else:
            groups[Setting(source, source.suffix, guessed_flags(source, commands))].append(source)

    largest_first = sorted(groups, key=lambda setting: -len(groups[setting]))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        findings = "".join(pool.map(lambda each: tidy(build, each, groups[each]), largest_first))
    print(findings, end="")
    return 1 if findings else 0


if __name__ == "__main__":
    sys.exit(main())
