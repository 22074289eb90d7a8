#!/usr/bin/env python3
"""Compares `weft reflect` with `spirv-cross --reflect` on each module of the manifests.

Both outputs are reduced to the same facts: each binding, each member of a block, each input and
output, each specialization constant and each entry point. docs/contributing/suites.md traces the
differences that are allowed here.

Usage: compare_reflection.py WEFT MANIFEST...
"""

import csv
import json
import re
import struct
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

Row = dict[str, Any]
Fact = tuple[Any, ...]

# SPIRV-Cross's lists, with the descriptor types that they hold: in general, and for a buffer image.
LISTS = {
    "ubos": ("uniform_buffer", ""),
    "ssbos": ("storage_buffer", ""),
    "textures": ("combined_image_sampler", "uniform_texel_buffer"),
    "separate_images": ("sampled_image", "uniform_texel_buffer"),
    "images": ("storage_image", "storage_texel_buffer"),
    "separate_samplers": ("sampler", ""),
    "subpass_inputs": ("input_attachment", ""),
    "acceleration_structures": ("acceleration_structure", ""),
    "counters": ("atomic_counter", ""),
}
# For each scalar type, GLSL's name for it and the prefix of its vectors.
GLSL = {
    "f32": ("float", ""),
    "f64": ("double", "d"),
    "i32": ("int", "i"),
    "u32": ("uint", "u"),
    "bool": ("bool", "b"),
    "f16": ("float16_t", "f16"),
    **{f"i{n}": (f"int{n}_t", f"i{n}") for n in (8, 16, 64)},
    **{f"u{n}": (f"uint{n}_t", f"u{n}") for n in (8, 16, 64)},
}
DIMS = {"1D": "1D", "2D": "2D", "3D": "3D", "Cube": "Cube", "Rect": "2DRect", "Buffer": "Buffer"}

# An instruction that is newer than SPIRV-Cross, a library, and an empty block.
REFUSALS = "no block to insert opcode|no entry point|struct in block cannot be empty"
# It gives 0 for an operand of LocalSizeId that is a plain constant, here 2.
WRONG_SIZE = ("entry", "main", "id 3", "id 4", 0)


def run(*command: str | Path) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run(command, capture_output=True, check=False)


def glsl_type(name: str) -> str:
    if matrix := re.fullmatch(r"matrix<(\w+)x(\d), (\d)>", name):
        scalar, rows, columns = matrix.groups()
        return f"{GLSL[scalar][1]}mat{columns}" + ("" if rows == columns else f"x{rows}")
    scalar, _, count = name.partition("x")
    return (
        name if scalar not in GLSL else f"{GLSL[scalar][1]}vec{count}" if count else GLSL[scalar][0]
    )


def our_lengths(row: Row) -> Fact:
    return tuple("spec" if "specialized" in it else it["length"] for it in row.get("array", []))


def their_lengths(row: Row) -> Fact:
    pairs = zip(row.get("array", []), row.get("array_size_is_literal", []), strict=True)
    return tuple(length if is_literal else "spec" for length, is_literal in pairs)[::-1]


def our_members(owner: Fact, row: Row, ours: Row, seen: set[int]) -> Iterator[Fact]:
    if "pointee" in row and row["pointee"] not in seen:
        seen.add(row["pointee"])
        row = ours["pointees"][row["pointee"]]
    for index, it in enumerate(row.get("members", [])):
        path = (*owner, it["name"] or f"_m{index}")
        layout = it.get("array", [{}])[0].get("stride"), it.get("matrix_stride")
        shape = glsl_type(it["type"]), our_lengths(it), "row_major" in it.get("qualifiers", [])
        yield "member", path, it.get("offset"), *layout, *shape
        yield from our_members(path, it, ours, seen)


def their_members(owner: Fact, row: Row, theirs: Row, seen: set[str]) -> Iterator[Fact]:
    if row.get("physical_pointer"):
        if row["type"] in seen:
            return
        seen.add(row["type"])
    for it in theirs.get("types", {}).get(row["type"], {}).get("members", []):
        path = (*owner, it["name"])
        name = "struct" if it["type"].startswith("_") else it["type"]
        stride = it.get("array_stride") if "array" in it else None
        shape = (
            "pointer" if "physical_pointer" in it else name,
            their_lengths(it),
            "row_major" in it,
        )
        yield "member", path, it.get("offset"), stride, it.get("matrix_stride"), *shape
        yield from their_members(path, it, theirs, seen)


def our_image(image: Row) -> Fact:
    if image["dim"] not in DIMS:
        return ()
    shape = DIMS[image["dim"]] + "MS" * image["multisampled"] + "Array" * image["arrayed"]
    texel_format = image["format"].lower().replace("unknown", "")
    return image["texel"][0].replace("f", ""), shape, texel_format * (image["sampled"] == 2)


def their_image(row: Row) -> Fact:
    found = re.fullmatch(
        r"([iu]?)(?:64)?(?:sampler|texture|image)([123CB]\w+?)(Shadow)?", row["type"]
    )
    return (found[1], found[2], row.get("format", "").replace("_", "")) if found else ()


def our_facts(ours: Row) -> Iterator[Fact]:
    # SPIRV-Cross describes the first entry point. From SPIR-V 1.4 on, it leaves out the variables
    # that this entry point does not list.
    first = ours["entry_points"][0]
    for key in "bindings", "push_constants":
        listed = [ours[key][use["index"]] for use in first[key]]
        for it in listed if ours["spirv_version"] >= "1.4" else ours[key]:
            place = it.get("set"), it.get("binding"), it.get("descriptor_type")
            if key == "bindings":
                size = it.get("size") if "members" in it else None
                image = our_image(it["image"]) if "image" in it else ()
                access = tuple(q in it.get("qualifiers", []) for q in ("readonly", "writeonly"))
                if place[2] != "storage_buffer":
                    access = ()
                yield (
                    "binding",
                    place,
                    our_lengths(it),
                    size,
                    image,
                    access,
                    it.get("input_attachment_index"),
                )
            yield from our_members(place if key == "bindings" else (key,), it, ours, set())
    for key in "inputs", "outputs":
        for it in first[key]:
            if not any("builtin" in part for part in [it, *it.get("members", [])]):
                yield "variable", key, it.get("location"), glsl_type(it["type"]), our_lengths(it)
    for it in ours["specialization_constants"]:
        yield constant_fact(it["name"], it["spec_id"], glsl_type(it["type"]), it["default"])
    for it in ours["entry_points"]:
        size = it.get("workgroup_size", []) if it["stage"] == "compute" else []
        ids = it.get("workgroup_size_spec_ids", [])
        yield (
            "entry",
            it["name"],
            *(n if i is None else f"id {i}" for n, i in zip(size, ids, strict=False)),
        )


def their_facts(theirs: Row) -> Iterator[Fact]:
    for key, kinds in LISTS.items():
        for it in theirs.get(key, []):
            place = it.get("set"), it.get("binding"), kinds[it["type"].endswith("Buffer")]
            access = ("readonly" in it, "writeonly" in it) if key == "ssbos" else ()
            yield (
                "binding",
                place,
                their_lengths(it),
                it.get("block_size"),
                their_image(it),
                access,
                it.get("input_attachment_index"),
            )
            yield from their_members(place, it, theirs, set())
    for it in theirs.get("push_constants", []):
        yield from their_members(("push_constants",), it, theirs, set())
    for key in "inputs", "outputs":
        for it in theirs.get(key, []):
            name = "struct" if it["type"].startswith("_") else it["type"]
            yield "variable", key, it.get("location"), name, their_lengths(it)
    for it in theirs.get("specialization_constants", []):
        yield constant_fact(it["name"], it["id"], it["type"], it.get("default_value"))
    for it in theirs["entryPoints"]:
        pairs = zip(
            it.get("workgroup_size", []),
            it.get("workgroup_size_is_spec_constant_id", []),
            strict=True,
        )
        yield "entry", it["name"], *(f"id {n}" if is_id else n for n, is_id in pairs)


def constant_fact(name: str, spec_id: int, scalar: str, default: float | None) -> Fact:
    value = struct.pack("f", default) if scalar == "float" else default
    return "constant", spec_id, name, scalar, value


def compare(weft: str, row: Row, path: Path, scratch: Path) -> tuple[Counter[str], list[str]]:
    """The counts of what agreed, and the differences."""
    binary = path
    if not path.read_bytes().startswith(b"\x03\x02\x23\x07"):
        binary = scratch
        if run("spirv-as", "--target-env", "spv" + row["spirv"], path, "-o", binary).returncode:
            return Counter(["not assembled"]), [f"{path}: spirv-as"] * (row["tier"] != "invalid")
    done = run(weft, "reflect", binary)
    if done.returncode != 0:
        return Counter(), [done.stderr.decode()]
    reference = run("spirv-cross", binary, "--reflect")
    if reference.returncode != 0:
        said = reference.stderr.decode()
        return Counter(["refused by SPIRV-Cross"]), [] if re.search(REFUSALS, said) else [said]
    ours = Counter(our_facts(json.loads(done.stdout)))
    theirs = Counter(their_facts(json.loads(reference.stdout)))
    if path.name.startswith("local-size-id.asm.") and theirs.pop(WRONG_SIZE, 0):
        theirs[(*WRONG_SIZE[:-1], 2)] += 1
    differences = [f"{path}: only Weft has {fact}" for fact in ours - theirs]
    differences += [f"{path}: only SPIRV-Cross has {fact}" for fact in theirs - ours]
    return Counter(["module", *(fact[0] for fact in (ours & theirs).elements())]), differences


def main() -> int:
    weft, *manifests = sys.argv[1:]
    rows = [
        (row, Path(manifest).parent / row["path"])
        for manifest in manifests
        for row in csv.DictReader(Path(manifest).read_text().splitlines(), delimiter="\t")
    ]
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(4) as pool:
        results = list(
            pool.map(lambda n: compare(weft, *rows[n], Path(folder, f"{n}.spv")), range(len(rows)))
        )
    counts = sum((agreed for agreed, _ in results), Counter[str]())
    differences = [line for _, lines in results for line in lines]
    print(*differences, ", ".join(f"{kind}: {n}" for kind, n in sorted(counts.items())), sep="\n")
    return 1 if differences or counts["module"] < 0.9 * len(rows) else 0


if __name__ == "__main__":
    sys.exit(main())
