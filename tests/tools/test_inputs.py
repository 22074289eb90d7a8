"""Each form of input gives the IR of the clean binary, and each near miss its cause."""

import os
import re
import struct
import subprocess
from collections.abc import Callable
from pathlib import Path

from harness import (
    ASSEMBLY,
    BINARY,
    GLSLANG,
    INPUTS,
    KERNEL,
    WORDS,
    CommandTest,
    log_case,
    main,
    needs_glslang,
    needs_no_emulator,
    needs_posix,
)

SCRIPT = (INPUTS / "pipelines.amber").read_text()
SECTIONS = (INPUTS / "sections.vkscript").read_text()
LOG = (INPUTS / "crashed.qpa").read_text()
GLSL = (INPUTS / "scale.frag").read_text()
BARE = re.sub(r";.*\n", "", ASSEMBLY)

WORD_LIST = ",".join(f"0x{word:08x}" for word in WORDS)
BYTE_LIST = ", ".join(f"0x{byte:02x}" for byte in BINARY)

SAVED_AS: dict[str, Callable[[str], bytes]] = {
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "PowerShell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16BE": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "tabs": lambda text: re.sub(r"(?<=\S) +|(?m:^) +", "\t", text).encode(),
    "indented": lambda text: re.sub(r"(?m)^", "  ", text).encode(),
    "trailing spaces": lambda text: text.replace("\n", " \n").encode(),
    "leading blank lines": lambda text: b"\n \n" + text.encode(),
    "no final newline": lambda text: text.rstrip().encode(),
}


def numbered(text: str) -> str:
    numbers: dict[str, int] = {}
    return re.sub(r"%\w+", lambda m: f"%{numbers.setdefault(m[0], 90 - len(numbers))}", text)


class InputTest(CommandTest):
    def assert_all_give(self, clean: bytes, files: dict[str, bytes], *arguments: str) -> None:
        expected = self.translate(clean)
        for name, content in files.items():
            self.write(f"mes données/{name}", content)
        rows = self.check("mes données", "-o", "out", *arguments)
        self.assertEqual([row["file"] for row in rows], sorted(f"mes données/{n}" for n in files))
        for row in rows:
            self.assertEqual(Path(row["output"]).read_text(), expected, row["file"])

    def assert_as_saved(self, clean: bytes, forms: dict[str, str], *arguments: str) -> None:
        files = {name: text.encode() for name, text in forms.items()}
        for name, text in forms.items():
            files |= {f"{name}, {how}": save(text) for how, save in SAVED_AS.items()}
        self.assert_all_give(clean, files, *arguments)


class Forms(InputTest):
    def test_either_byte_order(self) -> None:
        self.assert_all_give(BINARY, {"big": struct.pack(f">{len(WORDS)}I", *WORDS)})

    def test_assembly(self) -> None:
        self.assert_as_saved(BINARY, {"named": ASSEMBLY, "bare": BARE, "numeric": numbered(BARE)})

    def test_words(self) -> None:
        decimal = ", ".join(map(str, BINARY))
        suffixed = WORD_LIST.replace(",", "u, ")
        forms = {
            "glslang -x": (INPUTS / "fill.words").read_text(),
            "glslang --vn": f"\t// 1.0\n\t #pragma once\nconst uint32_t a[] = {{\n{WORD_LIST}}};",
            "glslc c": f"{{{WORD_LIST}}}\n",
            "xxd -i": f"unsigned char a[] = {{\n  {BYTE_LIST}\n}};\nunsigned int a_len = 9;\n",
            "xxd -i from a pipe": f"  {BYTE_LIST}\n",
            "dxc": f"#if 0\n; {{ 1 }} /*\n#endif\nconst unsigned char a[] = {{{decimal}}};",
            "suffixes": f"std::array<uint32_t, 9> a{{{{/* x */ {suffixed},}}}};",
            "no prefix": "\n".join(f"{word:08X}" for word in WORDS),
            "json": str(WORDS),
        }
        self.assert_as_saved(BINARY, forms)

    def test_ir_text(self) -> None:
        self.assert_as_saved(BINARY, {"ir": self.translate(BINARY)})

    def test_containers(self) -> None:
        bare_hex = BYTE_LIST.replace(",", "").replace(" 0x", " ").replace(" 02 23 ", " 0x02 0x23 ")
        forms = {
            "amber": f"#!amber\nSHADER compute a SPIRV-ASM\n{BARE}END\n",
            "amber, no first line": f"# A test\nSHADER compute a SPIRV-ASM\n{BARE.rstrip()} END\n",
            "amber hex": f"#!amber\nSHADER compute a SPIRV-HEX\n{bare_hex}\nEND # of a\n",
            "vkscript": SECTIONS.replace('"fill"', '"main"').replace("entrypoint fill", "1 1 1"),
            "vkscript hex": f"[compute shader spirv hex]\n{bare_hex}\n",
            "log": LOG,
        }
        self.assert_as_saved(BINARY, forms)

    def test_names_survive_utf16(self) -> None:
        text = ASSEMBLY.replace('"main"', '"é€\U0001f600"')
        self.assert_rows(
            self.check(self.write("a", text.encode("utf-16"))), "entry", ["é€\U0001f600"]
        )

    def test_a_comment_may_be_in_any_encoding(self) -> None:
        text = "; café\n" + BARE
        forms = {"bare": text, "amber": f"SHADER compute a SPIRV-ASM\n{text}END\n"}
        forms["log"] = log_case("a", text)
        self.assert_all_give(BINARY, {n: form.encode("latin-1") for n, form in forms.items()})

    def test_utf16_without_a_mark_is_refused_with_the_cause(self) -> None:
        for encoding in ("utf-16-le", "utf-16-be"):
            self.assertIn("byte-order mark", self.refusal(ASSEMBLY.encode(encoding)))
            script = "SHADER compute a SPIRV-ASM FILE input\n"
            self.assertIn("byte-order mark", self.error("translate", self.write("s", script)))
            target = self.write("a.json", "{}".encode(encoding))
            self.assertIn("byte-order mark", self.error("targets", target))

    def test_several_arrays(self) -> None:
        header = "".join(f"const uint32_t {name}[] = {{{WORD_LIST}}};\n" for name in "aba")
        self.assert_rows(
            self.check(self.write("h", header)), "shader variant", ["a -", "b -", "a #2"]
        )

    def test_assembly_version(self) -> None:
        copy = "%x = OpCopyLogical %block %y\nOpFunctionEnd"
        later = ASSEMBLY.replace("Version: 1.0", "Version: 1.2")
        modern = BARE.replace("BufferBlock", "Block").replace("Uniform", "StorageBuffer")
        extension = 'Shader\nOpExtension "SPV_KHR_storage_buffer_storage_class"'
        listed = modern.replace('"main"', '"main" %buffer')
        for text, arguments, minor in (
            (later, (), 2),
            (later, ("--spirv-version", "vulkan1.1"), 3),
            (modern, (), 3),
            (modern.replace("Shader", extension), (), 0),
            ("OpCapability GroupNonUniform\n" + BARE, (), 3),
            (listed, (), 4),
            ("; Version: 1.0\n" + listed, ("--validate",), 4),
        ):
            self.assertIn(f"spirv_version=0x10{minor}00", self.translate(text, *arguments))
        too_new = BARE.replace("OpFunctionEnd", copy)
        self.assertIn("OpCopyLogical", self.refusal(too_new, "--spirv-version", "1.0"))


class Scripts(InputTest):
    def test_each_different_use_is_reported(self) -> None:
        expected = ["text plain main", "text special main", "text derived main", "bytes - main"]
        self.assert_rows(self.check(INPUTS / "pipelines.amber"), "shader variant entry", expected)

    def test_specialization(self) -> None:
        for pipeline, value in {"plain": 7, "same": 7, "special": 42, "derived": 42}.items():
            self.assertIn(
                f", {value}u", self.translate(SCRIPT, "--shader", "text", "--variant", pipeline)
            )
        self.assertIn("text (compute)\n  bytes (compute)", self.refusal(SCRIPT))
        self.assertIn("text special main", self.refusal(SCRIPT, "--shader", "text"))
        self.assertIn("no shader fits", self.refusal(SCRIPT, "--shader", "through"))

    def test_multi(self) -> None:
        both = BARE.replace('"main"', '"one"\nOpEntryPoint GLCompute %main "two"')
        script = f"#!amber\nSHADER multi m SPIRV-ASM TARGET_ENV vulkan1.1\n{both}END\n"
        self.assert_rows(self.check(self.write("a", script)), "entry", ["one", "two"])
        script += "PIPELINE compute p\nATTACH m TYPE compute ENTRY_POINT two\nEND\n"
        self.assertRegex(self.translate(script), '(?s)entry "two".*spirv_version=0x10300')

    def test_files_beside_the_script(self) -> None:
        self.write("d/a b.spv", BINARY)
        self.write("d/c.txt", ASSEMBLY.encode("utf-16"))
        script = """#!amber
            SHADER compute a SPIRV-BIN FILE "a b.spv"
            SHADER compute c SPIRV-ASM FILE c.txt
            SHADER compute lost SPIRV-ASM FILE lost.txt
            SHADER compute other HLSL
            END"""
        rows = self.check(self.write("d/s", script), status=1)
        self.assert_rows(
            rows, "shader status", ["a ok", "c ok", "lost unreadable", "other unsupported"]
        )
        self.assertIn("lost.txt", rows[2]["message"])

    @needs_posix
    def test_quoted_words(self) -> None:
        self.write('a #"b"', ASSEMBLY)
        script = r"""#!amber
            SHADER compute a#1 SPIRV-ASM TARGET_ENV "spv1.3" FILE "a #\"b\"" # a "comment"
            PIPELINE compute p
              ATTACH a#1 SPECIALIZE 3 AS uint32 4294967305
            END"""
        text = self.translate(script, "--shader", "a#1")
        self.assertRegex(text, "(?s)spirv_version=0x10300.*, 9u")
        self.assertIn("no quote closes", self.refusal('#!amber\nVIRTUAL_FILE "a\nEND\n'))

    def test_end_on_the_last_line(self) -> None:
        head = f"#!amber\nSHADER compute a SPIRV-ASM\n; BLEND\n{BARE.rstrip()}"
        pipeline = "\nPIPELINE compute p\nATTACH a SPECIALIZE 3 AS uint32 9\nEND\n"
        for end in ("END", " ; the END", " ; #1 * 2 END # why\n\n# more"):
            self.assertIn(", 7u", self.translate(head + end))
            self.assertIn(", 9u", self.translate(head + end + pipeline))

    @needs_glslang
    def test_end_on_the_last_line_of_glsl(self) -> None:
        head = "#!amber\nSHADER compute a GLSL\n#version 450\n"
        for body in (
            "void main() { int a = 2 * 3; }END",
            "void main() {} // done END",
            "void main() {} /* done */END",
            "void main() {}\nconst int a = 1;END",
            "#if 1\nvoid main() {}\n#endif END",
        ):
            self.assertIn("stage compute", self.translate(f"{head}{body}\nRUN p 1 1 1\n"))

    def test_an_inline_shader_is_a_virtual_file(self) -> None:
        script = SCRIPT + "SHADER compute again SPIRV-ASM VIRTUAL_FILE embedded-shaders/text\n"
        self.assertEqual(self.translate(script, "--shader", "again"), self.translate(BINARY))

    @needs_glslang
    def test_derived_pipeline_swaps_a_shader(self) -> None:
        script = INPUTS / "derived-pipeline-swaps-shader.amber"
        self.assertIn(", 107u", self.output("translate", script, "--shader", "second"))
        self.assertIn(
            "no entry point fits",
            self.error("translate", script, "--shader", "first", "--variant", "child"),
        )

    def test_a_stage_keeps_its_entry_point_and_specializations(self) -> None:
        named = BARE.replace('"main"', '"fill"')
        script = "#!amber\n" + "".join(f"SHADER compute {n} SPIRV-ASM\n{named}END\n" for n in "abc")
        script += """PIPELINE compute base
              ATTACH a ENTRY_POINT fill SPECIALIZE 3 AS uint32 9
              ATTACH b
            END
            DERIVE_PIPELINE child FROM base
              ATTACH c SPECIALIZE 4 AS float -.5
            END"""
        for shader, value in {"a": 7, "b": 9, "c": 9}.items():
            self.assertIn(f", {value}u", self.translate(script, "--shader", shader))

    @needs_glslang
    def test_specialize_goes_to_the_stage_added_last(self) -> None:
        vertex = "#version 450\nlayout(constant_id = 1) const float x = 1;\n"
        vertex += "void main() { gl_Position = vec4(x); }\n"
        script = f"""#!amber
            SHADER vertex through PASSTHROUGH
            SHADER vertex v GLSL\n{vertex}END
            SHADER fragment f GLSL\n{GLSL}END
            PIPELINE graphics base
              ATTACH through SPECIALIZE 1 AS float 5
              ATTACH f
            END
            DERIVE_PIPELINE child FROM base
              ATTACH v SPECIALIZE 1 AS float 3.
            END"""
        self.assertIn("f32x4(5.0)", self.translate(script, "--shader", "v"))
        self.assertIn("f32x4(3.0)", self.translate(script, "--shader", "f", "--variant", "child"))

    def test_ray_tracing_stages_hold_several_shaders(self) -> None:
        miss = """OpCapability RayTracingKHR
            OpExtension "SPV_KHR_ray_tracing"
            OpMemoryModel Logical GLSL450
            OpEntryPoint MissKHR %main "main"
            OpEntryPoint MissKHR %main "other"
            %void = OpTypeVoid
            %function = OpTypeFunction %void
            %main = OpFunction %void None %function
            %start = OpLabel
            OpReturn
            OpFunctionEnd"""
        script = "#!amber\n" + "".join(f"SHADER miss {n} SPIRV-ASM\n{miss}\nEND\n" for n in "ab")
        script += "PIPELINE raytracing p\nATTACH a ENTRY_POINT other\n"
        script += "SHADER_GROUP one a\nSHADER_GROUP two b\nEND\n"
        self.assert_rows(self.check(self.write("s", script)), "shader entry", ["a other", "b main"])

    def test_vk_script_ignores_what_follows_a_header(self) -> None:
        script = (
            f"[compute shader spirv] // fills a buffer\n{BARE}[test] ; one run\ncompute 1 1 1\n"
        )
        self.assertEqual(self.translate(script), self.translate(BINARY))

    def test_vk_script_entry_points(self) -> None:
        rows = self.check(INPUTS / "sections.vkscript")
        self.assert_rows(rows, "shader entry status", ["compute shader fill ok"])
        runs_main_first = SECTIONS.replace("ssbo 0 4", "compute 1 1 1")
        rows = self.check(self.write("a", runs_main_first), status=1)
        self.assert_rows(rows, "entry status", ["main malformed", "fill ok"])


class Logs(InputTest):
    def test_names(self) -> None:
        log = self.write("a", LOG + log_case("two", ASSEMBLY, "", ASSEMBLY))
        expected = ["dEQP-VK.example.fill compute", "two -", "two #2"]
        self.assert_rows(self.check(log), "shader variant", expected)
        self.assertEqual(self.output("translate", log, "--variant", "#2"), self.translate(BINARY))

    def test_first_of_several(self) -> None:
        log = log_case("two", ASSEMBLY, KERNEL)
        self.assertEqual(self.translate(log, "--variant", "#1"), self.translate(BINARY))

    def test_as_one_xml_document(self) -> None:
        xml = "<BatchResult>" + re.sub(r"(?m)^#.*\n", "", LOG)
        self.assert_rows(self.check(self.write("a", xml)), "shader", ["dEQP-VK.example.fill"])

    def test_cut_anywhere(self) -> None:
        first, second = log_case("first", ASSEMBLY), log_case("second", ASSEMBLY)
        whole = second.index("</SpirVAssemblySource>") + len("</SpirVAssemblySource>")
        cuts = [*range(60), *range(whole - 30, len(second))]
        for cut in cuts:
            self.write(f"logs/{cut:04}", first + second[:cut])
        expected = [
            f"logs/{cut:04} {name}"
            for cut in cuts
            for name in ("first", "second")[: 1 + (cut >= whole)]
        ]
        self.assert_rows(self.check("logs"), "file shader", expected)

    def test_goes_on_after_a_cut(self) -> None:
        cut = LOG[: LOG.index("</SpirV")]
        ends = [cut.index("Description"), cut.index("Source>"), len(cut) - 9, len(cut)]
        log = "".join(f"{cut[:end]}\n{log_case('next', ASSEMBLY)}" for end in ends)
        self.assert_rows(self.check(self.write("a", log)), "shader variant", ["next -"] * 4)

    def test_markup_across_pieces(self) -> None:
        case = log_case("late", ASSEMBLY)
        for before in range(1, 60, 7):
            self.write(f"logs/{before:02}", "#beginSession\n".ljust((1 << 20) - before) + case)
        self.assert_rows(self.check("logs"), "shader status", ["late ok"] * 9)

    def test_long_utf16_log(self) -> None:
        # The first piece that is read ends inside a surrogate pair.
        head = "#beginSession\n".ljust((1 << 19) - 23) + "#beginTestCaseResult "
        log = head + log_case("\U0001f600", ASSEMBLY).partition(" ")[2]
        rows = self.check(self.write("a", log.encode("utf-16")))
        self.assert_rows(rows, "shader status", ["\U0001f600 ok"])

    def test_damage_outside_a_source_does_not_matter(self) -> None:
        damage = [b"\xe9 \x01\x00", b"a & b", b"a < b", b"</Lost>", b'<a b="', b"<a>" * 999]
        for place in (b" <Section", b"   <SpirVAssemblySource", b"<InfoLog>"):
            for junk in damage:
                with self.subTest(place=place, junk=junk[:9]):
                    log = LOG.encode().replace(place, junk + b"\n" + place)
                    rows = self.check(self.write("a", log))
                    self.assert_rows(rows, "shader variant", ["dEQP-VK.example.fill compute"])

    def test_a_damaged_section_still_ends(self) -> None:
        section = '<Section Name="x"><Text>&ESC;</Text></Section>\n<SpirVAssemblySource'
        log = log_case("a", ASSEMBLY)
        clean = self.check(self.write("a", log))
        damaged = self.check(self.write("a", log.replace("<SpirVAssemblySource", section)))
        self.assertEqual(damaged[0].get("variant", ""), "")
        self.assertEqual(damaged[0]["instructions"], clean[0]["instructions"])

    def test_a_byte_that_is_not_utf8_is_read_as_its_spelling(self) -> None:
        log = log_case("a", ASSEMBLY.replace('"main"', '"m@in"')).encode().replace(b"@", b"\xe9")
        self.assertEqual(self.check(self.write("a", log))[0]["entry"], "m\\xe9in")

    def test_damage_inside_a_source_is_reported(self) -> None:
        for junk in ("a & b", "a < b", "<b>", "&unknown;"):
            log = log_case("bad", "; @\n" + ASSEMBLY).replace("@", junk)
            log += log_case("next", ASSEMBLY)
            rows = self.check(self.write("a", log), status=1)
            self.assert_rows(rows, "shader status", ["bad malformed", "next ok"])
            self.assertRegex(rows[0]["message"], "line 2: .*(well-formed XML|element <b>)")

    def test_entities_are_never_loaded(self) -> None:
        self.write("shader", ASSEMBLY.replace("<", "").replace("&", ""))
        log = '<?xml version="1.0"?>\n<!DOCTYPE a [<!ENTITY e SYSTEM "shader">]>\n'
        log += '<TestCaseResult CasePath="a"><SpirVAssemblySource>&e;</SpirVAssemblySource>'
        self.assertIn("Entity 'e' not defined", self.refusal(log + "</TestCaseResult>"))

    def test_source_over_the_limit(self) -> None:
        log = self.write("a", log_case("big", ASSEMBLY * 9) + log_case("small", ASSEMBLY))
        rows = self.check(log, "--limit", "module_bytes=4000", status=1)
        self.assert_rows(rows, "shader status", ["big limit", "small ok"])


class Glsl(InputTest):
    def compile(self, *arguments: str) -> bytes:
        command = [GLSLANG, "-V", str(INPUTS / "scale.frag"), "-o", "made", *arguments]
        subprocess.run(command, capture_output=True, check=True)
        return Path("made").read_bytes()

    @needs_glslang
    def test_gives_what_glslang_gives(self) -> None:
        files = {
            "$(a); -b.FRAG": SAVED_AS["PowerShell"](GLSL),
            "amber": f"#!amber\nSHADER fragment a GLSL\n\n{GLSL}END\n".encode(),
            "vkscript": f"[fragment shader]\n{GLSL}".encode(),
            "words": self.compile("-x"),
            "header": self.compile("--vn", "name"),
        }
        self.assert_all_give(self.compile(), files)

    @needs_glslang
    def test_stage_and_includes(self) -> None:
        self.assertIn("--stage", self.refusal(GLSL))
        self.write("place.h", "const vec4 place = vec4(0.5);\n")
        text = '\n#version 310 es\n#include "place.h"\nvoid main() { gl_Position = place; }'
        self.assertRegex(self.translate(text), r"(?s)stage vertex.*f32x4\(0.5\)")

    @needs_glslang
    def test_missing_include(self) -> None:
        name = self.write("a.comp", '#version 450\n#include "lost.h"\nvoid main() {}')
        (row,) = self.check(name, status=1)
        self.assertEqual(row["status"], "unreadable")
        self.assertRegex(row["message"], "line 2: .*lost.h")
        for version, line in ("\t150", 2), (" 450 // was 150", 2), (" 450 /* a\n b */", 3):
            name = self.write("a.vert", f'#version{version}\n#include "lost.h"\nvoid main() {{}}')
            self.assertRegex(self.error("translate", name), f"line {line}: .*lost.h")

    @needs_glslang
    def test_lowest_version_that_compiles(self) -> None:
        text = "#version 450\n#extension GL_KHR_shader_subgroup_basic : require\n"
        text += "void main() { subgroupBarrier(); }"
        self.assertIn("spirv_version=0x10300", self.translate(text, "--stage", "compute"))

    @needs_glslang
    def test_error_shows_the_line_of_the_script(self) -> None:
        script = "#!amber\nSHADER fragment a GLSL TARGET_ENV spv1.0\n\n" + GLSL.replace(
            "(scale)", "(oops)"
        )
        self.assertRegex(
            self.refusal(script + "END"), r"line 11: glslang says: 'oops'.*\n +11 \| color = "
        )

    @needs_no_emulator
    def test_says_what_to_install(self) -> None:
        message = self.error(
            "translate", INPUTS / "scale.frag", env={**os.environ, "PATH": os.getcwd()}
        )
        self.assertRegex(message, "unsupported: .*install .*glslang")


class Refusals(CommandTest):
    def test_near_misses(self) -> None:
        misses: list[tuple[str | bytes, str]] = [
            (b"", "is empty"),
            (" \r\n".encode("utf-16"), "is empty"),
            ("version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n", "Git LFS"),
            (b"DXBC" + bytes(28) + b"SHEX", "is DXBC"),
            (b"DXBC" + bytes(28) + b"DXIL", "is DXIL"),
            (KERNEL, "OpenCL"),
            ("__kernel void f() {}", "OpenCL"),
            ("float4 main() : SV_Target { return 0; }", "HLSL"),
            ("#version 450\nfloat f();", "no main"),
            (BINARY + b"\n", "not a multiple of four"),
            (BINARY.decode("latin-1").encode("utf-16"), "saved as text"),
            (b"\x1f\x8b\x08\x00", "compressed"),
            (bytes(40), "magic number"),
            ("\x1b[1;30m" + ASSEMBLY, "colour codes"),
            ("MIT License", "not a shader"),
            ("#beginSession\n#endSession\n", "--deqp-log-shader-sources"),
            ("#!amber\nSHADER vertex v PASSTHROUGH\n", "no shader"),
            (re.sub(r".*(OpEntryPoint|OpExecutionMode).*", "", ASSEMBLY), "no entry point"),
        ]
        names = [self.write(str(i), content) for i, (content, _) in enumerate(misses)]
        for row, (_, cause) in zip(self.check(*names, status=1), misses, strict=True):
            self.assertIn(cause, row["message"])

    def test_errors_show_their_line(self) -> None:
        ir = self.translate(BINARY)
        with_string = ASSEMBLY.replace("a<b>", 'a \\" OpNop ;\n')
        mistakes = [  # the text, and what is put in place of what
            (ASSEMBLY, "OpStore", "OpStroe"),
            (with_string, "OpStore", "OpStroe"),
            (with_string, "%place %value", "%place %nothing"),
            (SCRIPT, "%place %value", "%place %nothing"),
            (SECTIONS, "OpReturn", "OpRetrun"),
            (LOG, "%place %value", "%place %nothing"),
            (ir, "store", "stroe"),
            ((INPUTS / "fill.words").read_text(), "0x000100fd", "0x0001OOfd"),
            (SCRIPT, "0xfd", "0x1fd"),
            (SCRIPT, "text SPIRV-ASM", "text SPIRV-ASN"),
            (SCRIPT, "compute text", "computer text"),
            (SCRIPT, "spv1.0", "opencl1.2"),
            (SCRIPT, "text ENTRY", "txet ENTRY"),
            (SCRIPT, "FROM special", "FROM nowhere"),
            (SCRIPT, "float 1.5", "float one"),
            (SCRIPT, "FILE bytes.hex", "FILE lost.hex"),
            (SECTIONS, "shader spirv]", "shader spriv]"),
        ]
        for text, right, wrong in mistakes:
            with self.subTest(wrong):
                name = self.write("a", text.replace(right, wrong).replace("\n", "\r\n"))
                number = text[: text.index(right)].count("\n") + 1
                shown = rf"line {number}: .*\n +.*{re.escape(wrong)}"
                self.assertRegex(self.output("check", name, status=1), shown)

    def test_message_has_the_ids_of_the_text(self) -> None:
        self.assertIn(
            "777", self.refusal(ASSEMBLY.replace("%place %value", "%place %777")).split("\n")[0]
        )

    def test_truncated_module(self) -> None:
        names = [self.write(f"{size:03}.spv", BINARY[:size]) for size in range(2, len(BINARY))]
        lines = BARE.splitlines(keepends=True)
        names += [self.write(f"{n:02}.spvasm", "".join(lines[:n])) for n in range(1, len(lines))]
        for options in ([], ["--validate"], ["--spec", "3=1"], ["--capabilities", "Shader"]):
            for row in self.check(*names, *options, status=1):
                self.assertIn("is truncated", row["message"], (row["file"], options))

    def test_cut_short(self) -> None:
        self.assertIn("no END", self.refusal(f"#!amber\nSHADER compute a SPIRV-ASM\n{BARE}"))
        self.assertIn("no closing bracket", self.refusal("{" + WORD_LIST))


if __name__ == "__main__":
    main()
