"""weft run --random-inputs and --print-inputs."""

import json
from pathlib import Path

from harness import INPUTS, SHADOW, CommandTest, Row, compiled, main, needs_glslang

SCALE = """#version 450
layout(local_size_x = 16) in;
layout(binding = 0) buffer From { uint from[]; };
layout(binding = 1) buffer To { uint to[]; };
layout(binding = 2) uniform Rare { uint rare; };
layout(push_constant) uniform Push { uint factor; };
void main() {
  uint i = gl_GlobalInvocationID.x;
  if (i < to.length()) to[i] = factor == 1000 ? rare : from[3 * i] * factor;
}
"""
VERTEX = """weft 1
stage vertex
var %a: input f32x2 location=0
var %b: input i32 location=1
var %out: output f32x2 location=0
function @main {
  %0: f32x2 = load %a
  store %out, %0
  return
}
"""


class RandomInputs(CommandTest):
    def printed(self, shader: str | Path, *arguments: str | Path) -> Row:
        """The file, once it is known to give the same results, to be complete, and to be kept."""
        text = self.output("run", shader, *arguments, "--print-inputs")
        self.write("saved/all.json", text)
        results = self.output("run", shader, *arguments, "--random-inputs")
        self.assertEqual(self.output("run", shader, "--inputs", "saved/all.json"), results)
        self.assertNotIn("reports", json.loads(results))
        again = self.output("run", shader, "--inputs", "saved/all.json", "--print-inputs")
        self.assertEqual(json.loads(again), json.loads(text))
        return json.loads(text)

    def results(self, shader: str, inputs: Row) -> Row:
        path = self.write("edited.json", json.dumps(inputs))
        return json.loads(self.output("run", shader, "--inputs", path))

    @needs_glslang
    def test_buffers_fit_the_run(self) -> None:
        shader = self.write("scale.spv", compiled(SCALE))
        given = self.write("given.json", '{"push_constants": {"value": {"factor": 7}}}')
        inputs = self.printed(shader, "--inputs", given, "--size", "2")
        values = {row["name"]: row["buffer"]["value"] for row in inputs["descriptors"]}
        [written] = self.results(shader, inputs)["descriptors"]
        self.assertEqual(len(values["To"]["to"]), 32)
        self.assertEqual(
            written["buffer"]["value"]["to"], [7 * n for n in values["From"]["from"][::3]]
        )
        inputs["push_constants"]["value"]["factor"] = 1000  # a path that the first run never took
        [written] = self.results(shader, inputs)["descriptors"]
        self.assertEqual(written["buffer"]["value"]["to"], [values["Rare"]["rare"]] * 32)

    def test_given_values_are_kept(self) -> None:
        shader = self.write("a.ir", VERTEX)
        given = self.write("given.json", '{"size": 3, "invocations": [{}, {"location 0": [5, 6]}]}')
        inputs = self.printed(shader, "--inputs", given)
        first, second, third = inputs["invocations"]
        self.assertEqual((set(first), set(second)), ({"a", "b"}, {"location 0", "b"}))
        outputs = [row["outputs"]["out"] for row in self.results(shader, inputs)["invocations"]]
        self.assertEqual(outputs, [first["a"], [5, 6], third["a"]])
        self.assertNotEqual(self.printed(shader, "--inputs", given, "--seed", "2"), inputs)

    def test_images_and_samplers(self) -> None:
        inputs = self.printed(SHADOW, "--size", "3x3")
        self.assertIn("compare", inputs["descriptors"][0]["sampler"])
        self.assertTrue(all(len(value["corners"]) == 4 for value in inputs["inputs"].values()))
        self.weft("run", SHADOW, "--random-inputs", "--size", "2x2", "--png", "a.png")
        name = inputs["descriptors"][0]["name"]
        image = {"png": "a.png", "format": "d32f"}
        given = {"descriptors": [{"name": name, "image": image, "sampler": {"compare": "less"}}]}
        self.printed(SHADOW, "--inputs", self.write("given.json", json.dumps(given)))

    @needs_glslang
    def test_physical_memory(self) -> None:
        shader = self.write("a.spv", compiled((INPUTS / "interface.comp").read_text()))
        inputs = self.printed(shader)
        self.assertIn(
            inputs["push_constants"]["value"]["list"] + 8,
            [row["address"] for row in inputs["memory"]],
        )


if __name__ == "__main__":
    main()
