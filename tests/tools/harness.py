"""Runs the weft command, which $WEFT names, in a folder of each test's own."""

# ruff: noqa: ANN401 (the options are subprocess.run's)
import functools
import json
import os
import re
import shlex
import shutil
import struct
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path
from typing import Any

# Meson names the emulator, if the command was built for another platform.
WEFT = [*shlex.split(os.environ.get("MESON_EXE_WRAPPER", "")), os.path.abspath(os.environ["WEFT"])]
INPUTS = Path(__file__).resolve().parent / "inputs"
SHADOW = INPUTS.parents[2] / "examples" / "shadow.frag.spvasm"

ASSEMBLY = (INPUTS / "fill.spvasm").read_text()
WORDS = [int(word, 16) for word in re.findall(r"0x\w+", (INPUTS / "fill.words").read_text())]
BINARY = struct.pack(f"<{len(WORDS)}I", *WORDS)
KERNEL = """OpCapability Addresses
OpCapability Kernel
OpMemoryModel Physical32 OpenCL
OpEntryPoint Kernel %main "main"
"""

GLSLANG = shutil.which("glslang") or shutil.which("glslangValidator") or ""
needs_glslang = unittest.skipUnless(GLSLANG, "needs glslang")
needs_posix = unittest.skipIf(WEFT[-1].endswith(".exe"), "needs what only POSIX has")
needs_no_emulator = unittest.skipIf(len(WEFT) > 1, "does not work under an emulator")

Row = dict[str, Any]


def log_case(name: str, *sources: str) -> str:
    """One test case of a dEQP log."""
    escaped = (s.replace("&", "&amp;").replace("<", "&lt;").replace('"', "&#34;") for s in sources)
    body = "".join(f"<SpirVAssemblySource>{text}</SpirVAssemblySource>\n" for text in escaped)
    return f"#beginTestCaseResult {name}\n{body}#endTestCaseResult\n"


@functools.cache
def compiled(compute_shader: str) -> bytes:
    """For a test that reads one GLSL shader often."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "a.comp").write_text(compute_shader)
        subprocess.run(
            [GLSLANG, "--quiet", "-V", "a.comp"], cwd=folder, check=True, capture_output=True
        )
        return Path(folder, "comp.spv").read_bytes()


class CommandTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(folder.name)

    def write(self, name: str, content: str | bytes) -> str:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def weft(
        self, *arguments: str | Path, status: int = 0, **options: Any
    ) -> subprocess.CompletedProcess[bytes]:
        options.setdefault("stdout", subprocess.PIPE)
        done = subprocess.run([*WEFT, *arguments], stderr=subprocess.PIPE, check=False, **options)
        self.assertEqual(done.returncode, status, (done.stdout, done.stderr))
        return done

    def output(self, *arguments: str | Path, status: int = 0, **options: Any) -> str:
        return self.weft(*arguments, status=status, **options).stdout.decode()

    def translate(self, content: str | bytes, *arguments: str) -> str:
        return self.output("translate", self.write("input", content), *arguments)

    def error(self, *arguments: str | Path, status: int = 1, **options: Any) -> str:
        return self.weft(*arguments, status=status, **options).stderr.decode()

    def refusal(self, content: str | bytes, *arguments: str) -> str:
        return self.error("translate", self.write("input", content), *arguments)

    def check(self, *arguments: str | Path, status: int = 0) -> list[Row]:
        report = self.output("check", *arguments, "--report", "-", status=status)
        return [json.loads(line) for line in report.splitlines()]

    def assert_rows(self, rows: list[Row], keys: str, expected: list[str]) -> None:
        found = [" ".join(str(row.get(key) or "-") for key in keys.split()) for row in rows]
        self.assertEqual(found, expected)


def main() -> None:
    """Runs the calling file's tests, with a line for each in GoogleTest's form."""
    failed = False
    for group in unittest.defaultTestLoader.loadTestsFromModule(sys.modules["__main__"]):
        assert isinstance(group, unittest.TestSuite)
        for case in group:
            start = time.monotonic()
            result = unittest.TestResult()
            case.run(result)
            for where, trace in result.failures + result.errors:
                print(where, trace, sep="\n")
            failed |= not result.wasSuccessful()
            word = "SKIPPED" if result.skipped else "OK" if result.wasSuccessful() else "FAILED"
            print(f"[ {word:>8} ] {case} ({(time.monotonic() - start) * 1000:.0f} ms)")
    sys.exit(failed)
