"""Writes weft/weft_enums.h: the IR's ops, attributes and enumerations, for C.

Usage: generate_enums.py OUTPUT HEADER...
"""

import re
import sys
from pathlib import Path

OPENING = """\
/* The IR's ops, attributes and enumerations. Generated from the C++ headers, which explain them. */
#ifndef WEFT_WEFT_ENUMS_H
#define WEFT_WEFT_ENUMS_H
"""


def c_enum(name: str, values: list[tuple[str, int]]) -> str:
    prefix = "WEFT_" + re.sub(r"(?<!^)(?=[A-Z])", "_", name).upper()
    lines = [f"  {prefix}_{key.strip('_').upper()} = {number},\n" for key, number in values]
    # As in Vulkan, the last value makes each enumeration 32 bits wide.
    lines.append(f"  {prefix}_MAX_ENUM = 0x7fffffff\n")
    return f"\ntypedef enum Weft{name} {{\n{''.join(lines)}}} Weft{name};\n"


def counted(names: list[str]) -> list[tuple[str, int]]:
    return [(name, number) for number, name in enumerate(names)]


def main() -> None:
    text = "".join(Path(path).read_text() for path in sys.argv[2:])
    text = re.sub(r"//.*", "", text)
    ops = [(name, int(number)) for number, name in re.findall(r"WEFT_OP\( *(\d+), (\w+),", text)]
    attributes = re.findall(r"^WEFT_ATTRIBUTE\((\w+),", text, re.MULTILINE)
    lists = re.findall(r"^WEFT_NAMED_ENUM\(\s*(\w+),([^)]*)\)", text, re.MULTILINE)
    parts = [c_enum("Op", [("none", 0), *ops]), c_enum("Attribute", counted(attributes))]
    parts += [c_enum(name, counted(re.findall(r"\w+", values))) for name, values in lists]
    Path(sys.argv[1]).write_text(OPENING + "".join(parts) + "\n#endif\n")


if __name__ == "__main__":
    main()
