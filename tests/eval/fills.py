"""Tool schemas of the Berkeley Function Calling Leaderboard through `fill`."""

import json
import re
from functools import partial
from pathlib import Path

from jsonschema import Draft202012Validator
from trial import Bench, Json, Record, json_lines, share

# Both arms send the same prompt.
ARMS = {
    "constrained": {"structured_output": "json_schema", "max_repairs": 2},
    "prompted": {"structured_output": "prompt", "max_repairs": 0},
}
MAX_TOKENS = 200


def without_defaults(schema: Record) -> Record:
    """Many of the set's defaults break their own schema, which wfrun would refuse."""
    plain = {key: value for key, value in schema.items() if key not in ("default", "optional")}
    if "items" in plain:
        plain["items"] = without_defaults(plain["items"])
    if "properties" in plain:
        plain["properties"] = {k: without_defaults(v) for k, v in plain["properties"].items()}
    return plain


def workflow(case: Record, max_repairs: int) -> Record:
    schema = without_defaults(case["schema"])
    params = {
        name: param | ({} if name in schema.get("required", []) else {"optional": True})
        for name, param in schema["properties"].items()
    }
    tool = {"name": case["name"], "description": case["description"], "risk": "read"}
    step = {"tool": case["name"], "fill": list(params), "prompt": case["question"]}
    return {
        "tools": [tool | {"params": params, "command": ["tee", "-a", "received.json"]}],
        "steps": [step | {"max_repairs": max_repairs}],
    }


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


def attempt(bench: Bench, case: Record, arm: str, work: Path) -> Record:
    report = bench.run(
        work,
        workflow(case, ARMS[arm]["max_repairs"]),
        structured_output=ARMS[arm]["structured_output"],
        max_tokens=MAX_TOKENS,
    )
    received = json_lines(work / "received.json")
    validator = Draft202012Validator(case["schema"] | {"additionalProperties": False})
    valid = [arguments for arguments in received if validator.is_valid(arguments)]
    accepted = case["bfcl_ground_truth"][0][case["name"]]
    return {
        "valid": bool(valid),
        "valid_at_once": bool(valid) and report["usage"]["model_calls"] == 1,
        "right": any(is_right(arguments, accepted) for arguments in valid),
        "escaped": len(received) - len(valid),
        "received": received,
    }


def evaluate(bench: Bench, data: Path) -> tuple[str, int]:
    """The table, and how many calls reached a tool with arguments outside their schema."""
    if not data.exists():
        return f"Skipped `fill`: there is no {data}.", 0

    def both_arms(case: Record) -> dict[str, Record | None]:
        name = f"fill/{case['id']}"
        return {a: bench.measure(f"{name}/{a}", partial(attempt, bench, case, a)) for a in ARMS}

    pairs = bench.each(both_arms, map(json.loads, data.read_text().splitlines()))
    results = {arm: [pair[arm] for pair in pairs if all(pair.values())] for arm in ARMS}
    lines = ["| Arguments | `fill` | The prompt alone |", "|---|---|---|"]
    labels = {"valid_at_once": "Valid in the first reply", "valid": "Valid", "right": "Right"}
    for field, label in labels.items():
        lines.append(f"| {label} | {' | '.join(share(results[arm], field) for arm in ARMS)} |")
    return "\n".join(lines), sum(result["escaped"] for arm in ARMS for result in results[arm])
