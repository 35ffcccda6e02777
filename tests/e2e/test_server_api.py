"""The routes of `wfrun serve`."""

import json
import re
import socket
from concurrent.futures import ThreadPoolExecutor

from driver import TIMEOUT
from jsonschema import Draft202012Validator
from places import ROOT
from servers import Call
from service import Client

FILES = """
    inputs:
      path: {type: string, format: path}
    tools:
      - name: publish
        risk: read
        params: {text: {type: string}}
        shell: |
          cd "$WFRUN_ARTIFACTS"
          printf %s "$PARAM_text" | tee 'my page#1.html' > raw.bin
          ln -s /etc/hostname link.txt
    steps:
      - {id: read, tool: file.read, with: {path: "${{ inputs.path }}"}}
      - {id: publish, tool: publish, with: {text: "${{ steps.read.output.content }}"}}
"""


def read_events(response, until="end"):
    events, fields = [], {}
    while not events or events[-1]["type"] != until:
        line = response.readline().decode()
        assert line, events
        name, _, value = line.rstrip("\n").partition(": ")
        fields[name] = value
        if name == "data":
            events.append(json.loads(value))
            assert fields["event"] == events[-1]["type"]
            assert fields["event"] == "end" or int(fields["id"]) == events[-1]["seq"]
    return events


def test_a_run_is_posted_approved_and_read_as_the_command_line_shows_it(wf, service):
    client = service.start()
    reply = client.post("/v1/runs", {"workflow": "note", "inputs": {"line": 'a "b"; c'}})
    assert (reply.json, reply.headers["Location"]) == ({"run": "r1"}, "/v1/runs/r1")
    request = client.settled("r1", "waiting")["pending"][0]
    assert client.get("/v1/requests").json == {"requests": wf.pending(), "next": None}
    assert (request["tool"], request["args"]) == ("ledger", {"line": 'a "b"; c'})
    assert service.ledger() == []

    assert client.decide(request, "approve").json["by"] == "owner (token t1)"
    report = client.settled("r1")
    assert report["outputs"] == {"said": 'a "b"; c'}
    assert report == wf.show("r1")
    assert client.get("/v1/runs/r1?detail=true").json["steps"][0]["output"] == 'a "b"; c'
    assert service.ledger() == ['a "b"; c']
    assert "already" in client.decide(request, "reject", 409).message
    assert [e["resumed"] for e in wf.events() if e["type"] == "run_started"] == [False, True]


def test_a_decision_that_does_not_fit_leaves_the_request_pending(service):
    client = service.start()
    request = client.waiting("note", line="a")
    for decision in ("maybe", "APPROVE", "approve\0x", "answer", "done", None, 1):
        client.decide(request, decision, 400)
    assert "no value" in client.decide(request, "approve", 400, value={"line": "b"}).message
    client.decide({"id": "r1.9"}, "approve", 404)
    assert client.report("r1")["pending"] == [request]

    client.decide(request, "reject", reason="not today")
    assert "not today" in client.settled("r1", "failed")["error"]["message"]
    assert service.ledger() == []


def test_an_answer_must_pass_its_schema(service):
    service.add(
        "quiz",
        """
        steps:
          - {id: size, ask: How many?, returns: {type: integer, minimum: 1}}
        outputs: {size: "${{ steps.size.output }}"}
        """,
    )
    client = service.start()
    request = client.waiting("quiz")
    client.decide(request, "answer", 400, value=0)
    client.decide(request, "answer", value=3544790567247868102)
    assert client.settled("r1")["outputs"] == {"size": 3544790567247868102}


def test_a_key_or_an_id_that_is_used_again_starts_no_second_run(service):
    client = service.start()
    for line, fields, headers in (("a", {}, {"Idempotency-Key": "k/1"}), ("b", {"id": "j"}, {})):
        body = {"workflow": "note", "inputs": {"line": line}, **fields}

        def post(_=None, status=202, body=body, headers=headers, **changes):
            return client.post("/v1/runs", body | changes, status, headers=headers).json

        with ThreadPoolExecutor(8) as pool:
            (run,) = {reply["run"] for reply in pool.map(post, range(8))}
        post(status=409, inputs={"line": "other"})
        post(status=409, workflow="look")
        if headers:
            post(status=409, id="another")
        client.decide(client.settled(run, "waiting")["pending"][0], "approve")
        client.settled(run)
        assert post() == {"run": run}
    assert service.ledger() == ["a", "b"]
    assert len(client.pages("runs")) == 2


def test_a_bad_request_says_what_is_wrong_and_starts_nothing(wf, service):
    wf.workflow("steps: [{id: a, set: 1}]", "hidden.yaml")
    client = service.start()
    good = {"workflow": "note", "inputs": {"line": "a"}}
    for body, status, words in (
        (b"{", 400, "not JSON"),
        (b'{"workflow": "\xff"}', 400, "not JSON"),
        (b'{"workflow": "note", "workflow": "look"}', 400, "not JSON"),
        (b"[" * 100000, 400, "not JSON"),
        ([], 400, "must be a JSON object"),
        (b"", 400, "either 'workflow' or 'goal'"),
        ({"workflow": 1}, 400, "must be of type string"),
        (good | {"inputs": []}, 400, "must be of type object"),
        ({"workflow": "note"}, 400, "line"),
        (good | {"inputs": {"line": 1}}, 400, "line"),
        (good | {"id": "../x"}, 400, "cannot be the id"),
        (good | {"allow": ["write"]}, 400, "unknown field 'allow'"),
        (good | {"tenant": "other"}, 400, "unknown field 'tenant'"),
        ({"goal": "Do it"}, 403, "no goals"),
        ({"workflow": "../hidden"}, 404, "no workflow"),
        ({"workflow": str(wf.dir / "hidden.yaml")}, 404, "no workflow"),
        ({"workflow": "test-tools"}, 404, "no workflow"),
        ({"workflow": "log-report"}, 404, "no workflow"),
    ):
        assert words in client.post("/v1/runs", body, status).message
    for query in ("limit=x", "limit=1001", "status=fine"):
        client.get(f"/v1/runs?{query}", 400)
    client.get("/v1/nothing", 404)
    assert client.request("DELETE", "/v1/runs", status=405).headers["Allow"] == "POST, GET"
    assert client.pages("runs") == []


def test_workflows_are_listed_from_the_folder_as_it_is_now(service):
    client = service.start("--skills")
    service.add("file", "name: own-name\nsteps: [{id: a, set: 1}]")
    service.add("broken", "steps: [{id: a, tool: ledgr}]")
    offers = {offer["name"]: offer for offer in client.get("/v1/workflows").json["workflows"]}
    assert {"broken", "own-name", "look", "note", "log-report"} <= set(offers)
    assert offers["note"]["inputs"]["properties"] == {"line": {"type": "string", "maxLength": 80}}
    assert offers["note"]["inputs"]["required"] == ["line"]
    assert offers["broken"]["error"]["message"].startswith("broken.yaml:1:")
    assert client.post("/v1/runs", {"workflow": "broken"}, 500).json["diagnostics"][0]["line"] == 1
    for name in ("own-name", "file"):
        client.settled(client.start(name))


def test_lists_come_in_pages(service):
    client = service.start()
    requests = [client.waiting("note", line=str(n)) for n in range(5)]
    client.settled(client.start("look", line="a"))
    assert [run["run"] for run in client.pages("runs", "limit=2")] == [
        f"r{n}" for n in range(6, 0, -1)
    ]
    assert len(client.pages("runs", "limit=2&status=waiting")) == 5
    assert client.pages("requests", "limit=2") == requests
    assert client.pages("requests", "run=r3") == [requests[2]]


def test_events_stream_across_a_wait_and_resume_from_an_id(wf, service):
    client = service.start("--idle-timeout=1s")
    request = client.waiting("note", line="a")
    with client.open("GET", "/v1/runs/r1/events") as stream:
        assert stream.headers["Content-Type"] == "text/event-stream"
        events = read_events(stream, until="run_finished")
        with socket.create_connection(("127.0.0.1", service.port), TIMEOUT) as silent:
            assert silent.recv(1) == b""  # closed as idle, which the stream is not
        client.decide(request, "approve")
        events += read_events(stream)
        assert stream.read() == b"\n"
    assert events == [*wf.events(), {"type": "end", "status": "succeeded"}]
    with client.open(
        "GET", "/v1/runs/r1/events", None, {"Last-Event-ID": events[2]["seq"]}
    ) as rest:
        assert read_events(rest) == events[3:]


def test_an_upload_is_an_input_and_artifacts_come_sandboxed(wf, service):
    service.add("files", FILES)
    client = service.start()
    content = "<script>alert('é')</script>".encode()
    upload = client.post("/v1/files?name=my%20file.txt", content, 201).json
    assert upload["bytes"] == len(content) and upload["path"].endswith("/my file.txt")
    client.settled(client.start("files", path=upload["path"]))

    page, raw = client.get("/v1/runs/r1/artifacts").json["artifacts"]
    reply = client.get(page["url"])
    assert (reply.body, reply.headers["Content-Type"]) == (content, "text/html; charset=utf-8")
    assert reply.headers["Content-Security-Policy"].startswith("sandbox; default-src 'none'")
    assert client.get(raw["url"]).headers["Content-Disposition"] == "attachment"
    for name in ("link.txt", "../../lock", "../../../../state.db", "%2e%2e/%2e%2e/lock"):
        client.get(raw["url"].replace("raw.bin", name), 404)

    stranger = Client(service, None)
    assert stranger.get(page["link"]).body == content
    passed = page["link"].partition("?")[2]
    for path in (page["url"], f"{raw['url']}?{passed}", f"/v1/runs?{passed}", page["link"][:-1]):
        stranger.get(path, 401)
    wf.remove(raw["path"])
    (wf.dir / raw["path"]).symlink_to(wf.dir / "flows/note.yaml")
    client.get(raw["url"], 404)
    wf("token", "revoke", "t1")
    stranger.get(page["link"], 401)


def test_bodies_past_their_limits_and_bad_uploads_are_refused_and_leave_nothing(wf, service):
    client = service.start("--max-body=1KiB", "--max-upload=64KiB")
    for path, size in (("/v1/runs", 1025), ("/v1/files?name=a", 65537), ("/v1/runs", 5_000_000)):
        client.post(path, b" " * size, 413)
        client.post(path, iter([b" " * size]), 413)  # chunked, so of no stated length
    client.post("/v1/runs", None, 413, headers={"Content-Length": 10**12})
    for name in ("", "..", "a/b", "..%2Fa", ".env", "a%0Ab", "%FF", "x" * 300):
        client.post(f"/v1/files?name={name}", b"a", 400)
    client.post("/v1/files?name=a", b"a", 400, headers={"Content-Type": "multipart/form-data"})
    wf.wait_until(lambda: not list((wf.dir / service.path("uploads")).iterdir()))
    client.post("/v1/files?name=a", b" " * 65536, 201)


def test_each_tenant_has_a_quota_of_uploads_that_gc_frees(wf, service):
    def post(client, size, status):
        return client.post("/v1/files?name=a", b" " * size, status)

    client = service.start("--upload-quota=100KiB")
    post(client, 60 << 10, 201)
    assert "more than 100" in post(client, 60 << 10, 413).message
    client.post("/v1/files?name=a", iter([b" " * (60 << 10)]), 413)  # of no stated length
    post(service.client("other"), 96 << 10, 201)
    service.stop()
    service.start("--upload-quota=100KiB")
    for status in [201] * 9 + [413]:
        post(client, 0, status)
    assert wf("gc", "--older-than=0", "--json").json["uploads"] == 0
    assert wf("gc", "--older-than=0", "--uploads", "--json").json["uploads"] == 10
    post(client, 60 << 10, 201)


def test_gc_leaves_the_uploads_that_a_stored_run_names(wf, service):
    service.add("files", FILES)
    service.add("which", "steps: [{ask: Which file?}, {tool: ledger, with: {line: a}}]")
    client = service.start("--workdir=work")
    done, given, answered, unused = (
        client.post("/v1/files?name=a", b"abc", 201).json["path"] for _ in range(4)
    )
    client.settled(client.start("files", path=done))
    client.waiting("note", line=given)
    client.decide(client.waiting("which"), "answer", value=answered)
    client.settled("r3", "waiting")
    wf.write("work/default/uploads/mine/a")

    def left():
        folder = wf.dir / "work/default"
        return {str(path.relative_to(folder)) for path in folder.glob("uploads/*/*")}

    wf("gc", "--uploads", "--workdir=work")
    flags = ("--uploads", "--workdir=work", "--older-than=0")
    assert "2 uploads and 1 run" in wf("gc", *flags, "--dry-run").stdout
    assert left() == {done, given, answered, unused, "uploads/mine/a"}
    wf("gc", *flags)
    assert left() == {given, answered, "uploads/mine/a"}


def test_the_graph_is_of_the_pinned_workflow(wf, service):
    service.add(
        "shape",
        """
        steps:
          - {id: a, set: 1}
          - {id: b, set: 2}
          - {id: c, tool: echo, with: {value: "${{ steps.a.output + steps.b.output }}"}}
        finally: [{id: tidy, set: 3}]
        """,
    )
    client = service.start()
    client.settled(client.start("shape"))
    wf.remove("flows/shape.yaml")
    nodes = client.get("/v1/runs/r1/graph").json["nodes"]
    assert [(node.get("id"), node["after"]) for node in nodes] == [
        ("a", []),
        ("b", []),
        ("c", [0, 1]),
        (None, [2]),
        ("finally/tidy", [3]),
    ]


def test_metrics_count_the_tenants_own_work(service, model):
    service.add("think", "steps: [{id: a, llm: Say something.}]")
    model.script("something")
    client = service.start()
    client.settled(client.start("think"))
    client.settled(client.start("look", line="a"))
    client.waiting("note", line="b")
    for name, value in {
        'runs{tenant="default",status="succeeded"}': 2,
        'runs{tenant="default",status="waiting"}': 1,
        'requests_pending{tenant="default"}': 1,
        'tool_calls_total{tenant="default"}': 1,
        'model_input_tokens_total{tenant="default"}': 10,
        'http_replies_total{tenant="default",code="202"}': 3,
    }.items():
        assert client.metric(f"wfrun_{name}") == value
    other = service.client("other", "read")
    assert other.metric('wfrun_tool_calls_total{tenant="other"}') == 0
    assert "default" not in other.get("/metrics").text


def test_the_openapi_document_has_each_route_and_fits_its_replies(service):
    service.add("files", FILES)
    client = service.start()
    document = Client(service, None).get("/openapi.json").json
    described = {
        (method.upper(), re.sub(r"{\w+}", "{}", path.replace("{name}", "*")))
        for path, item in document["paths"].items()
        for method in set(item) - {"parameters"}
    }
    table = re.findall(r'{"(GET|POST)", "(.*?)"', (ROOT / "engine/server/routes.c").read_text())
    assert described == {row for row in table if not re.search("^/$|assets|openapi", row[1])}

    def check(method, path, reply):
        responses = document["paths"][path][method]["responses"]
        response = responses.get(str(reply.status), responses.get("default"))
        response = document["components"]["responses"]["Error"] if "$ref" in response else response
        schema = response["content"]["application/json"]["schema"]
        Draft202012Validator(schema | {"components": document["components"]}).validate(reply.json)
        return reply.json

    upload = check("post", "/v1/files", client.post("/v1/files?name=a", b"a", 201))
    client.settled(client.start("files", path=upload["path"]))
    request = client.waiting("note", line="a")
    for path, item in document["paths"].items():
        if "application/json" in str(item.get("get", {}).get("responses", {}).get("200")):
            for run in ("r1", "r2", "r3"):
                check("get", path, client.get(path.replace("{run}", run), None))
    check("post", "/v1/requests/{request}", client.decide(request, "approve"))
    check("post", "/v1/runs", client.post("/v1/runs", {"workflow": "look", "inputs": {"line": ""}}))


def test_a_goal_reaches_only_the_tenants_own_files(wf, service, model):
    client = service.start("--goals")
    path = client.post("/v1/files?name=a.txt", b"forty-two", 201).json["path"]
    outside = str(wf.write("private.txt", "not for tenants"))
    model.script([Call("file.read", {"path": name}) for name in (path, outside)], "It is 42.")
    goal = "What is ${{ env.HOME }} in it?"
    client.post("/v1/runs", {"goal": goal, "paths": [path]})
    assert client.settled("r1")["outputs"]["answer"] == "It is 42."
    seen = model.requests[-1].text
    assert goal in seen and "forty-two" in seen and "not for tenants" not in seen
    assert client.get("/v1/runs/r1/graph").json["nodes"][0]["kind"] == "agent"

    client.post("/v1/runs", {"goal": goal, "paths": [outside]})
    assert client.settled("r2", "failed")["error"]["kind"] == "guard"
    client.post("/v1/runs", {"goal": goal, "inputs": {"paths": [outside]}}, 400)
    client.post("/v1/runs", {"goal": " "}, 400)
