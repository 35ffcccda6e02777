"""`state` and `save`: what a workflow keeps from one run to the next."""

import pytest
from driver import wait_until

COUNTER = """
    inputs: {line: {type: string, default: x}, step: {default: 1}}
    state:
      count: {type: integer, default: 0}
      last: string
    define: {next: "${{ state.count + inputs.step }}"}
    allow: [ledger.put]
    steps:
      - {id: note, tool: ledger.put, with: {line: "${{ inputs.line }}${{ state.count }}"}}
      - {id: some, when: "${{ inputs.line != 'quiet' }}", set: "${{ steps.note.output }}"}
    save: {count: "${{ next }}", last: "${{ steps.some.output }}"}
    outputs: {read: "${{ state }}"}
"""


def count(wf, *args):
    return wf("state", "show", "flow.yaml", "--json", *args).json["state"]["count"]


def test_a_run_reads_what_the_last_success_saved(wf):
    wf.workflow(COUNTER)
    assert wf("flow.yaml").json == {"read": {"count": 0, "last": None}}
    wf.write("x1.fail")
    wf("flow.yaml", code=1)
    assert "nothing was saved" in wf("flow.yaml", "line=y", "step=0.5", code=1).stderr
    wf("gc", "r1")
    report = wf("flow.yaml", "line=quiet", "--json").json
    assert (report["state"]["count"], report["saved"]["count"]) == (1, 2)
    assert report["saved"]["last"].strip() == "x0"
    assert count(wf, "--tenant=other") == 0


def test_concurrent_runs_take_turns_and_a_kill_loses_nothing(wf):
    wf.workflow(COUNTER)
    wf.crash_at("x0", "flow.yaml")
    assert "for the state of flow" in wf("flow.yaml", code=3).stderr
    assert "run r1 is using" in wf("state", "reset", "flow.yaml", code=2).stderr
    wf("cancel", "r2")
    first = wf.start_held("x0", "resume", "r1")
    others = [wf.start("flow.yaml") for _ in range(4)]
    wait_until(lambda: all("Queued" in other.stderr for other in others))
    wf.remove("x0.hold")
    for process in [first, *others]:
        process.wait()
    assert wf.ledger == ["x0", "x0", "x1", "x2", "x3", "x4"] and count(wf) == 5


def test_an_old_run_never_saves_over_a_newer_one(wf):
    wf.workflow(COUNTER)
    wf.write("a0.fail")
    wf("flow.yaml", "line=a", code=1)
    wf.remove("a0.fail")
    wf("flow.yaml", "step=10")
    assert "run r2 has changed the state" in wf("resume", "r1", code=1).stderr
    assert wf.ledger == ["a0", "x0"]
    assert wf("resume", "r1", "--edited").json["read"]["count"] == 10
    again = wf("resume", "r2", "--from", "some")
    assert again.json["read"]["count"] == 0 and "saves nothing" in again.stderr
    assert "stays as it is" in wf("rollback", "r2").stderr and count(wf) == 11
    wf("rollback", "r1")
    assert count(wf) == 10


def test_a_person_mends_a_state_that_no_longer_fits(wf):
    wf.workflow(COUNTER)
    wf("state", "set", "flow.yaml", "count=7", "last=kept")
    assert "count" in wf("state", "set", "flow.yaml", "count=many", code=2).stderr
    assert "did you mean" in wf("state", "set", "flow.yaml", "cont=1", code=2).stderr
    wf.edit("flow.yaml", "default: 0}", "default: 0, maximum: 5}")
    assert "wfrun state set" in wf("flow.yaml", code=1).stderr and not wf.ledger
    wf("state", "reset", "flow.yaml", "count")
    assert wf("resume").json["read"] == {"count": 0, "last": "kept"}
    assert wf("state", "reset", "flow.yaml", "--json").json["state"] == {"count": 0, "last": None}


def test_a_saved_value_is_trusted_only_as_far_as_its_source(wf):
    secret = wf.write("../outside.txt", "hello")
    wf.workflow("""
        inputs: {path: string, name: string}
        state: {typed: string, found: string}
        steps:
          - {id: find, tool: echo, with: {value: "${{ inputs.path }}"}}
          - {when: "${{ inputs.name == 'typed' }}", tool: file.read,
             with: {path: "${{ state.typed }}"}}
          - {when: "${{ inputs.name == 'found' }}", tool: file.read,
             with: {path: "${{ state.found }}"}}
        save: {typed: "${{ inputs.path }}", found: "${{ steps.find.output.value }}"}
    """)
    for name in ("none", "typed"):
        wf("flow.yaml", f"path={secret}", f"name={name}")
    assert "outside" in wf("flow.yaml", f"path={secret}", "name=found", code=1).stderr


def test_a_secret_stays_one_in_later_runs(wf):
    wf.workflow("""
        inputs: {password: {type: string, optional: true}}
        state: {kept: {type: string, default: ""}}
        steps: [{id: use, tool: echo, with: {value: "${{ state.kept }}"}}]
        save: {kept: "${{ inputs.password ?? state.kept }}"}
        outputs: {length: "${{ len(steps.use.output.value) }}"}
    """)
    wf("flow.yaml", "password=hunter2-is-not-long-9")
    wf("gc", "r1")
    assert wf("flow.yaml").json == {"length": 21}
    shown = wf("show", "r2", "--json").stdout + wf("state", "show", "flow.yaml").stdout
    stored = b"".join(path.read_bytes() for path in wf.dir.rglob("state.db*"))
    assert stored and b"hunter2" not in stored and "hunter2" not in shown


def test_a_test_gives_a_state_and_expects_what_is_saved(wf):
    wf.workflow(COUNTER)
    wf("flow.yaml")
    wf("flow.yaml")
    wf("record", "r2", "--to", "flow.test.yaml")
    wf("test", "flow.test.yaml")
    wf.edit("flow.test.yaml", "count: 2", "count: 3")
    failed = wf("test", "flow.test.yaml", code=1)
    assert "saved.count" in failed.stdout + failed.stderr and count(wf) == 2


def test_check_and_explain_know_the_state(wf):
    for old, new, message in [
        ("state.count +", "state.cont +", "count"),
        ("save: {count", "save: {total", "'total' is not under 'state'"),
        ('"${{ next }}"', "soon", "integer"),
    ]:
        wf.workflow(COUNTER.replace(old, new))
        assert message in wf("check", "flow.yaml", code=2).stderr
    wf.workflow("""
        state: {memo: {type: string, default: ""}}
        steps: [{tool: ledger, with: {line: "${{ state.memo }}"}}, {id: write, llm: Say something.}]
        save: {memo: "${{ steps.write.output }}"}
    """)
    (warning,) = wf("explain", "flow.yaml", "--json").json["warnings"]
    assert "state" in warning["trail"]
    wf.workflow("steps: [{skill: flow.yaml}]", "outer.yaml")
    assert "cannot be called as a skill" in wf("check", "outer.yaml", code=2).stderr


FIRING = """
    on: {event: tick, inputs: {word: "${{ trigger.key }}"}}
    inputs: {word: string}
    state: {cursor: {type: integer, default: 0}}
    allow: [ledger]
    steps:
      - {tool: ledger, with: {line: start}}
      - {id: since, set: "${{ state.cursor }}"}
      - {id: rows, tool: echo, with: {value: {after: AFTER, rows: [good, bad]}}}
      - id: each
        for_each: ${{ steps.rows.output.value.rows }}
        max_parallel: 1
        tool: ledger
        with: {line: "${{ LINE }}"}
        undo: {tool: ledger, with: {line: undone}}
    save: {cursor: "${{ state.cursor + 1 }}"}
    outputs: {said: "${{ steps.each.output }}"}
"""


def fail_a_firing(wf, service, after='"${{ steps.since.output }}"', line="item"):
    """Returns what fires the next one."""

    def fire(run, status):
        client.post("/v1/events", {"name": "tick", "key": run})
        wait_until(lambda: run in [each["run"] for each in client.pages("runs")])
        return client.settled(run, status)

    service.add("sync", FIRING.replace("AFTER", after).replace("LINE", line))
    client = service.start()
    wf.write(service.path("bad.fail"))
    fire("r1", "failed")
    return fire


def test_the_next_firing_goes_on_past_the_items_that_are_done(wf, service):
    fire = fail_a_firing(wf, service)
    fire("r2", "failed")
    service.owner.post("/v1/runs/r2/resume")
    wait_until(lambda: service.ledger().count("bad") == 3)
    service.owner.settled("r2", "failed")
    wf("rollback", "r2", code=None)
    assert "undone" not in service.ledger()
    wf.remove(service.path("bad.fail"))
    report = fire("r3", "succeeded")
    assert report["saved"] == {"cursor": 1} and report["outputs"] == {"said": ["good", "bad"]}
    assert service.ledger().count("good") == 1
    assert "in run r1, which saved no state" in wf("logs", "r3").stdout
    wf("record", "r3")
    wf("test", "flows/sync.test.yaml")
    fire("r4", "succeeded")
    assert service.ledger().count("start") == 4 and service.ledger().count("good") == 2


def test_items_that_owe_nothing_to_the_state_are_done_at_each_firing(wf, service):
    fire = fail_a_firing(wf, service, after="0")
    wf.remove(service.path("bad.fail"))
    fire("r2", "succeeded")
    assert service.ledger() == ["start", "good", "bad"] * 2


@pytest.mark.parametrize(
    "line",
    ["if(item == 'good', inputs.word, item)", "if(steps.since.output == 0, item, 'later')"],
    ids=["other arguments", "a call that is given the cursor"],
)
def test_a_person_decides_where_an_item_may_be_meant_again(wf, service, line):
    fire = fail_a_firing(wf, service, line=line)
    wf.remove(service.path("bad.fail"))
    [request] = fire("r2", "waiting")["pending"]
    assert "in run r1, which saved no state" in request["message"]
    service.owner.decide(request, "reject")
    assert service.owner.settled("r2")["saved"] == {"cursor": 1}
    assert service.ledger()[2:] == ["bad", "start", "bad"]
