"""Whatever only looks at a workflow starts no MCP server, and sends none a secret."""

import json

import pytest
from servers import Call
from test_mcp_client import act, note, scripted, write

LOOKS = [
    ("check", "flow.yaml"),
    ("check", "outer.yaml"),
    ("explain", "flow.yaml"),
    ("graph", "flow.yaml"),
    ("flow.yaml", "--help"),
    ("call", "box.note", "--import", "flow.yaml", "--help"),
    ("tools", "--import", "flow.yaml"),
]
NOT_CHECKED = "no run has kept a list of its tools"


@pytest.fixture
def flow(wf):
    wf.write("outer.yaml", {"name": "outer", "steps": [{"skill": "flow.yaml"}]})
    return write(wf, scripted(risk="read"), note())


@pytest.mark.parametrize("command", LOOKS, ids=" ".join)
def test_a_look_says_what_it_left_out_until_a_run_has_kept_the_list(wf, flow, command):
    told = wf(*command).stderr
    assert NOT_CHECKED in told and "--start-servers" in told
    assert not wf.exists("starts.txt") and not wf.exists(".wfrun")
    wf(flow)
    assert NOT_CHECKED not in wf(*command).stderr
    assert len(wf.lines("starts.txt")) == 1


@pytest.mark.parametrize("command", [c for c in LOOKS if "--help" not in c], ids=" ".join)
def test_the_flag_starts_the_server(wf, flow, command):
    assert NOT_CHECKED not in wf(*command, "--start-servers").stderr
    assert len(wf.lines("starts.txt")) == 1


def test_completion_the_schema_and_the_doctor_start_nothing(wf, flow):
    wf("__complete", "flow.yaml", "")
    wf("__complete", "call", "--import", "flow.yaml", "")
    wf("schema")
    wf("doctor", code=None)
    assert not wf.exists("starts.txt")


def test_a_url_is_sent_nothing(wf, api):
    server = {"url": api.url, "headers": {"Authorization": "${{ secrets.TOKEN }}"}}
    wf.write("outer.yaml", {"name": "outer", "steps": [{"skill": "flow.yaml"}]})
    write(wf, server, note(), secrets=["TOKEN"])
    for command in LOOKS:
        wf(*command, env={"TOKEN": "a-long-secret"})
    assert api.requests == []


def test_the_rest_of_the_file_is_still_checked(wf):
    server = scripted(tools={"note": {"guards": {"copies": {"maximum": 3}}}, "act": "destructive"})
    steps = [
        note(copies=4),
        {"tool": "box.note", "fill": ["text"], "fallback": {"txt": "a"}},
        {"set": "${{ steps.s0.output.anything + steps.absent.output }}"},
        {"tool": "file.read", "with": {"paht": "a"}},
        {"tool": "bax.note"},
    ]
    report = wf("check", write(wf, server, *steps, allow=["box.act"]), "--json", code=2).json
    errors = [d["message"] for d in report["diagnostics"] if d["severity"] == "error"]
    words = ["copies", "'txt'", "'absent'", "'paht'", "'bax.note'", "destructive"]
    assert len(errors) == len(words) and all(word in json.dumps(errors) for word in words)


def test_a_kept_list_holds_only_for_that_very_declaration(wf):
    server = scripted("${{ env.ERA }}", risk="read")
    wf.env["ERA"] = "modern"
    wf(write(wf, server, note(), env=["ERA"]))
    flow = write(wf, {**server, "risk": "write"}, note(txet="a"), env=["ERA"])
    assert "did you mean 'text'?" in wf("check", flow, code=2).stderr
    assert NOT_CHECKED in wf("check", flow, env={"ERA": "2025-06-18"}).stderr
    wf.write("elsewhere/flow.yaml", wf.read(flow))
    assert NOT_CHECKED in wf("check", "elsewhere/flow.yaml").stderr
    assert NOT_CHECKED in wf("check", write(wf, {**server, "cwd": "."}, note(), env=["ERA"])).stderr
    assert len(wf.lines("starts.txt")) == 1


def test_a_run_trusts_no_kept_list(wf, flow):
    wf(flow)
    [kept] = (wf.dir / ".wfrun/tool-lists").iterdir()
    kept.write_text('[{"name": "older"}]')
    assert "--start-servers asks it anew" in wf("check", flow, code=2).stderr
    wf(flow)
    wf("check", flow)


def test_explain_follows_what_is_written_and_vouches_for_nothing_else(wf):
    steps = [{"tool": "box.note", "fill": ["text"]}, {"agent": "Go.", "tools": ["box.act"]}]
    flow = write(wf, scripted(), *steps)
    report = wf("explain", flow, "--json").json
    assert report["unchecked"] == ["box"] and [w["param"] for w in report["warnings"]] == ["text"]
    flow = write(wf, scripted(), steps[1])
    told = wf("explain", flow, "--strict", code=1).stdout
    assert "Not checked" in told and "None: nothing" not in told
    wf("explain", flow, "--strict", "--start-servers")


def test_a_test_without_a_list_names_the_flag(wf, flow):
    wf.write("flow.test.yaml", {"calls": [{"step": "s0", "tool": "box.note", "output": {}}]})
    assert "--start-servers" in wf("test", code=2).stdout and not wf.exists("starts.txt")
    wf("test", "--start-servers")
    wf(flow)
    wf("test")
    assert len(wf.lines("starts.txt")) == 2


def test_looking_at_a_run_starts_nothing(wf, model):
    model.script(Call("box.note", {"text": "a"}), "Noted.")
    wf(write(wf, scripted(risk="read"), act("a"), {"agent": "Go.", "tools": ["box.note"]}))
    wf.remove("starts.txt")
    wf("record", "r1")
    wf("learn", "r1")
    wf("resume", "r1", "--dry-run", "--from", "s0")
    wf("resume", "r1", "--dry-run", "--edited")
    write(wf, scripted("modern", "slow", risk="read"), act("a"))
    assert "--start-servers" in wf("resume", "r1", "--dry-run", "--edited", code=2).stderr
    assert not wf.exists("starts.txt")
    wf("resume", "r1", "--dry-run", "--edited", "--start-servers")
    assert wf.exists("starts.txt")


def test_offering_a_workflow_starts_its_server_only_for_a_call(wf, flow):
    def ask(method, **params):
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
        messages = [("initialize", hello), (method, params)]
        lines = [
            json.dumps({"jsonrpc": "2.0", "id": number, "method": name, "params": given}) + "\n"
            for number, (name, given) in enumerate(messages)
        ]
        return json.loads(wf("mcp", ".", stdin="".join(lines)).stdout.splitlines()[-1])["result"]

    assert "flow" in [tool["name"] for tool in ask("tools/list")["tools"]]
    assert not wf.exists("starts.txt")
    assert ask("tools/call", name="flow")["structuredContent"]["s0"]["copies"] == 10
