"""What was measured. Each section is kept in a file, so that they can be run one at a time."""

import json
from dataclasses import asdict, dataclass, field

from settings import FILES, LIBTG, PEERS


@dataclass
class Row:
    name: str
    target: float | None = None  # for the ratio
    unit: str = "ms"
    values: dict[str, list[float]] = field(default_factory=dict)  # by side, one for each round
    faults: dict[str, str] = field(default_factory=dict)  # why a side has no value
    limit: float | None = None  # the least time that the machine allows
    rival: str | None = None  # the peer that the target names, if not the best one
    ceiling: float | None = None  # a target for libtg's own value

    def ratio(self, side: str = LIBTG) -> float | None:
        """The best peer's value over the side's."""
        rivals = [self.rival] if self.rival else PEERS.values()
        theirs = [min(self.values[name]) for name in rivals if name in self.values]
        return min(theirs) / min(self.values[side]) if theirs and side in self.values else None

    def meets_target(self) -> bool | None:
        if self.ceiling is not None:
            return min(self.values[LIBTG]) <= self.ceiling
        ratio = self.ratio()
        return None if self.target is None or ratio is None else ratio >= self.target

    def is_wrong(self) -> bool:
        return any(side not in PEERS.values() for side in self.faults)


@dataclass
class Section:
    name: str
    text: str  # the machine and the versions, or all that another program printed
    rows: list[Row] = field(default_factory=list)
    mean_target: float | None = None  # for the geometric mean of the ratios

    def save(self) -> None:
        (FILES / f"{self.name}.json").write_text(json.dumps(asdict(self), indent=1))


def kept_section(name: str) -> Section | None:
    path = FILES / f"{name}.json"
    if not path.exists():
        return None
    fields = json.loads(path.read_text())
    return Section(**fields | {"rows": [Row(**row) for row in fields["rows"]]})
