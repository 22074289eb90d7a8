"""Turns SPIRV-Headers' grammar into the rows that reflection needs beyond those of grammar.inc."""

import json
import sys
from pathlib import Path
from typing import Any

ID_LISTS = ("IdRef", "PairIdRefIdRef")
MASK_BITS = 32


def id_words(operands: list[dict[str, Any]], unsized: set[str]) -> int:
    """Bit i says that word i refers to an id. The highest bit also stands for all later words."""
    mask = 0
    for word, operand in enumerate(operands, 1):
        if operand.get("quantifier") == "*" and operand["kind"] in ID_LISTS:
            return mask | (1 << MASK_BITS) - (1 << word)
        if operand["kind"] in unsized or operand.get("quantifier") == "*":
            break
        if operand["kind"] == "IdRef":
            mask |= 1 << word
    return mask


def main() -> None:
    folder, output = Path(sys.argv[1]), Path(sys.argv[2])
    core = json.loads((folder / "spirv.core.grammar.json").read_text(encoding="utf-8"))
    kinds = {kind["kind"]: kind.get("enumerants", []) for kind in core["operand_kinds"]}
    # The position of what follows one of these depends on its value.
    unsized = {"LiteralString", "LiteralContextDependentNumber"} | {
        name for name, rows in kinds.items() if any("parameters" in row for row in rows)
    }

    lines = ["// Generated from SPIRV-Headers by generate_tables.py.", "#ifdef WEFT_SHAPE"]
    for row in sorted(core["instructions"], key=lambda row: int(row["opcode"])):
        operands = row.get("operands", [])
        starts_with_result = bool(operands) and operands[0]["kind"] == "IdResult"
        is_type = starts_with_result and row["opname"].startswith("OpType")
        mask = id_words(operands, unsized)
        lines.append(f"WEFT_SHAPE({row['opcode']}, {is_type:d}, {mask:#x}U)")
    lines += ["#endif", "#ifdef WEFT_LANGUAGE"]
    for row in kinds["SourceLanguage"]:
        lines.append(f'WEFT_LANGUAGE({row["value"]}, "{row["enumerant"]}")')
    lines.append("#endif")
    output.write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
