"""Writes weft::code_digest(), a digest of the code that compiles shaders, for cache keys.

Usage: generate_code_digest.py OUTPUT DEPFILE PATH...

Each PATH is a file, or a folder of sources. The digest does not depend on where the checkout lies.
"""

import hashlib
import sys
from pathlib import Path

SOURCE_SUFFIXES = {".cpp", ".h", ".def", ".py", ".build"}


def sources_in(path: Path) -> list[Path]:
    if path.is_file():
        return [path]
    return sorted(file for file in path.rglob("*") if file.suffix in SOURCE_SUFFIXES)


def main() -> None:
    output, depfile, *paths = (Path(argument) for argument in sys.argv[1:])
    digest = hashlib.sha256()
    dependencies: list[str] = []
    for path in paths:
        for source in sources_in(path):
            digest.update(source.relative_to(path.parent).as_posix().encode())
            digest.update(hashlib.sha256(source.read_bytes()).digest())
            dependencies.append(source.as_posix().replace(" ", "\\ "))
    output.write_text(
        "#include <weft/cache.h>\n"
        f'std::string_view weft::code_digest() {{ return "{digest.hexdigest()[:32]}"; }}\n'
    )
    depfile.write_text(f"{output.as_posix()}: {' '.join(dependencies)}\n")


if __name__ == "__main__":
    main()
