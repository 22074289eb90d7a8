"""Turns SPIRV-Headers' grammar into the rows that spirv/grammar.cpp and the reader include."""

import json
import sys
from pathlib import Path
from typing import Any

GROUPS = {
    "Capability": "capability",
    "ExecutionModel": "execution_model",
    "ExecutionMode": "execution_mode",
    "StorageClass": "storage_class",
    "Decoration": "decoration",
    "BuiltIn": "builtin",
    "Dim": "dim",
    "ImageFormat": "image_format",
    "ImageOperands": "image_operand",
    "GroupOperation": "group_operation",
}
ONE_WORD = ("Id", "LiteralInteger", "LiteralExtInstInteger", "StorageClass", "GroupOperation")
NEVER_CORE = 0xFFFFFFFF

Row = dict[str, Any]


def version_word(row: Row) -> int:
    version = row.get("version", "1.0")
    if version == "None":
        return NEVER_CORE
    major, minor = version.split(".")
    return int(major) << 16 | int(minor) << 8


def word_counts(instruction: Row) -> tuple[int, int]:
    """The least and the most words, the first included; 0 where there is no most."""
    operands = instruction.get("operands", [])
    least = 1 + sum("quantifier" not in operand for operand in operands)
    bounded = all(
        operand["kind"].startswith(ONE_WORD) and operand.get("quantifier") != "*"
        for operand in operands
    )
    return least, 1 + len(operands) if bounded else 0


def main() -> None:
    folder, output = Path(sys.argv[1]), Path(sys.argv[2])
    core = json.loads((folder / "spirv.core.grammar.json").read_text(encoding="utf-8"))
    glsl = json.loads((folder / "extinst.glsl.std.450.grammar.json").read_text(encoding="utf-8"))
    kinds = {kind["kind"]: kind.get("enumerants", []) for kind in core["operand_kinds"]}
    capabilities = {
        name: row["value"]
        for row in kinds["Capability"]
        for name in [row["enumerant"], *row.get("aliases", [])]
    }

    tables = {
        group: [(int(str(row["value"]), 0), row["enumerant"], row) for row in kinds[kind]]
        for kind, group in GROUPS.items()
    }
    for group, grammar in (("opcode", core), ("glsl", glsl)):
        tables[group] = [(row["opcode"], row["opname"], row) for row in grammar["instructions"]]

    lines = ["// Generated from SPIRV-Headers by generate_grammar.py.", "#ifdef WEFT_ENUMERANT"]
    for group, rows in sorted(tables.items()):
        for value, name, row in sorted(rows, key=lambda entry: entry[0]):
            extensions = " ".join(row.get("extensions", []))
            needs = ", ".join(str(capabilities[need]) for need in row.get("capabilities", []))
            lines.append(
                f'WEFT_ENUMERANT({group}, {value}U, "{name}", {version_word(row)}U, '
                f'"{extensions}", {len(row.get("capabilities", []))}, {needs})'
            )
    lines += ["#endif", "#ifdef WEFT_OPCODE"]
    for row in core["instructions"]:
        operand_kinds = [operand["kind"] for operand in row.get("operands", [])]
        has_type, has_result = "IdResultType" in operand_kinds, "IdResult" in operand_kinds
        least, most = word_counts(row)
        lines.append(f"WEFT_OPCODE({row['opcode']}, {has_type:d}, {has_result:d}, {least}, {most})")
    lines.append("#endif")
    output.write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
