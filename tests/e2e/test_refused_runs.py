"""A run that 0.1 left waiting, whose pinned workflow is now refused."""

import pytest
from stored_states import REFUSED_FLOW, STATES, restore

MENDED = REFUSED_FLOW.replace(", retry: {max_attempts: 2}", "")


@pytest.fixture(autouse=True)
def stored(wf):
    restore(wf, STATES / "refused/1.sql")
    wf.workflow(REFUSED_FLOW)


def test_it_opens(wf):
    assert [run["status"] for run in wf("runs", "--json").json] == ["waiting"]
    assert "Is that all?" in wf("show").stdout and "Mood?" in wf("show", "prompted", "mood").stdout
    assert wf.events("prompted")[0]["type"] == "run_started"


def test_its_page_has_a_graph_of_the_steps_that_it_came_to(wf, service):
    graph = service.start().get("/v1/runs/prompted/graph").json
    steps = ["mood", "pick", "work", "job", "plain", "sent", "last"]
    assert sorted(node["id"] for node in graph["nodes"]) == sorted(steps)
    assert "--edited" in graph["error"]["hint"]


@pytest.mark.parametrize("verb", ["resume", "rollback", "record"])
def test_what_needs_its_workflow_says_what_to_do(wf, verb):
    error = wf(verb, "prompted", "--json", code=2).json["error"]
    assert "flow.yaml:" in error["message"] and "'retry'" in error["message"]
    assert "wfrun resume prompted --edited" in error["hint"]


def test_it_can_be_cancelled(wf):
    assert wf("cancel", "prompted", "--json").json["status"] == "cancelled"
    assert wf.pending() == []


def test_it_goes_on_with_an_edit_and_nothing_is_asked_or_done_again(wf, model):
    before = wf.show("prompted")["usage"]
    wf("answer", "prompted.1", "yes")
    wf("resume", code=2)
    assert "'retry'" in wf("resume", "--edited", code=2).stderr
    wf.workflow(MENDED)
    steps = wf("resume", "--edited", "--dry-run", "--json").statuses
    assert "would_run" not in steps.values() and "may_run" not in steps.values()
    report = wf("resume", "--edited", "--json").json
    assert report["outputs"] == {"all": ["rain", "Refunded.", "Booked."]}
    assert (report["usage"], model.requests, wf.ledger) == (before, [], [])


@pytest.mark.parametrize("old, new", [(" Be brief.", ""), ("Be kind.", "Be blunt.")])
def test_a_question_that_the_same_edit_changes_is_asked_anew(wf, model, old, new):
    wf.workflow(MENDED.replace(old, new))
    model.script("Anew.")
    wf("resume", "--edited", code=3)
    assert len(model.requests) == 1 and "Sum up." in model.requests[0].text
    assert wf.ledger == []


def test_it_rolls_back_with_an_edit(wf):
    wf.workflow(MENDED)
    wf("rollback", "prompted", "--edited")
    assert wf.ledger == ["unsend hello"]
