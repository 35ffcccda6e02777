"""A server compiles a workflow once for each version of its files."""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from places import SANITIZED

SAY = "{name: %s, risk: read, command: [echo, %s]}"
SAYING = """
    import: [%s]
    steps: [{id: say, tool: say}]
    outputs: {said: "${{ steps.say.output }}"}
"""
# Each of these skills brings several built-in tools, so it compiles to some megabytes.
LARGE = """
    description: Version %d.
    steps:
      - {id: all, when: "${{ false }}", agent: Look., fallback: none,
         tools: [log-report, sales-report, opinion-report]}
      - {id: hold, tool: ledger.read, with: {line: held}}
"""
measures_memory = pytest.mark.skipif(SANITIZED, reason="the sanitizer keeps freed memory")


def listed(client):
    return {flow["name"]: flow for flow in client.get("/v1/workflows").json["workflows"]}


def said(client, workflow="saying"):
    return client.settled(client.start(workflow))["outputs"]["said"]


def at_once(count, function):
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(lambda _: function(), range(count)))


def add_mcp_workflow(wf, description="First."):
    """Each compile starts its MCP server, which adds a line to flows/starts.txt."""
    script = Path(__file__).with_name("mcp_scripted.py").read_text()
    if not wf.exists("flows/box.py"):
        wf.write("flows/box.py", script)
    flow = {
        "name": "boxed",
        "description": description,
        "mcp": {"box": {"command": [sys.executable, "-S", str(wf.dir / "flows/box.py"), "modern"]}},
        "steps": [{"tool": "box.note", "with": {"text": "hi"}}],
    }
    wf.write("flows/boxed.yaml", json.dumps(flow))


@measures_memory
def test_twenty_lists_of_a_hundred_large_workflows_at_once_take_little_memory(service):
    for number in range(100):
        service.add(f"large{number}", LARGE % 0)
    client = service.start()
    lists = at_once(20, lambda: listed(client))
    assert all(one == lists[0] for one in lists)
    assert sum("error" not in flow for flow in lists[0].values()) == 102
    for name in ("large0", "large99"):  # the first is no longer among the programs that are kept
        client.settled(client.start(name))
    assert service.usage()["peak_mb"] < 150


def test_those_who_ask_at_once_see_each_version_and_start_no_mcp_server(wf, service):
    add_mcp_workflow(wf)
    client = service.start()
    at_once(10, lambda: listed(client))
    add_mcp_workflow(wf, "Second.")
    assert set(at_once(10, lambda: listed(client)["boxed"]["description"])) == {"Second."}
    assert listed(client)["boxed"]["tools"] == [{"name": "box.note", "risk": "write"}]
    assert not wf.exists("flows/starts.txt")


def test_a_new_run_sees_what_an_mcp_server_now_has(wf, service):
    add_mcp_workflow(wf)
    client = service.start()
    client.waiting("boxed")
    wf.edit("flows/box.py", '"name": "note"', '"name": "memo"')
    refusal = client.post("/v1/runs", {"workflow": "boxed"}, 500)
    assert "box.note" in refusal.json["diagnostics"][0]["message"]
    wf.edit("flows/box.py", '"name": "memo"', '"name": "note"')
    assert "error" not in listed(client)["boxed"]
    client.waiting("boxed")


def test_an_edit_of_an_import_counts_at_once_even_with_its_old_size_and_time(wf, service):
    path = wf.write("flows/lib/say.yaml", SAY % ("say", "one"))
    service.add("saying", SAYING % "lib/say.yaml")
    client = service.start()
    assert said(client) == "one"
    before = path.stat()
    wf.edit("flows/lib/say.yaml", "one", "two")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert said(client) == "two"


def test_files_that_come_and_go_count_at_once(wf, service):
    service.add("saying", SAYING % "lib")
    client = service.start()
    assert "error" in listed(client)["saying"]
    wf.write("flows/lib/other.yaml", SAY % ("other", "none"))
    assert "say" in listed(client)["saying"]["error"]["message"]
    wf.write("flows/lib/say.yaml", SAY % ("say", "one"))
    assert said(client) == "one"
    wf.write("flows/lib/twin.yaml", SAY % ("say", "two"))
    assert "error" in listed(client)["saying"]
    wf.remove("flows/lib/say.yaml")
    assert said(client) == "two"
    wf.remove("flows/saying.yaml")
    assert "saying" not in listed(client)
    client.post("/v1/runs", {"workflow": "saying"}, 404)


def test_active_and_queued_runs_keep_their_versions(wf, service):
    text = """
        steps: [{tool: ledger.read, with: {line: a}}]
        outputs: {version: %d}
    """
    client = service.start("--max-active=1")
    wf.write(service.path("a.hold"))
    runs = []
    for version in (0, 1, 1, 2, 0):
        service.add("flow", text % version)
        runs.append(client.start("flow"))
    service.release("a")
    assert [client.settled(run)["outputs"]["version"] for run in runs] == [0, 1, 1, 2, 0]


@measures_memory
def test_old_versions_are_released(service):
    client = service.start()
    for version in range(40):
        service.add("large", LARGE % version)
        client.settled(client.start("large"))
    assert service.usage()["peak_mb"] < 120  # all 40 would take over 600
