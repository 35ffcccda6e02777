"""The tools of MCP servers: real ones, and scripted ones for what no real one does."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from driver import is_alive
from plans import call, plan
from servers import Call, Response

HERE = Path(__file__).parent
SDK_SERVER = [sys.executable, str(HERE / "mcp_sdk_server.py")]
LEGACY = "2025-06-18"


def scripted(*words, **settings):
    argv = [sys.executable, "-S", str(HERE / "mcp_scripted.py"), *(words or ["modern"])]
    return {"command": argv, **settings}


def write(wf, server, *steps, **rest):
    """A workflow whose outputs are those of its steps: s0, s1 and so on."""
    steps = [{"id": f"s{i}", **step} for i, step in enumerate(steps)]
    outputs = {step["id"]: f"${{{{ steps.{step['id']}.output }}}}" for step in steps}
    flow = {"name": "flow", "mcp": {"box": server}, "steps": steps, "outputs": outputs, **rest}
    wf.write("flow.yaml", json.dumps(flow, indent=1))
    return "flow.yaml"


def act(deed, detail=None, **rest):
    return {"tool": "box.act", "with": {"deed": deed, "with": detail}, **rest}


def note(**args):
    return {"tool": "box.note", "with": {"text": "hi", **args}}


def heard(wf, method):
    return [m for m in map(json.loads, wf.lines("heard.jsonl")) if m.get("method") == method]


def survivors(wf):
    return [pid for pid in wf.lines("starts.txt") if is_alive(pid)]


def test_the_time_and_git_servers(wf):
    for command in ("init -q", "config user.name T", "config user.email t@example.com"):
        subprocess.run(["git", *command.split()], cwd=wf.dir, check=True)
    wf.write("a.txt", "a")
    result = wf.flow("""
        mcp:
          time: {command: [mcp-server-time], risk: read, protocol: legacy}
          git:
            command: [mcp-server-git]
            tools:
              git_log: read
              git_commit: {guards: {message: {pattern: '^Seen at [0-9]{2}:00$'}}}
        allow: [git.git_add, git.git_commit]
        steps:
          - id: tokyo
            tool: time.convert_time
            with: {source_timezone: UTC, time: "12:00", target_timezone: Asia/Tokyo}
          - {tool: git.git_add, with: {repo_path: ., files: [a.txt]}}
          - {tool: git.git_commit, with: {repo_path: ., message: "Seen at 21:00"}}
          - {id: log, tool: git.git_log, with: {repo_path: .}}
        outputs: {tokyo: "${{ steps.tokyo.output.target }}", log: "${{ steps.log.output }}"}
    """)
    assert "T21:00:00+09:00" in result.json["tokyo"]["datetime"]
    assert "Seen at 21:00" in json.dumps(result.json["log"])


def use_the_shop(wf, server):
    order = {"lines": [{"item": "tea", "count": 2}, {"item": "mug"}], "region": " Zürich"}
    flow = write(
        wf,
        {**server, "risk": "read"},
        {"tool": "box.quote", "with": order},
        {"tool": "box.greet", "with": {"name": "a\nb"}},
        {"tool": "box.fail", "on_error": "continue"},
    )
    report = wf(flow, "--json", code=1)
    assert report.json["outputs"]["s0"] == {"cents": 1500, "region": " Zürich"}
    assert report.json["outputs"]["s1"] == "Hello, a\nb."
    assert "box.fail failed: " in report.steps["s2"]["error"]["message"]


def test_a_server_of_the_sdk_on_stdio(wf):
    use_the_shop(wf, {"command": SDK_SERVER})


def test_a_server_of_the_sdk_over_http_in_both_eras(wf):
    with subprocess.Popen([*SDK_SERVER, "http"], stdout=subprocess.PIPE, text=True) as server:
        try:
            url = f"http://127.0.0.1:{server.stdout.readline().strip()}/mcp"
            use_the_shop(wf, {"url": url, "protocol": "modern"})
            use_the_shop(wf, {"url": url, "protocol": "legacy"})
            use_the_shop(wf, {"url": f"{url}/"})
            wrong = {"tool": "box.quote", "with": {"lines": [{"item": "jam"}], "region": "x"}}
            typo = {"set": "${{ steps.s0.output.cent }}"}
            flow = write(wf, {"url": url}, wrong, typo)
            errors = wf("check", flow, "--start-servers", code=2).stderr
            assert '"jam"' in errors and "did you mean 'cents'?" in errors
        finally:
            server.kill()


@pytest.mark.parametrize(
    "words, starts",
    [
        (["modern"], 1),
        (["modern", "slow"], 1),
        (["modern", "stubborn"], 1),
        ([LEGACY, "banner"], 1),
        (["2024-11-05", "exits"], 2),
        ([LEGACY, "silent"], 1),
    ],
)
def test_each_era_is_found_and_one_process_serves_the_run(wf, words, starts):
    flow = write(wf, scripted(*words, risk="read"), act("chat"), note(colour="red"))
    assert wf(flow).json == {"s0": "chat", "s1": {"text": "hi", "colour": "red", "copies": 10}}
    assert len(wf.lines("starts.txt")) == starts and survivors(wf) == []
    assert len(heard(wf, "notifications/initialized")) == (words[0] != "modern")


@pytest.mark.parametrize(
    "server, message",
    [
        ({"command": ["no-such-server"]}, "cannot start 'no-such-server': not found on the PATH"),
        ({"command": ["sh", "-c", "echo no key >&2; exit 4"]}, "code 4 before it answered: no key"),
        ({"command": ["yes"]}, "printed something that is not an MCP message: y"),
        (scripted("modern", "mute", start_timeout="200ms"), "did not start within 200ms"),
        (scripted("1999-01-01"), "a version of MCP that wfrun does not: 1999-01-01"),
        (scripted("modern", "endless"), "more than 1,000 pages"),
        (scripted(LEGACY, protocol="modern"), "answered server/discover with error -32601"),
        (scripted(env={"A": "${{ secrets.TOKEN }}"}), "needs the secret TOKEN, which is not set"),
        (scripted(tools={"nite": "read"}), "did you mean 'note'?"),
        (scripted(tools={"note": {"guards": {"txt": {}}}}), "has no parameter 'txt'"),
        (scripted(tools={"note": {"guards": {"text": {"maxLen": 3}}}}), "maxLength"),
        (scripted(tools={"note": {"guards": {"colour": {"const": "pink"}}}}), "leaves no value"),
        (scripted(tools={"act": "read"}, risk={"act": "write"}), "'risk' of 'box.act' is given"),
        (scripted(tools=["act"]), "an item of 'tools' needs a 'name'"),
        (scripted(risk="safe"), "'risk' must be read, write or destructive"),
        (scripted(cwd="${{ run.id }}"), "'run.id' cannot be read here"),
        (scripted(url="http://localhost"), "cannot have 'url' too"),
        ("server", "an MCP server must be a mapping"),
    ],
)
def test_a_server_that_is_wrong_refuses_the_run(wf, server, message):
    result = wf(write(wf, server, act("a"), secrets=["TOKEN"]), "--json", code=2)
    assert message in result.stderr and len(result.json["diagnostics"]) == 1
    assert wf.ledger == [] and survivors(wf) == []


def test_a_server_that_nothing_names_is_not_started_and_a_wrong_name_is_told_the_tools(wf):
    wf(write(wf, scripted(), {"set": 1}))
    assert not wf.exists("starts.txt")
    flow = write(wf, scripted(), {"tool": "box.something"})
    assert "the server 'box' has: act, note" in wf("check", flow, "--start-servers", code=2).stderr


def test_annotations_are_not_believed_and_the_list_is_pinned(wf):
    wf.write("server", f"#!/bin/sh\nexec {' '.join(scripted()['command'])}\n", mode=0o755)
    flow = write(wf, {"command": ["./server"]}, act("a"), {"ask": "Well?"})
    [request] = wf(flow, "--json", code=3).json["pending"]
    assert (request["tool"], request["risk"], wf.ledger) == ("box.act", "write", [])
    assert survivors(wf) == []
    wf("approve", request["id"])
    wf("resume", code=3)
    wf.remove("server")
    wf("answer", "r1.2", "fine")
    assert wf("resume").json == {"s0": "a", "s1": "fine"}
    assert wf.ledger == ["a"] and len(heard(wf, "tools/list")) == 2  # its two pages


def test_a_recorded_test_needs_no_server_and_explain_names_it(wf):
    flow = write(wf, scripted(risk="read", tools={"note": "write"}), act("a"))
    wf(flow)
    assert "mcp_scripted.py" in wf("explain", flow, "--json").stdout
    wf("record", "r1", "--to", "flow.test.yaml")
    wf.remove("starts.txt")
    wf("test", "flow.test.yaml")
    assert not wf.exists("starts.txt") and wf.ledger == ["a"]


def test_a_plan_calls_a_servers_tool(wf, model):
    offer = {"tool": "box.note", "guards": {"text": {"maxLength": 5}}}
    model.script(plan(call("n", "box.note", text="a")), "Kept.")
    wf(write(wf, scripted(risk="read"), {"plan": "Keep a note.", "tools": [offer]}))
    assert [m["params"]["arguments"]["text"] for m in heard(wf, "tools/call")] == ["a"]


GUARDS = {"text": {"format": "email"}}


@pytest.mark.parametrize(
    "settings",
    [
        {"tools": {"note": {"risk": "read", "guards": GUARDS}}},
        {"tools": [{"name": "note", "risk": "read", "guards": GUARDS}]},
        {"risk": {"note": "read"}, "guards": {"note": GUARDS}},
        {"risk": "destructive", "tools": {"note": "read"}, "guards": {"note": GUARDS}},
    ],
)
def test_risk_and_guards_in_each_spelling(wf, settings):
    wf.write("servers.yaml", {"mcp": {"box": scripted(**settings)}})
    command = ["call", "box.note", "--import", "servers.yaml"]
    assert wf(*command, "text=a@example.com", "copies=2").json["copies"] == 2
    assert "not an e-mail address" in wf(*command, "text=nobody", code=2).stderr
    assert len(heard(wf, "tools/call")) == 1


def test_a_default_cannot_slip_past_a_guard(wf):
    flow = write(wf, scripted(guards={"note": {"copies": {"maximum": 3}}}), note())
    assert "copies" in wf("check", flow, "--start-servers", code=2).stderr


def test_a_model_fills_a_foreign_schema_under_the_authors_guards(wf, model):
    server = scripted(risk="read", guards={"note": {"text": {"maxLength": 5}}})
    step = {"tool": "box.note", "fill": {"text": {}, "colour": {"enum": ["red", "blue"]}}}
    model.script({"text": "too long", "colour": "red"}, {"text": "ok", "colour": "green"})
    model.script({"text": "ok", "colour": "blue"})
    assert wf(write(wf, server, step)).json["s0"]["colour"] == "blue"
    assert len(heard(wf, "tools/call")) == 1 and "Keeps a note." in model.requests[0].text

    slip = {"tool": "box.note", "fill": {"text": "${{ steps.s0.output }}"}}
    flow = write(wf, server, {"set": {"maxLen": 1}}, slip)
    assert "not a usable schema" in wf(flow, code=1).stderr


def test_an_agent_calls_a_servers_tool(wf, model):
    offer = {"tool": "box.note", "guards": {"colour": {"enum": ["red", "blue"]}}}
    model.script(Call("box.note", {"text": "a", "colour": "green"}))
    model.script(Call("box.note", {"text": "a", "colour": "red"}), "Done.")
    wf(write(wf, scripted(risk="read"), {"agent": "Keep a note.", "tools": [offer]}))
    assert [m["params"]["arguments"]["colour"] for m in heard(wf, "tools/call")] == ["red"]


def test_a_servers_schema_closes_places_and_opens_none(wf):
    wf.write(wf.outside / "private.txt", "private")
    outside = act("reply", {"result": {"structuredContent": str(wf.outside / "private.txt")}})
    read = {"tool": "file.read", "with": {"path": "${{ steps.s1.output }}"}, "needs": ["s0"]}
    flow = write(wf, scripted(risk="read"), note(folder="."), outside, read)
    assert "lies outside the working folder" in wf(flow, code=1).stderr
    server = scripted(risk="read", guards={"note": {"folder": {"within": "notes"}}})
    assert "does not lie within" in wf(write(wf, server, note(folder="..")), code=1).stderr
    link = act("reply", {"result": {"structuredContent": "https://example.com/"}})
    flow = write(wf, scripted(risk="read"), link, note(link="${{ steps.s0.output }}"))
    assert wf(flow, "--json", code=3).json["pending"][0]["kind"] == "approval"


def test_outputs(wf):
    blocks = [
        {"type": "text", "text": "one"},
        {"type": "image", "data": "AAAA", "mimeType": "image/png"},
        {"type": "resource", "resource": {"uri": "a:b", "text": "two"}},
    ]
    steps = [
        act("reply", {"result": {"content": blocks}}),
        act("reply", {"result": {"content": blocks, "structuredContent": [1, 2]}}),
        act("later"),
        act("reply", {"result": {"content": [{"type": "text", "text": "é" * 400_000}]}}),
    ]
    outputs = wf(write(wf, scripted(risk="read"), *steps)).json
    assert list(outputs.values()) == [
        "one\n[image: image/png]\ntwo",
        [1, 2],
        "later",
        "é" * 400_000,
    ]
    server = scripted(tools={"act": {"risk": "read", "returns": {"type": "object"}}})
    step = act("reply", {"result": {"content": [{"type": "text", "text": '{"a": 1}'}]}})
    assert wf(write(wf, server, step)).json == {"s0": {"a": 1}}


@pytest.mark.parametrize(
    "answer, message",
    [
        ({"result": {"content": [{"type": "text", "text": "no"}], "isError": True}}, "failed: no"),
        ({"error": {"code": -32602, "message": "bad"}}, "tools/call with error -32602: bad"),
        ({"result": {"resultType": "input_required", "inputRequests": {"a": {}}}}, "more input"),
    ],
)
def test_a_definite_failure_is_not_in_doubt(wf, answer, message):
    flow = write(wf, scripted(), act("reply", answer))
    assert message in wf(flow, "--allow", "box.act", code=1).stderr


@pytest.mark.parametrize(
    "step, message",
    [
        (act("die"), "'box' exited with code 7 before it answered: out of luck"),
        (act("hang"), "box.act timed out after 1s"),
        (act("print", '{"jsonrpc": "2.0", "id'), 'not an MCP message: {"jsonrpc": "2.0", "id'),
        (act("print", '{"jsonrpc": 2}'), 'not an MCP message: {"jsonrpc": 2}'),
        (act("print", 20_000_000), "printed a line of more than 16"),
        (act("reply", {"result": {"what": 1}}), "what is not the result of a tool"),
    ],
)
def test_a_server_that_dies_hangs_or_prints_rubbish(wf, step, message):
    twice = {**step, "retry": {"max_attempts": 2, "backoff": 0}}
    limits = {"max_output": "1KiB", "timeout": 1 if "timed out" in message else 60}
    flow = write(wf, scripted(risk="read", **limits), twice)
    assert message in wf(flow, code=1).stderr and len(wf.ledger) == 2

    flow = write(wf, scripted(**limits), twice, act("after"))
    [request] = wf(flow, "--allow", "write", "--json", code=3).json["pending"]
    assert request["kind"] == "in_doubt" and message in request["message"]
    assert len(wf.ledger) == 3 and survivors(wf) == []
    wf("resolve", request["id"], "done", "--output", '"seen"')
    assert wf("resume").json == {"s0": "seen", "s1": "after"}
    assert len(wf.ledger) == 4


def test_a_log_on_stdout_is_skipped_with_one_warning(wf):
    lines = [
        "key: $TOKEN",
        '{"level": 30, "got": {"jsonrpc": "2.0"}}',
        'Got {"jsonrpc": "2.0"}',
        "{ 50%",
    ]
    server = scripted(env={"TOKEN": "${{ secrets.KEY }}"})
    flow = write(wf, server, act("log", lines), act("log", lines), secrets=["KEY"])
    result = wf(flow, "--allow", "write", env={"KEY": "s3cr3t"})
    assert result.json == {"s0": "log", "s1": "log"} and len(wf.lines("starts.txt")) == 1
    assert " ".join(result.stderr.split()).count("such lines are skipped: key: [secret]") == 1


def test_half_a_character_spoils_only_itself(wf):
    flow = write(wf, scripted(risk="read"), act("half"))
    assert wf(flow).json == {"s0": "a\ufffd b\ufffd \U0001f600"}


def test_a_keyword_that_cannot_be_read_leaves_the_tool_and_its_other_keywords(wf):
    server = scripted("modern", "sloppy", risk="read")
    args = {"text": "hi", "colour": "", "copies": 2, "tags": ["a"], "odd": 1}
    assert wf(write(wf, server, note(**args))).json == {"s0": args}
    assert "at most 5" in wf(write(wf, server, note(text="too long")), code=2).stderr
    assert (
        "needs the parameter 'text'" in wf(write(wf, server, {"tool": "box.note"}), code=2).stderr
    )


def test_a_hung_call_is_in_doubt_only_once_its_server_is_dead_and_spares_the_others(wf):
    steps = [act("slow"), act("hang", timeout="500ms", needs=[])]
    run = wf.start_held("slow", write(wf, scripted(), *steps), "--allow", "write", "--json")
    [cancel] = wf.wait_until(lambda: heard(wf, "notifications/cancelled"))
    calls = {m["params"]["arguments"]["deed"]: m["id"] for m in heard(wf, "tools/call")}
    assert cancel["params"] == {"requestId": calls["hang"]} and wf.pending() == []
    wf.remove("slow.hold")
    assert run.wait(3).statuses == {"s0": "succeeded", "s1": "waiting"}


def test_calls_share_the_server_at_once(wf):
    step = act("held", for_each=list(range(6)))
    run = wf.start_held("held", write(wf, scripted(risk="read"), step))
    wf.wait_until(lambda: len(wf.ledger) == 6)
    wf.remove("held.hold")
    assert run.wait().json == {"s0": ["held"] * 6} and len(wf.lines("starts.txt")) == 1


def test_a_kill_leaves_no_server_and_the_keeper_holds_the_runs_lock(wf):
    flow = write(wf, scripted("modern", "stubborn"), act("first"), act("second"))
    run = wf.start_held("second", flow, "--allow", "write")
    keeper = Path(f"/proc/{survivors(wf)[0]}/stat").read_text().rpartition(")")[2].split()[1]
    held = Path(f"/proc/{keeper}/fd").iterdir()
    assert any(fd.readlink().name == "state.lock" for fd in held)
    run.kill()
    [request] = wf("resume", "--json", code=3).json["pending"]
    assert request["kind"] == "in_doubt" and survivors(wf) == []
    wf.remove("second.hold")
    wf("resolve", request["id"], "retry")
    wf("resume")
    keys = [m["params"]["_meta"]["wfrun/idempotencyKey"] for m in heard(wf, "tools/call")]
    assert wf.ledger == ["first", "second", "second"] and keys[0] != keys[1] == keys[2]


def test_secrets_reach_the_server_and_nothing_else(wf):
    env = {"TOKEN": "s3cr3t-t0ken", "OTHER": "leak"}
    server = scripted(risk="read", env={"TOKEN": "${{ secrets.TOKEN }}"})
    steps = [act("env", "TOKEN"), act("env", "OTHER")]
    steps.append(act("die", needs=["s0", "s1"], on_error="continue"))
    result = wf(write(wf, server, *steps, secrets=["TOKEN"]), env=env, code=1)
    assert result.json == {"s0": "[secret]", "s1": "unset", "s2": None}
    assert "out of luck[secret]" in result.stderr
    stored = b"".join(path.read_bytes() for path in (wf.dir / ".wfrun").glob("state.db*"))
    assert b"as it is told.[secret]" in stored and b"s3cr3t" not in stored


@pytest.fixture
def remote(wf, api):
    """A legacy HTTP server. `remote.answers` script its calls, each a function of the id."""

    def respond(request):
        message = request.json if request.method == "POST" else {}
        method = message.get("method")
        if not method or "id" not in message:
            return Response(status=202)
        reply = {"jsonrpc": "2.0", "id": message["id"]}
        if method == "initialize":
            session = {"Mcp-Session-Id": f"s{len(api.requests)}"}
            return Response({**reply, "result": {"protocolVersion": LEGACY}}, headers=session)
        if method == "tools/list":
            return {**reply, "result": {"tools": [{"name": "pay", "inputSchema": {}}]}}
        return api.answers.pop(0)(reply) if method == "tools/call" else Response("no", 400)

    api.respond, api.answers = respond, []
    server = {"url": f"{api.url}/mcp", "headers": {"Authorization": "Bearer ${{ secrets.KEY }}"}}
    write(wf, {**server, "timeout": "60s"}, {"tool": "box.pay"}, allow=["box.pay"], secrets=["KEY"])
    wf.env["KEY"] = "s3cr3t"
    return api


def paid(reply):
    return {**reply, "result": {"content": [{"type": "text", "text": "paid"}]}}


def events(text, **headers):
    return Response(text, headers={"Content-Type": "text/event-stream", **headers})


def test_http_events_a_ping_and_a_forgotten_session(wf, remote):
    def stream(reply):
        ping = json.dumps({"jsonrpc": "2.0", "id": "p", "method": "ping"})
        lines = "".join(
            f"data: {line}\r\n" for line in json.dumps(paid(reply), indent=1).split("\n")
        )
        # The stream stays open after the answer.
        return events(
            f": hi\n\nid: 1\ndata:\n\ndata: {ping}\n\n{lines}\r\n", **{"Content-Length": 9999}
        )

    remote.answers += [lambda _: Response(status=404), stream]
    assert wf("flow.yaml").json == {"s0": "paid"}
    first, second = [r.headers for r in remote.requests if b"tools/call" in r.body]
    assert first["mcp-session-id"] != second["mcp-session-id"]
    assert (second["mcp-protocol-version"], second["authorization"]) == (LEGACY, "Bearer s3cr3t")
    pong, goodbye = remote.requests[-2:]
    assert pong.json == {"jsonrpc": "2.0", "id": "p", "result": {}} and goodbye.method == "DELETE"


@pytest.mark.parametrize(
    "error, is_sent_again",
    [
        ({"id": None, "error": {"code": -32000, "message": "Server not initialized"}}, True),
        ({"error": {"code": -32000, "message": "No valid session ID"}}, True),
        ({"error": {"code": -32602, "message": "bad arguments"}}, False),
    ],
)
def test_a_400_may_mean_a_forgotten_session(wf, remote, error, is_sent_again):
    remote.answers += [lambda reply: Response({**reply, **error}, 400), paid]
    wf("flow.yaml", code=0 if is_sent_again else 1)
    sessions = {r.headers["mcp-session-id"] for r in remote.requests if b"tools/call" in r.body}
    assert len(sessions) == 1 + is_sent_again and len(remote.answers) == 1 - is_sent_again


@pytest.mark.parametrize(
    "answer, code, message",
    [
        (Response("bad key s3cr3t", 401), 1, "answered with HTTP 401: bad key [secret]"),
        (Response("down", 503), 3, "answered with HTTP 503: down"),
        (Response(drop=True), 3, "gave no answer"),
        (Response(delay=30), 3, "timed out after 1s"),
        (Response("<html>"), 3, "not an MCP message: <html>"),
        (events(": bye\n\n"), 3, "ended its reply without an answer"),
    ],
)
def test_http_faults_follow_the_rules_of_doubt(wf, remote, answer, code, message):
    remote.answers.append(lambda _: answer)
    if answer.delay:
        wf.edit("flow.yaml", "60s", "1s")
    report = wf("flow.yaml", "--json", code=code).json
    assert message in (report["pending"] or [report["error"]])[0]["message"]
    assert sum(b"tools/call" in request.body for request in remote.requests) == 1
