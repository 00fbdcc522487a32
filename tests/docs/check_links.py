"""Fails if a link in the manual leads to no file or heading, or the README leaves out a page."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
README = ROOT / "README.md"
PAGES = [README, ROOT / "bindings/README.md", *sorted(ROOT.glob("docs/*.md"))]


def prose(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text())


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """Each link within the repository: its text, the file and the anchor."""
    for link in re.findall(r"\]\(([^\s):]+)\)", re.sub(r"`[^`]*`", "", prose(page))):
        path, _, anchor = link.partition("#")
        yield link, (page.parent / path).resolve() if path else page, anchor


def faults():
    known = {page: anchors(page) for page in PAGES}
    for page in PAGES:
        for link, target, anchor in links(page):
            if not target.exists() or (anchor and anchor not in known.get(target, ())):
                yield f"{page.relative_to(ROOT)}: {link} leads nowhere"
    listed = {README, *(target for _, target, _ in links(README))}
    for page in PAGES:
        if page not in listed:
            yield f"README.md has no link to {page.relative_to(ROOT)}"


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or None)
