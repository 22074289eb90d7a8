"""Runs the commands of the README and the guides, and checks their output and their listings.

In a `console` block, a line that starts with "$ " is a command, and the lines after it are all that
it prints. "..." stands for any text within a line, and alone for any number of lines. A command
must succeed, unless the next one is `echo $?`. Any other block is an excerpt of an example.
"""

import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
README = ROOT / "README.md"
PAGES = [README, *sorted(ROOT.glob("docs/guides/*.md"))]


def blocks_of(page: Path) -> list[tuple[str, str]]:
    return re.findall(r"^```(\w*)\n(.*?)^```$", page.read_text(), re.MULTILINE | re.DOTALL)


def commands_of(page: Path) -> list[list[str]]:
    sessions = "".join(text for language, text in blocks_of(page) if language == "console")
    steps = re.split(r"^\$ ", sessions.replace("\\\n", ""), flags=re.MULTILINE)[1:]
    return [step.split("\n", 1) for step in steps]


def pattern_for(output: str) -> str:
    return "".join(
        r"(?:.*\n)*?" if line == "..." else ".*".join(map(re.escape, line.split("..."))) + "\n"
        for line in output.splitlines()
    )


def unindented(text: str) -> str:
    return "".join(line.lstrip(" ") for line in text.splitlines(keepends=True))


def as_if_installed(folder: str) -> dict[str, str]:
    """The environment in which the command and pkg-config find this build."""
    # The links keep any spaces in the checkout's path out of the compiler's flags.
    Path(folder, "include").symlink_to(ROOT / "include")
    Path(folder, "generated").symlink_to(os.environ["WEFT_GENERATED_HEADERS"])
    Path(folder, "lib").symlink_to(Path(os.environ["WEFT_LIBRARY"]).parent)
    Path(folder, "weft.pc").write_text(
        "Name: Weft\nDescription:\nVersion: 0\n"
        "Cflags: -Iinclude -Igenerated\n"
        "Libs: -Llib -Wl,-rpath,lib -lweft\n"
    )
    path = f"{Path(os.environ['WEFT']).parent}{os.pathsep}{os.environ['PATH']}"
    return {**os.environ, "PATH": path, "PKG_CONFIG_PATH": folder}


class Guides(unittest.TestCase):
    def run_commands(self, commands: list[list[str]], folder: str) -> None:
        environment = as_if_installed(folder)
        status = 0
        for (command, expected), following in zip(commands, [*commands[1:], [""]], strict=True):
            result = subprocess.run(
                ["bash", "-c", f"(exit {status}); {command}"],
                cwd=folder,
                env=environment,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
            )
            status = result.returncode
            context = f"$ {command}\n{result.stdout}"
            self.assertTrue(status == 0 or following[0] == "echo $?", context)
            self.assertTrue(re.fullmatch(pattern_for(expected), result.stdout), context)

    def test_each_command_prints_what_the_page_shows(self) -> None:
        for page in PAGES:
            with self.subTest(page.name), tempfile.TemporaryDirectory() as folder:
                shutil.copytree(ROOT / "examples", Path(folder, "examples"))
                self.assertTrue(commands_of(page))
                self.run_commands(commands_of(page), folder)

    def test_each_listing_is_from_an_example(self) -> None:
        examples = [unindented(file.read_text()) for file in ROOT.glob("examples/*")]
        for page in PAGES:
            for language, text in blocks_of(page):
                # The README's `sh` block has the scripts that run this test.
                if language != "console" and (page, language) != (README, "sh"):
                    with self.subTest(page.name):
                        self.assertTrue(any(unindented(text) in it for it in examples), text)


if __name__ == "__main__":
    unittest.main()
