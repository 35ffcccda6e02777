"""The fenced blocks, links and headings of README.md, SPEC.md and docs/."""

import re
import textwrap
from dataclasses import dataclass

from places import ROOT

PAGES = [ROOT / "README.md", ROOT / "SPEC.md", *sorted((ROOT / "docs").rglob("*.md"))]
FENCED = re.compile(r"^ *(```+|~~~+) *(\w*)[^\n]*\n(.*?)^ *\1 *$", re.M | re.S)


@dataclass
class Block:
    language: str
    text: str
    line: int
    lead: str  # the prose since the block before it


def blocks(page):
    text, found, end = page.read_text(), [], 0
    for match in FENCED.finditer(text):
        line = text.count("\n", 0, match.start()) + 1
        lead = text[end : match.start()]
        found.append(Block(match[2].lower(), textwrap.dedent(match[3]), line, lead))
        end = match.end()
    return found


def prose(page):
    return FENCED.sub("", page.read_text())


def links(page):
    """The targets that lie in the repository."""
    targets = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page)))
    return [target for target in targets if not re.match(r"\w+:", target)]


def anchors(page):
    """As GitHub spells them, for the first heading of each name."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
