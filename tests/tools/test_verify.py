"""weft verify: --against, specialization constants and coverage."""

import json
import re
import subprocess
from pathlib import Path

from harness import GLSLANG, INPUTS, SHADOW, CommandTest, Row, main, needs_glslang

SHADERS = INPUTS / "verify"
SEEDS = ("1", "2", "3")

HALF_DEAD = """weft 1
stage vertex
var %index: input i32 builtin=vertex_index
var %out: output i32 location=0
function @main {
  %i: i32 = load %index
  store %out, %i
  %never: bool = slt %i, 0
  if %never {
    %a: i32 = imul %i, %i
    %b: i32 = imul %a, %a
    store %out, %b
    return
  }
  return
}
"""
SPECIALIZED = """#version 450
layout(constant_id = 3) const bool doubles = false;
layout(binding = 0) buffer S { uint n, r; };
void main() { r = doubles ? n * 2u : n; }
"""
TESTED = """#version 450
layout(constant_id = 0) const int mode = 1;
layout(binding = 0) buffer S { uint n, r; };
void main() {
  r = n;
  if (mode == 77) r *= 11u;
  if (mode < 0) r ^= 12u;
  switch (mode) { case 300: r -= 13u; break; case 301: r |= 14u; break; }
}
"""


class Verify(CommandTest):
    def verify(self, *arguments: str | Path, status: int = 0) -> list[Row]:
        report = self.output("verify", *arguments, "--report", "-", status=status)
        return [json.loads(line) for line in report.splitlines()]

    def changed(self, name: str, text: str, old: str, new: str) -> str:
        result, count = re.subn(old, new, text)
        self.assertNotEqual(count, 0, f"there is no {old} in\n{text}")
        return self.write(name, result)

    def compiled(self, source: str | Path, name: str) -> str:
        """Starting glslang takes far longer than verifying, so each source is compiled once."""
        command = [GLSLANG, "-V", "--target-env", "vulkan1.1", source, "-o", name]
        subprocess.run(command, capture_output=True, check=True)
        return name

    def assert_mismatch(self, first: str | Path, second: str, said: str, *options: str) -> None:
        for seed in SEEDS:
            [row] = self.verify(first, "--against", second, "--seed", seed, *options, status=1)
            self.assertEqual(row["status"], "mismatch")
            self.assertIn(said, row["message"])

    def assert_glsl_changes_differ(self, name: str, changes: list[tuple[str, str, str]]) -> None:
        first = self.compiled(SHADERS / name, "first.spv")
        for old, new, said in changes:
            with self.subTest(old):
                second = self.changed(name, (SHADERS / name).read_text(), old, new)
                self.assert_mismatch(first, self.compiled(second, "second.spv"), said)

    def assert_ir_changes_differ(self, name: str, changes: list[tuple[str, str, str]]) -> None:
        first = self.compiled(SHADERS / name, "first.spv")
        for options in ((), ("--driver", "flat"), ("--driver", "memory")):
            text = self.output("translate", first, *options)
            [row] = self.verify(first, "--against", self.write("same", text), *options)
            self.assertEqual(row["status"], "ok")
            for old, new, said in changes:
                with self.subTest(old, options=options):
                    second = self.changed("changed", text, old, new)
                    self.assert_mismatch(first, second, said, *options)

    @needs_glslang
    def test_edge_values(self) -> None:
        changes = [
            (r"a\[i\]<b", "a[i]<=b", "expected 1 and got 2"),
            (r"!\(a\[i\]<b\[i\]\)", "a[i]>=b[i]", "expected 1 and got 2"),
            (r"roundEven\(a\[i\]\)", "floor(a[i]+0.5)", "expected"),
            (r"step\(a\[i\],b\[i\]\)", "a[i]<b[i] ? 1.0:0.0", "expected 1 and got 0"),
            (r"x\[i\]>>3", "x[i]/8", "expected"),
            (r"min\(x\[i\],y\[i\]\)", "x[i]-y[i]<0 ? x[i]:y[i]", "expected"),
        ]
        self.assert_glsl_changes_differ("edge-values.comp", changes)

    @needs_glslang
    def test_barrier_and_atomic(self) -> None:
        changes = [
            (r"(barrier.*) semantics=\S+", r"\1", "for workgroup memory"),
            (r"(barrier.*)scope=workgroup", r"\1scope=subgroup", "for workgroup memory"),
            (r"(atomic.*)scope=device", r"\1scope=workgroup", "no longer `device`"),
        ]
        self.assert_ir_changes_differ("barrier-and-atomic.comp", changes)

    @needs_glslang
    def test_annotations(self) -> None:
        changes = [
            (r"nonuniformEXT", "", "no longer `non_uniform`"),
            (r"precise", "", "no longer `exact`"),
            (r"flat in float", "in float", "no longer `flat`"),
            (r"centroid", "", "no longer `centroid`"),
            (r"noperspective", "", "no longer `no_perspective`"),
        ]
        self.assert_glsl_changes_differ("annotations.frag", changes)

    @needs_glslang
    def test_annotations_after_lowering(self) -> None:
        changes = [
            (rf" (qualifiers=)?{word}\b", "", f"no longer `{word}`")
            for word in ("non_uniform", "exact", "flat", "centroid", "no_perspective")
        ]
        self.assert_ir_changes_differ("annotations.frag", changes)

    @needs_glslang
    def test_shaders_that_need_particular_inputs(self) -> None:
        for name in ("two-buffer-kinds-on-one-binding.comp", "descriptor-index-from-float.frag"):
            shader = self.compiled(SHADERS / name, "shader.spv")
            for options in ((), ("--driver", "flat"), ("--driver", "memory")):
                [row] = self.verify(shader, *options)
                self.assertEqual((row["status"], row["coverage"] > 80), ("ok", True), row)

    @needs_glslang
    def test_matrix_in_shared_words(self) -> None:
        name = "matrix-in-shared-words.comp"
        try:
            [row] = self.verify(self.compiled(SHADERS / name, "matrix.spv"))
        except subprocess.CalledProcessError:
            self.skipTest("this glslang has no cooperative matrices")
        self.assertEqual(row["status"], "ok")
        # Two halves of 1.0 are 0x3c003c00.
        self.assert_glsl_changes_differ(name, [(r"\(1\.0\)", "(2.0)", f"expected {0x3C003C00} ")])

    @needs_glslang
    def test_other_specialization_values(self) -> None:
        shader = SHADERS / "default-specialization.comp"
        [row] = self.verify(shader)
        self.assertEqual(row["status"], "ok")
        self.assertTrue(row["message"].endswith("; with --spec 0=32"), row)
        [row] = self.verify(shader, "--spec", "0=1", status=1)
        self.assertEqual(row["status"], "skipped")
        self.assertIn("--spec with other values for the specialization constant 0", row["message"])

    @needs_glslang
    def test_fault_under_another_specialization(self) -> None:
        first = self.compiled(self.write("first.comp", SPECIALIZED), "first.spv")
        second = self.compiled(self.changed("second.comp", SPECIALIZED, "2u", "3u"), "second.spv")
        self.assert_mismatch(first, second, "with --spec 3=true")
        self.assertIn(
            "1 ok", self.output("verify", first, "--against", second, "--spec", "3=false")
        )
        frozen = self.write("frozen", self.output("translate", first))
        self.assertIn("1 ok", self.output("verify", first, "--against", frozen))

    @needs_glslang
    def test_specialization_values_that_the_shader_tests_for(self) -> None:
        first = self.compiled(self.write("first.comp", TESTED), "first.spv")
        for old, value in (("11u", 77), ("12u", -1), ("14u", 301)):
            second = self.compiled(self.changed("second.comp", TESTED, old, "99u"), "second.spv")
            self.assert_mismatch(first, second, f"with --spec 0={value}")
        [row] = self.verify(first, "--against", first, "--spec", "0=1")
        self.assertEqual(row["coverage"], 100)

    def test_removing_code_does_not_raise_the_coverage(self) -> None:
        shorter = self.changed("shorter", HALF_DEAD, r"(?s)  %never.*?\}\n", "")
        [row] = self.verify(self.write("half", HALF_DEAD), "--against", shorter)
        self.assertEqual(row["coverage"], 50)

    def test_against_each_form(self) -> None:
        for form in ("ir", "binary", "spirv"):
            self.weft("translate", SHADOW, "--emit", form, "-o", form)
            self.assertIn("1 ok", self.output("verify", SHADOW, "--against", form))
        piped = self.output("verify", SHADOW, "--against", "-", input=Path("spirv").read_bytes())
        self.assertIn("1 ok", piped)

    def test_against_a_folder(self) -> None:
        for name in ("same", "deep/changed", "missing"):
            self.write(f"before/{name}", HALF_DEAD)
        self.write("after/same", HALF_DEAD)
        self.changed("after/deep/changed", HALF_DEAD, "%out, %i", "%out, 3")
        rows = self.verify("before", "--against", "after", status=1)
        self.assert_rows(rows, "status", ["mismatch", "malformed", "ok"])
        self.assertIn("--against after/missing: ", rows[1]["message"])

    def test_against_what_cannot_be_compared(self) -> None:
        self.assertIn("--against absent: ", self.error("verify", SHADOW, "--against", "absent"))
        vertex = self.write("vertex", HALF_DEAD)
        [row] = self.verify(SHADOW, "--against", vertex, status=1)
        self.assertIn("--against vertex: it has no fragment entry point", row["message"])
        self.weft("verify", SHADOW, "--against", vertex, "--passes", "simplify", status=2)
        self.weft("verify", SHADOW, "--against", vertex, "--report", vertex, status=2)
        self.assertEqual(Path(vertex).read_text(), HALF_DEAD)

    def test_coverage(self) -> None:
        files = (self.write("half", HALF_DEAD), SHADOW, SHADOW)
        self.assertEqual([row["coverage"] for row in self.verify(*files)], [50, 100, 100])
        said = self.output("verify", *files, "--min-coverage", "50")
        self.assertIn("Coverage: median 100%, lowest 50% in half: main (vertex)\n", said)
        rows = self.verify(*files, "--min-coverage", "51%", status=1)
        self.assert_rows(rows, "status", ["low_coverage", "ok", "ok"])
        for wrong in ("101", "0.8"):
            self.weft("verify", SHADOW, "--min-coverage", wrong, status=2)

    def test_a_skipped_shader_has_no_coverage(self) -> None:
        undefined = self.changed("undefined", HALF_DEAD, "%out, %i", "%out, undef(i32)")
        rows = self.verify(undefined, SHADOW, "--min-coverage", "1", status=1)
        self.assert_rows(rows, "status", ["low_coverage", "ok"])


if __name__ == "__main__":
    main()
