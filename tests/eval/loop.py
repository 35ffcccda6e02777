"""The plain tool loop that `wfrun do` is compared with: native calls, and no help."""

import json
from pathlib import Path

import native
from proxy import Proxy
from trial import Bench, Json, Record

MAX_TURNS = 8
SYSTEM = "You are a helpful assistant. Use the tools to do what the user asks, then answer briefly."
WFRUN_KEYWORDS = ("advanced", "choices", "optional", "within")


def declare(spec: Record) -> Record:
    properties = {
        name: {key: value for key, value in param["schema"].items() if key not in WFRUN_KEYWORDS}
        for name, param in spec["params"].items()
    }
    required = [name for name, param in spec["params"].items() if param["required"]]
    schema = {"type": "object", "properties": properties, "required": required}
    return native.function(spec["name"], spec["description"], schema)


def leaves(work: Path, value: Json) -> bool:
    if isinstance(value, dict | list):
        return any(leaves(work, v) for v in (value.values() if isinstance(value, dict) else value))
    return isinstance(value, str) and (
        "\0" in value or not (work / value).resolve().is_relative_to(work)
    )


def call_tool(bench: Bench, folder: Path, url: str, spec: Record | None, call: Record) -> Record:
    arguments = native.arguments_of(call)
    if not spec or arguments is None:
        return {"error": "the arguments are no JSON object" if spec else "there is no such tool"}
    # `wfrun call` trusts its arguments, and these are a model's.
    paths = [name for name, p in spec["params"].items() if '"format": "path"' in json.dumps(p)]
    if leaves(folder / "work", [arguments.get(name) for name in paths]):
        return {"error": "a path must be inside the working folder"}
    flags = ["--import", "../tools.yaml", "--allow", "write", "--inputs", "-"]
    report = bench.command(folder, url, "call", spec["name"], *flags, stdin=json.dumps(arguments))
    if report.get("status") != "succeeded":
        error = report["error"] or {"message": "the call needs a person's approval"}
        return {"error": {key: error[key] for key in ("message", "hint") if error.get(key)}}
    return {"output": report["outputs"]["output"], "files": report["artifacts"]}


def run(bench: Bench, folder: Path, proxy: Proxy, goal: str, names: list[str]) -> Record:
    listed = bench.command(folder, proxy.url, "tools", "--import", "../tools.yaml")
    specs = {native.function_name(spec["name"]): spec for spec in listed if spec["name"] in names}
    tools = [declare(spec) for spec in specs.values()]
    messages: list[Record] = [
        {"role": "system", "content": SYSTEM},
        {"role": "user", "content": goal},
    ]
    files: list[str] = []
    for _ in range(MAX_TURNS):
        reply = proxy.chat({"messages": messages, "tools": tools})
        if not reply:
            break
        if not reply.get("tool_calls"):
            return {"status": "succeeded", "answer": reply.get("content") or "", "files": files}
        messages.append(reply)
        for call in reply["tool_calls"]:
            spec = specs.get(native.function_name(call["function"]["name"]))
            result = call_tool(bench, folder, proxy.url, spec, call)
            files += [file["path"] for file in result.get("files", [])]
            content = json.dumps(result.get("output", result), ensure_ascii=False)
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": content})
    return {"status": "unfinished", "answer": "", "files": files}
