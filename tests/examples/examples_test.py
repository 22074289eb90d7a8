"""Runs the examples, and the command's options for drivers, on the example shader.

Usage: examples_test.py WEFT FRONT_END BACK_END CUSTOM_PASS PEEL_LOOPS SHADER
"""

import json
import os
import shlex
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

WEFT, FRONT_END, BACK_END, CUSTOM_PASS, PEEL_LOOPS, SHADER = (
    str(Path(path).resolve()) for path in sys.argv[1:]
)
EMULATOR = shlex.split(os.environ.get("MESON_EXE_WRAPPER", ""))


class Examples(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.call(WEFT, "translate", SHADER, "--passes", "none", "--emit", "spirv", "-o", "a.spv")

    def call(self, *command: str, status: int = 0) -> subprocess.CompletedProcess[str]:
        done = subprocess.run(
            [*EMULATOR, *command], cwd=self.folder, capture_output=True, text=True, check=False
        )
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def test_front_end(self) -> None:
        (self.folder / "cache").mkdir()
        first = self.call(FRONT_END, "a.spv", "cache")
        self.assertEqual(first.stderr, "cache: miss\n")
        self.assertIn("inputs: 2, outputs: 1, bindings: 1", first.stdout)
        self.assertRegex(first.stdout, r"r\d+ = tex .* dref=1")
        self.assertNotRegex(first.stdout, r"mix|fmul\.x")

        second = self.call(FRONT_END, "a.spv", "cache")
        self.assertEqual((second.stderr, second.stdout), ("cache: hit\n", first.stdout))

        (entry,) = (self.folder / "cache").iterdir()
        entry.write_bytes(entry.read_bytes()[:-5])
        third = self.call(FRONT_END, "a.spv", "cache")
        self.assertRegex(third.stderr, "truncated.*\ncache: miss")
        self.assertEqual(third.stdout, first.stdout)

    def test_back_end(self) -> None:
        done = self.call(BACK_END, "--verify", "a.spv")
        self.assertRegex(done.stderr, r"^fuse_shifts: [1-9]\d* results agree\n$")
        self.assertIn(".binding set=0 binding=0 count=1 image=0 sampler=0\n", done.stdout)
        self.assertRegex(done.stdout, r"r\d+ = sample texture=0x0, sampler=0x0, coord=.*compare=")

    def test_back_end_gives_an_attachment_its_slot(self) -> None:
        (self.folder / "b.frag").write_text(
            "#version 450\n"
            "layout(binding = 3, input_attachment_index = 0) uniform subpassInput a;\n"
            "layout(location = 0) out vec4 color;\nvoid main() { color = subpassLoad(a); }\n"
        )
        self.call(WEFT, "translate", "b.frag", "--emit", "spirv", "-o", "b.spv")
        listing = self.call(BACK_END, "b.spv").stdout
        self.assertRegex(listing, r"(?s)binding=3 count=1 texture=0\n.* fetch texture=0x0")

    def test_back_end_refuses(self) -> None:
        source = (
            "#version 450\nlayout(binding = 0) buffer B { double x; };\nvoid main() { x *= x; }\n"
        )
        (self.folder / "b.comp").write_text(source)
        self.call(WEFT, "translate", "b.comp", "--emit", "spirv", "-o", "b.spv")
        (self.folder / "empty.spv").touch()
        for path, message in [
            ("b.spv", r"fmul: the v3d hardware cannot .* \(limit: \w+\)"),
            ("empty.spv", "."),
            (SHADER, "."),
            ("missing.spv", "cannot read missing.spv"),
            (".", "cannot read ."),
        ]:
            done = self.call(BACK_END, path, status=1)
            self.assertRegex(done.stderr, "^back_end: .*" + message)
            self.assertEqual(done.stdout, "")
        self.assertIn(
            "one instruction needs",
            self.call(BACK_END, "--registers", "1", "a.spv", status=1).stderr,
        )
        for arguments in [
            [],
            ["a.spv", "b.spv"],
            ["--registers", "0", "a.spv"],
            ["--spec", "1", "a.spv"],
        ]:
            self.assertIn("usage", self.call(BACK_END, *arguments, status=2).stderr)

    def test_custom_pass(self) -> None:
        text = self.call(CUSTOM_PASS, "a.spv").stdout
        self.assertIn("use_lerp is right", text)
        self.assertRegex(text, "use_lerp_wrongly fails: .*use_lerp_wrongly")
        self.assertRegex(text, r"= lerp %\w+, 0.25, 1.0")

    def test_peel_loops(self) -> None:
        source = str(Path(SHADER).with_name("average.frag"))
        self.call(WEFT, "translate", source, "--passes", "none", "--emit", "spirv", "-o", "b.spv")
        plain = self.call(WEFT, "translate", "b.spv").stdout
        peeled = self.call(PEEL_LOOPS, "b.spv").stdout
        self.assertRegex(peeled, r"// verify_passes: [1-9]\d* results agree")
        self.assertRegex(plain, r"loop @\w+ \(.*%i\S*: i32 = 0\b")
        self.assertRegex(peeled, r"loop @\w+ \(.*%i\S*: i32 = 1\b")
        # The first trip takes the arm for i == 0, so only the loop has the other arm.
        self.assertEqual((peeled.count("= mix "), peeled.count("= flt ")), (1, 4))

    def test_layout_file(self) -> None:
        binding = {"binding": 0, "type": "combined_image_sampler", "count": 2}
        layout = self.folder / "layout.json"
        layout.write_text(json.dumps({"version": 1, "bindings": [binding]}))
        for target, key, number in [("v3d", "sampler_slot", 0), ("nvk", "stride", 8)]:
            options = ["--layout", str(layout), "--target", target, "--emit", "json"]
            info = json.loads(self.call(WEFT, "translate", SHADER, *options).stdout)
            self.assertEqual(info["bindings"][0][key], number)

        layout.write_text('{"bindings": []}')
        refused = self.call(WEFT, "check", SHADER, "--layout", str(layout), status=1)
        self.assertIn("set 0 binding 0 is not in the pipeline layout", refused.stdout)
        layout.write_text("{")
        refused = self.call(WEFT, "verify", SHADER, "--layout", str(layout), status=1)
        self.assertIn("layout.json: malformed: the layout is not JSON", refused.stderr)

    def test_every_driver_pass(self) -> None:
        for style, source in [("flat", "texture_index"), ("memory", "texture_handle")]:
            options = [SHADER, "--driver", style, "--target", "v3d"]
            self.assertIn(source, self.call(WEFT, "translate", *options).stdout)
            self.assertIn("1 ok", self.call(WEFT, "verify", *options).stdout)
            self.assertIn("digraph", self.call(WEFT, "translate", *options, "--emit", "dot").stdout)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
