"""weft translate with --next, --previous, --keep-locations and --binning."""

from harness import CommandTest, main

VERTEX = """weft 1
stage vertex
var %in: input f32 location=0
var %position: output f32x4 builtin=position
var %unread: output f32 location=0
var %read: output f32 location=3
function @main {
  %x: f32 = load %in
  %cosine: f32 = cos %x
  %sine: f32 = sin %x
  %corner: f32x4 = construct %x, %x, %x, 1.0
  store %position, %corner
  store %unread, %cosine
  store %read, %sine
  return
}
"""
FRAGMENT = """weft 1
stage fragment
var %read: input f32 location=3
var %out: output f32 location=0
function @main {
  %x: f32 = load %read
  store %out, %x
  return
}
"""


class Linking(CommandTest):
    def setUp(self) -> None:
        super().setUp()
        self.write("vertex", VERTEX)
        self.write("fragment", FRAGMENT)

    def test_both_sides_agree(self) -> None:
        first = self.weft("translate", "vertex", "--next", "fragment")
        self.assertIn(b"%read: output f32 location=0", first.stdout)
        self.assertNotIn(b"cos", first.stdout)
        self.assertIn(b"translate the others with the same files", first.stderr)
        second = self.output("translate", "fragment", "--previous", "vertex")
        self.assertIn("%read: input f32 location=0", second)

    def test_keep_locations(self) -> None:
        first = self.weft("translate", "vertex", "--next", "fragment", "--keep-locations")
        self.assertIn(b"%read: output f32 location=3", first.stdout)
        self.assertNotIn(b"cos", first.stdout)
        self.assertEqual(first.stderr, b"")

    def test_binning(self) -> None:
        text = self.output("translate", "vertex", "--binning", "--backend", "--target", "v3d")
        self.assertIn("builtin=position", text)
        self.assertNotRegex(text, "= (cos|sin)")
        self.assertIn("no copy for binning", self.error("translate", "fragment", "--binning"))

    def test_stages_out_of_order(self) -> None:
        message = self.error("translate", "fragment", "--next", "vertex", status=2)
        self.assertIn("vertex shader, which does not come after a fragment shader", message)

    def test_another_stage_is_not_overwritten(self) -> None:
        self.error("translate", "vertex", "--next", "fragment", "-o", "fragment", status=2)
        self.assertIn("location=3", self.output("translate", "fragment"))


if __name__ == "__main__":
    main()
