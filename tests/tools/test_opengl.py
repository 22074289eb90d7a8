"""OpenGL's shaders in each command. The expected values are worked out from the GLSL."""

import json
import struct
import zlib
from pathlib import Path

from harness import CommandTest, Row, main, needs_glslang

FRAGMENT = """#version 450
struct Light { float gain; mat2 turn; };
layout(location = 0) uniform vec4 tint = vec4(1, 2, 3, 4);
layout(location = 1) uniform bool doubles;
layout(location = 2) uniform Light lights[2];
layout(location = 0) in float height;
layout(location = 0) out vec4 colour;
void main() {
  colour = (doubles ? 2.0 : 1.0) * tint + vec4(lights[1].turn[1], lights[0].gain, height);
}
"""
COUNTERS = """#version 450
layout(local_size_x = 4) in;
layout(binding = 0, offset = 4) uniform atomic_uint up;
layout(binding = 0, offset = 8) uniform atomic_uint down[2];
layout(binding = 0) uniform Step { uint step; };
layout(binding = 0) buffer Sum { uint sum; };
uint take(atomic_uint counter) { return atomicCounterIncrement(counter); }
void main() {
  atomicAdd(sum, step * take(up) + atomicCounterDecrement(down[1]));
  memoryBarrierAtomicCounter();
}
"""
VERTEX = """#version 450
uniform float scale;
void main() { gl_Position = vec4(scale * gl_VertexID, gl_InstanceID, 0, 1); }
"""
LOWERINGS = [[], ["--driver", "flat"], ["--backend", "--target", "v3d"]]


@needs_glslang
class OpenGl(CommandTest):
    def results(self, shader: str, inputs: Row, *arguments: str) -> Row:
        path = self.write("inputs.json", json.dumps(inputs))
        return json.loads(self.output("run", shader, "--opengl", "--inputs", path, *arguments))

    def test_every_command_takes_them(self) -> None:
        for name, text in [("a.frag", FRAGMENT), ("b.comp", COUNTERS), ("c.vert", VERTEX)]:
            done = self.weft("translate", self.write(name, text), "--opengl", "--emit", "spirv")
            self.write(f"out/{name}.spv", done.stdout)
        for lowering in LOWERINGS:
            self.assert_rows(
                self.check("out", "--round-trip", "--check-spirv", *lowering), "status", 3 * ["ok"]
            )
            self.assertIn("3 ok", self.output("verify", "out", *lowering))

    def test_vulkans_refusal_names_the_option(self) -> None:
        for name, text in [("a.frag", FRAGMENT), ("c.vert", VERTEX)]:
            self.assertIn("--opengl compiles it", self.error("translate", self.write(name, text)))

    def test_a_driver_learns_where_the_uniforms_go(self) -> None:
        shader = self.write("a.frag", FRAGMENT)
        for lowering in LOWERINGS:
            info = json.loads(
                self.output("translate", shader, "--opengl", "--emit", "json", *lowering)
            )
            self.assertTrue(info["opengl"]["origin_lower_left"])
            uniforms = {row["name"]: row for row in info["opengl"]["uniforms"]}
            sizes = {name: (row["location"], row["size"]) for name, row in uniforms.items()}
            self.assertEqual(sizes, {"tint": (0, 16), "doubles": (1, 4), "lights": (2, 40)})
            spans = sorted(
                (row["offset"], row["offset"] + row["size"]) for row in uniforms.values()
            )
            self.assertEqual([end for _, end in spans[:-1]], [start for start, _ in spans[1:]])
            words = struct.unpack("<4I", struct.pack("<4f", 1, 2, 3, 4))
            self.assertEqual(uniforms["tint"]["initial_words"], list(words))

    def test_uniforms_are_given_by_name_or_keep_their_initial_values(self) -> None:
        shader = self.write("a.frag", FRAGMENT)
        lights = [{"gain": 10}, {"turn": [[0, 0], [20, 30]]}]
        for given, expected in [
            ({}, [1, 2, 3, 4]),
            ({"uniforms": {"doubles": True, "lights": lights}}, [22, 34, 16, 8]),
            ({"uniforms": {"tint": [5]}}, [5, 0, 0, 0]),
        ]:
            for lowering in LOWERINGS:
                results = self.results(shader, {"inputs": {"height": 0}, **given}, *lowering)
                self.assertEqual(results["invocations"][0]["outputs"]["colour"], expected)
        path = self.write("wrong.json", '{"uniforms": {"tnit": [1]}}')
        self.assertIn('"tint"', self.error("run", shader, "--opengl", "--inputs", path))

    def test_made_up_uniforms_are_printed_by_name(self) -> None:
        shader = self.write("a.frag", FRAGMENT)
        printed = json.loads(self.output("run", shader, "--opengl", "--print-inputs"))
        self.assertEqual(set(printed["uniforms"]), {"tint", "doubles", "lights"})
        self.assertNotIn("reports", self.results(shader, printed))

    def test_rows_count_from_the_bottom(self) -> None:
        shader = self.write("a.frag", FRAGMENT)
        inputs = {
            "size": [1, 2],
            "uniforms": {"tint": [0]},
            "inputs": {"height": {"corners": [1, 1, 0, 0]}},
        }
        rows = self.results(shader, inputs)["invocations"]
        self.assertEqual([row["outputs"]["colour"][3] for row in rows], [0.25, 0.75])
        self.results(shader, inputs, "--png", "a.png")
        picture = Path("a.png").read_bytes()
        pixels = zlib.decompressobj().decompress(picture[picture.index(b"IDAT") + 4 :])
        self.assertEqual(pixels[4], round(0.75 * 255))  # the alpha of the top row

    def test_counters_and_buffers_may_have_one_number(self) -> None:
        shader = self.write("b.comp", COUNTERS)
        descriptors = [
            {"name": "up", "buffer": {"data": [{"u32": [0, 5, 0, 100]}]}},
            {"name": "Step", "buffer": {"value": {"step": 1000}}},
            {"name": "Sum", "buffer": {"value": {"sum": 0}}},
        ]
        for lowering in LOWERINGS:
            written = self.results(shader, {"descriptors": descriptors}, *lowering)["descriptors"]
            values = {row["name"]: row["buffer"] for row in written}
            self.assertEqual(
                values["Sum"]["value"]["sum"], 1000 * (5 + 6 + 7 + 8) + 99 + 98 + 97 + 96
            )

    def test_vertex_and_instance_ids(self) -> None:
        inputs = {"size": [3], "uniforms": {"scale": 2}}
        rows = self.results(self.write("c.vert", VERTEX), inputs)["invocations"]
        self.assertEqual(rows[2]["outputs"]["position"], [4, 0, 0, 1])


if __name__ == "__main__":
    main()
