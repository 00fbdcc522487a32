"""Each ratio beside its target, as a picture."""

from collections.abc import Iterable
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from report import mean_ratio
from results import Section

MET, MISSED = "#2b7bba", "#e08a2e"  # a pair that colour blindness keeps apart
ROW_INCHES = 0.27


def bars_of(sections: Iterable[Section]) -> list[tuple[str, float, float]]:
    """Names, ratios and targets."""
    bars = []
    for section in sections:
        if section.name in ("table", "onnx"):
            rows = section.rows
            bars += [(x.name, ratio, x.target) for x in rows if x.target and (ratio := x.ratio())]
        elif section.mean_target and (mean := mean_ratio(section)):
            name = f"geometric mean of {len(section.rows)} random cases, against PyTorch"
            bars.append((name, mean, section.mean_target))
    return bars


def draw(sections: Iterable[Section], path: Path) -> None:
    bars = bars_of(sections)
    if not bars:
        return
    names, ratios, targets = zip(*bars, strict=True)
    figure = Figure(figsize=(9, 1.2 + ROW_INCHES * len(bars)), layout="constrained")
    axes = figure.subplots()
    colours = [MET if ratio >= target else MISSED for _, ratio, target in bars]
    axes.barh(names, ratios, color=colours, height=0.7)
    marks = axes.scatter(targets, names, marker="|", s=220, color="black", label="target", zorder=3)
    for name, ratio, target in bars:
        axes.text(max(ratio, target), name, f"  {ratio:.2f}", va="center", fontsize=9)
    axes.axvline(1, color="grey", linewidth=0.8, linestyle=":")
    axes.set(xlim=(0, 1.12 * max(ratios + targets)), ylim=(len(bars) - 0.4, -0.6))
    axes.set_xlabel("the fastest peer's time over libtg's; above 1, libtg is faster")
    axes.spines[["top", "right"]].set_visible(False)
    key = [Patch(color=MET, label="met"), Patch(color=MISSED, label="missed"), marks]
    figure.legend(handles=key, loc="outside upper right", ncols=3, frameon=False)
    # Text stays text, and the same figures give the same file.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "libtg"}):
        figure.savefig(path, metadata={"Date": None})
