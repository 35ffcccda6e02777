"""A state that any released version stored opens whole, and a newer one is left alone."""

import sqlite3
from contextlib import closing

import pytest
from places import BUILD
from servers import Call
from stored_states import (
    ID,
    MIDWAY_FLOWS,
    PLANNED_FLOW,
    PROMPTED_FLOW,
    STANDING_FLOW,
    STATES,
    make_midway_runs,
    make_prompted_run,
    restore,
)

OUTPUTS = {"all": [["read a", "read a", "read b"], "calm", "hello", f"Ann {ID}"]}


def connect(wf):
    return closing(sqlite3.connect(wf.dir / ".wfrun/state.db"))


def shape(wf):
    with connect(wf) as db:
        tables = db.execute("SELECT name, type FROM sqlite_master ORDER BY 1").fetchall()
        columns = {name: db.execute(f"PRAGMA table_info({name})").fetchall() for name, _ in tables}
        return db.execute("PRAGMA user_version").fetchone(), tables, columns


@pytest.fixture(params=sorted(STATES.glob("*.sql")), ids=lambda path: path.stem)
def stored(wf, request):
    restore(wf, request.param)
    return wf


def test_todays_format_has_a_stored_state(wf):
    wf.flow("steps: [{set: 1}]")
    for folder in (".", "prompted", "midway", "planned", "standing"):
        assert (STATES / folder / f"{shape(wf)[0][0]}.sql").exists()


def test_a_stored_state_migrates_to_the_shape_of_a_new_one(stored):
    stored("runs")
    migrated = shape(stored)
    (stored.dir / ".wfrun").rename(stored.outside / "old")
    stored.flow("steps: [{set: 1}]")
    assert migrated == shape(stored)


def test_a_stored_state_shows_its_runs_and_memories(stored):
    statuses = {run["run"]: run["status"] for run in stored("runs", "--json").json}
    assert statuses == {"succeeded": "succeeded", "waiting": "waiting", "killed": "interrupted"}
    assert stored.show("succeeded")["outputs"] == OUTPUTS
    assert "Mood of" in stored("show", "succeeded", "mood").stdout
    assert "order number" in stored("memory", "search", "refunds").stdout


def test_a_stored_run_goes_on_without_its_files_or_a_model(stored):
    stored("approve", "waiting.2")
    assert stored("resume", "waiting").json == OUTPUTS
    assert stored.ledger == [f"Ann {ID}", "bye"]


@pytest.mark.parametrize("dump", sorted(STATES.glob("prompted/*.sql")), ids=lambda path: path.stem)
def test_a_stored_judge_route_agent_and_plan_ask_and_do_nothing_again(wf, model, dump):
    restore(wf, dump)
    before = wf.show("prompted")["usage"]
    wf("answer", "prompted.1", "yes")
    report = wf("resume", "prompted", "--json").json
    assert report["outputs"] == {"all": ["rain", "Refunded.", "Booked."]}
    assert (report["usage"], model.requests, wf.ledger) == (before, [], [])


@pytest.mark.parametrize("dump", sorted(STATES.glob("planned/*.sql")), ids=lambda path: path.stem)
def test_a_stored_replan_and_stage_stand_through_an_edit(wf, model, dump):
    restore(wf, dump)
    wf.workflow(PLANNED_FLOW.replace("Well", "Is that all"))
    wf("resume", "planned", "--edited", code=3)
    assert (model.requests, wf.ledger) == ([], [])


@pytest.mark.parametrize("dump", sorted(STATES.glob("standing/*.sql")), ids=lambda path: path.stem)
def test_what_outlives_a_run_still_holds(wf, model, dump):
    restore(wf, dump)
    assert wf("resume", "second").json["all"] == [1, "welcome", "second edit", "second payment"]
    assert wf.ledger == ["second edit"]
    model.script("Noted.")
    third = wf.flow(STANDING_FLOW, "customer=acme", "message=Again", "--json", code=1).json
    assert "My first message" in model.requests[0].text and len(model.requests) == 1
    assert (third["state"], third["error"]["rule"]) == ({"count": 2}, "rule-1")
    assert wf.ledger == ["second edit"]


@pytest.fixture(params=sorted(STATES.glob("midway/*.sql")), ids=lambda path: path.stem)
def midway(wf, model, request):
    restore(wf, request.param)
    return wf


def test_a_stored_fill_that_waits_is_not_asked_again(midway, model):
    midway("approve", "fill.1")
    midway("resume", "fill")
    assert (midway.ledger, model.requests) == (["filled"], [])


@pytest.mark.parametrize("flags", [[], ["--edited"]])
def test_a_stored_agent_goes_on_between_its_two_effects(midway, model, flags):
    midway.workflow(MIDWAY_FLOWS["agent"], "agent.yaml")
    midway("approve", "agent.1")
    model.script(Call("ledger", {"line": "more"}), "Done.")
    midway("resume", "agent", *flags)
    assert (midway.ledger, len(model.requests)) == (["tell", "more"], 2)


def test_a_stored_agent_whose_goal_is_edited_at_once_is_asked_anew(midway, model):
    midway.workflow(MIDWAY_FLOWS["agent"].replace("Refund and", "Pay back and"), "agent.yaml")
    model.script(Call("ledger", {"line": "pay back"}))
    (request,) = midway("resume", "agent", "--edited", "--json", code=3).json["pending"]
    assert "had its effect" in request["message"] and midway.ledger == []


def test_a_stored_loop_goes_on_from_the_effect_that_it_was_killed_in(midway, model):
    model.script("C")
    (doubt,) = midway("resume", "loop", "--json", code=3).json["pending"]
    assert (doubt["kind"], doubt["args"]) == ("in_doubt", {"line": "B"})
    midway("resolve", doubt["id"], "done")
    midway("resume", "loop")
    assert (midway.ledger, len(model.requests)) == (["C"], 1)


def test_a_stored_agent_keeps_its_notes(midway, model):
    midway("approve", "long.1")
    model.respond = lambda request: (
        "Done." if request.tools else {"story": "", "problems": [], "todo": [], "risks": []}
    )
    midway("resume", "long")
    assert midway.ledger == ["read"]
    assert "Half is read." in model.requests[0].text
    assert len([request for request in model.requests if request.tools]) == 1


@pytest.mark.parametrize(("run", "output"), [("retried", [2, "x"]), ("offline", "spare")])
def test_stored_tries_and_fallbacks_stand(midway, model, run, output):
    midway("answer", f"{run}.1", "yes")
    assert midway("resume", run).json == {"all": output}
    assert (midway.ledger, model.requests) == ([], [])


WORDING = [
    "You reach the user's goal",
    "Reply with the arguments of the call",
    "You pick the one tool",
    "You plan how to reach",
    "You judge whether",
    "You keep the notes",
    "You review a finished task",
    "That answer was not accepted",
    "Tools have been run for a goal",
    "Lessons from earlier runs",
    "You can fix the arguments",
    "Not shown: ",
    "Summary: ",
]


def test_a_release_that_words_every_prompt_anew_asks_nothing_again(wf, model):
    make_prompted_run(wf, model)
    make_midway_runs(wf, model)
    program = (BUILD / "wfrun").read_bytes()
    for words in map(str.encode, WORDING):
        assert words in program
        program = program.replace(words, words.swapcase())
    wf.program = wf.write(wf.outside / "wfrun", program, 0o755)
    for helper in ("wfkeeper", "wfkernel"):
        (wf.outside / helper).symlink_to(BUILD / helper)
    asked, ledger = len(model.requests), wf.ledger
    wf.workflow(PROMPTED_FLOW)
    for run in ("prompted", "fill", "agent", "long", "retried", "offline"):
        wf("resume", run, "--edited", code=3)
    assert (len(model.requests), wf.ledger) == (asked, ledger)


@pytest.mark.parametrize("folder", sorted(STATES.glob("recorded/*")), ids=lambda path: path.name)
def test_the_tests_that_a_release_recorded_pass(wf, folder):
    assert "3 passed, 0 failed" in wf("test", folder).stdout


def test_a_stored_effect_is_still_in_doubt(stored):
    (request,) = stored("resume", "killed", "--json", code=3).json["pending"]
    assert (request["kind"], request["args"]) == ("in_doubt", {"line": "hello"})
    assert stored.ledger == []


def test_a_stored_run_rolls_back(stored):
    stored("rollback", "succeeded")
    assert stored.ledger == ["unsend hello"]


def test_a_newer_format_is_refused_untouched(wf):
    wf.flow("steps: [{set: 1}]")
    with connect(wf) as db:
        db.execute("PRAGMA user_version = 999")
    before = (wf.dir / ".wfrun/state.db").read_bytes()
    for command in (["runs"], ["flow.yaml"], ["resume", "r1"], ["gc", "--older-than", "0s"]):
        assert "a newer wfrun" in wf(*command, code=2).stderr
    assert (wf.dir / ".wfrun/state.db").read_bytes() == before
