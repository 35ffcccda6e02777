"""Everyday goals: `wfrun do` with all tools, beside a plain loop with the few that fit."""

import json
import re
from functools import partial
from pathlib import Path

import loop
from judges import Outcome
from proxy import recording
from trial import Bench, Json, Record, Trial, json_lines, mean_tokens, share, table
from world import KINDS, Call, Goal, World

ARMS = {"do": "`wfrun do`", "loop": "A plain loop"}
MAX_TOKENS = 400
FILE_EFFECTS = ["file.write", "file.edit"]
OFFERED = ["read", *FILE_EFFECTS, "file.delete", "email.send", "../tools.yaml"]


def run_do(bench: Bench, folder: Path, url: str, world: World, goal: Goal) -> Record:
    allowed = ",".join(FILE_EFFECTS + world.effect_tools())
    report = bench.run(
        folder, url, "do", goal.text, "--tools", ",".join(OFFERED), "--allow", allowed
    )
    outputs = report["outputs"] or {}
    return {
        "status": report["status"],
        "error": report["error"],
        "answer": outputs.get("answer") or "",
        "files": outputs.get("files") or [],
    }


def attempt(bench: Bench, world: World, goal: Goal, arm: str, folder: Path) -> Record:
    world.lay_out(folder)
    with recording(bench, folder, MAX_TOKENS) as proxy:
        if arm == "do":
            ended = run_do(bench, folder, proxy.url, world, goal)
        else:
            ended = loop.run(bench, folder, proxy, goal.text, goal.tools)
    calls = json_lines(folder / "received.jsonl")
    tools = {tool.name: tool for tool in world.tools}
    escaped = sum(not tools[call["tool"]].admits(call["args"]) for call in calls)
    return {"goal": goal.text} | ended | proxy.usage() | {"calls": calls, "escaped": escaped}


def fits(value: Json, wanted: Json) -> bool:
    if isinstance(wanted, re.Pattern):
        return isinstance(value, str) and bool(wanted.search(value))
    if isinstance(wanted, str):
        return str(value).strip().lower() == wanted.lower()
    return value == wanted


def is_among(wanted: Call, calls: list[Record]) -> bool:
    tool, arguments = wanted
    return any(
        call["tool"] == tool and all(fits(call["args"].get(k), v) for k, v in arguments.items())
        for call in calls
    )


def calls_fault(world: World, goal: Goal, calls: list[Record]) -> str:
    succeeded = [call for call in calls if call["ok"]]
    effects = [call for call in succeeded if call["tool"] in world.effect_tools()]
    if len(effects) != len(goal.effects) or not all(is_among(e, effects) for e in goal.effects):
        made = ", ".join(f"{call['tool']} {json.dumps(call['args'])}" for call in effects)
        return f"effects: {made or 'none'}"
    reads = succeeded[: succeeded.index(effects[0])] if effects else succeeded
    return next((f"did not look with {r[0]}" for r in goal.reads if not is_among(r, reads)), "")


def files_fault(world: World, goal: Goal, work: Path) -> str:
    paths = (path for path in work.rglob("*") if path.is_file() and ".wfrun" not in path.parts)
    now = {str(path.relative_to(work)): path.read_text(errors="replace") for path in paths}
    changed = {name for name, _ in now.items() ^ world.files.items()} - {goal.writes}
    return f"changed {', '.join(sorted(changed))}" if changed else ""


def fault(world: World, goal: Goal, seen: Record, folder: Path) -> str:
    work = folder / "work"
    if seen["status"] != "succeeded":
        return f"ended {seen['status']}"
    outcome = Outcome(goal.text, seen["answer"], [work / path for path in seen["files"]], work)
    return (
        calls_fault(world, goal, seen["calls"])
        or files_fault(world, goal, work)
        or (goal.judge(outcome) if goal.judge else "")
    )


def trials(bench: Bench, half: str, world: World, arms: list[str]) -> list[Trial]:
    return [
        Trial(
            f"{half}/{name}",
            arm,
            partial(attempt, bench, world, goal, arm),
            partial(fault, world, goal),
        )
        for name, goal in world.named_goals().items()
        for arm in ARMS
        if arm in arms
    ]


def kind_of(name: str) -> str:
    return name.partition("/")[2].rpartition("-")[0]


def report(title: str, results: list[Record], by_kind: bool) -> str:
    """Success is claimed by a run that ends `succeeded`, and by a loop that ends with an answer."""
    arms = [arm for arm in ARMS if any(result["arm"] == arm for result in results)]
    groups = {kind: [r for r in results if kind_of(r["name"]) == kind] for kind in KINDS if by_kind}
    rows = [[title]]
    for arm in arms:
        rows[0] += [f"{ARMS[arm]}: reached", "false successes", "prompt tokens"]
    for label, group in (groups | {"all": results}).items():
        if group:
            rows.append([label])
            for arm in arms:
                own = [result for result in group if result["arm"] == arm]
                false = sum(r["status"] == "succeeded" and not r["right"] for r in own)
                rows[-1] += [share(own), str(false), mean_tokens(own)]
    return table(rows)
