"""Times libtg beside its peers, and writes the tables and the chart of docs/performance.md."""

import argparse
import gc
import sys
from collections.abc import Callable, Iterable

import report
from results import kept_section
from settings import PEERS, Settings, prepare_environment

ON_THE_CPU = ["table", "onnx", "mixed", "startup", "decoding", "scaling"]
MEASURED = [*ON_THE_CPU, "device"]


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError
    return int(text)


def some_of(choices: Iterable[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        if unknown := [word for word in text.split(",") if word not in choices]:
            raise argparse.ArgumentTypeError(f"'{unknown[0]}' is none of {', '.join(choices)}")
        return text.split(",")

    return parse


def parse_arguments() -> tuple[Settings, list[str]]:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    add = parser.add_argument
    add("word", nargs="*", help="run only the rows whose names hold one of these")
    add(
        "--sections",
        type=some_of([*MEASURED, "page"]),
        help=f"some of {','.join(MEASURED)}; and page, which writes the kept results to the docs",
    )
    add("--peers", type=some_of(PEERS), default=list(PEERS), help=f"some of {','.join(PEERS)}")
    add("--rounds", type=positive, help="turns for each side")
    add("--beam", type=positive, default=0, help="add a column for libtg tuned with this width")
    add("--device", default="CPU", help="such as CUDA, for the section device")
    add("--mixed", type=positive, metavar="N", help=f"run N random cases, not {Settings.cases}")
    add("--seed", type=int, default=0, help="of those cases (%(default)s)")
    options = parser.parse_intermixed_args()
    settings = Settings(
        words=tuple(options.word),
        peers=tuple(PEERS[name] for name in options.peers),
        rounds=options.rounds,
        beam=options.beam,
        device=options.device,
        cases=options.mixed or Settings.cases,
        seed=options.seed,
    )
    if settings.device != "CPU":
        if set(options.sections or ()) & set(ON_THE_CPU):
            parser.error("with --device, the sections are device and page")
        usual = ["device"]
    elif options.mixed:
        usual = ["mixed"]
    else:
        usual = [*ON_THE_CPU, "page"] if is_whole(settings) else ["table"]
    return settings, options.sections or usual


def is_whole(settings: Settings) -> bool:
    """Only the results of a section with all its rows and peers are kept for the page."""
    usual_cases = (settings.cases, settings.seed) == (Settings.cases, Settings.seed)
    return not settings.words and len(set(settings.peers)) == len(PEERS) and usual_cases


def run_sections(names: list[str], settings: Settings) -> bool:
    """Whether all of libtg's results were right."""
    from sections import SECTIONS
    from sides import prepare_pytorch

    prepare_pytorch()
    gc.disable()
    sections = []
    for name in names:
        section = SECTIONS[name](settings)
        if section.rows or (section.text and not settings.words):
            print(f"## {name}\n\n{report.markdown(section)}\n", flush=True)
            sections.append(section)
        if is_whole(settings):
            section.save()
    if not sections:
        sys.exit(f"error: no row of the sections {', '.join(names)} matches")
    return not any(row.is_wrong() for section in sections for row in section.rows)


def write_page() -> None:
    import chart

    sections = [section for name in MEASURED if (section := kept_section(name))]
    if not sections:
        sys.exit("error: no results are kept yet: run a whole section first")
    report.write_page(sections)
    chart.draw(sections, report.CHART)
    print(f"Wrote {report.PAGE} and {report.CHART.name}", file=sys.stderr)


def main() -> int:
    settings, names = parse_arguments()
    prepare_environment()
    measured = [name for name in names if name != "page"]
    right = not measured or run_sections(measured, settings)
    if "page" in names:
        write_page()
    return 0 if right else 1


if __name__ == "__main__":
    sys.exit(main())
