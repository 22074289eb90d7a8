"""A full disk, a closed pipe, an unreadable file and an interruption."""

import json
import os
import resource
import signal
import subprocess
import unittest
from pathlib import Path
from xml.etree import ElementTree

from harness import (
    ASSEMBLY,
    BINARY,
    KERNEL,
    SHADOW,
    WEFT,
    CommandTest,
    log_case,
    main,
    needs_no_emulator,
    needs_posix,
)

FINISHED = ["a ok", "b ok", "c ok", "last unsupported"]


def fill_disk() -> None:
    resource.setrlimit(resource.RLIMIT_FSIZE, (64, 64))


class Faults(CommandTest):
    @needs_no_emulator
    def test_full_disk_leaves_the_earlier_file(self) -> None:
        for command, flag in (("translate", "-o"), ("check", "--report"), ("check", "--junit")):
            self.write("out", "earlier")
            message = self.error(command, SHADOW, flag, "out", preexec_fn=fill_disk)
            self.assertIn("File too large", message)
            self.assertEqual((os.listdir(), Path("out").read_text()), (["out"], "earlier"))

    @needs_posix
    def test_full_disk_leaves_no_partial_file(self) -> None:
        for command, flag in (("translate", "-o"), ("check", "--report"), ("check", "--out-dir")):
            self.error(command, SHADOW, flag, "out", preexec_fn=fill_disk)
            self.assertEqual([path for path in Path().rglob("*") if path.is_file()], [])

    @unittest.skipUnless(os.path.exists("/dev/full"), "needs /dev/full")
    @needs_posix
    def test_full_standard_output(self) -> None:
        with open("/dev/full", "wb") as full:
            for arguments in (["translate", str(SHADOW)], ["check", str(SHADOW)], ["--help"]):
                self.assertIn("No space left", self.error(*arguments, stdout=full))

    @needs_posix
    def test_closed_pipe(self) -> None:
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        self.assertIn("Broken pipe", self.error("translate", SHADOW, stdout=writer))
        self.assertIn("Broken pipe", self.error("check", SHADOW, "--report", "r", stdout=writer))
        self.assertEqual(json.loads(Path("r").read_text())["status"], "ok")

    @needs_posix
    def test_unreadable_input_leaves_the_earlier_file(self) -> None:
        self.write("out", "earlier")
        os.mkdir("folder")
        os.symlink("loop", "loop")
        causes = {"folder": "Is a directory", "lost": "No such file", "loop": "symbolic links"}
        if os.geteuid() != 0:
            os.chmod(self.write("secret", BINARY), 0)
            causes["secret"] = "Permission denied"
        for name, cause in causes.items():
            message = self.error("translate", name, "-o", "out")
            self.assertRegex(message, f"{name}: unreadable: .*{cause}")
        self.assertIn(
            "lost.json", self.error("translate", SHADOW, "--target", "lost.json", "-o", "out")
        )
        self.assertEqual(Path("out").read_text(), "earlier")

    def test_unwritable_output(self) -> None:
        self.assertIn("cannot write no/out", self.error("translate", SHADOW, "-o", "no/out"))
        self.assertIn(
            "cannot make the folder", self.error("check", SHADOW, "-o", self.write("a", ""))
        )

    @needs_posix
    def test_replacing_keeps_the_link_and_the_mode(self) -> None:
        os.chmod(self.write("real", "earlier"), 0o640)
        os.symlink("real", "link")
        self.weft("translate", SHADOW, "-o", "link")
        self.assertIn("dref", Path("real").read_text())
        self.assertEqual((os.path.islink("link"), os.stat("real").st_mode & 0o777), (True, 0o640))

    def interrupt(self, how: signal.Signals, report: str = "r", shaders: int = 3) -> bytes:
        """Signals a run that has checked some shaders of a log whose end has not come."""
        log = "".join(log_case(name, ASSEMBLY) for name in "abc"[:shaders])
        # Its refusal is printed once the rows before it are written.
        log += log_case("last", KERNEL) if shaders else ""
        command = [*WEFT, "check", "-", "-j", "1", "--report", report, "--junit", "x"]
        pipe = subprocess.PIPE
        with subprocess.Popen(command, bufsize=0, stdin=pipe, stdout=pipe, stderr=pipe) as run:
            assert run.stdin and run.stdout and run.stderr
            run.stdin.write(f"#beginSession\n{log}".ljust(1 << 20).encode())
            if shaders:
                self.assertIn(b"last", (run.stderr if report == "-" else run.stdout).readline())
            run.send_signal(how)
            self.assertEqual(run.wait(), -how)
            return run.stdout.read()

    def assert_partial(self, expected: list[str]) -> None:
        rows = [json.loads(line) for line in Path("r").read_text().splitlines()]
        self.assert_rows(rows, "shader status", expected)
        self.assertTrue(rows[-1]["partial"])
        for arguments in (["compare", "r", "r"], ["check", str(SHADOW), "--expect", "r"]):
            self.assertIn("the report is partial", self.error(*arguments))

    @needs_posix
    def test_interrupted_run_says_so_in_both_reports(self) -> None:
        self.weft("check", SHADOW, "--report", "r", "--junit", "x")
        self.interrupt(signal.SIGTERM)
        self.assert_partial(FINISHED)
        (suite,) = ElementTree.parse("x").getroot()
        self.assertEqual((suite.get("tests"), suite.get("errors"), len(suite)), ("5", "1", 5))
        self.assertIn("interrupted", suite[4][0].attrib["message"])
        self.assertCountEqual(os.listdir(), ["r", "x"])

    @needs_posix
    def test_run_interrupted_before_its_first_row(self) -> None:
        self.interrupt(signal.SIGTERM, shaders=0)
        self.assert_partial(["- skipped"])

    @needs_posix
    def test_interrupted_report_on_a_pipe(self) -> None:
        self.write("r", self.interrupt(signal.SIGTERM, report="-"))
        self.assert_partial([*FINISHED, "- skipped"])

    @needs_posix
    def test_killed_run_leaves_marked_rows(self) -> None:
        self.interrupt(signal.SIGKILL)
        self.assert_partial(FINISHED)

    @needs_posix
    def test_killed_run_leaves_the_earlier_report(self) -> None:
        self.write("r", "earlier")
        self.interrupt(signal.SIGKILL)
        self.assertEqual(Path("r").read_text(), "earlier")

    @needs_posix
    def test_failed_write_marks_a_report_on_a_pipe(self) -> None:
        arguments = ("check", str(SHADOW), "-o", "out", "--report", "-")
        self.write("r", self.output(*arguments, status=1, preexec_fn=fill_disk))
        self.assert_partial(["- skipped"])

    def test_complete_report_has_no_mark(self) -> None:
        for _ in range(2):
            self.weft("check", SHADOW, "--report", "r")
            self.assertEqual([json.loads(Path("r").read_text())], self.check(SHADOW))
            self.assertNotIn("partial", Path("r").read_text())
            self.assertEqual(os.listdir(), ["r"])


if __name__ == "__main__":
    main()
