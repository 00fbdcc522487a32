"""Writes the generated parts of the bindings and the reference from tg.h, or checks them.

The module PART.py has `generate(api)`, which gives the text of each file by its path from the
repository's root. It raises GenerateError for a function that it can neither generate nor find
among those written by hand.
"""

import argparse
import importlib
import sys
from pathlib import Path

import header
from common import NOTICE, ROOT, GenerateError

PARTS = ("go", "java", "python", "rust", "reference")


def leftovers(files: dict[Path, str]) -> list[Path]:
    """Files that were once generated beside these, and no longer are."""
    folders = {path.parent for path in files}
    others = (path for folder in folders for path in folder.glob("*") if path not in files)
    return sorted(p for p in others if p.is_file() and NOTICE.encode() in p.read_bytes())


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 bindings/generate", description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; all by default")
    parser.add_argument("--check", action="store_true", help="write nothing; fail if stale")
    parser.add_argument("--header", type=Path, default=ROOT / "include/tg.h", help="another tg.h")
    parser.add_argument("--output", type=Path, default=ROOT, help="another root to write under")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)}: choose from {', '.join(PARTS)}")

    api = header.parse(arguments.header.resolve())
    files: dict[Path, str] = {}
    for part in arguments.parts or PARTS:
        generated = importlib.import_module(part).generate(api)
        files |= {arguments.output / path: text for path, text in generated.items()}
    changed = [p for p, text in files.items() if not p.is_file() or p.read_text() != text]

    if arguments.check:
        stale = changed + leftovers(files)
        for path in stale:
            print(f"{path} is stale: run python3 bindings/generate", file=sys.stderr)
        return 1 if stale else 0
    for path in changed:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(files[path])
    for path in leftovers(files):
        path.unlink()
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (GenerateError, OSError) as error:
        sys.exit(f"bindings/generate: {error}")
