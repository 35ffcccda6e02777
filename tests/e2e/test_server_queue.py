"""Who carries a run on: the queue, restarts, and the command line beside a server."""

import signal
import time

from service import NOTE

TWO_NOTES = """
    steps:
      - {id: first, tool: ledger, with: {line: first}}
      - {id: second, tool: ledger.read, with: {line: second}}
"""


def let_the_queue_turn(client):
    """Each run that the server would take before now has been taken."""
    client.settled(client.start("look", line="turn"))


def test_runs_past_the_limit_queue_and_past_the_queue_get_429(wf, service):
    client = service.start("--max-active=1", "--max-queued=2")
    service.start_held(client, "look", "a")
    body = {"workflow": "look", "inputs": {"line": "b"}, "id": "b"}
    client.post("/v1/runs", body)
    last = client.start("look", line="c")
    full = client.post("/v1/runs", body | {"id": "d"}, 429)
    assert full.headers["Retry-After"] and "3 runs" in full.message
    assert client.post("/v1/runs", body).json == {"run": "b"}
    for report in (client.report("b"), wf.show("b"), client.pages("runs")[1]):
        assert (report["status"], report["queued"]) == ("running", True)
    assert service.ledger() == ["a"]

    service.process.kill()
    assert wf.show("b")["status"] == "interrupted"
    service.release("a")
    service.start("--max-active=1")
    client.settled(last)
    assert service.ledger() == ["a", "a", "b", "c"]


def test_a_tenant_with_a_long_queue_does_not_hold_up_another(service):
    client = service.start("--max-active=2", "--max-queued=3")
    other = service.client("other")
    for line in "ab":
        service.start_held(client, "look", line)
    for line in "cde":
        service.wf.write(service.path(f"{line}.hold"))
        client.start("look", line=line)
    run = other.start("look", line="z")
    time.sleep(0.3)  # the server reads the queue anew every 0.1 s
    service.release("a")
    other.settled(run)


def test_a_stop_lets_an_effect_finish_and_a_restart_does_the_rest(wf, service):
    service.add("two", TWO_NOTES)
    client = service.start("--allow=ledger", "--grace=50s")
    wf.write(service.path("first.hold"))
    client.start("two")
    wf.wait_until(service.ledger)
    with client.open("GET", "/v1/runs/r1/events") as stream:
        service.process.signal(signal.SIGTERM)
        assert b"event: end" not in stream.read()
    client.get("/healthz", 503)
    client.post("/v1/runs", {"workflow": "two"}, 503)
    service.release("first")
    service.process.wait()
    assert (wf.show()["status"], service.ledger()) == ("interrupted", ["first"])
    service.start()
    client.settled("r1")
    assert service.ledger() == ["first", "second"]


def test_an_effect_that_a_second_signal_cuts_short_waits_for_a_person(wf, service):
    client = service.start("--allow=ledger", "--grace=1h")
    service.start_held(client, "note", "a")
    service.process.signal(signal.SIGTERM)
    wf.wait_until(lambda: "Stopping" in service.process.stderr)
    service.stop()
    service.start()
    (request,) = client.settled("r1", "waiting")["pending"]
    assert request["kind"] == "in_doubt"
    client.decide(request, "done", value="a")
    assert client.settled("r1")["outputs"] == {"said": "a"}
    assert service.ledger() == ["a"]


def test_a_failed_run_goes_on_only_when_it_is_resumed(wf, service):
    client = service.start()
    wf.write(service.path("a.fail"))
    client.settled(client.start("look", line="a"), "failed")
    wf.remove(service.path("a.fail"))
    service.stop()
    let_the_queue_turn(service.start())
    assert client.report("r1")["status"] == "failed"
    for _ in range(2):
        client.post("/v1/runs/r1/resume")
        client.settled("r1")
    assert service.ledger() == ["a", "turn", "a"]
    client.post("/v1/runs/r1/cancel", None, 409)


def test_waiting_queued_and_active_runs_can_be_cancelled_on_a_full_server(service):
    service.add("tidy", NOTE + "    finally: [{id: end, tool: ledger.read, with: {line: tidied}}]")
    client = service.start("--max-active=1")
    request = client.waiting("tidy", line="a")
    active = service.start_held(client, "look", "b")
    queued = client.start("look", line="c")
    client.post(f"/v1/runs/{active}/resume", None, 409)
    for run in (request["run"], queued, active, active):
        client.post(f"/v1/runs/{run}/cancel")
        assert client.settled(run, "cancelled")["pending"] == []
    client.decide(request, "approve", 409)
    client.post(f"/v1/runs/{queued}/resume", None, 409)
    assert service.ledger() == ["b", "tidied"]


def test_the_command_line_decides_a_served_run_even_while_no_server_is_up(wf, service):
    client = service.start()
    first, second = (client.waiting("note", line=line) for line in "ab")
    assert "wfrun resume" not in wf("approve", first["id"]).stderr
    client.settled("r1")
    service.stop()
    wf("approve", second["id"])
    service.start()
    client.settled("r2")
    assert service.ledger() == ["a", "b"]


def test_a_command_line_run_goes_on_in_its_own_folder_only_if_the_server_decided_it(wf, service):
    client = service.start()
    for line in "ab":
        wf("flows/note.yaml", f"line={line}", code=3)
    stopped = wf.start_held("c", "flows/look.yaml", "line=c")
    stopped.signal(signal.SIGINT)
    stopped.wait(130)
    wf("approve", "r1.1")
    client.decide({"id": "r2.1"}, "approve")
    client.settled("r2")
    service.stop()
    let_the_queue_turn(service.start())
    assert [client.report(run)["status"] for run in ("r1", "r3")] == ["waiting", "interrupted"]
    assert wf.ledger == ["c", "b"]


def test_a_run_that_needs_a_secret_which_the_server_lacks_is_set_aside(wf, service):
    client = service.start()
    flow = wf.workflow("""
        secrets: [KEY]
        tools:
          - {name: send, risk: write, shell: "true", env: {KEY: "${{ secrets.KEY }}"}}
        steps: [{id: send, tool: send}]
    """)
    wf(flow, code=3, env={"KEY": "open sesame"})
    client.decide({"id": "r1.1"}, "approve")
    assert "secret KEY" in client.settled("r1", "interrupted")["error"]["message"]
    assert "secret KEY" in wf("show").stdout
    wf("resume", "r1", env={"KEY": "open sesame"})


def test_a_run_that_a_wrong_setting_stops_is_set_aside(wf, service):
    service.add("far", "steps: [{tool: ledger.read, with: {line: a}, queue: batch}]")
    client = service.start(env={"TEMPORAL_ADDRESS": "no port"})
    assert "HOST:PORT" in client.settled(client.start("far"), "interrupted")["error"]["message"]
    let_the_queue_turn(client)
    assert service.process.stderr.count("cannot go on") == 1


def test_a_server_that_starts_while_two_resumes_run_leaves_each_run_one_owner(wf, service):
    client = service.start()
    for line in "ab":
        client.waiting("note", line=line)
        wf.write(service.path(f"{line}.hold"))
    service.stop()
    wf("approve", "r1.1", "r2.1")
    first, second = wf.start("resume", "r1"), wf.start("resume", "r2")
    wf.wait_until(lambda: len(service.ledger()) == 2)
    let_the_queue_turn(service.start())
    assert [client.report(run)["owner"] for run in ("r1", "r2")] == [first.pid, second.pid]
    assert str(first.pid) in client.post("/v1/runs/r1/resume", None, 409).message

    service.release("a")
    first.wait()
    second.kill()
    assert client.settled("r2", "waiting")["pending"][0]["kind"] == "in_doubt"
    client.settled("r1")
    assert sorted(service.ledger()) == ["a", "b", "turn"]


def test_watchers_cannot_take_all_the_connections(wf, service):
    client = service.start("--max-connections=8")
    idle_threads = service.usage()["threads"]
    client.waiting("note", line="a")
    wf.wait_until(lambda: service.usage()["threads"] <= idle_threads)
    streams = [client.open("GET", "/v1/runs/r1/events") for _ in range(4)]
    client.get("/v1/runs/r1/events", 429)
    client.get("/v1/runs/r1")
    for stream in streams:
        stream.close()
    wf.wait_until(lambda: client.get("/v1/runs/r1?wait=1", None).status == 200)


def test_a_run_that_asks_on_a_terminal_goes_on_there_when_the_server_decides_it(wf, service):
    client = service.start()
    terminal = wf.terminal("flows/note.yaml", "line=a")
    terminal.expect("Approve?")
    client.decide({"id": "r1.1"}, "approve")
    assert terminal.wait().json == {"said": "a"}
    assert "decided elsewhere" in terminal.stderr
    assert wf.ledger == ["a"]
