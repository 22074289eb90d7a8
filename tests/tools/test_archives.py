"""Fossilize archives, which these tests write from the format's description."""

import base64
import json
import os
import struct
import subprocess
import zlib
from pathlib import Path

from harness import BINARY, WEFT, CommandTest, Row, main
from test_link import FRAGMENT, VERTEX

HEADER = b"\x81FOSSILIZEDB\0\0\0\6"
TAGS = {
    "samplers": 1,
    "setLayouts": 2,
    "pipelineLayouts": 3,
    "shaderModules": 4,
    "renderPasses": 5,
    "renderPasses2": 5,
    "graphicsPipelines": 6,
    "computePipelines": 7,
    "raytracingPipelines": 9,
}
# From the Vulkan specification.
VERTEX_BIT, FRAGMENT_BIT, COMPUTE_BIT, MISS_BIT = 0x1, 0x10, 0x20, 0x800
UNIFORM_BUFFER, STORAGE_BUFFER, MUTABLE = 6, 7, 1000351000
LIBRARY_BIT = 0x800
SUBGROUP_SIZE, MULTIVIEW, RENDERING = 1000225001, 1000053000, 1000044002
LIBRARIES, FLAGS_2, MUTABLE_TYPES = 1000290000, 1000470005, 1000351002


def name(number: int) -> str:
    return f"{number:016x}"


def entry(tag: int, number: int, payload: bytes, compress: bool = True, crc: bool = True) -> bytes:
    stored = zlib.compress(payload) if compress else payload
    words = (len(stored), 2 if compress else 1, zlib.crc32(stored) if crc else 0, len(payload))
    return f"{tag:024x}{number:016x}".encode() + struct.pack("<4I", *words) + stored


def record(section: str, number: int, info: Row, rest: bytes = b"", **form: bool) -> bytes:
    text = json.dumps({"version": 6, section: {name(number): info}})
    return entry(TAGS[section], number, text.encode() + rest, **form)


def module(number: int, code: bytes = BINARY, **form: bool) -> bytes:
    varints = bytearray()
    for (word,) in struct.iter_unpack("<I", code):
        groups = [word >> shift & 0x7F for shift in range(0, max(word.bit_length(), 1), 7)]
        varints += bytes(group | 0x80 for group in groups[:-1]) + bytes(groups[-1:])
    info = {"varintOffset": 0, "varintSize": len(varints), "codeSize": len(code)}
    return record("shaderModules", number, info, b"\0" + varints, **form)


def stage(bit: int, number: int, **more: object) -> Row:
    return {"stage": bit, "module": name(number), "name": "main", **more}


def constant(number: int, value: int, offset: int = 2) -> Row:
    data = base64.b64encode(struct.pack("<HI", 0xFFFF, value)).decode()
    return {"data": data, "mapEntries": [{"constantID": number, "offset": offset, "size": 4}]}


def compute(number: int, code: int = 1, layout: int = 0, **more: object) -> bytes:
    info = {"layout": name(layout), "stage": stage(COMPUTE_BIT, code, **more)}
    return record("computePipelines", number, info)


def graphics(number: int, *stages: Row, **more: object) -> bytes:
    return record("graphicsPipelines", number, {"stages": stages, **more})


def binding(kind: int, number: int = 0, count: int = 1, stages: int = COMPUTE_BIT) -> Row:
    return {
        "binding": number,
        "descriptorType": kind,
        "descriptorCount": count,
        "stageFlags": stages,
    }


def layout(number: int, *bindings: Row, **more: object) -> bytes:
    whole = record("pipelineLayouts", number, {"setLayouts": [name(number), name(0)]})
    return whole + record("setLayouts", number, {"bindings": bindings, **more})


def flipped(data: bytes, at: int, mask: int = 0xFF) -> bytes:
    changed = bytearray(data)
    changed[at] ^= mask
    return bytes(changed)


class ArchiveTest(CommandTest):
    def archive(self, *entries: bytes) -> str:
        return self.write("game", HEADER + b"".join(entries))

    def stage_text(self, number: int, *arguments: str) -> str:
        return self.output("translate", "game", "--shader", name(number), *arguments)

    def spirv(self, text: str) -> bytes:
        self.weft("translate", self.write("ir", text), "--emit", "spirv", "-o", "out.spv")
        return Path("out.spv").read_bytes()

    def outcomes(self, *arguments: str, status: int = 0) -> list[str]:
        """Each row's hash without its zeros, variant, stage and status."""
        rows = self.check("game", *arguments, status=status)
        keys = ("variant", "stage", "status")
        parts = ([row["shader"].lstrip("0"), *(row.get(key) for key in keys)] for row in rows)
        return [" ".join(filter(None, part)) for part in parts]


class Pipelines(ArchiveTest):
    def test_every_encoding_gives_the_module(self) -> None:
        expected = self.translate(BINARY)
        info = {"codeSize": len(BINARY), "code": base64.b64encode(BINARY).decode()}
        for form in ({}, {"compress": False}, {"crc": False}):
            for code in (module(1, **form), record("shaderModules", 1, info, **form)):
                self.archive(compute(0xAB), code)
                self.assertEqual(self.output("translate", "game"), expected)

    def test_names_order_duplicates_and_unused_modules(self) -> None:
        others = record("samplers", 1, {}) + entry(200, 1, b"not JSON")
        self.archive(module(2), compute(0xB), module(1), others, compute(0xA), compute(0xB))
        self.assertEqual(self.outcomes(), ["b compute ok", "a compute ok", "2 module compute ok"])
        self.assertEqual(self.outcomes("--shard", "2/2"), ["a compute ok"])
        self.assertEqual(self.outcomes("--shader", name(1)), ["1 module compute ok"])
        self.assertIn(f"{name(0xB)} (compute)\n  {name(0xA)}", self.error("translate", "game"))
        self.assertIn(name(0xA), self.error("translate", "game", "--shader", "c"))
        self.assertEqual(len(self.check(".")), 3)

    def test_specialization_entry_point_and_subgroup_size(self) -> None:
        size = [{"sType": SUBGROUP_SIZE, "requiredSubgroupSize": 16}]
        self.archive(
            module(1),
            compute(1, specializationInfo=constant(3, 70000), pNext=size),
            compute(2, specializationInfo=constant(3, 1, offset=3)),
            compute(3, name="<other>\x1b"),
        )
        self.assertRegex(self.stage_text(1), r"(?s)subgroup_size=16.*store .*, 70000u")
        self.assertIn(", 5u", self.stage_text(1, "--spec", "3=5"))
        rows = self.check("game", status=1)
        self.assert_rows(rows, "entry status", ["main ok", "- malformed", r"<other>\x1b malformed"])
        self.assertIn("outside the data", rows[1]["message"])

    def test_the_layout_is_applied(self) -> None:
        self.archive(module(1), compute(1, layout=1), layout(1, binding(STORAGE_BUFFER, count=3)))
        file = {"push_constant_bytes": 0, "bindings": [{"binding": 0, "type": "storage_buffer"}]}
        self.write("layout.json", json.dumps(file))
        self.assertEqual(self.stage_text(1), self.translate(BINARY, "--layout", "layout.json"))
        holds = [{"sType": MUTABLE_TYPES, "mutableDescriptorTypeLists": [[STORAGE_BUFFER]]}]
        for made, message in (
            (layout(1, binding(MUTABLE), pNext=holds), ""),
            (layout(1, binding(MUTABLE)), "does not list its types"),
            (layout(1, binding(UNIFORM_BUFFER)), "but a uniform_buffer in the layout"),
            (layout(1, binding(STORAGE_BUFFER, count=0)), "is not in the pipeline layout"),
            (layout(1, binding(STORAGE_BUFFER, stages=0)), "not visible to the compute stage"),
        ):
            self.archive(module(1), compute(1, layout=1), made)
            for command in ("check", "verify", "translate"):
                done = self.weft(command, "game", "--backend", status=int(bool(message)))
                self.assertIn(message, (done.stdout + done.stderr).decode())
            self.weft("check", "game", "--layout", "layout.json")

    def test_each_stage_has_its_own_push_constant_range(self) -> None:
        text = """weft 1
stage fragment
struct $Push block {
  x: f32 offset=4
}
var %push: push_constant $Push
var %out: output f32 location=0
function @main {
  %member: ptr<push_constant, f32> = deref_member %push index=0
  %x: f32 = load %member
  store %out, %x
  return
}
"""
        code = module(1, self.spirv(text))
        for stages, status in ((FRAGMENT_BIT, 0), (VERTEX_BIT, 1)):
            ranges = {"pushConstantRanges": [{"stageFlags": stages, "offset": 4, "size": 4}]}
            pipeline = graphics(1, stage(FRAGMENT_BIT, 1), layout=name(1))
            self.archive(code, pipeline, record("pipelineLayouts", 1, ranges))
            self.weft("check", "game", "--backend", status=status)

    def test_ray_tracing_stages_are_numbered(self) -> None:
        code = module(1, self.spirv("weft 1\nstage miss\nfunction @main {\n  return\n}\n"))
        self.archive(
            code,
            record("raytracingPipelines", 1, {"stages": [stage(MISS_BIT, 1)] * 2}),
            record("raytracingPipelines", 2, {"libraryInfo": {"libraries": [name(1)]}}),
            record("raytracingPipelines", 3, {"libraryInfo": {"libraries": [name(9)]}}),
        )
        expected = ["1 stage 0 miss ok", "1 stage 1 miss ok", "3 malformed"]
        self.assertEqual(self.outcomes("--backend", status=1), expected)
        self.assertIn("stage miss", self.stage_text(1, "--variant", "stage 1"))


class Graphics(ArchiveTest):
    vertex, fragment = stage(VERTEX_BIT, 1), stage(FRAGMENT_BIT, 2)

    def setUp(self) -> None:
        super().setUp()
        self.modules = module(1, self.spirv(VERTEX)) + module(2, self.spirv(FRAGMENT))

    def is_linked(self, number: int, *arguments: str) -> bool:
        """The fragment shader does not read the vertex shader's cosine."""
        return " cos " not in self.stage_text(number, "--stage", "vertex", *arguments)

    def test_stages_are_linked_under_backend(self) -> None:
        self.archive(self.modules, graphics(1, self.fragment, self.vertex))
        self.assertFalse(self.is_linked(1))
        self.assertTrue(self.is_linked(1, "--backend"))
        self.assertIn("location=0", self.stage_text(1, "--stage", "fragment", "--backend"))
        self.assertIn("2 checked: 2 ok", self.output("verify", "game", "--backend"))
        self.assertIn("2 checked: 2 ok", self.output("verify", "game", "--against", "game"))

    def test_compare_shows_a_change(self) -> None:
        self.archive(self.modules, graphics(1, self.vertex, self.fragment))
        self.weft("check", "game", "--driver", "flat", "--report", "before")
        self.weft("check", "game", "--backend", "--report", "after")
        text = self.output("compare", "before", "after")
        self.assertRegex(text, rf"game: {name(1)} main \(vertex\): .*alu \d+ -> \d+ \(-")

    def test_libraries(self) -> None:
        def of(*numbers: int) -> list[Row]:
            return [{"sType": LIBRARIES, "libraries": [name(number) for number in numbers]}]

        self.archive(
            self.modules,
            graphics(1, self.fragment, pNext=of(2)),
            graphics(2, flags=LIBRARY_BIT, pNext=of(3, 4)),
            graphics(3, self.vertex, flags=LIBRARY_BIT),
            graphics(4, flags=LIBRARY_BIT),
            graphics(
                5, self.vertex, self.fragment, pNext=[{"sType": FLAGS_2, "flags": LIBRARY_BIT}]
            ),
            graphics(6, pNext=of(6)),
            graphics(7, pNext=of(3, 3)),
            graphics(8, pNext=of(9)),
        )
        whole = ["1 fragment", "1 vertex", "2 vertex", "3 vertex", "5 vertex", "5 fragment"]
        expected = [*(f"{row} ok" for row in whole), "6 limit", "7 malformed", "8 malformed"]
        self.assertEqual(self.outcomes("--backend", status=1), expected)
        self.assertEqual([self.is_linked(n, "--backend") for n in (1, 3, 5)], [True, False, False])

    def test_view_masks(self) -> None:
        multiview = [{"sType": MULTIVIEW, "viewMasks": [1, 6]}]
        self.archive(
            self.modules,
            record("renderPasses", 1, {"subpasses": [{}, {}], "pNext": multiview}),
            record("renderPasses2", 2, {"subpasses": [{"viewMask": 1}, {"viewMask": 5}]}),
            graphics(6, self.vertex, renderPass=name(1), subpass=1),
            graphics(5, self.vertex, renderPass=name(2), subpass=1),
            graphics(3, self.vertex, pNext=[{"sType": RENDERING, "viewMask": 3}]),
        )
        for mask in (6, 5, 3):
            self.assertIn(f"view_mask={mask}", self.stage_text(mask))

    def test_a_missing_module_leaves_its_neighbour_unlinked(self) -> None:
        self.archive(self.modules, graphics(1, self.vertex, stage(FRAGMENT_BIT, 9)))
        vertex, fragment, _ = rows = self.check("game", "--backend", status=1)
        self.assert_rows(rows, "entry status", ["main ok", "main malformed", "main ok"])
        self.assertIn("not linked, since the fragment stage", vertex["message"])
        self.assertIn(f"{name(9)}: the archive lacks this shader module", fragment["message"])


class Damage(ArchiveTest):
    def test_a_cut_anywhere_fails_and_keeps_what_came_before(self) -> None:
        start = HEADER + module(1) + compute(1)
        whole = start + compute(2)
        sizes = [0, 5, 12, 15, 16, 17, 80, *range(len(start) + 1, len(whole))]
        for size in sizes:
            self.write(f"cut/{size}.foz", whole[:size])
        rows = self.check("cut", status=1)
        for size in sizes:
            found = [row for row in rows if row["file"] == f"cut/{size}.foz"]
            self.assert_rows(found, "status", ["ok"] * (size > len(start)) + ["malformed"])
            cause = {0: "is empty", 16: "holds no shader"}.get(size, "truncated")
            self.assertIn(cause, found[-1]["message"])
        done = self.weft("translate", self.write("game", whole[:-1]))
        self.assertIn(b"truncated", done.stderr)
        self.assertEqual(done.stdout.decode(), self.translate(BINARY))
        self.assertIn("truncated", self.refusal(whole[:80]))

    def test_no_changed_byte_hides_a_pipeline_or_harms_the_others(self) -> None:
        middle = compute(2)
        cases = [(at, mask) for at in range(len(middle)) for mask in (0x01, 0x06, 0xFF)]
        for at, mask in cases:
            entries = HEADER + module(1) + compute(1) + flipped(middle, at, mask) + compute(3)
            self.write(f"changed/{at}-{mask}", entries)
        passed: dict[str, list[str]] = {}
        failed = set()
        for row in self.check("changed", status=1):
            if row["status"] == "ok":
                passed.setdefault(row["file"], []).append(row["shader"])
            else:
                failed.add(row["file"])
        self.assertEqual(list(passed.values()), [[name(1), name(3)]] * len(cases))
        self.assertEqual(len(failed), len(cases))

    def test_a_whole_copy_replaces_a_damaged_one(self) -> None:
        self.archive(flipped(module(1), -1), flipped(compute(1), -1), module(1), compute(1))
        second = 16 + len(module(1))
        expected = ["byte 16 malformed", f"byte {second} malformed", "1 compute ok"]
        self.assertEqual(self.outcomes(status=1), expected)
        self.weft("check", "game", "--report", "known", status=1)
        self.weft("check", "game", "--expect", "known")

    def test_entries_of_other_tags_are_checked_at_any_size(self) -> None:
        for size in (10, 5_000_000):
            other = entry(200, 1, bytes(size), compress=False)
            self.archive(other, flipped(other, -1), module(1))
            expected = [f"byte {16 + len(other)} malformed", "1 module compute ok"]
            self.assertEqual(self.outcomes(status=1), expected)

    def test_bad_records(self) -> None:
        def varints(stored: bytes, **more: int) -> bytes:
            info = {"varintOffset": 0, "varintSize": len(stored), "codeSize": 4, **more}
            return record("shaderModules", 1, info, b"\0" + stored)

        sets = record("pipelineLayouts", 1, {"setLayouts": [name(0)] * 65})
        for entries, status, message in (
            (flipped(module(1), -1), "malformed", "checksum is wrong"),
            (flipped(module(1, crc=False), -1), "malformed", "does not decompress"),
            (varints(b"\xff\xff\xff\xff\x1f"), "malformed", "32-bit words"),
            (varints(b"\1", varintOffset=1), "malformed", "outside the entry"),
            (varints(b"\1", codeSize=8), "malformed", "its codeSize is 8"),
            (varints(b"\1", codeSize=1 << 30), "limit", "module_bytes"),
            (flipped(module(1), 55), "limit", "module_bytes"),
            (compute(1, layout=7), "malformed", "lacks this pipeline layout"),
            (compute(1, layout=1) + sets, "limit", "more than 64 sets"),
            (entry(7, 1, b"{"), "malformed", "not JSON"),
            (entry(7, 1, b'{"version": 7}'), "unsupported", "version 7"),
            (entry(7, 1, b"[" * 300_000), "limit", "more than 262144 values"),
            (entry(7, 1, b" " * 5_000_000), "limit", "more than 4194304 bytes"),
        ):
            (row,) = self.check(self.archive(entries), status=1)
            self.assertEqual((row["shader"], row["status"]), (name(1), status))
            self.assertIn(message, row["message"])
        self.assertIn("unsupported", self.refusal(HEADER[:-1] + b"\7" + module(1)))


class Streaming(ArchiveTest):
    def test_a_large_archive_is_not_held_in_memory(self) -> None:
        padding = entry(200, 1, bytes(1 << 20), compress=False)
        with open("game", "wb") as file:
            file.writelines([HEADER, compute(1), *[padding] * 64, module(1)])
        arguments = [*WEFT, "check", "-", "--report", "report", "-j", "2"]
        # A sanitizer would otherwise keep what has been freed.
        environment = {**os.environ, "ASAN_OPTIONS": "quarantine_size_mb=1"}

        def peak(source: list[str]) -> int:
            with subprocess.Popen(source, stdout=subprocess.PIPE) as cat:
                run = subprocess.Popen(
                    arguments, stdin=cat.stdout, stdout=subprocess.DEVNULL, env=environment
                )
                _, run.returncode, usage = os.wait4(run.pid, 0)
            self.assertEqual(run.returncode, 0)
            self.assertEqual(json.loads(Path("report").read_text())["shader"], name(1))
            return usage.ru_maxrss * 1024

        small = self.write("small", HEADER + compute(1) + module(1))
        self.assertLess(peak(["cat", "game"]) - peak(["cat", small]), 32 << 20)
        with open("game", "rb") as file:
            self.assertIn("1 ok", self.output("check", "-", stdin=file))

    def test_an_archive_is_not_overwritten(self) -> None:
        self.archive(module(1))
        self.error("translate", self.write("a.spv", BINARY), "-o", "game", status=2)


if __name__ == "__main__":
    main()
