"""The fenced blocks of README.md, SPEC.md and docs/."""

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
