"""One tenant against the rest, and replies that stay small."""

import socket

from servers import Call

AGENT = """
    models: {large: {model: openai/scripted, context_tokens: 1000000}}
    steps: [{id: work, agent: Count., tools: [echo], model: large, max_steps: 200}]
"""


def test_a_tenants_slow_runs_do_not_hold_anothers(wf, service):
    service.start("--max-active=4")
    acme, zenith = service.client("acme"), service.client("zenith")
    for tenant in ("acme", "zenith"):
        wf.write(service.path("slow.hold", tenant))
    slow = [acme.start("look", line="slow") for _ in range(8)]
    wf.wait_until(lambda: len(service.ledger("acme")) == 4)
    zenith.settled(zenith.start("look", line="quick"))
    own = zenith.start("look", line="slow")
    wf.wait_until(lambda: "slow" in service.ledger("zenith"))
    zenith.settled(zenith.start("look", line="quick"))
    for _ in range(3):
        zenith.start("look", line="slow")
    wf.wait_until(lambda: service.ledger("zenith").count("slow") == 2)
    service.owner.settled(service.owner.start("look", line="quick"))
    assert (len(service.ledger("acme")), service.ledger("zenith").count("slow")) == (4, 2)
    for tenant in ("acme", "zenith"):
        wf.remove(service.path("slow.hold", tenant))
    acme.settled(slow[-1])
    zenith.settled(own)


def test_a_tenant_cannot_keep_all_the_streams_or_connections(service):
    service.start("--max-connections=8")
    acme, zenith = service.client("acme"), service.client("zenith")
    for client in (acme, zenith):
        client.waiting("note", line="a")
    held = [acme.open("GET", "/v1/runs/r1/events") for _ in range(4)]
    acme.get("/v1/runs/r1/events", 429)
    stream = zenith.open("GET", "/v1/runs/r2/events")
    assert stream.status == 200
    for _ in range(12):
        held.append(socket.create_connection(("127.0.0.1", service.port)))
        held.append(slow := acme.connect())
        slow.putrequest("POST", "/v1/files?name=a")
        slow.putheader("Authorization", f"Bearer {acme.token}")
        slow.putheader("Content-Length", 10)
        slow.endheaders()
    zenith.decide({"id": "r2.1"}, "approve")
    assert b'"succeeded"' in stream.read()
    for connection in held:
        connection.close()


def test_runs_are_listed_by_workflow_and_unknown_parameters_are_refused(service):
    client = service.start()
    for workflow in ("look", "note", "look"):
        client.start(workflow, line="a")
    assert [run["run"] for run in client.pages("runs", "workflow=look&limit=1")] == ["r3", "r1"]
    assert client.pages("runs", "workflow=other") == []
    for path in ("/v1/runs", "/v1/runs/r1", "/v1/runs/r1/events", "/v1/me", "/healthz"):
        assert "'colour'" in client.get(f"{path}?colour=red", 400).message
    assert "'wait'" in client.post("/v1/runs?wait=1", {"workflow": "look"}, 400).message
    assert "twice" in client.get("/v1/runs?status=failed&status=waiting", 400).message


def test_a_long_conversation_is_told_once(wf, service, model):
    turns = 60
    model.script(*[Call("echo", {"value": f"turn {n} " + "x" * 400}) for n in range(turns)], "done")
    service.add("agent", AGENT)
    client = service.start()
    client.settled(client.start("agent"))
    calls, cursor = [], ""
    while cursor is not None:
        page = client.get(f"/v1/runs/r1/calls?limit=50&cursor={cursor}").json
        assert len(page["calls"]) <= 50
        calls, cursor = calls + page["calls"], page["next"]
    shown = wf("show", "r1", "work", "--json")
    assert len(shown.stdout) < turns * 5000
    assert [call["id"] for call in calls] == [call["id"] for call in shown.json["calls"]]

    for listing in (calls, shown.json["calls"]):
        whole = {}
        for call in (call for call in listing if call["kind"] == "model"):
            request = call["request"]
            if continues := request.pop("continues", None):
                earlier = whole[continues["call"]]
                messages = earlier["messages"][: continues["messages"]] + request["messages"]
                request = {**earlier, **request, "messages": messages}
            whole[call["id"]] = request
        for request, sent in zip(whole.values(), model.requests, strict=True):
            told = [message["content"] for message in sent.messages if message["role"] == "tool"]
            assert [m["content"] for m in request["messages"] if m["role"] == "tool"] == told
            assert len(request["tools"]) == len(sent.tools)

    text = wf("show", "r1", "work").stdout
    assert "101 calls left out" in text and "turn 59" in text and "turn 30" not in text
    assert "turn 30" in wf("show", "r1", "work", "--all").stdout


def test_a_page_of_calls_ends_early_when_they_are_large(wf, service):
    service.add(
        "large",
        """
        tools: [{name: large, risk: read, params: {n: integer}, shell: seq $PARAM_n 400000}]
        steps: [{id: large, for_each: [1, 2, 3, 4], tool: large, with: {n: "${{ item }}"}}]
        """,
    )
    client = service.start()
    client.settled(client.start("large"))
    page = client.get("/v1/runs/r1/calls").json
    assert len(page["calls"]) < 4 and page["next"]
    assert len(wf("show", "r1", "large").stdout) < 100_000


def test_show_has_warnings_retries_and_a_cancelled_runs_error(wf):
    wf.flow(
        """
        tools: [{name: flaky, risk: read, shell: test -e tried || ! touch tried}]
        steps:
          - {id: flaky, tool: flaky, retry: {backoff: 1ms}}
          - {id: odd, set: 1, check: [{that: "${{ output == 2 }}", message: Odd., on_fail: warn}]}
          - {tool: ledger, with: {line: a}}
        finally: [{tool: ledger.read, with: {line: b}}]
        """,
        code=3,
    )
    wf("resume", "r1", code=3)
    assert wf.show()["warnings"] == [{"step": "odd", "message": "Odd."}]
    assert "odd  Odd." in wf("show").stdout and "odd  Odd." in wf("show", "r1", "odd").stdout
    assert "failed, and was tried again" in wf("show", "r1", "flaky").stdout
    wf("cancel", "r1", "--no-finally")
    assert "`finally` steps did not run" in wf("show").stdout.partition("error:")[2]


def test_a_resume_does_not_show_as_failed_what_succeeded_on_a_retry(wf):
    wf.flow(
        """
        tools: [{name: flaky, risk: read, shell: test -e tried || ! touch tried}]
        steps:
          - {id: group, retry: {backoff: 1ms}, steps: [{id: flaky, tool: flaky}]}
          - {tool: ledger, with: {line: a}}
        """,
        code=3,
    )
    again = wf("resume", "r1", "--json", code=3)
    assert "Failed" not in again.stderr and again.statuses["group/flaky"] == "succeeded"
