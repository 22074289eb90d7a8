"""weft run and weft verify."""

import json
from pathlib import Path

from harness import SHADOW, CommandTest, main

SHADOW_INPUTS = SHADOW.with_name("shadow.json")
FETCH = """weft 1
stage vertex
var %map: descriptor image<2d, f32> set=0 binding=0
var %index: input i32 builtin=vertex_index
var %out: output f32x4 location=0
function @main {
  %x: i32 = load %index
  %at: i32x2 = construct %x, 0
  %texel: f32x4 = txf texture_deref=%map, coord=%at, lod=0 dim=2d
  store %out, %texel
  return
}
"""
ENDLESS = """weft 1
stage vertex
var %out: output f32 location=0
function @main {
  loop @l {
    store %out, 1.0
    continue @l
  } continuing {
    repeat @l
  }
  return
}
"""


class Run(CommandTest):
    def outputs(self, name: str, *arguments: str | Path) -> list[list[float]]:
        printed = json.loads(self.output("run", *arguments))
        return [invocation["outputs"][name] for invocation in printed["invocations"]]

    def test_prints_the_same_as_read_and_lowered(self) -> None:
        # The reference is 1 / 2: behind the first texel, and in front of the second.
        for target in [], ["--target", "v3d"]:
            colors = self.outputs("color", SHADOW, "--inputs", SHADOW_INPUTS, *target)
            self.assertEqual(colors, [[0.25, 0.125, 0, 0.25], [1, 0.5, 0, 1]])

    def test_members_with_one_name_are_all_printed(self) -> None:
        shader = """weft 1
            stage compute
            struct $Pair block {
              a: u32 offset=0
              a: u32 offset=4
            }
            var %pair: storage $Pair set=0 binding=0
            function @main {
              %0: ptr<storage, u32> = deref_member %pair index=1
              store %0, 7u
              return
            }
        """
        inputs = '{"descriptors": [{"binding": 0, "buffer": {"data": {"u32": [5, 6]}}}]}'
        text = self.output("run", self.write("a", shader), "--inputs", self.write("b", inputs))
        self.assertEqual(json.loads(text)["descriptors"][0]["buffer"]["value"], {"a": 5, "a#2": 7})
        self.assertEqual(text.count("\n"), 6, "one line for each descriptor")

    def test_a_drawn_png_is_read_as_a_texture(self) -> None:
        inputs = self.write(
            "sub/in.json", '{"descriptors": [{"binding": 0, "image": {"png": "a.png"}}]}'
        )
        self.weft("run", SHADOW, "--inputs", SHADOW_INPUTS, "--size", "4x2", "--png", "sub/a.png")
        texels = self.outputs("out", self.write("fetch", FETCH), "--inputs", inputs, "--size", "4")
        self.assertEqual(
            [[round(255 * channel) for channel in texel] for texel in texels],
            [[64, 32, 0, 64]] * 2 + [[255, 128, 0, 255]] * 2,
        )

    def test_floats_keep_their_digits_and_their_sign(self) -> None:
        shader = "weft 1\nstage vertex\nvar %out: output f32x4 location=0\nfunction @main {\n"
        shader += "store %out, f32x4(0.1, -0.0, 3e38, inf)\nreturn\n}\n"
        values = self.outputs("out", self.write("a", shader))
        self.assertEqual(repr(values), "[[0.1, -0.0, 3e+38, 'inf']]")

    def test_what_is_missing_is_reported(self) -> None:
        reports = json.loads(self.output("run", SHADOW))["reports"]
        self.assertIn("no image is bound at set 0 binding 0", [r["message"] for r in reports])

    def test_refusals(self) -> None:
        inputs = self.write("in.json", '{"inputs": {"albedoo": 1}}')
        self.assertRegex(self.error("run", SHADOW, "--inputs", inputs), 'in.json: .*"albedo"')
        self.assertIn("out of fuel", self.error("run", self.write("a", ENDLESS), "--fuel", "99"))
        self.assertIn("no image", self.error("run", self.write("b", FETCH), "--png", "b.png"))
        self.assertIn("64x48", self.error("run", SHADOW, "--size", "0x4", status=2))


class Verify(CommandTest):
    def test_statuses(self) -> None:
        files = SHADOW, self.write("endless", ENDLESS), self.write("fetch", FETCH)
        for target, status, statuses in [
            ("v3d", 0, ["ok", "ok", "skipped"]),
            ("vc4", 1, ["skipped", "unsupported", "unsupported"]),
        ]:
            options = "--target", target, "--fuel", "20000", "--seed", "5", "--report", "-"
            report = self.output("verify", *files, *options, status=status)
            self.assertEqual(
                sorted(json.loads(row)["status"] for row in report.splitlines()), statuses
            )

    def test_skipping_everything_fails(self) -> None:
        command = ("verify", self.write("endless", ENDLESS), "--fuel", "2000")
        self.assertIn("nothing was verified", self.error(*command, "--report", "r", "--junit", "x"))
        self.assertEqual(json.loads(Path("r").read_text())["status"], "skipped")
        self.assertIn('errors="1"', Path("x").read_text())
        self.weft(*command, "--expect", "r", status=1)

    def test_ok_turning_into_skipped_fails(self) -> None:
        command = ("verify", str(SHADOW), self.write("a", FETCH), "--fuel", "20000")
        self.weft(*command, "--report", "before")
        self.write("a", ENDLESS)
        said = self.output(*command, "--expect", "before", "--report", "after", status=1)
        self.assertIn("a: main (vertex): skipped", said)
        self.assertIn("ok -> skipped", self.output("compare", "before", "after", status=1))
        self.weft(*command, "--expect", "after")
        self.weft(*command, "--expect", self.write("none", "# no known refusals"))

    def test_chosen_passes(self) -> None:
        self.assertIn("1 ok", self.output("verify", SHADOW, "--passes", "inline_calls,simplify"))


if __name__ == "__main__":
    main()
