"""The digest in cache keys follows the sources, wherever they lie."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path


def digest(root: Path) -> str:
    command = [sys.executable, sys.argv[1], root / "digest.cpp", root / "digest.d", root / "lower"]
    subprocess.run(command, check=True)
    return (root / "digest.cpp").read_text()


with tempfile.TemporaryDirectory() as scratch:
    first, second = Path(scratch) / "first", Path(scratch) / "second"
    (first / "lower" / "opt").mkdir(parents=True)
    for name in ("pass.cpp", "pass.h", "rules.def"):
        (first / "lower" / "opt" / name).write_text("x")
    shutil.copytree(first, second)
    seen = {digest(first)}
    assert digest(second) in seen
    for source in (second / "lower" / "opt").iterdir():
        assert str(source) in (second / "digest.d").read_text()  # so that the build runs it again
        source.write_text("y")
        assert digest(second) not in seen, source
        seen.add(digest(second))
    assert len(seen) == 4
