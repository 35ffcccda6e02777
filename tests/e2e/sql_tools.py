"""Workflows of one `sql` tool, for the tests of that backend."""

import json

SECRET_URL = "${{ secrets.DATABASE_URL }}"


def write_flow(wf, query, args=None, url=SECRET_URL, step=None, **keys):
    """flow.yaml calls the tool `q` once, and outputs `result`. Its parameters take anything."""
    args = args or {}
    tool = {"name": "q", "risk": "read", "params": {name: {} for name in args}, **keys}
    flow = {
        "name": "flow",
        "secrets": ["DATABASE_URL"] if url == SECRET_URL else [],
        "tools": [tool | {"sql": {"url": url, "query": query}}],
        "steps": [{"id": "call", "tool": "q", "with": args, **(step or {})}],
        "outputs": {"result": "${{ steps.call.output }}"},
    }
    if tool["risk"] == "write":
        flow["allow"] = ["q"]
    wf.write("flow.yaml", json.dumps(flow, indent=1, ensure_ascii=False))
    return "flow.yaml"


def output(wf, *args, **keys):
    return wf(write_flow(wf, *args, **keys)).json["result"]


def row(wf, *args, **keys):
    (only,) = output(wf, *args, **keys)["rows"]
    return only


def failure(wf, *args, **keys):
    return wf(write_flow(wf, *args, **keys), "--json", code=1).steps["call"]["error"]
