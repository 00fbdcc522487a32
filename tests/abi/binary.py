"""The C ABI, which abidiff compares with a baseline.

abidiff takes types from debug information. Compiling the library with that would take minutes, and
describe C++ types that no user sees. So the types come from a library of tg.h's functions with
empty bodies: the compiler holds the real definitions to the same declarations. The real library is
compared as well, for its symbols, their versions and its SONAME.
"""

import re
import subprocess

from names import ROOT

# The baseline then serves any 64-bit Linux, and names no folder.
PORTABLY = [
    *("--no-architecture", "--no-corpus-path", "--no-comp-dir-path", "--no-show-locs"),
    *("--no-elf-needed", "--no-parameter-names", "--short-locs", "--type-id-style", "hash"),
]


def build_declarations(api, library, folder, root=ROOT, compiler="g++"):
    """A library with these functions' types, and with the SONAME of `library`."""
    bodies = (f"{function.declaration} {{ __builtin_trap(); }}" for function in api.functions)
    source, built = folder / "declarations.cpp", folder / "declarations.so"
    # DLPack's is the only struct that crosses the boundary.
    source.write_text("\n".join(['#include "tg.h"', '#include "api/dlpack.h"', *bodies, ""]))
    headers = subprocess.check_output(["objdump", "-p", library], text=True)
    soname = re.search(r"SONAME +(\S+)", headers)[1]
    command = [compiler, "-std=c++20", "-g", "-shared", "-fPIC", "-nostdlib", "-o", built.name]
    command += [f"-I{root}/include", f"-I{root}/src", source.name, f"-Wl,-soname,{soname}"]
    subprocess.run(
        [*command, f"-Wl,--version-script={root}/cmake/exports.map"], cwd=folder, check=True
    )
    return built


def record(library, baseline):
    subprocess.run(["abidw", *PORTABLY, "--out-file", baseline, library], check=True)


def breaks(baseline, library):
    """abidiff's report, unless all that differs is added."""
    command = ["abidiff", "--no-architecture", "--no-added-syms", "--no-default-suppression"]
    done = subprocess.run([*command, baseline, library], capture_output=True, text=True)
    return [done.stdout + done.stderr] if done.returncode != 0 else []
