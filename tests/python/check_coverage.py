"""Fails if a function of tg.h was neither called by the Python tests nor named by a C test.

Usage: check_coverage.py HEADER FOLDER_OF_RECORDED_CALLS FOLDER_OF_C_TESTS
"""

import re
import sys
from pathlib import Path


def code_of(path):
    """Without comments and strings, in which a name proves nothing."""
    return re.sub(r'/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\\n])*"', "", path.read_text(), flags=re.S)


def untested(header, calls, tests):
    declared = set(re.findall(r"\b(tg_\w+)\((?!\*)", code_of(header)))
    assert declared, f"{header} declares no function"
    called = {name for path in calls.iterdir() for name in path.read_text().split()}
    sources = (path for ending in ("c", "cpp") for path in tests.rglob(f"*.{ending}"))
    named = {name for path in sources for name in re.findall(r"\btg_\w+", code_of(path))}
    return sorted(declared - called - named)


if __name__ == "__main__":
    if missing := untested(*map(Path, sys.argv[1:])):
        sys.exit(f"these functions have no test: {', '.join(missing)}")
