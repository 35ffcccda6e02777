"""`notify`: once for each occasion, and never at the cost of the run."""

import pytest

TELL = """
    notify:
      - on: waiting
        tool: ledger
        with: {line: "ask ${{ request.id }} ${{ request.about }}"}
      - on: [failed]
        tool: ledger
        with: {line: "failed ${{ run.error.step }}"}
"""
TWO = """
    steps:
      - for_each: [a, b]
        max_parallel: 1
        tool: ledger.put
        with: {line: "${{ item }}"}
        approval: {about: "${{ item }}"}
"""
FAILS = """
    steps: [{id: work, tool: ledger.read, with: {line: work}}]
"""


def test_each_request_is_told_once(wf):
    wf.flow(TWO + TELL, code=3)
    wf("resume", code=3)
    wf("approve", "r1.1")
    wf("resume", code=3)
    wf("approve", "r1.2")
    wf("resume")
    assert wf.ledger == ["ask r1.1 a", "ask r1.2 b", "a", "b"]
    wf("record", "r1", "--to", "flow.test.yaml")
    wf("test", "flow.test.yaml")
    explained = wf("explain", "flow.yaml").stdout
    assert "@notify" in explained and "it only notifies" in explained
    assert "ledger" in wf("graph", "flow.yaml").stdout.splitlines()[-1]


@pytest.mark.parametrize(
    "step",
    [
        "{tool: ledger, with: {line: x}}",
        "{ask: 'Which?', timeout: 1h}",
        "{for_each: [a], tool: ledger, with: {line: x}}",
    ],
)
def test_a_request_is_told_while_another_branch_works(wf, step):
    steps = f"\n    steps: [{step}, {{needs: [], tool: ledger.read, with: {{line: slow}}}}]"
    process = wf.start_held("slow", wf.workflow(steps + TELL))
    wf.wait_until(lambda: len(wf.ledger) == 2)
    wf.remove("slow.hold")
    process.wait(3)
    assert [line[:8] for line in sorted(wf.ledger)] == ["ask r1.1", "slow"]


def test_a_partial_run_and_one_that_is_set_aside_are_told_too(wf, service):
    tell = "\nnotify: {on: failed, tool: ledger, with: {line: '${{ run.status }}'}}"
    wf.write("work.fail")
    wf.flow("steps: [{tool: ledger.read, with: {line: work}, on_error: continue}]" + tell, code=1)
    assert wf.ledger == ["work", "partial"]
    needs = "{command: [env], risk: read, env: {A: '${{ secrets.KEY }}'}}"
    service.add("late", f"secrets: [KEY]\nsteps: [{{wait: {{event: go}}}}, {needs}]{tell}")
    client = service.start(env={"KEY": "k-0815-4711"})
    run = client.waiting("late")["run"]
    service.stop()
    service.start().post("/v1/events", {"name": "go"})
    wf.wait_until(lambda: service.ledger() == ["interrupted"])
    assert "KEY" in client.settled(run, "interrupted")["error"]["message"]


def test_each_failure_is_told_once(wf):
    wf.write("work.fail")
    wf.flow(FAILS + TELL, code=1)
    wf("resume", "--dry-run")
    wf("resume", "--edited", code=1)
    wf.remove("work.fail")
    wf("resume")
    assert wf.ledger == ["work", "failed work", "work", "failed work", "work"]


@pytest.mark.parametrize("tool, times", [("ledger", 1), ("ledger.put", 2)])
def test_a_kill_loses_no_later_one_and_asks_nobody(wf, tool, times):
    flow = wf.workflow(TWO + TELL.replace("tool: ledger", f"tool: {tool}"))
    wf.crash_at("ask r1.1 a", flow)
    warnings = wf("resume", "--json", code=3).json["warnings"]
    assert wf.ledger == ["ask r1.1 a"] * times + ["ask r1.2 b"]
    assert len(set(wf.lines("keys.txt"))) == 2 and len(wf.pending()) == 2
    assert ["may or may not" in w["message"] for w in warnings] == [True] * (2 - times)


def test_a_failing_one_is_shown_and_changes_nothing(wf):
    wf.write("ask r1.1 a.fail")
    assert "the notification of request r1.1 failed" in wf.flow(TWO + TELL, code=3).stderr
    wf("approve", "--run", "r1")
    assert wf("resume", "--json").json["status"] == "succeeded"
    assert "told to fail" in wf("show", "r1").stdout
    assert "denied" in wf("flow.yaml", "--deny", "ledger", code=3).stderr


def test_it_allows_its_tool_to_no_step(wf):
    wf.flow("\n    steps: [{tool: ledger, with: {line: own}}]" + TELL, code=3)
    assert wf.ledger == ["ask r1.1 ledger is a write tool"]


def test_the_url_leads_to_the_page(wf, service):
    flow = (
        "steps: [{ask: Why?}]\nnotify: {on: waiting, tool: ledger, with: {line: '${{ run.url }}'}}"
    )
    service.add("ask", flow)
    service.start().waiting("ask")
    first = service.url
    service.stop()
    service.start("--public-url", "https://flows.example.com/").waiting("ask")
    assert service.ledger() == [f"{first}/#/runs/r1", "https://flows.example.com/#/runs/r2"]
    wf.flow(flow, code=3, env={"WFRUN_PUBLIC_URL": "https://a.example"})
    assert wf.ledger == ["https://a.example/#/runs/r3"]
    assert "public address" in wf("serve", "flows", "--public-url", "a.example", code=2).stderr


@pytest.mark.parametrize(
    "entry, message",
    [
        ("{on: faild, tool: ledger, with: {line: x}}", "did you mean 'failed'"),
        ("{on: failed, tool: file.delete, with: {path: x}}", "destructive"),
        ("{on: failed, tool: ledger, with: {line: '${{ request.id }}'}}", "has no 'request'"),
        ("{on: waiting, tool: ledger, with: {line: '${{ request.abut }}'}}", "about"),
        ("{on: waiting, tool: ledger, with: {line: '${{ run.error.kind }}'}}", "no 'run.error'"),
        ("{on: failed, tool: ledger}", "needs the parameter"),
    ],
)
def test_check_refuses_one_that_could_not_be_sent(wf, entry, message):
    assert message in wf("check", wf.workflow(f"{FAILS}    notify: [{entry}]"), code=2).stderr
