"""The names that programs hold as text, a line each: options, counters and the command's flags."""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "bindings/generate"))

import header  # noqa: E402


def read_header(root=ROOT):
    return header.parse(root / "include/tg.h")


def of_header(api):
    for function in api.functions:
        for option in function.options.keys if function.options else ():
            start = f"{function.name} {option.key}"
            default = f", by default {option.default}" if option.default else ""
            yield f"{start} takes {option.type}{' list' if option.is_list else ''}{default}"
            yield from (f"{start}={choice}" for choice in option.choices)
    for row in api.function("tg_counter").table:
        # The names end where two blanks start their meaning.
        yield from (f"tg_counter {name}" for name in re.findall(r"\w+", row.partition("  ")[0]))


def of_command(program):
    def help_lines(*words, heading):
        text = subprocess.check_output([program, *words, "--help"], text=True)
        return text.split(f"\n{heading}:\n")[1].split("\n\n")[0].splitlines()

    for command in (line.split()[0] for line in help_lines(heading="Commands")):
        for line in help_lines(command, heading="Options"):
            if flag := re.match(r"  (?:(-\w), )?(--[\w-]+)( \S)?", line):
                value = " VALUE" if flag[3] else ""
                yield from (f"tg {command} {name}{value}" for name in flag.group(1, 2) if name)


def breaks(before, now):
    return [f"gone or changed: {line}" for line in sorted(set(before) - set(now))]
