"""A state that any released version stored opens whole, and a newer one is left alone."""

import sqlite3
from contextlib import closing

import pytest
from stored_states import ID, STATES, restore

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
    assert (STATES / f"{shape(wf)[0][0]}.sql").exists()
    assert (STATES / f"prompted/{shape(wf)[0][0]}.sql").exists()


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
