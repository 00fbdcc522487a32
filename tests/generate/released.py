"""Fails if a binding has lost or changed a public declaration that was released.

A reworded comment in tg.h can change a generated signature, where abidiff sees nothing. Each file
in released/ lists one language's declarations, and --record adds the new ones at a release.
"""

import argparse
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from additions import ROOT

RELEASED = Path(__file__).with_name("released")


def sources(*patterns: str) -> Iterator[tuple[Path, str]]:
    """Each file's code, without its comments."""
    for path in sorted(path for pattern in patterns for path in ROOT.glob(f"bindings/{pattern}")):
        yield path, re.sub(r"(?m)(?:^|(?<= ))//.*$|/\*(?s:.*?)\*/", "", path.read_text())


def go() -> Iterator[str]:
    for path, code in sources("go/tg/*.go"):
        if path.name.endswith("_test.go"):
            continue
        functions = r"(?ms)^func (?:\((?:\w+ )?\*?([A-Z]\w*)\) )?([A-Z].*?) \{"
        for owner, declared in re.findall(functions, code):
            # An option's type widens as more functions take it.
            signature = declared.rpartition(" ")[0] if declared.startswith("With") else declared
            yield f"{owner or 'tg'}.{signature}"
        yield from re.findall(r"(?m)^(?:type|var|const) [A-Z]\w*", code)
        yield from re.findall(r"(?m)^\t[A-Z]\w* +\w+ += .*", code)
    lists = (ROOT / "bindings/go/tg/option_types_gen.go").read_text()
    for listed, name in re.findall(r"((?://.*\n)+)type (\w+) interface", lists):
        yield from (f"{name}: {option}" for option in re.findall(r"- \[(\w+)\]:", listed))


def java() -> Iterator[str]:
    for path, code in sources("java/src/main/java/**/*.java", "java/src/generated/**/*.java"):
        if re.search(r"(?m)^public ", code):
            declared = re.findall(r"(?m)^ *public ([^{;]*)", code)
            constants = re.findall(r"(?m)^ +([A-Z][A-Z\d_]*)\(.*\)[,;]$", code)
            yield from (f"{path.stem}: {text}" for text in declared + constants)


def rust() -> Iterator[str]:
    function = r"((?:unsafe )?fn (?:[^{;]|; \w\])*)"  # a semicolon may be an array's
    # An impl, an enum or a trait, or the macro that declares an object, a builder or a choice.
    block = r"(?ms)^(impl|pub enum|pub trait|object!|options!|choice!) ([^{]*)\{(\}|.*?^\})"
    for _, code in sources("rust/tg/src/**/*.rs"):
        hidden = re.findall(r"(?:pub\(crate\) struct|  pub trait) (\w+)", code)
        yield from (f"tg: {text}" for text in re.findall(rf"(?m)^pub {function}", code))
        for kind, head, body in re.findall(block, code):
            name = head.partition(":")[0] if kind == "pub trait" else head
            name = name.strip() or re.findall(r"(?m)^ {4}([A-Z]\w*)", body)[0]
            if set(re.findall(r"\w+", name)) & set(hidden):
                continue
            start = "    " if kind == "pub trait" else "    pub "
            members = re.findall(rf"(?m)^{start}{function}", body)
            members += re.findall(r"(?m)^ +(\w+(?:\(.*\))? = .*),$", body)
            yield f"{kind} {name}"
            yield from (f"{name}: {member}" for member in members)


LANGUAGES = {"go": go, "java": java, "rust": rust}


def on_one_line(text: str) -> str:
    """The same however a formatter has folded it, and whether Rust's body changes an argument."""
    text = re.sub(r"(?<![*&])\bmut ", "", text)
    return re.sub(r",? \)", ")", " ".join(text.split()).replace("( ", "("))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("language", choices=LANGUAGES)
    parser.add_argument("--record", action="store_true", help="add the new declarations")
    arguments = parser.parse_args()
    path = RELEASED / f"{arguments.language}.txt"
    present = set(map(on_one_line, LANGUAGES[arguments.language]()))
    lost = sorted(set(path.read_text().splitlines()) - present)
    for line in lost:
        print(f"{path.relative_to(ROOT)}: this is gone or has changed: {line}", file=sys.stderr)
    if arguments.record and not lost:
        path.write_text("".join(f"{line}\n" for line in sorted(present)))
    return 1 if lost else 0


if __name__ == "__main__":
    sys.exit(main())
