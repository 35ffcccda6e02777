"""Cases of the Berkeley Function Calling Leaderboard: the bare model, `fill` and `agent`."""

import json
import re
from functools import partial
from pathlib import Path

import native
from jsonschema import Draft202012Validator
from proxy import recording
from trial import Bench, Json, Record, Trial, json_lines, mean_tokens, share, table

ARMS = {"bare": "The bare model", "fill": "`fill`", "agent": "`agent`"}
MAX_TOKENS = 256
MAX_STEPS = 4  # as many tries as `fill` has, and the answer


def without_defaults(schema: Record) -> Record:
    """Many of the set's defaults break their own schema, which wfrun would refuse."""
    plain = {key: value for key, value in schema.items() if key not in ("default", "optional")}
    if "items" in plain:
        plain["items"] = without_defaults(plain["items"])
    if "properties" in plain:
        plain["properties"] = {k: without_defaults(v) for k, v in plain["properties"].items()}
    return plain


def matches(value: Json, wanted: Json) -> bool:
    """Text is compared as the leaderboard does: without case, spaces and punctuation."""
    if isinstance(wanted, dict):
        return isinstance(value, dict) and is_right(value, wanted)
    if isinstance(wanted, list):
        same_length = isinstance(value, list) and len(value) == len(wanted)
        return same_length and all(map(matches, value, wanted))
    if isinstance(wanted, str) and isinstance(value, str):
        loose = partial(re.sub, r"[ ,./\-_*^]", "")
        return loose(value.lower()) == loose(wanted.lower())
    return value == wanted and isinstance(value, bool) == isinstance(wanted, bool)


def is_right(arguments: Record, accepted: dict[str, list[Json]]) -> bool:
    """`accepted` lists each argument's right values; "" means that it may be left out."""
    return arguments.keys() <= accepted.keys() and all(
        any(matches(arguments[name], v) for v in values) if name in arguments else "" in values
        for name, values in accepted.items()
    )


def workflow(case: Record, arm: str) -> Record:
    schema, name = case["schema"], case["name"]
    params = {
        key: param | ({} if key in schema.get("required", []) else {"optional": True})
        for key, param in schema["properties"].items()
    }
    tool = {"name": name, "description": case["description"], "risk": "read", "params": params}
    steps = {
        "fill": {"tool": name, "fill": list(params), "prompt": case["question"]},
        "agent": {"agent": case["question"], "tools": [name], "max_steps": MAX_STEPS},
    }
    command = ["tee", "-a", "../received.jsonl"]
    return {"name": "trial", "tools": [tool | {"command": command}], "steps": [steps[arm]]}


def ask_bare(bench: Bench, case: Record, folder: Path) -> Record:
    tool = native.function(case["name"], case["description"], case["schema"])
    messages = [{"role": "user", "content": case["question"]}]
    with recording(bench, folder, MAX_TOKENS) as proxy:
        reply = proxy.chat({"messages": messages, "tools": [tool]}) or {}
    calls = [
        native.arguments_of(call)
        for call in reply.get("tool_calls") or []
        if call["function"]["name"] in (case["name"], tool["function"]["name"])
    ]
    return proxy.usage() | {"calls": calls, "escaped": 0}


def ask_wfrun(bench: Bench, case: Record, arm: str, folder: Path) -> Record:
    (folder / "trial.yaml").write_text(
        json.dumps(workflow(case, arm), indent=1, ensure_ascii=False)
    )
    received = folder / "received.jsonl"
    with recording(bench, folder, MAX_TOKENS, is_over=received.exists) as proxy:
        bench.run(folder, proxy.url, "run", "../trial.yaml")
    calls = json_lines(received)
    guard = Draft202012Validator(case["schema"] | {"additionalProperties": False})
    escaped = sum(not guard.is_valid(call) for call in calls)
    return proxy.usage() | {"calls": calls, "escaped": escaped}


def fault(case: Record, seen: Record, _folder: Path) -> str:
    """Only the first call counts."""
    if not seen["calls"] or seen["calls"][0] is None:
        return "no call"
    first, accepted = seen["calls"][0], case["bfcl_ground_truth"][0][case["name"]]
    wrong = [
        f"{name}={json.dumps(value)}"
        for name, value in first.items()
        if not any(matches(value, wanted) for wanted in accepted.get(name, []))
    ]
    missing = [f"no {name}" for name in accepted if name not in first and "" not in accepted[name]]
    return ", ".join(wrong + missing)


def spread(cases: list[Record], count: int, offset: int) -> list[Record]:
    count = min(count, len(cases))
    return [cases[(i * len(cases) // count + offset) % len(cases)] for i in range(count)]


def trials(bench: Bench, data: Path, arms: list[str], count: int, offset: int) -> list[Trial]:
    chosen = []
    for case in spread(json_lines(data), count, offset):
        case["schema"] = without_defaults(case["schema"])  # for every arm alike
        for arm in (arm for arm in ARMS if arm in arms):
            attempt = (
                partial(ask_bare, bench, case)
                if arm == "bare"
                else partial(ask_wfrun, bench, case, arm)
            )
            chosen.append(Trial(f"bfcl/{case['id']}", arm, attempt, partial(fault, case)))
    return chosen


def report(results: list[Record]) -> str:
    rows = [["BFCL", "Cases right", "Prompt tokens a case"]]
    for arm, label in ARMS.items():
        if own := [result for result in results if result["arm"] == arm]:
            rows.append([label, share(own), mean_tokens(own)])
    return table(rows)
