"""A full disk, a closed pipe, an unreadable file and an interruption."""

import json
import os
import resource
import signal
import subprocess
import time
import unittest
from pathlib import Path
from xml.etree import ElementTree

from harness import ASSEMBLY, BINARY, SHADOW, WEFT, CommandTest, log_case, main


def fill_disk() -> None:
    resource.setrlimit(resource.RLIMIT_FSIZE, (64, 64))


class Faults(CommandTest):
    def test_full_disk_leaves_the_earlier_file(self) -> None:
        for command, flag in (("translate", "-o"), ("check", "--report"), ("check", "--junit")):
            self.write("out", "earlier")
            message = self.error(command, SHADOW, flag, "out", preexec_fn=fill_disk)
            self.assertIn("File too large", message)
            self.assertEqual((os.listdir(), Path("out").read_text()), (["out"], "earlier"))

    def test_full_disk_leaves_no_partial_file(self) -> None:
        for command, flag in (("translate", "-o"), ("check", "--report"), ("check", "--out-dir")):
            self.error(command, SHADOW, flag, "out", preexec_fn=fill_disk)
            self.assertEqual([path for path in Path().rglob("*") if path.is_file()], [])

    @unittest.skipUnless(os.path.exists("/dev/full"), "needs /dev/full")
    def test_full_standard_output(self) -> None:
        with open("/dev/full", "wb") as full:
            for arguments in (["translate", str(SHADOW)], ["check", str(SHADOW)], ["--help"]):
                self.assertIn("No space left", self.error(*arguments, stdout=full))

    def test_closed_pipe(self) -> None:
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        self.assertIn("Broken pipe", self.error("translate", SHADOW, stdout=writer))
        self.assertIn("Broken pipe", self.error("check", SHADOW, "--report", "r", stdout=writer))
        self.assertEqual(json.loads(Path("r").read_text())["status"], "ok")

    def test_unreadable_input_leaves_the_earlier_file(self) -> None:
        self.write("out", "earlier")
        os.mkdir("folder")
        os.symlink("loop", "loop")
        causes = {"folder": "Is a directory", "lost": "No such file", "loop": "symbolic links"}
        if os.geteuid() != 0:
            os.chmod(self.write("secret", BINARY), 0)
            causes["secret"] = "Permission denied"
        for name, cause in causes.items():
            self.assertRegex(self.error("translate", name, "-o", "out"), f"{name}: .*{cause}")
        self.assertIn(
            "lost.json", self.error("translate", SHADOW, "--target", "lost.json", "-o", "out")
        )
        self.assertEqual(Path("out").read_text(), "earlier")

    def test_unwritable_output(self) -> None:
        self.assertIn("cannot write no/out", self.error("translate", SHADOW, "-o", "no/out"))
        self.assertIn(
            "cannot make the folder", self.error("check", SHADOW, "-o", self.write("a", ""))
        )

    def test_replacing_keeps_the_link_and_the_mode(self) -> None:
        os.chmod(self.write("real", "earlier"), 0o640)
        os.symlink("real", "link")
        self.weft("translate", SHADOW, "-o", "link")
        self.assertIn("dref", Path("real").read_text())
        self.assertEqual((os.path.islink("link"), os.stat("real").st_mode & 0o777), (True, 0o640))

    def interrupt(self, how: signal.Signals) -> None:
        """Signals a run that has checked three shaders of a log whose end has not come."""
        log = "".join(log_case(name, ASSEMBLY) for name in "abc").ljust(1 << 20)
        command = [WEFT, "check", "-", "--report", "r", "--junit", "x"]
        pipe = subprocess.PIPE
        with subprocess.Popen(command, bufsize=0, stdin=pipe, stdout=pipe, stderr=pipe) as run:
            assert run.stdin is not None
            run.stdin.write(log.encode())
            while run.poll() is None and not (
                os.path.exists("r") and Path("r").read_text().count("\n") == 3
            ):
                time.sleep(0.02)
            run.send_signal(how)
            self.assertEqual(run.wait(), -how)
        rows = [json.loads(line) for line in Path("r").read_text().splitlines()]
        self.assert_rows(rows, "shader status", ["a ok", "b ok", "c ok"])

    def test_interrupted_run_leaves_both_reports(self) -> None:
        self.interrupt(signal.SIGTERM)
        (suite,) = ElementTree.parse("x").getroot()
        self.assertEqual((suite.get("tests"), len(suite)), ("3", 3))

    def test_killed_run_leaves_whole_rows(self) -> None:
        self.interrupt(signal.SIGKILL)


if __name__ == "__main__":
    main()
