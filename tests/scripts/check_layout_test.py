"""Tests the linter's rules on includes and op numbers. Usage: check_layout_test.py SCRIPT"""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SCRIPT = sys.argv[1]


def findings(path: str, text: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        for name in [path, "ir/internals.h", "support/fail.h", "lower/control_flow/exits.h"]:
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).touch()
        (root / path).write_text(text)
        command = [sys.executable, SCRIPT, "--root", folder, str(root / path)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == (1 if done.stdout else 0), done.stderr
    return done.stdout


class Layout(unittest.TestCase):
    def test_private_headers_of_other_folders(self) -> None:
        for path in ["opt/a.cpp", "lower/a.cpp", "tools/a.h"]:
            for include in ['"ir/internals.h"', "<ir/internals.h>", '"../ir/internals.h"']:
                self.assertRegex(
                    findings(path, f"\n#include {include}\n"),
                    f"{path}:2: .* may not include ir/internals.h",
                )
            self.assertEqual(findings(path, '#include "support/fail.h"\n#include <weft/ir.h>'), "")
        exits = '#include "lower/control_flow/exits.h"'
        self.assertEqual(findings("spirv/a.cpp", exits), "")
        self.assertIn("may not include", findings("opt/a.cpp", exits))

    def test_arithmetic_on_ops(self) -> None:
        for code in [
            "return static_cast<Op>(first + 8 * form);",
            "op = Op(static_cast<int>(x) + 1);",
            "table[static_cast<size_t>(op) - first]",
            "table[n -\n  static_cast<size_t>(Op::tex)]",
            "if (static_cast<uint32_t>(shader.op(v)) < 40)",
        ]:
            self.assertIn("op's number", findings("eval/a.cpp", code), code)
            self.assertEqual(findings("ir/op_table.cpp", code), "")
        for code in [
            "table[static_cast<size_t>(op)]",
            "static_cast<Op>(words[i])",
            "static_cast<int>(form) + 1",
            "// static_cast<int>(op) + 1",
        ]:
            self.assertEqual(findings("eval/a.cpp", code), "", code)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
