"""Fails if a build lacks something that the last release had, or has changed it.

Usage: check.py BUILD_FOLDER SCRATCH_FOLDER [--record]

With --record it writes the baselines beside this file instead, as a release does.
"""

import sys
from pathlib import Path

import binary
import names
import python_names

HERE = Path(__file__).parent
LIBRARY, NAMES, PYTHON = HERE / "libtg.abi", HERE / "names.txt", HERE / "python.txt"


def main(build, scratch, *flags):
    build, scratch = Path(build), Path(scratch)
    api = names.read_header()
    library = build / "bin/libtg.so"
    declarations = binary.build_declarations(api, library, scratch)
    listed = [*names.of_header(api), *names.of_command(build / "bin/tg")]
    sys.path.insert(0, str(build / "python"))
    in_python = python_names.of_package("libtg")

    if flags == ("--record",):
        binary.record(declarations, LIBRARY)
        NAMES.write_text("".join(f"{line}\n" for line in listed))
        PYTHON.write_text("".join(f"{line}\n" for line in in_python))
    breaks = [
        *binary.breaks(LIBRARY, declarations),
        *binary.breaks(LIBRARY, library),
        *names.breaks(NAMES.read_text().splitlines(), listed),
        *python_names.breaks(PYTHON.read_text().splitlines(), in_python),
    ]
    if breaks:
        sys.exit("\n".join([*breaks, "These would break programs: see docs/compatibility.md."]))
    print(f"kept: {len(api.functions)} functions, {len(listed)} names, {len(in_python)} in Python")


if __name__ == "__main__":
    main(*sys.argv[1:])
