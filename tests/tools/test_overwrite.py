"""No command writes over an input or a shader, but for SPIR-V over SPIR-V."""

import os
import shlex
from pathlib import Path

from harness import (
    ASSEMBLY,
    BINARY,
    INPUTS,
    SHADOW,
    CommandTest,
    log_case,
    main,
    needs_glslang,
    needs_posix,
)

GLSL = (INPUTS / "scale.frag").read_text()


def snapshot() -> dict[Path, bytes | None]:
    return {path: path.read_bytes() if path.is_file() else None for path in Path().rglob("*")}


class Overwrite(CommandTest):
    def setUp(self) -> None:
        super().setUp()
        self.write("a.spv", BINARY)
        self.write("b.spv", BINARY)
        self.write("s.frag", SHADOW.read_text())
        self.write("d/text", ASSEMBLY)

    def assert_refused(self, line: str, *said: str) -> None:
        with self.subTest(line):
            before = snapshot()
            message = self.error(*shlex.split(line), status=2)
            self.assertEqual(snapshot(), before)
            for part in said:
                self.assertIn(part, message)

    def test_an_input_by_any_name(self) -> None:
        os.symlink("d/text", "soft")
        os.symlink("d", "folder")
        os.link("d/text", "hard")
        self.write("list", "d/text")
        for name in ("d/text", "./d/../d//text", "soft", "hard", "folder/text"):
            for line in (
                "translate d/text -o",
                "translate d/text --emit spirv -o",
                "run d/text --png",
                "check d/text --report",
                "check d -o new --junit",
                "verify --list list --report",
            ):
                self.assert_refused(f"{line} {name}", f"{name} would write over the input d/text")
        self.assert_refused("translate soft -o d/text", "d/text", "the input soft")
        self.assert_refused("check d -o new --report new/../d/text", "the input d/text")
        self.assert_refused("check lost --report ./lost", "the input lost")

    @needs_posix
    def test_standard_streams(self) -> None:
        with open("d/text", "rb") as source:
            message = self.error("translate", "-", "-o", "d/text", stdin=source, status=2)
        self.assertIn("d/text would write over standard input", message)
        with open("d/text", "ab") as sink:
            self.error("translate", "d/text", stdout=sink, status=2)
        self.assertEqual(Path("d/text").read_text(), ASSEMBLY)

    def test_only_spirv_replaces_its_input(self) -> None:
        for form in ("ir", "binary", "json", "dot"):
            self.assert_refused(f"translate a.spv --emit {form} -o a.spv", "the input a.spv")
        self.weft("translate", "a.spv", "-o", "a.weft")
        self.assert_refused("translate a.weft -o a.weft", "the input a.weft")
        self.weft("translate", "a.spv", "--spec", "3=9", "--emit", "spirv", "-o", "a.spv")
        self.assertIn(", 9u", self.output("translate", "a.spv"))

    def test_inputs_that_are_no_shaders(self) -> None:
        self.write("gpu.json", '{"base": "v3d"}')
        self.write("layout.json", "{}")
        self.write("list", "a.spv")
        self.write("known", '{"file": "a.spv", "status": "ok"}')
        self.write("d/in.json", '{"descriptors": [{"binding": 0, "image": {"png": "a.png"}}]}')
        self.weft("run", "s.frag", "--png", "d/a.png")
        for line in ("translate a.spv -o", "check a.spv --report", "verify a.spv --junit"):
            self.assert_refused(f"{line} gpu.json --target ./gpu.json", "the input ./gpu.json")
            self.assert_refused(f"{line} layout.json --layout layout.json", "the input layout")
        self.assert_refused("check --list list --report list", "the input list")
        self.assert_refused("check a.spv --expect known --report known", "the input known")
        for name in ("d/in.json", "d/a.png", "gpu.json"):
            self.assert_refused(
                f"run s.frag --target gpu.json --inputs d/in.json --png {name}", f"the input {name}"
            )

    def test_files_that_a_source_names(self) -> None:
        self.write("d/body", "void main() {}")
        self.write("d/script", "#!amber\nSHADER compute a GLSL FILE body\n")
        self.write("d/inc/outer.h", '#include "inner.h"\n')
        self.write("d/inc/inner.h", '#if 0\n#include "outer.h"\n#endif\n')
        self.write("d/a.comp", '#version 450\n#include "inc/outer.h"\nvoid main() {}\n')
        for source, name in (("d/script", "d/body"), ("d/a.comp", "d/inc/inner.h")):
            self.assert_refused(f"translate {source} -o {name}", f"the input {name}")
            self.assert_refused(f"check d --report {name}", f"the input {name}")

    def test_no_report_over_any_shader(self) -> None:
        shaders: dict[str, str | bytes] = {
            "binary": BINARY,
            "assembly": ASSEMBLY.encode("utf-16"),
            "glsl": GLSL,
            "words": (INPUTS / "fill.words").read_text(),
            "script": (INPUTS / "pipelines.amber").read_text(),
            "log": log_case("a", ASSEMBLY),
            "ir": self.output("translate", "a.spv"),
            "hlsl": "float4 main() : SV_Target { return 0; }",
            "dxil": b"DXBC" + bytes(28) + b"DXIL",
            "part.glsl": "float f();",
            "empty.spv": "",
        }
        for name, content in shaders.items():
            self.write(name, content)
            self.assert_refused(f"check --report {name} b.spv", f"--report {name}", "a shader")
        for line in (
            "verify b.spv --junit",
            "translate b.spv --emit json -o",
            "translate b.spv --emit dot -o",
            "run s.frag --png",
        ):
            self.assert_refused(f"{line} a.spv", "a.spv would write over a shader")

    def test_a_shader_replaces_only_what_weft_can_make_again(self) -> None:
        self.assert_refused("translate -o a.spv b.spv", "a.spv would write over a shader")
        self.assert_refused("translate b.spv --emit spirv -o d/text", "over a shader")
        for form in ("ir", "ir", "binary", "spirv", "spirv"):
            self.weft("translate", "a.spv", "--emit", form, "-o", "out")
        self.assertEqual(Path("out").read_bytes()[:4], BINARY[:4])

    @needs_posix
    def test_two_outputs(self) -> None:
        os.symlink("r", "link")
        for other in ("d/../r", "link", shlex.quote(os.path.abspath("r"))):
            self.assert_refused(f"check a.spv --report r --junit {other}", "--report r", "--junit")
        self.assert_refused("check a.spv --report r -o r", "--report r and --out-dir r")
        self.assert_refused("check a.spv --report - --junit /dev/stdout", "same file")
        os.link(self.write("r", "earlier"), "hard")
        self.assert_refused("check a.spv --report r --junit hard", "--report r and --junit hard")

    def test_reports_may_lie_in_the_folder_that_is_checked(self) -> None:
        # Both reports quote this list of words.
        self.write("d/words", "{0x07230203, oops}")
        for _ in range(2):
            said = self.output("check", "d", "--report", "d/r", "--junit", "d/x", status=1)
            self.assertIn("2 checked: 1 ok, 1 malformed", said)

    def test_output_folder_among_the_inputs(self) -> None:
        (row,) = self.check("d", "-o", "d/out")
        written = Path(row["output"]).read_text()
        self.assertEqual(len(self.check("d", "-o", "d/out")), 2)
        message = self.error("check", "d", "-o", "d/out", "--spec", "3=9", status=2)
        self.assertIn(f"--out-dir d/out would write over the input {row['output']}", message)
        self.assertEqual(Path(row["output"]).read_text(), written)

    def test_spirv_in_the_output_folder_is_replaced(self) -> None:
        (row,) = self.check("d", "-o", "d", "--emit", "spirv")
        self.check("d", "-o", "d", "--emit", "spirv", "--spec", "3=9")
        self.assertIn(", 9u", self.output("translate", row["output"]))

    @needs_glslang
    def test_glsl_is_not_replaced_by_what_it_compiles_to(self) -> None:
        self.write("t.frag", GLSL)
        self.assert_refused("translate t.frag --emit spirv -o t.frag", "the input t.frag")


if __name__ == "__main__":
    main()
