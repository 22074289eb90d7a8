"""weft reflect, --spec by name, -D and -I. Offsets and sizes follow from std140 and std430."""

import json
from pathlib import Path

from harness import (
    ASSEMBLY,
    BINARY,
    INPUTS,
    SHADOW,
    CommandTest,
    Row,
    compiled,
    log_case,
    main,
    needs_glslang,
)

INTERFACE = (INPUTS / "interface.comp").read_text()


def module(head: str, declarations: str, body: str = "", capabilities: str = "") -> str:
    """`head` has the entry points, names and decorations, and `body` is that of %main."""
    return f"""OpCapability Shader
        {capabilities}
        OpMemoryModel Logical GLSL450
        {head}
        %void = OpTypeVoid
        %fn = OpTypeFunction %void
        %uint = OpTypeInt 32 0
        %float = OpTypeFloat 32
        %zero = OpConstant %uint 0
        %one = OpConstant %uint 1
        {declarations}
        %main = OpFunction %void None %fn
        %start = OpLabel
        {body}
        OpReturn
        OpFunctionEnd"""


def columns(rows: list[Row], keys: str) -> list[tuple]:
    return [tuple(row.get(key) for key in keys.split()) for row in rows]


class ReflectTest(CommandTest):
    def reflect(self, source: str | bytes | Path, *arguments: str) -> Row:
        path = source if isinstance(source, Path) else self.write("input", source)
        return json.loads(self.output("reflect", path, *arguments))

    def bindings(self, source: str | bytes | Path, *arguments: str) -> dict[str, Row]:
        return {row["name"]: row for row in self.reflect(source, *arguments)["bindings"]}


@needs_glslang
class Glsl(ReflectTest):
    def test_bindings(self) -> None:
        found = self.bindings(compiled(INTERFACE))
        rows = [found[name] for name in ("scene", "results", "shadows", "volumes", "table")]
        self.assertEqual(
            columns(rows, "set binding descriptor_type count register_class accessed"),
            [
                (1, 2, "uniform_buffer", 1, "b", True),
                (0, 0, "storage_buffer", 1, "u", True),
                (0, 1, "combined_image_sampler", 6, "t", False),
                (0, 3, "storage_image", 0, "u", True),
                (0, 4, "uniform_texel_buffer", 1, "t", False),
            ],
        )
        self.assertEqual(
            columns([row["image"] for row in rows[2:]], "dim arrayed depth format texel"),
            [
                ("2D", True, 1, "Unknown", "f32"),
                ("3D", False, 0, "Rg16f", "f32"),
                ("Buffer", False, 0, "Unknown", "u32"),
            ],
        )
        self.assertEqual(found["results"]["qualifiers"], ["writeonly"])
        self.assertEqual(found["volumes"]["qualifiers"], ["readonly"])
        self.assertEqual(found["shadows"]["array"][0]["spec_id"], 1)

    def test_blocks(self) -> None:
        whole = self.reflect(compiled(INTERFACE))
        found = self.bindings(compiled(INTERFACE))
        scene, results = found["scene"], found["results"]
        self.assertEqual(
            columns(scene["members"], "name type offset size matrix_stride qualifiers accessed"),
            [
                ("time", "f32", 0, 4, None, None, False),
                ("basis", "matrix<f32x3, 2>", 16, 48, 16, ["row_major"], False),
                ("lights", "struct", 64, 32, None, None, True),
                ("weights", "f32", 96, 7 * 16, None, None, False),
            ],
        )
        self.assertEqual(
            columns(scene["members"][2]["members"], "name offset absolute_offset"),
            [("color", 0, 64), ("reach", 12, 76)],
        )
        self.assertEqual((scene["size"], results["size"]), (208, 8))
        self.assertEqual(
            results["members"][1]["array"], [{"length": 0, "stride": 8, "runtime": True}]
        )
        [push] = whole["push_constants"]
        self.assertEqual(push["range"], {"offset": 16, "size": 12})
        [node] = whole["pointees"]
        self.assertEqual(push["members"][0]["pointee"], 0)
        self.assertEqual(columns(node["members"], "offset pointee"), [(0, None), (8, 0)])

    def test_specialization(self) -> None:
        whole = self.reflect(compiled(INTERFACE), "--spec", "count=5", "--spec", "7=64")
        constants = {row["spec_id"]: row for row in whole["specialization_constants"]}
        self.assertEqual(
            columns([constants[i] for i in (1, 2, 3)], "name type default value"),
            [("count", "i32", 3, 5), ("gain", "f32", 0.1, None), ("wide", "bool", False, None)],
        )
        self.assertEqual(
            columns(whole["entry_points"], "workgroup_size workgroup_size_spec_ids"),
            [([64, 2, 1], [7, None, None])],
        )
        for values, length in {
            "count=5": 11,
            "count=5 wide=true": 16,
            "count=9 1=4": 9,
            "count=-4": None,
        }.items():
            options = [f"--spec={value}" for value in values.split()]
            [array] = self.bindings(compiled(INTERFACE), *options)["scene"]["members"][3]["array"]
            self.assertEqual(array, {"length": length, "stride": 16, "specialized": True})

    def test_inputs_and_outputs(self) -> None:
        source = """#version 450
            layout(location = 1, component = 2) flat in ivec2 cell;
            layout(location = 0, index = 1) out vec4 blend;
            layout(input_attachment_index = 2, binding = 0) uniform subpassInput behind;
            void main() { blend = gl_FragCoord; }"""
        [entry] = self.reflect(source)["entry_points"]
        self.assertCountEqual(
            columns(entry["inputs"], "name location component builtin qualifiers format accessed"),
            [
                ("gl_FragCoord", None, None, "FragCoord", None, "R32G32B32A32_SFLOAT", True),
                ("cell", 1, 2, None, ["flat"], "R32G32_SINT", False),
            ],
        )
        self.assertEqual(entry["outputs"][0]["decorations"], {"Index": [1]})
        self.assertEqual(self.bindings(source)["behind"]["input_attachment_index"], 2)

    def test_spec_by_name(self) -> None:
        self.assertIn(", 2.5", self.translate(compiled(INTERFACE), "--spec", "gain=2.5"))
        note = self.error("translate", "input", "--spec", "cuont=3", status=0)
        self.assertIn('does nothing: unknown constant "cuont"; did you mean "count"', note)

    def test_definitions_and_include_folders(self) -> None:
        self.write("first/size.h", '#include "nested.txt"\n')
        self.write("second/size.h", "#error the first folder comes first\n")
        self.write("second/nested.txt", "layout(local_size_x = X, local_size_y = Y) in;\n")
        shader = Path(self.write("a.comp", '#version 450\n#include "size.h"\nvoid main() {}\n'))
        options = ("-DX=8", "-D", "Y", "-Ifirst", "-I", "second")
        self.assertEqual(
            self.reflect(shader, *options)["entry_points"][0]["workgroup_size"], [8, 1, 1]
        )
        self.assert_rows(self.check(*options, shader), "status", ["ok"])
        self.assertIn("unreadable", self.error("reflect", shader))
        self.assertIn("NAME=VALUE", self.error("reflect", shader, "-D", "=1", status=2))
        self.write("b.spv", BINARY)
        for command in (
            ("reflect", shader, "-o"),
            ("translate", shader, "-o"),
            ("run", shader, "--png"),
            ("check", shader, "--report"),
            ("verify", "b.spv", "--against", shader, "--junit"),
        ):
            said = self.error(*command, "second/nested.txt", *options, status=2)
            self.assertIn("would write over the input", said)
        self.assertIn("local_size_x", Path("second/nested.txt").read_text())


class Assembly(ReflectTest):
    def test_each_entry_point_has_its_own_uses(self) -> None:
        # The literals 50 and 51 equal the ids of variables, and debug information is no use.
        source = module(
            """OpEntryPoint GLCompute %main "main" %51
            OpEntryPoint GLCompute %other "other"
            OpExecutionModeId %main LocalSizeId %one %x %one
            OpExecutionMode %other LocalSize 2 3 4
            OpName %50 "a"
            OpName %51 "b"
            OpDecorate %x SpecId 9""",
            """%x = OpSpecConstant %uint 5
            %sampler = OpTypeSampler
            %pointer = OpTypePointer UniformConstant %sampler
            %50 = OpVariable %pointer UniformConstant
            %51 = OpVariable %pointer UniformConstant""",
            """%d = OpExtInst %void %debug 1 %50
            OpSwitch %zero %end 50 %end 51 %end
            %end = OpLabel
            OpReturn
            OpFunctionEnd
            %other = OpFunction %void None %fn
            %l1 = OpLabel
            %call = OpFunctionCall %void %callee
            OpReturn
            OpFunctionEnd
            %callee = OpFunction %void None %fn
            %l2 = OpLabel
            %loaded = OpLoad %sampler %50""",
            '%debug = OpExtInstImport "NonSemantic.Notes"',
        )
        first, second = self.reflect(source)["entry_points"]
        self.assertEqual(columns(first["bindings"], "name index accessed"), [("b", 1, False)])
        self.assertEqual(columns(second["bindings"], "name index accessed"), [("a", 0, True)])
        self.assertEqual(
            (first["workgroup_size"], second["workgroup_size"]), ([1, 5, 1], [2, 3, 4])
        )
        self.assertEqual(self.reflect(source, "--entry", "other")["entry_points"], [second])
        self.assertIn("no entry point fits", self.error("reflect", "input", "--stage", "mesh"))

    def test_hlsl_and_groups(self) -> None:
        whole = self.reflect(
            module(
                """OpEntryPoint Vertex %main "main" %in
                OpDecorateString %in UserSemantic "TEXCOORD0"
                OpDecorateString %data UserTypeGOOGLE "appendstructuredbuffer:<uint>"
                OpDecorateId %data CounterBuffer %counter
                OpDecorate %block BufferBlock
                OpDecorate %set DescriptorSet 3
                OpDecorate %place Offset 8
                %set = OpDecorationGroup
                %place = OpDecorationGroup
                OpGroupDecorate %set %data %counter
                OpGroupMemberDecorate %place %block 0""",
                """%block = OpTypeStruct %uint
                %buffer = OpTypePointer Uniform %block
                %input = OpTypePointer Input %float
                %in = OpVariable %input Input
                %data = OpVariable %buffer Uniform
                %counter = OpVariable %buffer Uniform""",
            )
        )
        self.assertEqual(whole["entry_points"][0]["inputs"][0]["semantic"], "TEXCOORD0")
        self.assertEqual(
            columns(whole["bindings"], "set descriptor_type size counter_buffer user_type"),
            [
                (3, "storage_buffer", 12, 1, "appendstructuredbuffer:<uint>"),
                (3, "storage_buffer", 12, None, None),
            ],
        )

    def test_opengl_and_vendors(self) -> None:
        whole = self.reflect(
            module(
                """OpEntryPoint MeshNV %main "main" %hit
                OpExecutionMode %main OutputPrimitivesNV 7
                OpDecorate %loose Location 4
                OpDecorate %atomic Binding 2
                OpDecorate %atomic Offset 12""",
                """%tensor = OpTypeTensorARM %float %one
                %p1 = OpTypePointer UniformConstant %float
                %p2 = OpTypePointer AtomicCounter %uint
                %p3 = OpTypePointer UniformConstant %tensor
                %p4 = OpTypePointer HitObjectAttributeNV %float
                %loose = OpVariable %p1 UniformConstant
                %atomic = OpVariable %p2 AtomicCounter
                %weights = OpVariable %p3 UniformConstant
                %hit = OpVariable %p4 HitObjectAttributeNV""",
                capabilities="OpCapability TensorsARM\nOpCapability MeshShadingNV",
            )
        )
        self.assertEqual(columns(whole["uniforms"], "type location"), [("f32", 4)])
        self.assertEqual(
            columns(whole["bindings"], "descriptor_type type binding offset"),
            [("atomic_counter", "u32", 2, 12), ("tensor", "OpTypeTensorARM<f32>", None, None)],
        )
        self.assertEqual(whole["other_variables"][0]["storage_class"], "HitObjectAttributeNV")
        self.assertEqual(
            columns(whole["entry_points"], "stage execution_model modes"),
            [("mesh", "MeshNV", {"OutputPrimitivesEXT": [7]})],
        )

    def test_lengths_from_composite_expressions(self) -> None:
        # (4, 1) becomes (4, 0), then (0, 4), then (0, 16). A division by zero has no value.
        source = module(
            'OpEntryPoint GLCompute %main "main"\nOpDecorate %x SpecId 0',
            """%pair = OpTypeVector %uint 2
            %x = OpSpecConstant %uint 4
            %a = OpSpecConstantComposite %pair %x %one
            %b = OpSpecConstantOp %pair CompositeInsert %zero %a 1
            %c = OpSpecConstantOp %pair VectorShuffle %a %b 3 0
            %d = OpSpecConstantOp %pair IMul %c %c
            %e = OpSpecConstantOp %uint CompositeExtract %d 1
            %f = OpSpecConstantOp %uint UDiv %e %x
            %sampler = OpTypeSampler
            %inner = OpTypeArray %sampler %f
            %outer = OpTypeArray %inner %e
            %pointer = OpTypePointer UniformConstant %outer
            %samplers = OpVariable %pointer UniformConstant""",
        )
        self.assertEqual(self.bindings(source)[""]["count"], 16 * 4)
        self.assertIsNone(self.bindings(source, "--spec", "0=0")[""]["count"])

    def test_names_stay_text(self) -> None:
        self.write("input", BINARY.replace(b"main", b'\xff\x1b"\n'))
        self.assertEqual(self.reflect(Path("input"))["entry_points"][0]["name"], '\\xff\\x1b"\\x0a')

    def test_a_name_reaches_a_module_without_names(self) -> None:
        head = 'OpEntryPoint Vertex %main "main" %out\n{}OpDecorate %x SpecId 3'
        head += "\nOpDecorate %out Location 0"
        rest = """%x = OpSpecConstant %uint 4
            %y = OpSpecConstant %uint 4
            %pointer = OpTypePointer Output %uint
            %out = OpVariable %pointer Output"""
        for name, names in {
            "a": 'OpName %x "n"\n',
            "b": "",
            "c": 'OpName %x "n"\nOpName %y "n"\nOpDecorate %y SpecId 4\n',
        }.items():
            self.write(name, module(head.format(names), rest, "OpStore %out %x"))
        self.assertIn("1 ok", self.output("verify", "a", "--against", "b", "--spec", "n=9"))
        self.assertIn("3 and 4 both have that name", self.error("translate", "c", "--spec", "n=9"))

    def test_every_form_of_input(self) -> None:
        keys = "set binding descriptor_type size"
        expected = columns(self.reflect(BINARY)["bindings"], keys)
        self.assertEqual([row[2] for row in expected], ["storage_buffer"])
        swapped = b"".join(BINARY[i : i + 4][::-1] for i in range(0, len(BINARY), 4))
        script = f"#!amber\nSHADER compute fill SPIRV-ASM\n{ASSEMBLY}\nEND\n"
        forms = ASSEMBLY, INPUTS / "fill.words", swapped, script, log_case("a.b", ASSEMBLY)
        for form in *forms, self.translate(BINARY):
            self.assertEqual(columns(self.reflect(form)["bindings"], keys), expected)

    def test_a_pipeline_of_a_script_gives_its_values(self) -> None:
        for variant, value in {"": None, "plain": None, "special": 0x2A}.items():
            whole = self.reflect(
                INPUTS / "pipelines.amber", "--shader", "text", "--variant", variant
            )
            self.assertEqual(
                columns(whole["specialization_constants"], "default value"), [(7, value)]
            )

    def test_refusals(self) -> None:
        self.assertIn("truncated", self.error("reflect", self.write("cut.spv", BINARY[:-4])))
        self.assertIn("unreadable", self.error("reflect", "missing.spv"))
        self.assertIn("steps", self.error("reflect", SHADOW, "--limit", "steps=10"))
        doubling = "%s0 = OpTypeStruct %uint\n" + "".join(
            f"%s{i + 1} = OpTypeStruct %s{i} %s{i}\n" for i in range(40)
        )
        for declarations, said in {
            doubling + "%p = OpTypePointer Uniform %s40\n%v = OpVariable %p Uniform": "type_size",
            "%a = OpTypeStruct %b\n%b = OpTypeStruct %a": "line 11",
        }.items():
            self.write("input", module('OpEntryPoint GLCompute %main "main"', declarations))
            self.assertIn(said, self.error("reflect", "input"))


if __name__ == "__main__":
    main()
