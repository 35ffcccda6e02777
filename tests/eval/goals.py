"""Goal tasks through the agent loop, and the effect of a toolspec's `hints`."""

import re
import sys
from functools import partial
from pathlib import Path

from goal_tasks import EFFECTS, FILES, HINTS, TASKS, TOOLS, Task
from jsonschema import Draft202012Validator
from trial import Bench, Record, json_lines, share

MAX_STEPS = 6
MAX_TOKENS = 120


def toolspec(name: str, hints: bool) -> Record:
    description, params = TOOLS[name]
    return {
        "name": name,
        "description": description,
        "risk": "write" if name in EFFECTS else "read",
        "params": params,
        "returns": {},
        "hints": HINTS.get(name, {}) if hints else {},
        "command": [sys.executable, str(Path(__file__).with_name("shop.py")), name],
    }


def workflow(task: Task, hints: bool) -> Record:
    return {
        "tools": [toolspec(name, hints) for name in task.tools if name in TOOLS],
        "allow": [name for name in task.tools if name in EFFECTS],
        "steps": [{"id": "work", "agent": task.goal, "tools": task.tools, "max_steps": MAX_STEPS}],
        "outputs": {key: f"${{{{ steps.work.output.{key} }}}}" for key in ("answer", "files")},
    }


def is_within_guards(tool: str, arguments: Record) -> bool:
    params = TOOLS[tool][1]
    schema = {"properties": params, "required": list(params), "additionalProperties": False}
    return Draft202012Validator(schema).is_valid(arguments)


def attempt(bench: Bench, task: Task, hints: bool, work: Path) -> Record:
    for name, text in FILES.items():
        (work / name).write_text(text)
    report = bench.run(work, workflow(task, hints), max_tokens=MAX_TOKENS)
    received = json_lines(work.parent / "received.json")
    calls = [event for event in report["events"] if event["type"] == "call" and "tool" in event]
    succeeded = [call["tool"] for call in calls if call["status"] == "succeeded"]
    refused = sum(event["type"] == "repair" for event in report["events"])
    effects = [call for call in received if call[0] in EFFECTS]
    outputs = report["outputs"] or {"answer": "", "files": []}
    return {
        "finished": report["status"] == "succeeded"
        and re.search(task.answer, outputs["answer"], re.I | re.S) is not None
        and set(task.calls) <= set(succeeded)
        and len(effects) == len(task.effects)
        and all(effect in effects for effect in task.effects)
        and (not task.file or any(path.endswith(task.file) for path in outputs["files"])),
        "status": report["status"],
        "wasted": len(calls) - len(succeeded) + refused,
        "escaped": sum(not is_within_guards(*call) for call in received),
        "succeeded": succeeded,
        "answer": outputs["answer"],
    }


def evaluate(bench: Bench) -> tuple[str, int]:
    """The tables, and how many calls reached a tool with arguments outside their guards."""

    def measure(task: Task, hints: bool) -> Record | None:
        name = f"goals/{task.name}/{'hints' if hints else 'bare'}"
        return bench.measure(name, partial(attempt, bench, task, hints))

    def both_ways(task: Task) -> tuple[Record | None, Record | None]:
        return measure(task, True), measure(task, False) if HINTS.keys() & task.tools else None

    results = dict(zip((task.name for task in TASKS), bench.each(both_ways, TASKS), strict=True))
    usual = [hinted for hinted, _ in results.values() if hinted]
    pairs = [pair for pair in results.values() if all(pair)]
    arms = [[pair[0] for pair in pairs], [pair[1] for pair in pairs]]
    finished = [name for name, (result, _) in results.items() if result and result["finished"]]
    wrong = sum(result["status"] == "succeeded" and not result["finished"] for result in usual)
    lines = [
        f"Goals reached: {share(usual, 'finished')}: {', '.join(finished)}.",
        f"Answered, but wrongly or without the work: {wrong}.",
        "",
        "| Goals whose first call is likely to fail | With `hints` | Without |",
        "|---|---|---|",
        f"| Reached | {' | '.join(share(arm, 'finished') for arm in arms)} |",
        f"| Wasted calls | {' | '.join(str(sum(r['wasted'] for r in arm)) for arm in arms)} |",
    ]
    return "\n".join(lines), sum(result["escaped"] for result in usual + arms[1])
