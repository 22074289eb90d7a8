"""The options of weft translate, and the command's descriptions of itself."""

import json
import os
import pty
import re
import shutil
import struct
import subprocess
import unittest
from pathlib import Path

from harness import (
    ASSEMBLY,
    BINARY,
    INPUTS,
    SHADOW,
    WEFT,
    CommandTest,
    main,
    needs_glslang,
    needs_posix,
)

TWO_ENTRIES = ASSEMBLY.replace('"main"', '"main"\nOpEntryPoint GLCompute %main "other"')


class Translate(CommandTest):
    def test_prints_ir_text(self) -> None:
        text = self.translate(BINARY)
        self.assertRegex(text, r"(?s)^weft 1\nstage compute\n.*store %\w+, 7u\n")
        self.assertEqual(self.output("translate", "-", input=BINARY), text)

    def test_target_and_packing(self) -> None:
        self.assertRegex(self.output("translate", SHADOW), r"projector=.* dref")
        self.assertRegex(self.output("translate", SHADOW, "--target", "v3d"), r"packing=16.* dref")
        unpacked = self.output("translate", SHADOW, "--target", "v3d", "--packing", "none")
        self.assertNotRegex(unpacked, "packing=|projector")

    def test_targets_lists_and_prints_what_translate_reads(self) -> None:
        names = [line.split()[0] for line in self.output("targets").splitlines()]
        self.assertEqual(names, ["generic", "v3d", "vc4", "nouveau", "nvk", "scalar"])
        self.assertRegex(
            self.output("targets", "--rules"), r"(?m)^split_gather +A gather with four"
        )
        text = self.output("targets", "v3d")
        self.assertEqual(self.output("targets", self.write("mine.json", text)), text)
        self.assertEqual(
            self.output("translate", SHADOW, "--target", "mine.json"),
            self.output("translate", SHADOW, "--target", "v3d"),
        )
        self.write("typo.json", '{"base": "vc4", "limit": {}}')
        self.assertRegex(self.error("targets", "typo.json"), 'typo.json.*did you mean "limits"')
        self.assertIn('did you mean "nvk"', self.error("targets", "nvx", status=2))

    def test_target_file_as_windows_saves_it(self) -> None:
        text = '{\r\n\t"version": 1,\r\n\t"rules": ["project"]\r\n}'
        for encoding in ("utf-8-sig", "utf-16"):
            target = self.write("cible é.json", text.encode(encoding))
            self.assertNotIn("projector", self.output("translate", SHADOW, "--target", target))

    def test_target_file_keeps_its_numbers_and_its_name(self) -> None:
        given = {"name": '\x1b\x9b"é', "default_state": {"lod_bias": 0.1}}
        text = self.output("targets", self.write("a.json", json.dumps(given)))
        self.assertEqual({key: json.loads(text)[key] for key in given}, given)
        self.assertTrue(text.replace("\n", "").isprintable(), text)

    def test_stored_forms_come_back(self) -> None:
        text = self.output("translate", SHADOW)
        self.assertEqual(self.translate(text), text)
        self.weft("translate", SHADOW, "--emit", "binary", "-o", "stored")
        self.assertEqual(self.output("translate", "stored"), text)

    def test_spirv_says_what_it_freezes(self) -> None:
        command = ("translate", self.write("a", BINARY), "--emit", "spirv", "-o", "b")
        self.assertIn("1 specialization constant frozen", self.error(*command, status=0))
        self.assertEqual(self.error(*command, "--spec", "3=9", status=0), "")
        self.assertIn(", 9u", self.output("translate", "b", "--validate"))

    def test_spirv_keeps_the_descriptors(self) -> None:
        self.weft("translate", SHADOW, "--target", "v3d", "--emit", "spirv", "-o", "a")
        self.assertIn("dref", self.output("translate", "a", "--validate"))

    def test_backend(self) -> None:
        command = ("translate", SHADOW, "--backend", "--target", "scalar")
        self.assertIn("load_input", self.output(*command))
        self.assertNotIn("null_check", self.output(*command))
        self.assertIn("null_check", self.output(*command, "--robust"))
        self.weft(*command, "--robust", "--emit", "spirv", "-o", "a")
        self.assertIn("dref", self.output("translate", "a", "--validate"))
        self.assertIn(
            "1 ok", self.output("check", SHADOW, "--backend", "--target", "nvk", "--check-spirv")
        )
        self.assertIn(
            "1 ok", self.output("verify", SHADOW, "--backend", "--robust", "--target", "v3d")
        )

    def test_entry_points(self) -> None:
        self.assertIn("main (compute)\n  other (compute)", self.refusal(TWO_ENTRIES))
        self.assertIn('entry "other"', self.translate(TWO_ENTRIES, "--entry", "other"))
        self.assertIn("'third'", self.refusal(TWO_ENTRIES, "--entry", "third"))
        self.assertIn("no entry point fits", self.refusal(BINARY, "--stage", "vertex"))

    def test_spec(self) -> None:
        self.assertIn(", 255u", self.translate(BINARY, "--spec", "3=1", "--spec", "3=0xff"))
        for wrong in ("1.5", "-1", "4294967296", "0x100000000"):
            self.assertIn("not a value of type u32", self.refusal(BINARY, "--spec", f"3={wrong}"))
        self.assertIn("does nothing", self.error("translate", "input", "--spec", "8=1", status=0))

    @needs_glslang
    def test_spec_follows_the_type(self) -> None:
        values = ("--spec", "1=3", "--spec", "2=-4", "--spec", "4=true")
        text = self.output("translate", INPUTS / "scale.frag", *values)
        self.assertIn("f32x4(3.0)", text)
        self.assertIn("i32x2(-4, 111)", text)

    def test_validate(self) -> None:
        invalid = ASSEMBLY.replace("OpDecorate %buffer Binding 0", "")
        self.translate(invalid)
        self.assertRegex(self.refusal(invalid, "--validate"), "validator says.*Binding")

    def test_validate_allows_what_a_feature_allows(self) -> None:
        for name in ("maintenance8.spvasm", "maintenance9.spvasm"):
            self.assert_rows(self.check(INPUTS / name, "--validate"), "status", ["ok"])
            self.assert_rows(self.check(INPUTS / name, "--check-spirv"), "status", ["ok"])

    def test_capabilities_and_limits(self) -> None:
        wide = "OpCapability Int64\n" + ASSEMBLY
        self.assertRegex(self.refusal(wide, "--capabilities", "Shader"), "unsupported.*Int64")
        self.translate(wide, "--capabilities", "Shader,Int64")
        self.assertIn(": limit: ", self.refusal(BINARY, "--limit", "id_bound=5"))
        self.assertIn("module_bytes", self.refusal(BINARY, "--limit", "module_bytes=100"))

    def test_passes(self) -> None:
        unused = ASSEMBLY.replace("OpReturn", "%x = OpNot %uint %value\nOpReturn")
        self.assertIn("not", self.translate(unused, "--passes", "none"))
        self.assertNotIn("not", self.translate(unused, "--passes", "simplify,remove_dead_code"))
        self.assertRegex(self.output("passes"), r"(?m)^simplify +\w")

    def test_optional_passes_by_name(self) -> None:
        plain = self.output("translate", SHADOW)
        self.assertIn("= mix ", plain)
        added = self.output(
            "translate", SHADOW, "--with", "expand_functions", "--with", "scalarize,lower_interface"
        )
        self.assertNotIn("= mix ", added)
        self.assertIn("load_input", added)
        skipped = self.output("translate", SHADOW, "--driver", "flat", "--skip", "expand_functions")
        self.assertIn("= mix ", skipped)
        self.assertIn("load_input", skipped)
        self.assertIn("1 ok", self.output("verify", SHADOW, "--with", "expand_functions"))
        self.assertRegex(self.output("passes"), r"(?m)^scalarize .*\(optional\)$")
        for arguments, cause in [
            (("--skip", "simplify"), "simplify is not optional"),
            (("--with", "scalarise"), 'did you mean "scalarize"'),
            (("--with", "scalarize", "--passes", "none"), "excludes"),
        ]:
            self.assertIn(cause, self.error("translate", SHADOW, *arguments, status=2))

    def test_watches_the_passes(self) -> None:
        lower = ("translate", SHADOW, "--target", "v3d", "--verify-each")
        early = self.error(*lower, "--print-after", "promote_locals", status=0)
        self.assertIn("projector", self.translate(early, "--passes", "none"))
        self.assertNotIn(
            "projector", self.error(*lower, "--print-after", "lower_textures", status=0)
        )
        skipped = self.error(*lower, "--passes", "none", "--print-after", "simplify", status=0)
        self.assertIn("simplify did not run", skipped)
        times = self.error(*lower, "--time-passes", status=0)
        self.assertRegex(times, r"(?sm)^read .*^lower_textures +\d+\.\d+ ms.*^total ")

    def test_refusal_names_word_and_instruction_and_writes_nothing(self) -> None:
        words = list(struct.unpack(f"<{len(BINARY) // 4}I", BINARY))
        store = len(words) - 5
        words[store + 2] = 9999
        message = self.refusal(struct.pack(f"<{len(words)}I", *words), "-o", "out")
        self.assertIn(f"malformed: word {store}: OpStore: ", message)
        self.assertEqual(os.listdir(), ["input"])

    def test_wrong_usage(self) -> None:
        for line, said in {
            "": "[OPTIONS]",
            "transalte": 'did you mean "translate"',
            "translate": "FILE",
            "translate a b": "b",
            "translate a --emit elf": "ir,spirv,binary",
            "translate a --target v3": 'did you mean "v3d"',
            "translate a --passes simplfy": 'did you mean "simplify"',
            "translate a --stage pixel": "fragment",
            "translate a --spec 3": "'='",
            "translate a --spirv-version 2.0": "1.6",
            "translate a --limit nestin=3": "nesting",
            "translate a --capabilities Shadr": "Shader",
            "translate a --print-after nothing": "simplify",
            "translate a --robust": "--backend",
            "translate a --backend --driver flat": "excludes",
            "targets v3d --rules": "--rules",
            "verify a --seed -1": "number",
            "check": "give a file",
            "check a --shard 3/2": "I/N",
            "check a -j many": "number",
            "check a --emit spirv": "--out-dir",
            "check a --report r --junit r": "same file",
        }.items():
            with self.subTest(line):
                self.assertIn(said, self.error(*line.split(), status=2))


class Descriptions(CommandTest):
    def commands(self) -> list[str]:
        return re.findall(r"(?m)^  (\w+) ", self.output("--help").split("Commands:")[1])

    def test_version(self) -> None:
        self.assertRegex(self.output("--version"), r"^weft \d+\.\d+\.\d+\n$")

    def test_help_manual_and_completions_cover_everything(self) -> None:
        manual = self.output("manual").replace("\\-", "-")
        shells = [self.output("completion", shell) for shell in ("bash", "zsh", "fish")]
        self.assertIn("check", self.commands())
        for command in self.commands():
            text = self.output(command, "--help")
            self.assertRegex(text, f"(?s)Examples:.*weft {command}")
            self.assertIn(f".SS weft {command}", manual)
            for flag in set(re.findall(r"(?m)^  (?:-\w,)?--([\w-]+)", text)) - {"help"}:
                for description in (manual, *shells):
                    self.assertIn(flag, description)

    @unittest.skipUnless(shutil.which("bash"), "needs bash")
    def test_bash_completes(self) -> None:
        script = self.output("completion", "bash") + (
            'COMP_WORDS=(weft "$@"); COMP_CWORD=$#\n'
            '_weft weft "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[*]}"'
        )
        self.write("a b.spv", "")
        for typed, offered in {
            "tr": "translate",
            "check --ju": "--junit",
            "translate --target nv": "nvk",
            "translate a": "a b.spv",
        }.items():
            found = subprocess.check_output(["bash", "-c", script, "-", *typed.split()], text=True)
            self.assertEqual(found.strip(), offered)

    def on_terminal(self, *arguments: str, **environment: str) -> bytes:
        ours, theirs = pty.openpty()
        variables = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **environment}
        subprocess.run(
            [*WEFT, *arguments], stdout=theirs, stderr=theirs, env=variables, check=False
        )
        os.write(theirs, b"<end>")
        shown = b""
        while not shown.endswith(b"<end>"):
            shown += os.read(ours, 4096)
        os.close(ours)
        os.close(theirs)
        return shown

    @needs_posix
    def test_colour_only_on_a_terminal(self) -> None:
        Path("empty").touch()
        self.assertIn(b"\x1b[1;31mmalformed", self.on_terminal("check", "empty"))
        self.assertNotIn(b"\x1b[1", self.on_terminal("check", "empty", NO_COLOR="1"))
        self.assertNotIn("\x1b", self.output("check", "empty", status=1))

    @needs_posix
    def test_progress_on_a_terminal(self) -> None:
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        command, pipe = [*WEFT, "check", str(SHADOW), "-"], subprocess.PIPE
        variables = {**os.environ, "TERM": "xterm"}
        with subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=theirs, env=variables
        ) as run:
            os.close(theirs)
            shown = b""
            while b"1/2 files, 1 checked, 0 failed" not in shown:
                shown += os.read(ours, 4096)
            self.assertEqual(run.communicate(BINARY)[0], b"2 checked: 2 ok\n")

    @needs_posix
    def test_no_binary_on_a_terminal(self) -> None:
        self.assertIn(b"give -o", self.on_terminal("translate", str(SHADOW), "--emit", "spirv"))


if __name__ == "__main__":
    main()
