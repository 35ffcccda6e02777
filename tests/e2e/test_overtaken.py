"""Two runs of one request: going on with the one must not repeat what the other did."""

import pytest
from stored_states import STATES, restore

FLOW = """
allow: [ledger]
inputs: {what: {type: string, default: pay}}
steps:
  - {id: look, tool: ledger.read, with: {line: look}}
  - {id: pay, tool: ledger, with: {line: "${{ inputs.what }}"}}
"""


def paid(wf):
    return [line for line in wf.ledger if line != "look"]


def fail(wf, *args):
    wf.write("look.fail")
    wf.flow(FLOW, *args, code=1)
    wf.remove("look.fail")


@pytest.mark.parametrize("again", [[], ["what=pay"], ["--id", "other"], ["--allow", "write"]])
@pytest.mark.parametrize("flags", [[], ["--dry-run"], ["--allow", "ledger"], ["-q"], ["--json"]])
def test_a_bare_resume_leaves_it_and_says_so(wf, again, flags):
    fail(wf)
    wf("flow.yaml", *again)
    assert "run r1 is not resumed" in wf("resume", *flags, code=2).stderr
    assert paid(wf) == ["pay"] and wf.show()["status"] == "failed"


@pytest.mark.parametrize("flags", [["--edited"], ["--from", "look"]])
def test_a_bare_edit_takes_the_later_run(wf, flags):
    fail(wf)
    wf("flow.yaml")
    assert wf("resume", *flags, "--json", code=None).json["run"] == "r2"
    assert paid(wf) == ["pay"]


@pytest.mark.parametrize("first", [[], ["r1"]])
def test_of_two_that_failed_only_one_is_finished(wf, first):
    fail(wf)
    fail(wf)
    wf("resume", *first)
    assert "has overtaken it" in wf("resume", code=2).stderr and paid(wf) == ["pay"]


def test_it_stays_overtaken_when_the_later_run_is_removed(wf):
    fail(wf)
    wf("flow.yaml")
    wf("gc", "r2")
    wf("resume", code=2)
    wf("resume", "r1", code=3)
    assert paid(wf) == ["pay"]


def test_other_inputs_and_other_tenants_overtake_nothing(wf):
    fail(wf, "what=refund")
    fail(wf)
    wf("flow.yaml")
    wf("flow.yaml", "what=refund", "--tenant", "other")
    assert "run r2 is not resumed" in wf("resume").stderr
    assert paid(wf) == ["pay", "refund", "refund"]


@pytest.mark.parametrize("is_killed", [False, True])
def test_named_it_asks_before_an_effect_that_the_other_has_had(wf, is_killed):
    wf.crash_at("look", wf.workflow(FLOW)) if is_killed else fail(wf)
    wf("flow.yaml")
    assert wf.show()["overtaken_by"] == "r2"
    for _ in range(2):
        [request] = wf("resume", "r1", "--allow", "ledger", "--json", code=3).json["pending"]
        assert "run r2" in request["message"] and paid(wf) == ["pay"]
    wf("approve", request["id"])
    wf("resume", "r1")
    assert paid(wf) == ["pay", "pay"]


def test_it_asks_about_a_models_other_words_too(wf, model):
    flow = FLOW.replace('with: {line: "${{ inputs.what }}"}', "fill: [line]")
    wf.write("look.fail")
    wf.flow(flow, code=1)
    wf.remove("look.fail")
    model.script({"line": "pay"}, {"line": "Pay!"})
    wf("flow.yaml")
    wf("resume", "r1", code=3)
    assert paid(wf) == ["pay"]


def test_an_effect_that_was_rolled_back_is_no_reason_to_ask(wf):
    flow = FLOW.replace("id: pay,", "id: pay, undo: {tool: ledger, with: {line: unpay}},")
    wf.write("look.fail")
    wf.flow(flow, code=1)
    wf.remove("look.fail")
    wf("flow.yaml")
    wf("rollback", "r2")
    wf("resume", "r1")
    assert paid(wf) == ["pay", "unpay", "pay"]


def test_a_resume_through_the_api_asks_too(wf, service):
    flag = wf.outside / "ready"
    service.add(
        "twice",
        f"""
        tools: [{{name: ready, risk: read, command: [test, -e, "{flag}"]}}]
        allow: [ledger]
        steps: [{{tool: ready}}, {{tool: ledger, with: {{line: pay}}}}]
        """,
    )
    client = service.start()
    first = client.start("twice")
    client.settled(first, "failed")
    flag.touch()
    client.settled(client.start("twice"))
    client.post(f"/v1/runs/{first}/resume", {}, 202)
    assert "same workflow and inputs" in client.settled(first, "waiting")["pending"][0]["message"]


def test_a_new_run_tells_of_the_effects_that_an_unfinished_one_has_had(wf):
    flow = FLOW + "  - {tool: ledger.read, with: {line: last}}\n"
    wf.write("last.fail")
    assert "is not finished" not in wf.flow(flow, code=1).stderr
    wf.remove("last.fail")
    assert "run r1 has the same workflow and inputs" in wf("flow.yaml").stderr
    assert "is not finished" not in wf("flow.yaml").stderr


def test_the_runs_of_an_older_state_are_overtaken_too(wf):
    restore(wf, STATES / "1.sql")
    assert wf.show("waiting")["overtaken_by"] == "killed"
    assert "overtaken_by" not in wf.show("killed")
