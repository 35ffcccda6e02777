"""`once`: one effect for a key, over all the runs of a workflow. And rates, which hold likewise."""

import sqlite3
from contextlib import closing
from datetime import datetime

from driver import wait_until

COMMENT = """
    inputs: {issue: {default: 7}, line: string}
    allow: [ledger, ledger.put]
    steps:
      - id: comment
        tool: ledger
        once: ${{ inputs.issue }}
        with: {line: "${{ inputs.line }}"}
        undo: {tool: ledger.put, with: {line: undone}}
    outputs: {said: "${{ trim(steps.comment.output) }}"}
"""


def keys(wf):
    return {key["key"]: key["status"] for key in wf("once", "list", "flow.yaml", "--json").json}


def test_concurrent_and_later_runs_get_the_output_of_the_first(wf):
    wf.workflow(COMMENT)
    first = wf.start_held("a", "flow.yaml", "line=a")
    others = [wf.start("flow.yaml", f"line={line}") for line in "bc"]
    wait_until(lambda: all("`once` key '7'" in other.stderr for other in others))
    wf.remove("a.hold")
    assert [process.wait().json for process in [first, *others]] == [{"said": "a"}] * 3
    assert wf("resume", "r1", "--from", "comment").json == {"said": "a"}
    wf("gc", "r1")
    wf.edit("flow.yaml", "id: comment", "id: remark")
    wf.edit("flow.yaml", "steps.comment", "steps.remark")
    later = wf("flow.yaml", "line=d", 'issue="7"')
    assert later.json == {"said": "a"} and "done by run r1" in later.stderr
    wf("flow.yaml", "line=e", "issue=8")
    wf("flow.yaml", "line=f", "--tenant=other")
    assert wf.ledger == ["a", "e", "f"]
    wf("record", "r4", "--to", "flow.test.yaml")
    wf("test", "flow.test.yaml")


def test_a_doubt_blocks_the_others_until_it_is_settled(wf):
    wf.workflow(COMMENT)
    wf.crash_at("a", "flow.yaml", "line=a")
    assert "wfrun resume r1" in wf("flow.yaml", "line=b", code=3).stderr
    assert "not done with" in wf("once", "forget", "flow.yaml", "7", code=2).stderr
    wf("resume", "r1", code=3)
    wf("resume", "r2", code=3)
    wf("resolve", wf.pending()[0]["id"], "done", "--output", '"a"')
    wf("resume", "r1")
    assert wf("resume", "r2").json == {"said": "a"} and wf.ledger == ["a"]


def test_a_doubt_outlives_its_run(wf):
    wf.workflow(COMMENT)
    for issue, verb in ((1, "cancel"), (2, "gc")):
        wf.crash_at("a", "flow.yaml", "line=a", f"issue={issue}", f"--id=first{issue}")
        wf(verb, f"first{issue}")
        said = wf("flow.yaml", "line=b", f"issue={issue}", f"--id=next{issue}", code=1).stderr
        assert "may or may not" in said
        wf("resume", f"next{issue}", code=1)
    assert keys(wf) == {"1": "in_doubt", "2": "in_doubt"}
    wf("once", "done", "flow.yaml", "1", "--output", '"by hand"')
    wf("once", "forget", "flow.yaml", "2")
    assert wf("resume", "next1").json == {"said": "by hand"}
    assert wf("resume", "next2").json == {"said": "b"} and wf.ledger == ["a", "a", "b"]


def test_a_failure_is_tried_again_only_by_a_resume(wf):
    wf.workflow(COMMENT)
    wf.write("a.fail")
    wf("flow.yaml", "line=a", code=1)
    said = wf("flow.yaml", "line=b", code=1).stderr
    assert "in run r1 it failed" in said and "told to fail" in said and wf.ledger == ["a"]
    assert wf("resume", "r2").json == wf("resume", "r1").json == {"said": "b"}
    assert wf.ledger == ["a", "b"]


def test_a_rollback_does_not_free_the_key(wf):
    wf.workflow(COMMENT)
    wf("flow.yaml", "line=a")
    wf("flow.yaml", "line=b")
    wf("rollback", "r2")
    assert keys(wf) == {"7": "done"}
    wf("rollback", "r1")
    assert "was rolled back" in wf("flow.yaml", "line=c", code=1).stderr
    assert wf.ledger == ["a", "undone"]


def test_no_person_and_no_model_is_asked_about_a_call_that_is_not_made(wf, model, service):
    service.add("job", "steps: [{id: say, tool: ledger, once: ever, fill: [line]}]")
    model.script({"line": "a"}, {"line": "b"})
    client = service.start()
    first = client.settled(client.start("job"), "waiting")
    second = client.start("job")
    wait_until(lambda: client.report(second).get("behind"))
    assert client.report(second)["status"] == "running" and len(model.requests) == 1
    client.decide(first["pending"][0], "reject")
    client.decide(client.settled(second, "waiting")["pending"][0], "approve")
    client.settled(second)
    client.settled(client.start("job"))
    assert service.ledger() == ["b"] and len(model.requests) == 2


def test_items_with_one_key_and_a_group(wf):
    text = """
        allow: [ledger]
        steps:
          - id: each
            for_each: [a, b, a, a, b]
            max_parallel: 5
            once: ${{ item }}
            steps:
              - {tool: ledger, with: {line: "${{ item }}1"}}
              - {tool: ledger, with: {line: "${{ item }}2"}}
        outputs: {said: "${{ map(steps.each.output, x => trim(x)) }}"}
    """
    assert wf.flow(text).json["said"] == ["a2", "b2", "a2", "a2", "b2"]
    assert sorted(wf.ledger) == ["a1", "a2", "b1", "b2"]
    wf.write("c2.fail")
    wf.flow(text.replace("[a, b, a, a, b]", "[c]"), code=1)
    assert "only some of its effects" in wf("flow.yaml", code=1).stderr
    wf.remove("c2.fail")
    assert wf("resume", "r2").json == wf("resume", "r3").json == {"said": ["c2"]}
    assert wf.ledger[4:] == ["c1", "c2", "c2"]


def test_steps_that_call_one_tool_have_their_own_keys(wf):
    def run(*names, code=0):
        steps = [f"{{id: {n}, tool: ledger, once: 7, with: {{line: {n}}}}}" for n in names]
        return wf.flow(f"allow: [ledger]\nsteps: [{', '.join(steps)}]", code=code)

    run("receipt")
    run("notice", "receipt")
    run("notice", "receipt")
    assert "has replaced" in run("notice", "bill").stderr
    assert wf.ledger == ["receipt", "notice"]
    assert "--step" in wf("once", "forget", "flow.yaml", "7", code=2).stderr
    wf("once", "forget", "flow.yaml", "7", "--step=receipt")
    run("receipt")
    assert wf.ledger == ["receipt", "notice", "receipt"]


def test_groups_with_alike_steps_have_their_own_keys_and_need_ids(wf):
    inner = "steps: [{id: send, once: 7, command: [sh, -c, 'echo x >> sent']}]"
    text = f"allow: [send]\nsteps: [{{id: a, {inner}}}, {{{inner}}}]"
    assert "each group around it" in wf.flow(text).stderr
    wf("flow.yaml")
    assert wf.lines("sent") == ["x", "x"]


def test_a_step_that_was_skipped_in_a_shared_group_stays_skipped(wf):
    text = """
        allow: [ledger]
        steps:
          - id: group
            once: 7
            steps:
              - {tool: ledger, with: {line: first}}
              - {id: rare, when: false, tool: ledger, with: {line: rare}}
          - {tool: ledger, with: {line: "after ${{ steps.group.output }}"}}
    """
    wf.flow(text)
    wf("flow.yaml")
    assert wf.ledger == ["first"]


def test_a_key_that_could_not_work_is_refused(wf):
    for step, message in [
        ("tool: ledger.read, once: a", "with an effect"),
        ("tool: ledger, once: true", "takes a key"),
        ("tool: ledger, once: a, for_each: [1]", "all items have this key"),
        ("tool: ledger, once: a, repeat: {max: 2, until: false}", "all rounds have this key"),
    ]:
        assert message in wf.flow(f"steps: [{{{step}, with: {{line: a}}}}]", code=2).stderr
    assert "is empty" in wf.flow(COMMENT, "line=a", 'issue=""', code=1).stderr


def test_those_who_lack_a_part_of_the_key_share_no_call(wf):
    optional = COMMENT.replace("{default: 7}", "{default: null}")
    for key in ('"of-${{ inputs.issue }}"', '[of, "${{ inputs.issue }}"]'):
        text = optional.replace("${{ inputs.issue }}", key)
        for lacking in ([], ['issue=""']):
            assert "null or empty" in wf.flow(text, "line=a", *lacking, code=1).stderr
        wf.flow(text, "line=b", "issue=0")
    assert wf.ledger == ["b", "b"]


STAMP = """
    tools: [{name: stamp, risk: read, rate_limit: RATE, shell: "date +%s%3N >> stamps.txt"}]
    steps: [{tool: stamp, for_each: [1, 2]}]
"""


def test_a_rate_holds_across_processes_and_workflows(wf):
    names = [wf.workflow(STAMP.replace("RATE", "2/s"), f"{name}.yaml") for name in "ab"]
    for process in [wf.start(name) for name in names]:
        process.wait()
    stamps = sorted(map(int, wf.lines("stamps.txt")))
    created = min(wf.show(run)["created"] for run in ("r1", "r2"))
    assert stamps[2] >= datetime.fromisoformat(created).timestamp() * 1000 + 1000


def test_a_restart_and_gc_do_not_reset_a_rate_and_tenants_have_their_own(wf):
    wf.flow(STAMP.replace("RATE", "2/h"))
    wf("gc", "r1")
    process = wf.start("flow.yaml")
    wait_until(lambda: "for its `rate_limit`" in process.stderr)
    process.kill()
    assert len(wf.lines("stamps.txt")) == 2
    wf("flow.yaml", "--tenant=other")
    assert len(wf.lines("stamps.txt")) == 4


def test_a_long_wait_for_a_rate_frees_the_server_and_its_calls_stand_in_line(wf, service):
    service.add("slow", STAMP.replace("RATE", "1/h").replace(", for_each: [1, 2]", ""))
    client = service.start("--max-active=1")
    client.settled(client.start("slow"))
    timers = [client.waiting("slow") for _ in "ab"]
    first, second = (datetime.fromisoformat(timer["due"]) for timer in timers)
    assert timers[0]["kind"] == "timer" and (second - first).total_seconds() == 3600
    client.settled(client.start("look", line="a"))
    service.stop()
    with closing(sqlite3.connect(wf.dir / ".wfrun/state.db")) as state, state:
        state.execute("UPDATE rates SET start = 1")
        state.execute("UPDATE requests SET due = 1")
    service.start("--max-active=1")
    wait_until(lambda: client.report("r2")["status"] == "succeeded")
    wait_until(lambda: [p["id"] for p in client.report("r3")["pending"]] == ["r3.2"])
    assert len(wf.lines(service.path("stamps.txt"))) == 2


def test_runs_that_wait_briefly_for_a_rate_make_room_for_others(wf, service):
    service.add("slow", STAMP.replace("RATE", "1/14s").replace(", for_each: [1, 2]", ""))
    client = service.start("--max-active=1")
    held = service.start_held(client, "look", "held")
    runs = [client.start("slow") for _ in range(3)]
    other = client.start("look", line="other")
    service.release("held")
    client.settled(held), client.settled(other)
    assert [client.report(run)["status"] for run in runs] == ["succeeded", "waiting", "waiting"]


def test_a_call_that_was_parked_for_a_rate_uses_one_allowance(wf, service):
    service.add(
        "slow",
        """
        tools: [{name: stamp, risk: write, rate_limit: 1/h, shell: "true"}]
        allow: [{tool: stamp, max_calls: 2}]
        steps: [{tool: stamp, for_each: [1, 2]}, {tool: ledger.read, with: {line: slow}, needs: []}]
        """,
    )
    wf.write(service.path("slow.hold"))
    client = service.start()
    run = client.start("slow")
    wait_until(lambda: wf.show(run)["pending"])
    with closing(sqlite3.connect(wf.dir / ".wfrun/state.db")) as state, state:
        state.execute("UPDATE requests SET due = 1")
    [again] = wait_until(lambda: [p for p in wf.show(run)["pending"] if p["id"] != "r1.1"])
    service.release("slow")
    assert again["kind"] == "timer"


def test_a_run_that_has_waited_often_sleeps_through_a_short_wait_for_a_rate(wf, service):
    service.add(
        "slow",
        """
        tools: [{name: stamp, risk: read, rate_limit: 1/14s, shell: "true"}]
        steps:
          - {id: naps, wait: {event: go}, for_each: "${{ range(32) }}"}
          - {tool: stamp, for_each: [1, 2], needs: [naps]}
        """,
    )
    client = service.start("--max-active=1")
    run = client.waiting("slow")["run"]
    held = service.start_held(client, "look", "held")
    client.post("/v1/events", {"name": "go"})
    client.start("look", line="other")
    service.release("held")
    client.settled(held)
    wait_until(lambda: any("`rate_limit`" in str(event) for event in wf.events(run)))
    assert client.report(run)["pending"] == []


def test_a_cancelled_run_leaves_the_line_for_a_rate(service):
    service.add("slow", STAMP.replace("RATE", "1/h").replace(", for_each: [1, 2]", ""))
    client = service.start()
    client.settled(client.start("slow"))
    first, gone = client.waiting("slow"), client.waiting("slow")
    client.post(f"/v1/runs/{gone['run']}/cancel", status=None)
    wait_until(lambda: client.report(gone["run"])["status"] == "cancelled")
    assert client.waiting("slow")["due"] == gone["due"] != first["due"]


def test_an_item_that_waits_for_a_rate_keeps_its_loop_in_order(service):
    body = "max_parallel: 1, steps: [{tool: ledger, with: {line: '${{ item }}'}}, tool: stamp]"
    text = STAMP.replace("RATE", "1/h").replace("risk: read", "risk: write")
    text = text.replace("tool: stamp, for_each: [1, 2]", f"for_each: [a, b, c], {body}")
    service.add("slow", text + "    allow: [ledger, stamp]")
    assert service.start().waiting("slow")["kind"] == "timer"
    assert service.ledger() == ["a", "b"]


def test_two_steps_with_one_call_and_key_get_a_warning(wf):
    steps = "".join(
        f"- {{id: {name}, tool: ledger, with: {{line: pay}}, once: order}}\n" for name in "ab"
    )
    assert "it can happen twice" in wf("check", wf.workflow(f"steps:\n{steps}")).stderr
    other = steps.replace("pay", "tell", 1)
    assert "warning" not in wf("check", wf.workflow(f"steps:\n{other}")).stderr
