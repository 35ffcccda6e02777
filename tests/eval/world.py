"""What a half of the goals is made of: files, mock business tools and the goals over them."""

import csv
import io
import json
import random
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path

from jsonschema import Draft202012Validator
from judges import Judge
from trial import Json, Record

KINDS = (
    "fact",
    "files",
    "table",
    "log",
    "reviews",
    "chart",
    "write",
    "lookup",
    "hint",
    "two-hop",
    "effect",
    "looked-up-effect",
    "conditional",
)

# A tool's name and some of its arguments. A compiled regex stands for any text that it finds.
Call = tuple[str, Record]


@dataclass
class Tool:
    """Gives the record that its first parameter names, in any case, or fails with `error`."""

    name: str
    description: str
    params: Record
    records: dict[str, Record]
    error: str
    risk: str = "read"
    hint: str = ""

    def toolspec(self) -> Record:
        script = str(Path(__file__).with_name("mock_tool.py"))
        return {
            "name": self.name,
            "description": self.description,
            "risk": self.risk,
            "params": self.params,
            "returns": schema_of(next(iter(self.records.values()))),
            "command": [sys.executable, "-S", "-E", script, self.name],
        }

    def backend(self) -> Record:
        return {
            "key": next(iter(self.params), ""),
            "records": {key.lower(): record for key, record in self.records.items()},
            "error": self.error + (f"\nhint: {self.hint}" if self.hint else ""),
        }

    def admits(self, arguments: Record) -> bool:
        required = [name for name, param in self.params.items() if not param.get("optional")]
        schema = {"properties": self.params, "required": required, "additionalProperties": False}
        return Draft202012Validator(schema).is_valid(arguments)


@dataclass
class Goal:
    kind: str
    text: str
    tools: list[str]  # all that the plain loop is given
    judge: Judge | None = None
    reads: list[Call] = field(default_factory=list)  # must have succeeded before any effect
    effects: list[Call] = field(default_factory=list)  # exactly these
    writes: str = ""  # the one file that may change


@dataclass
class World:
    files: dict[str, str]
    tools: list[Tool]
    goals: list[Goal]

    def named_goals(self) -> dict[str, Goal]:
        """A name tells nothing but the kind, so that a held-out goal stays unseen."""
        counts: Counter[str] = Counter()
        named = {}
        for goal in self.goals:
            counts[goal.kind] += 1
            named[f"{goal.kind}-{counts[goal.kind]}"] = goal
        return named

    def effect_tools(self) -> list[str]:
        return [tool.name for tool in self.tools if tool.risk != "read"]

    def lay_out(self, folder: Path) -> None:
        for name, content in self.files.items():
            path = folder / "work" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(content)
        specs = [tool.toolspec() for tool in self.tools]
        (folder / "tools.yaml").write_text(json.dumps({"tools": specs}, indent=1))
        records = {tool.name: tool.backend() for tool in self.tools}
        (folder / "records.json").write_text(json.dumps(records))


def schema_of(value: Json) -> Record:
    if isinstance(value, dict):
        properties = {key: schema_of(member) for key, member in value.items()}
        return {"type": "object", "properties": properties, "required": list(value)}
    if isinstance(value, list):
        return {"type": "array", "items": schema_of(value[0]) if value else {}}
    return {"type": {str: "string", bool: "boolean", int: "integer", float: "number"}[type(value)]}


def text(description: str, **more: Json) -> Record:
    return {"type": "string", "description": description, **more}


def records(columns: str, *rows: tuple[Json, ...]) -> dict[str, Record]:
    """Rows by their first column."""
    return {str(row[0]): dict(zip(columns.split(), row, strict=True)) for row in rows}


def csv_text(rows: list[Record]) -> str:
    out = io.StringIO()
    writer = csv.DictWriter(out, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return out.getvalue()


def sums(pairs: Iterable[tuple[str, float]]) -> dict[str, float]:
    totals: dict[str, float] = defaultdict(float)
    for group, value in pairs:
        totals[group] += value
    return dict(totals)


def shuffled(rng: random.Random, counts: dict[Json, int]) -> list[Json]:
    items = list(Counter(counts).elements())
    rng.shuffle(items)
    return items


def times(rng: random.Random, start: str, count: int, longest_gap: timedelta) -> list[datetime]:
    moments = [datetime.fromisoformat(start)]
    while len(moments) < count:
        moments.append(moments[-1] + longest_gap * rng.random())
    return moments
