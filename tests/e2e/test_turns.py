"""Runs that take turns: `concurrency`, on the command line and in a server."""

import signal

from driver import wait_until
from service import Service
from test_mcp_server import serve, text_of


def flow(concurrency, ask=False):
    return f"""
    inputs: {{who: {{type: string, default: acme}}, line: string}}
    concurrency: {concurrency}
    allow: [ledger.put]
    steps:
      - {{id: note, tool: ledger.put, with: {{line: "${{{{ inputs.line }}}}"}}}}
      {"- {id: ask, ask: Go on, needs: [note]}" if ask else ""}
    finally:
      - {{id: tidy, tool: ledger.read, with: {{line: "end ${{{{ inputs.line }}}}"}}}}
    """


BY_CUSTOMER = '{key: "${{ inputs.who }}"}'


def start_queued(wf, *args):
    process = wf.start(*args)
    wait_until(lambda: "Queued" in process.stderr, "the notice")
    return process


def test_runs_of_one_key_go_in_order_and_others_pass(wf):
    wf.workflow(flow(BY_CUSTOMER))
    first = wf.start_held("a", "flow.yaml", "line=a")
    waiting = [start_queued(wf, "flow.yaml", f"line={line}") for line in "bc"]
    assert "behind run r1 (running), for the concurrency key 'acme'" in waiting[1].stderr
    report = wf.show("r3")
    assert report["queued"] and report["behind"][0]["run"] == "r1"
    wf("flow.yaml", "line=x", "who=other")
    wf("flow.yaml", "line=y", "--tenant=other")
    wf.remove("a.hold")
    for process in [first, *waiting]:
        process.wait()
    assert wf.ledger == ["a", "x", "end x", "y", "end y", "end a", "b", "end b", "c", "end c"]


def test_a_killed_holder_keeps_its_turn_until_it_is_resumed_cancelled_or_removed(wf):
    wf.workflow(flow("{}"))
    wf.crash_at("a", "flow.yaml", "line=a")
    said = wf("flow.yaml", "line=b", code=3).stderr
    assert "behind run r1 (interrupted)" in said and "wfrun resume r1" in said, said
    assert "wfrun cancel r1" in said and "wfrun resume r2" in said, said
    for line in "cde":
        wf("flow.yaml", f"line={line}", code=3)
    wf("resume", "r2", code=3)
    wf("resume", "r1")
    wf("resume", "r3", code=3)
    wf("resume", "r2")
    wf("cancel", "r4")
    wf("gc", "r3")
    wf("resume", "r5")
    assert wf.ledger == ["a", "a", "end a", "b", "end b", "e", "end e"]


def test_a_failed_run_frees_its_turn_and_lines_up_again(wf):
    wf.workflow(flow("{on_conflict: skip}"))
    wf.write("a.fail")
    wf("flow.yaml", "line=a", code=1)
    wf.remove("a.fail")
    holder = wf.start_held("b", "flow.yaml", "line=b")
    skipped = wf("flow.yaml", "line=b", "--json", code=1)
    assert skipped.json["status"] == "cancelled" and "skipped: run r2" in skipped.stderr
    assert "overtaken_by" not in wf.show("r2")
    resumed = start_queued(wf, "resume", "r1")
    wf.remove("b.hold")
    holder.wait()
    resumed.wait()
    assert wf.ledger == ["a", "end a", "b", "end b", "a", "end a"]


def test_an_interrupted_waiter_gives_up_its_place(wf):
    wf.workflow(flow("{}"))
    holder = wf.start_held("a", "flow.yaml", "line=a")
    gone = start_queued(wf, "flow.yaml", "line=b")
    last = start_queued(wf, "flow.yaml", "line=c")
    gone.signal(signal.SIGINT)
    gone.wait(130)
    wf.remove("a.hold")
    holder.wait()
    last.wait()
    wf("resume", "r2")
    assert wf.ledger == ["a", "end a", "c", "end c", "b", "end b"]


def test_a_bare_resume_works_through_a_line_from_its_head(wf):
    wf.workflow(flow("{}", ask=True))
    for line in "abc":
        wf("flow.yaml", f"line={line}", code=3)
    wf("answer", "r1.1", "yes")
    assert wf("resume", "--json").json["run"] == "r1"
    assert wf("resume", "--json", code=3).json["run"] == "r2"
    assert wf.ledger == ["a", "end a", "b"]


def test_replace_ends_the_holder_first_even_one_without_a_process(wf):
    wf.workflow(flow("{on_conflict: replace}", ask=True))
    wf("flow.yaml", "line=a", code=3)
    wf("flow.yaml", "line=b", code=3)
    assert wf.ledger == ["a", "end a", "b"]
    report = wf.show("r1")
    assert report["status"] == "cancelled" and "replaced: run r2" in report["error"]["message"]


def test_a_server_holds_nothing_for_a_run_in_line_and_a_restart_keeps_the_line(wf, service):
    service.add("job", flow('{key: "${{ inputs.who }}", limit: 2}', ask=True))
    service.add("newest", flow("{on_conflict: replace}", ask=True))
    client = service.start("--max-active=1", "--max-queued=4")
    runs = [client.start("job", line=line) for line in "ab"]
    for run in runs:
        client.settled(run, "waiting")
    runs += [client.start("job", line=line) for line in "cde"]
    service.process.kill()
    service.start("--max-active=1", "--max-queued=4")
    client.settled(client.start("job", line="x", who="other"), "waiting")
    report = client.report(runs[3])
    assert (report["status"], report["queued"]) == ("running", True)
    assert [other["run"] for other in report["behind"]] == runs[:2]
    client.post(f"/v1/runs/{runs[2]}/cancel")
    client.settled(runs[2], "cancelled")
    client.decide(client.report(runs[1])["pending"][0], "answer", value="yes")
    client.settled(runs[3], "waiting")
    assert service.ledger() == ["a", "b", "x", "end b", "d"]

    old = client.settled(client.start("newest", line="old"), "waiting")["run"]
    client.settled(client.start("newest", line="new"), "waiting")
    assert client.report(old)["status"] == "cancelled"
    assert service.ledger()[5:] == ["old", "end old", "new"]


def test_a_waiter_that_is_replaced_never_begins(wf):
    wf.workflow(flow("{}", ask=True))
    wf("flow.yaml", "line=a", code=3)
    wf("flow.yaml", "line=b", code=3)
    wf.workflow(flow("{on_conflict: replace}"))
    wf("flow.yaml", "line=c")
    assert [wf.show(run)["status"] for run in ("r1", "r2")] == ["cancelled"] * 2
    assert wf.ledger == ["a", "end a", "c", "end c"]


def test_a_call_over_mcp_waits_for_its_turn_or_is_told_why_not(wf):
    wf.workflow(flow("{}"), "flows/job.yaml")
    client = serve(wf)
    holder = wf.start_held("a", "flows/job.yaml", "line=a")
    call = client.begin("job", line="b")
    wait_until(lambda: wf("runs", "--json").json[0].get("queued"))
    wf.remove("a.hold")
    holder.wait()
    assert not wait_until(lambda: client.answers.get(call))["result"].get("isError")
    wf.crash_at("c", "flows/job.yaml", "line=c", "--id=killed")
    assert "Run killed (interrupted) has the turn" in text_of(client.call("job", line="d"))
    client.hang_up()
    assert wf.ledger == ["a", "end a", "b", "end b", "c"]


def test_two_servers_and_a_kill_lose_no_update_and_repeat_no_key(wf, service):
    service.add(
        "count",
        """
        inputs: {key: string}
        state: {count: {type: integer, default: 0}}
        allow: [ledger.put]
        steps: [{tool: ledger.put, once: "${{ inputs.key }}", with: {line: "${{ inputs.key }}"}}]
        save: {count: "${{ state.count + 1 }}"}
        outputs: {read: "${{ state.count }}"}
        """,
    )
    other = Service(wf)
    service.start()
    other.start()
    clients = [service.client(), other.client()]
    service.wf.write(service.path("k1.hold"))
    runs = [clients[i % 2].start("count", key=f"k{i % 3}") for i in range(30)]
    wait_until(lambda: "k1" in service.ledger())
    # Else the second could take the run over, and make the call, before its own kill came.
    for server in (service, other):
        server.process.signal(signal.SIGSTOP)
    for server in (service, other):
        server.process.kill()
    service.release("k1")
    service.start()
    other.start()
    assert [clients[0].settled(run)["outputs"]["read"] for run in runs] == list(range(30))
    assert service.ledger() == ["k0", "k1", "k1", "k2"]  # the one that was cut off is idempotent


def test_a_key_that_cannot_be_known_is_refused(wf):
    for key, message in [("run.id", "cannot be read here"), ("inputs.nope", "unknown input")]:
        wf.workflow(flow(f'{{key: "${{{{ {key} }}}}"}}'))
        assert message in wf("check", "flow.yaml", code=2).stderr
    wf.workflow(flow(BY_CUSTOMER), "inner.yaml")
    said = wf("inner.yaml", "line=a", "who=", code=2).stderr
    assert "inner.yaml:2: the `key` of `concurrency` is empty" in said
    wf.workflow(flow('{key: "of-${{ inputs.who }}", on_conflict: skip}'), "skips.yaml")
    assert "null or empty" in wf("skips.yaml", "line=a", "who=", code=2).stderr
    said = wf.flow("steps: [{skill: inner.yaml, with: {line: a}}]", code=2).stderr
    assert "cannot be called as a skill" in said
