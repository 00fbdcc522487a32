"""Sections as Markdown, and their places in docs/performance.md."""

import re
import statistics
from collections.abc import Iterable

from results import Row, Section
from settings import LIBTG, PEERS, SOURCES, TUNED

PAGE = SOURCES.parent / "docs" / "performance.md"
CHART = PAGE.with_suffix(".svg")
# Of a section with more rows than this, the page lists only as many of the slowest.
MOST_ROWS = 20


def number(value: float) -> str:
    """Three significant digits, without an exponent."""
    return f"{float(f'{value:.3g}'):f}".rstrip("0").rstrip(".")


def ratio_text(ratio: float | None, met: bool | None = None) -> str:
    return "" if ratio is None else f"{ratio:.2f}" + " (missed)" * (met is False)


def value_cell(row: Row, side: str) -> str:
    if side not in row.values:
        return row.faults.get(side, "").replace("|", "/")
    values = row.values[side]
    spread = f" +{max(values) / min(values) - 1:.0%}" if len(values) > 1 else ""
    return number(min(values)) + spread


def target_cell(row: Row) -> str:
    if row.ceiling is not None:
        return f"at most {number(row.ceiling)} {row.unit}"
    return "" if row.target is None else number(row.target) + f" of {row.rival}" * bool(row.rival)


def cells_of(row: Row) -> dict[str, str]:
    return {
        "workload": row.name,
        "unit": row.unit,
        **{side: value_cell(row, side) for side in (LIBTG, TUNED, *PEERS.values())},
        "limit": number(row.limit) if row.limit else "",
        "ratio": ratio_text(row.ratio(), row.meets_target()),
        "tuned ratio": ratio_text(row.ratio(TUNED)),
        "target": target_cell(row),
    }


def progress_line(row: Row) -> str:
    name, _, *cells = cells_of(row).items()
    return f"{name[1]}: " + ", ".join(f"{heading} {cell}" for heading, cell in cells if cell)


def table(rows: list[Row]) -> str:
    """Without the columns that would be empty."""
    cells = [cells_of(row) for row in rows]
    headings = [heading for heading in cells[0] if any(each[heading] for each in cells)]
    if all(row.unit == "ms" for row in rows):
        headings.remove("unit")
    lines = [headings, ["---"] + ["---:"] * (len(headings) - 1)]
    lines += [[each[heading] for heading in headings] for each in cells]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def mean_ratio(section: Section) -> float | None:
    ratios = [ratio for row in section.rows if (ratio := row.ratio())]
    return statistics.geometric_mean(ratios) if ratios and section.mean_target else None


def markdown(section: Section, most_rows: int | None = None) -> str:
    parts, rows = [section.text], section.rows
    if section.mean_target and (mean := mean_ratio(section)):
        parts.append(
            f"The geometric mean of the {len(rows)} ratios is "
            f"{ratio_text(mean, mean >= section.mean_target)}, and its target "
            f"{section.mean_target}. Rows below their own target: "
            f"{sum(not row.meets_target() for row in rows)}."
        )
    if most_rows and len(rows) > most_rows:
        rows = sorted(rows, key=lambda row: row.ratio() or 0)[:most_rows]
        parts.append(f"The {most_rows} lowest:")
    return "\n\n".join([*parts, table(rows)] if rows else parts)


def write_page(sections: Iterable[Section]) -> None:
    """Replaces what stands between <!-- bench NAME --> and <!-- end -->."""
    page = PAGE.read_text()
    for section in sections:
        place = re.search(rf"<!-- bench {section.name} -->\n(.*?)<!-- end -->", page, re.DOTALL)
        if place is None:
            raise SystemExit(f"error: {PAGE} has no place for the section {section.name}")
        page = f"{page[: place.start(1)]}{markdown(section, MOST_ROWS)}\n{page[place.end(1) :]}"
    PAGE.write_text(page)
