"""Timers, events and timeouts from the command line. Long waits are ended by `time_passes`."""

import itertools
import shutil
import signal
import sqlite3
import time
from contextlib import closing
from datetime import datetime, timedelta

import pytest
from plans import call, plan
from servers import Call
from test_crashes import EVERYWHERE, WriteFault

PAID = "{event: order.paid, key: 42}"


def note(line):
    return f"tool: ledger.read, with: {{line: {line}}}"


def flow(wf, *steps, out="null", rest=""):
    listed = "".join(f"  - {step}\n" for step in steps)
    wf.workflow(f'{rest}\nsteps:\n{listed}outputs: {{out: "${{{{ {out} }}}}"}}')


def run(wf, code=0, *flags):
    return wf("flow.yaml", "--json", *flags, code=code)


def resume(wf, code=0, *flags):
    return wf("resume", "--json", *flags, code=code)


def sql(wf, statement):
    with closing(sqlite3.connect(wf.dir / ".wfrun/state.db")) as db, db:
        return db.execute(statement).fetchall()


def time_passes(wf):
    now = int(time.time() * 1000)
    sql(wf, f"UPDATE requests SET due = {now} WHERE status = 'pending' AND due NOT NULL")


def test_a_short_wait_is_slept_through_and_later_reads_wait_for_it(wf):
    before, after = note("before"), note("after")
    flow(wf, f"{{id: a, {before}}}", '{wait: "${{ 0.1 + 0.1 }}"}', f"{{id: b, {after}}}")
    started = time.monotonic()
    said = wf("flow.yaml").stderr
    assert time.monotonic() - started >= 0.2
    assert wf.ledger == ["before", "after"]
    assert "Kept" not in said


@pytest.mark.parametrize("wait", ["3d", "1m", "{until: '2999-01-01T09:00+01:00'}"])
def test_a_long_wait_keeps_its_deadline_and_is_nobodys_to_decide(wf, wait):
    flow(wf, f"{{wait: {wait}}}", f"{{{note('after')}}}")
    first = run(wf, 3)
    (timer,) = first.json["pending"]
    assert timer["kind"] == "timer" and "does not go on by itself" in first.stderr
    assert "until" not in wait or timer["due"] == "2999-01-01T08:00:00.000Z"
    assert timer["id"] not in wf("pending", "--json").stdout
    for verb in (["approve"], ["reject"], ["answer", "x"]):
        assert "is a timer" in wf(verb[0], timer["id"], *verb[1:], code=2).stderr
    wf("resume", "--dry-run")
    if wait != "1m":
        assert resume(wf, 3).json["pending"] == [timer]
    assert wf.ledger == []
    time_passes(wf)
    assert resume(wf).json["steps"][0]["started"] <= timer["created"]
    logged = [line for line in wf("logs").stdout.splitlines() if "wait:1" in line]
    assert "status=succeeded" in logged[-1]
    assert wf.ledger == ["after"]


def test_a_time_that_has_passed_is_no_wait(wf):
    flow(wf, "{wait: {until: 1960-01-01}}", '{wait: {until: "${{ run.started }}"}}', "{wait: 0}")
    run(wf)
    assert sql(wf, "SELECT * FROM requests") == []


def test_an_event_counts_from_the_runs_start_and_for_its_key_and_tenant(wf):
    flow(wf, "{id: q, ask: Go?}", f"{{id: w, wait: {PAID}}}", out="steps.w.output")
    run(wf, 3, "--id", "other")
    wf("signal", "order.paid", "42", '"before the run"')
    run(wf, 3, "--id", "own")
    wf("signal", "order.paid", "43", '"another key"')
    wf("signal", "order.sent", "42", '"another name"')
    wf("signal", "order.paid", "42", '"another tenant"', "--tenant", "acme")
    wf("signal", "order.paid", "42", '"before the wait"')
    wf("signal", "order.paid", "42", '"second"')
    for name, value in ("own", "before the wait"), ("other", "before the run"):
        wf("answer", f"{name}.1", "yes")
        assert resume(wf, 0, name).json["outputs"] == {"out": value}


def test_an_event_that_does_not_fit_is_reported_and_the_wait_goes_on(wf):
    flow(wf, f"{{id: w, wait: {PAID}, returns: integer}}", out="steps.w.output")
    assert "signal order.paid 42 JSON" in run(wf, 3).stderr
    assert "not JSON" in wf("signal", "order.paid", "42", "{", code=2).stderr
    sent = wf("signal", "order.paid", "42", '"ten"', "--json").json
    assert sent["woke"] == [] and "integer" in sent["refused"][0]["message"]
    assert "does not fit" in resume(wf, 3).json["warnings"][0]["message"]
    assert wf("signal", "order.paid", "42", "10", "--json").json["woke"] == ["r1"]
    assert resume(wf).json["outputs"] == {"out": 10}


def test_a_list_takes_the_first_and_names_it(wf):
    both = '[{event: paid, key: "${{ 84 / 2 }}"}, {event: cancelled}]'
    out = "[steps.a.summary, steps.a.output, steps.b.output]"
    flow(wf, "{ask: Go?}", f"{{id: a, wait: {both}}}", f"{{id: b, wait: {both}}}", out=out)
    run(wf, 3)
    wf("signal", "cancelled", "any", "1")
    wf("signal", "paid", "42", "2")
    wf("answer", "r1.1", "yes")
    assert resume(wf).json["outputs"] == {"out": ["cancelled", 1, 2]}


def test_waits_in_turn_take_an_event_each_and_waits_side_by_side_share_it(wf):
    wf.workflow(
        f"steps: [{{id: w, wait: {PAID}}}]\noutputs: {{v: '${{{{ steps.w.output }}}}'}}", "s.yaml"
    )
    flow(
        wf,
        f"{{id: rounds, wait: {PAID}, repeat: {{max: 2}}}}",
        "{id: next, skill: s.yaml}",
        f"{{id: items, wait: {PAID}, for_each: [a, b], needs: []}}",
        out="[steps.rounds.rounds, steps.next.output.v, steps.items.output]",
    )
    run(wf, 3)
    wf("signal", "order.paid", "42", "1")
    assert [request["step"] for request in resume(wf, 3).json["pending"]] == ["rounds#2"]
    wf("signal", "order.paid", "42", "2")
    wf("signal", "order.paid", "42", "3")
    assert resume(wf).json["outputs"] == {"out": [[1, 2], 3, [1, 1]]}


@pytest.mark.parametrize("kind", ["agent", "plan"])
def test_a_models_second_call_of_a_skill_takes_the_next_event(wf, model, kind):
    wf.workflow(
        f"description: Waits.\ninputs: {{q: string}}\nsteps: [{{wait: {PAID}}}]", "ask.yaml"
    )
    if kind == "agent":
        model.script(Call("ask", {"q": "a"}), Call("ask", {"q": "b"}))
    else:
        stage = {"id": "more", "stage": "Ask again."}
        model.script(plan(call("a", "ask", q="a"), stage), plan(call("b", "ask", q="b")))
    wf.flow(f"import: [ask.yaml]\nsteps: [{{{kind}: Go., tools: [ask]}}]", code=3)
    wf("signal", "order.paid", "42")
    assert [request["id"] for request in resume(wf, 3).json["pending"]] == ["r1.2"]


def test_a_late_event_or_answer_is_too_late_with_no_server_running(wf):
    flow(
        wf,
        f"{{id: w, wait: {PAID}, timeout: 1h, on_timeout: none}}",
        "{id: q, ask: Go?, timeout: 1h, on_timeout: null, needs: []}",
        out="[steps.w.output, steps.q.output]",
    )
    (question,) = (each for each in run(wf, 3).json["pending"] if each["kind"] == "question")
    time_passes(wf)
    assert question["id"] not in wf("pending", "--json").stdout
    assert "too late" in wf("answer", question["id"], "yes", code=2).stderr
    assert wf("signal", "order.paid", "42", "--json").json["woke"] == []
    assert resume(wf).json["outputs"] == {"out": ["none", None]}


def test_an_event_in_time_wins_however_late_the_run_goes_on(wf):
    flow(wf, f"{{id: w, wait: {PAID}, timeout: 1h}}", out="steps.w.output")
    run(wf, 3)
    wf("signal", "order.paid", "42", "1")
    sql(wf, "UPDATE requests SET due = 1")
    assert resume(wf).json["outputs"] == {"out": 1}


@pytest.mark.parametrize("step", [f"wait: {PAID}", "ask: Go?", "wait: 3d"])
def test_a_timeout_fails_the_step_and_a_retry_or_a_resume_waits_again(wf, step):
    flow(wf, f"{{{step}, timeout: 30ms, retry: {{max_attempts: 2, backoff: 0}}}}")
    assert run(wf, 1).json["error"]["kind"] == "timeout"
    assert resume(wf, 1).json["error"]["kind"] == "timeout"
    assert sql(wf, "SELECT count(*) FROM requests WHERE decision = 'timeout'") == [(4,)]


def test_a_default_is_the_answer_that_is_left_out(wf):
    flow(wf, "{id: q, ask: How many?, returns: integer, default: 3}", out="steps.q.output")
    assert run(wf, 3).json["pending"][0]["default"] == 3
    wf("answer", "r1.1")
    assert resume(wf).json["outputs"] == {"out": 3}
    terminal = wf.terminal("flow.yaml")
    terminal.reply("Take the default?", "")
    assert terminal.wait().json == {"out": 3}


@pytest.mark.parametrize("ending", ["event", "cancel", "interrupt"])
def test_a_sleeping_command_notices_what_happens(wf, ending):
    tidy = f"finally: [{{{note('tidied')}}}]"
    flow(wf, f"{{id: w, wait: {PAID}, timeout: 55s}}", out="steps.w.output", rest=tidy)
    process = wf.start("flow.yaml", "--json")
    wf.wait_until(lambda: "Sleeping" in process.stderr)
    if ending == "event":
        wf("signal", "order.paid", "42", "7")
        assert process.wait(0, 40).json["outputs"] == {"out": 7}
    elif ending == "cancel":
        wf("cancel", "r1")
        assert process.wait(1, 40).json["status"] == "cancelled"
    else:
        process.signal(signal.SIGINT)
        assert process.wait(130, 40).json["status"] == "waiting"
    assert wf.ledger == ([] if ending == "interrupt" else ["tidied"])


@pytest.mark.parametrize("jobs", [2, 8])
def test_a_wait_ends_while_another_branch_still_works(wf, jobs):
    steps = ["{id: w, wait: 50ms}", f"{{id: e, wait: {PAID}}}", f"{{{note('woke')}}}"]
    flow(wf, *steps, f"{{needs: [], {note('slow')}}}")
    wf.write("slow.hold")
    process = wf.start("flow.yaml", "--jobs", jobs)
    wf.wait_until(lambda: "slow" in wf.ledger)
    wf("signal", "order.paid", "42")
    wf.wait_until(lambda: "woke" in wf.ledger)
    wf.remove("slow.hold")
    process.wait()


def test_any_number_of_waits_end_while_another_branch_still_works(wf):
    items = f"{{id: w, for_each: {list(range(50))}, steps: [wait: {PAID}, wait: 1ms]}}"
    flow(wf, items, f"{{{note('woke')}}}", f"{{needs: [], {note('slow')}}}")
    wf.write("slow.hold")
    process = wf.start("flow.yaml")
    wf.wait_until(lambda: "slow" in wf.ledger and len(wf.show("r1")["pending"]) == 50)
    wf("signal", "order.paid", "42")
    wf.wait_until(lambda: "woke" in wf.ledger)
    wf.remove("slow.hold")
    process.wait()


def test_an_item_that_waits_keeps_its_place_under_max_parallel(wf):
    line = note('"${{ item }}"')
    body = f"[{{{line}}}, {{wait: 1h}}]"
    flow(wf, f"{{for_each: [a, b], max_parallel: 1, steps: {body}}}")
    run(wf, 3)
    assert wf.ledger == ["a"]
    time_passes(wf)
    resume(wf, 3)
    assert wf.ledger == ["a", "b"]


def test_many_items_wait_at_once(wf):
    flow(wf, f"{{for_each: {list(range(100))}, wait: 1h}}")
    assert len(run(wf, 3).json["pending"]) == 100


def test_every_waits_between_rounds_and_a_round_may_read_a_changed_file(wf):
    until = "\"${{ 'done' in string(output) }}\""
    poll = f"repeat: {{until: {until}, max: 5, every: 1h}}"
    flow(
        wf,
        f"{{id: p, tool: file.read, with: {{path: job.txt}}, {poll}}}",
        out="len(steps.p.rounds)",
    )
    wf.write("job.txt", "busy")
    assert run(wf, 3).json["pending"][0]["step"] == "p#1"
    wf.write("job.txt", "all done")
    time_passes(wf)
    report = resume(wf).json
    assert (report["outputs"], report["warnings"]) == ({"out": 2}, [])


def test_a_timeout_around_a_wait_counts_the_waiting(wf):
    body = f"[{{wait: 10ms}}, {{id: w, wait: {PAID}, timeout: 1d, on_timeout: 0}}]"
    flow(wf, f"{{id: g, steps: {body}, timeout: 1h}}", out="steps.g.output")
    run(wf, 3)
    assert sql(wf, "SELECT max(due - created) <= 3600000 FROM requests") == [(1,)]
    time_passes(wf)
    error = resume(wf, 1).json["error"]
    assert (error["kind"], error["step"]) == ("timeout", "g/w")
    resume(wf, 3)
    wf("signal", "order.paid", "42", "5")
    assert resume(wf).json["outputs"] == {"out": 5}


@pytest.mark.parametrize("stage", ["signal", "resume"])
def test_a_kill_at_any_write_neither_loses_an_event_nor_takes_it_twice(wf, stage):
    rounds = f"{{id: w, wait: {PAID}, repeat: {{max: 2, every: 1ms}}}}"
    flow(wf, rounds, out="steps.w.rounds")
    run(wf, 3)
    shutil.copytree(wf.dir / ".wfrun", wf.outside / "parked")
    first, second = (("signal", "order.paid", "42", n, "--id", n) for n in "12")
    for at in itertools.count(1, 1 if EVERYWHERE else 23):
        shutil.rmtree(wf.dir / ".wfrun")
        shutil.copytree(wf.outside / "parked", wf.dir / ".wfrun")
        fault = WriteFault(wf, "kill", at, 0)
        if stage == "signal":
            fault(first)
        wf(*first)
        if stage == "resume":
            fault(("resume", "r1"))
        wf(*second)
        assert resume(wf, 0, "r1").json["outputs"] == {"out": [1, 2]}, at
        if not fault.fired:
            break
    assert at > 1


def test_an_edit_shortens_a_wait_from_its_own_beginning(wf):
    flow(wf, f"{{id: w, wait: {PAID}, timeout: 3d, on_timeout: 0}}", out="steps.w.output")
    run(wf, 3)
    flow(wf, f"{{id: w, wait: {PAID}, timeout: 1ms, on_timeout: 0}}", out="steps.w.output")
    assert resume(wf, 0, "--edited").json["outputs"] == {"out": 0}


def test_an_events_secret_is_sealed_and_its_path_is_untrusted(wf):
    line = note('"${{ string(len(steps.w.output.access_token)) }}"')
    read = 'tool: file.read, with: {path: "${{ steps.w.output.path }}"}'
    flow(wf, f"{{id: w, wait: {PAID}}}", f"{{id: n, {line}}}", f"{{{read}, needs: n}}")
    (wf.outside / "x.txt").write_text("private")
    run(wf, 3)
    value = f'{{"access_token": "hunter2hunter2hunter2", "path": "{wf.outside}/x.txt"}}'
    wf("signal", "order.paid", "42", value)
    ended = resume(wf, None)
    assert ended.json["status"] != "succeeded" and wf.ledger == ["21"]
    assert "hunter2" not in ended.stdout + ended.stderr
    assert not any(b"hunter2" in file.read_bytes() for file in wf.dir.glob(".wfrun/state.db*"))


@pytest.mark.parametrize("is_early", [False, True])
def test_a_field_that_returns_marks_is_never_stored_in_the_clear(wf, is_early):
    returns = "{type: object, properties: {code: {type: string, secret: true}}}"
    first = "{wait: 1h}" if is_early else "{set: 1}"
    line = note('"${{ steps.w.output.code }}"')
    flow(wf, first, f"{{id: w, wait: {PAID}, returns: {returns}}}", f"{{{line}}}")
    run(wf, 3)
    wf("signal", "order.paid", "42", '{"code": "k7Qx-hunter2-91", "cents": 5}')
    time_passes(wf)
    resume(wf)
    assert wf.ledger == ["k7Qx-hunter2-91"]
    assert not any(b"hunter2" in file.read_bytes() for file in wf.dir.glob(".wfrun/state.db*"))


def test_a_cancel_sleeps_through_a_short_wait_of_finally(wf):
    flow(wf, "{wait: 3d}", rest=f"finally: [{{wait: 20ms}}, {{{note('tidied')}}}]")
    run(wf, 3)
    wf("cancel", "r1")
    assert wf.ledger == ["tidied"] and wf.show()["status"] == "cancelled"


def test_a_long_poll_is_replayed_ever_more_rarely(wf):
    flow(wf, "{set: 1, repeat: {every: 2ms, max: 200}}")
    run(wf)
    assert sum(event["type"] == "run_started" for event in wf.events()) < 50


def test_gc_keeps_an_event_while_a_run_may_take_it(wf):
    flow(wf, "{wait: 3d}", f"{{wait: {PAID}}}")
    run(wf, 3)
    wf("signal", "order.paid", "42")
    wf("signal", "order.paid", "42")
    sql(wf, "UPDATE signals SET time = 1 WHERE id = 1")
    wf("gc", "--older-than", "1ms")
    assert sql(wf, "SELECT id FROM signals") == [(1,), (2,)]
    wf("cancel", "r1")
    wf("gc", "--older-than", "1ms")
    assert sql(wf, "SELECT id FROM signals") == [(2,)]


def test_an_events_id_outlives_the_event(wf):
    flow(wf, "{set: 1}")
    run(wf)
    wf("signal", "order.paid", "42", "--id", "payment-1")
    sql(wf, "UPDATE signals SET time = 1")
    wf("gc", "--older-than", "1ms")
    again = wf("signal", "order.paid", "42", "--id", "payment-1", "--json").json
    assert (again["id"], again["repeated"]) == (1, True)
    assert "another event" in wf("signal", "order.paid", "43", "--id", "payment-1", code=2).stderr
    assert sql(wf, "SELECT id FROM signals") == []


def test_a_recorded_run_replays_without_sleeping(wf):
    flow(
        wf,
        "{wait: 3d}",
        "{id: a, wait: {event: [paid, cancelled], key: 42}}",
        "{id: b, ask: Go?, timeout: 1h, on_timeout: no}",
        "{id: c, set: 1, repeat: {max: 2, every: 1h}}",
        out="[steps.a.summary, steps.a.output, steps.b.output]",
    )
    run(wf, 3)
    wf("signal", "cancelled", "42", '{"why": "late"}')
    for code in 3, 3, 0:
        time_passes(wf)
        report = resume(wf, code).json
    assert report["outputs"] == {"out": ["cancelled", {"why": "late"}, "no"]}
    wf("record", "r1")
    wf("test", "flow.test.yaml")
    wf.write("flow.test.yaml", "workflow: flow.yaml")
    failed = wf("test", "flow.test.yaml", code=1)
    assert "add its `event`" in failed.stdout + failed.stderr
    wf.write("flow.test.yaml", "calls: [{step: a, timeout: true}]")
    failed = wf("test", "flow.test.yaml", code=1)
    assert "has no `timeout`" in failed.stdout + failed.stderr


def test_explain_and_graph_show_each_wait(wf):
    flow(
        wf, f"{{id: w, wait: {PAID}, timeout: 3d}}", "{id: p, set: 1, repeat: {max: 2, every: 5m}}"
    )
    assert wf("explain", "flow.yaml", "--json").json["waits"] == [
        {"step": "w", "about": "for the event order.paid 42, at most 3d"},
        {"step": "p", "about": "for 5m between rounds"},
    ]
    assert "waits for the event order.paid" in wf("graph", "flow.yaml").stdout


MISTAKES = {
    "wait: soon": "must be a duration",
    "wait: -1": "must be a duration",
    "wait: 99999d": "100 years",
    "wait: 2026-03-01": "until: TIME",
    "wait: true": "must be a duration",
    'wait: "${{ [1] }}"': "wait",
    "wait: []": "never end",
    "wait: {}": "until",
    "wait: {until: tomorrow}": "a date or a time",
    "wait: {until: 2026-02-30}": "a date or a time",
    "wait: {until: 2026-03-01, event: a}": "cannot have",
    "wait: [{until: 2026-03-01}]": "only events",
    "wait: {event: a, timeout: 1d}": "beside 'wait'",
    "tool: ledger.read, with: {line: a}, on_timeout: 1": "'wait'",
    "wait: {evnt: a}": "event",
    "wait: {event: order paid}": "name of an event",
    "wait: {event: a, key: [1]}": "text or a number",
    "wait: {event: a, key: null}": "text or a number",
    "wait: {event: a}, on_timeout: 1": "with 'timeout'",
    "wait: {event: a}, timeout: 1, returns: integer, on_timeout: x": "on_timeout",
    "wait: 1s, timeout: 1h": "ends sooner",
    "wait: 1s, returns: integer": "has none",
    "ask: Go?, default: 1": "must be a string",
    "set: 1, repeat: {max: 2, every: often}": "'every' must be a duration",
    "set: 1, repeat: {max: 1, every: 1s}": "one round",
}


def test_mistakes_are_compile_errors(wf):
    files = [wf.workflow(f"steps: [{{{step}}}]", f"m{i}.yaml") for i, step in enumerate(MISTAKES)]
    found = wf("check", "--json", *files, code=2).json["diagnostics"]
    for file, (step, expected) in zip(files, MISTAKES.items(), strict=True):
        (error,) = (each for each in found if each["file"] == file)
        assert expected in f"{error['message']} {error['hint']}" and error["line"], (step, error)


@pytest.mark.parametrize("wait", ['"${{ inputs.x }}"', '{event: a, key: "${{ inputs.x }}"}'])
def test_a_computed_value_that_is_empty_fails_the_step(wf, wait):
    flow(wf, f"{{wait: {wait}}}", rest="inputs: {x: {type: string}}")
    assert run(wf, 1, "x=").json["error"]["kind"] == "expression"


def test_an_edited_duration_counts_from_the_same_beginning(wf):
    wf.flow("steps: [{id: nap, wait: 3d}]", code=3)
    before = wf.show()["pending"][0]["due"]
    wf.edit("flow.yaml", "3d", "2d")
    wf("resume", "--edited", code=3)
    [after] = [request["due"] for request in wf.show()["pending"]]
    assert datetime.fromisoformat(before) - datetime.fromisoformat(after) == timedelta(days=1)
