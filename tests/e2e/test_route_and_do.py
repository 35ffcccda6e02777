"""The router, and `wfrun do`."""

import re

import pytest
from places import ROOT
from servers import Call

ROUTE = """
steps:
  - id: pick
    route: Note that it rained.
    tools:
      - {tool: ledger, guards: {line: {enum: [rain, sun]}}}
      - {tool: echo, with: {value: pinned}}
      - {tool: ledger.read, guards: {line: {enum: "${{ keys({}) }}"}}}
    EXTRA
outputs: {picked: "${{ steps.pick.output }}"}
"""

LARGE_WINDOW = {"WFRUN_CONTEXT_TOKENS": "100000"}


def route(wf, *args, extra="", code=0):
    return wf.flow(ROUTE.replace("EXTRA", extra), "--id", "r1", "--json", *args, code=code).json


def test_the_router_picks_by_description_and_fills(wf, model):
    model.script({"tool": "file.delete"}, {"tool": "ledger"}, {"line": "hail"}, {"line": "Rain"})
    (request,) = route(wf, code=3)["pending"]
    assert model.requests[0].schema["properties"]["tool"]["enum"] == ["ledger", "echo"]
    assert "ledger: An effect that must not be repeated." in model.requests[0].text
    wf("approve", request["id"])
    picked = {"tool": "ledger", "args": {"line": "rain"}, "output": "rain"}
    assert wf("resume", "r1").json == {"picked": picked}
    assert (wf.ledger, len(model.requests)) == (["rain"], 4)


def test_a_tool_with_nothing_to_fill_costs_one_question(wf, model):
    model.script({"tool": "echo"})
    report = route(wf)
    assert report["outputs"]["picked"]["output"] == {"value": "pinned"}
    assert report["steps"][0]["decided_by"] == "model"
    assert b"pinned" not in model.requests[0].body


def test_the_router_can_pick_a_skill(wf, model):
    skill = "inputs: {who: {type: string}}\nsteps: [{set: 1}]\noutputs: {hi: '${{ inputs.who }}'}"
    wf.workflow(skill, "greet.yaml")
    model.script({"tool": "greet"}, {"who": "Ann"})
    flow = """
        steps: [{id: pick, route: greet Ann, tools: [echo, greet.yaml]}]
        outputs: {said: "${{ steps.pick.output.output.hi }}"}
    """
    assert wf.flow(flow).json == {"said": "Ann"}


@pytest.mark.parametrize("replies", [None, ["?"], [{"tool": "ledger"}, "?"]])
def test_the_fallback_of_a_route_is_a_whole_call(wf, model, replies):
    if replies is None:
        del wf.env["WFRUN_MODEL"]
    model.script(*replies or [])
    extra = "max_repairs: 0\n    fallback: {tool: ledger, args: {line: sun}}"
    report = route(wf, "--allow", "ledger", extra=extra)
    assert (wf.ledger, report["steps"][0]["decided_by"]) == (["sun"], "fallback")


def test_a_failed_check_does_not_route_to_a_second_effect(wf, model):
    model.script({"tool": "ledger"}, {"line": "rain"}, {"tool": "ledger"}, {"line": "sun"})
    extra = "check: {that: \"${{ output.output == 'sun' }}\"}\n    retry: {backoff: 1ms}"
    route(wf, "--allow", "ledger", extra=extra, code=1)
    wf("resume", "r1", code=1)
    assert (wf.ledger, len(model.requests)) == (["rain"], 2)


def test_do_analyzes_logs_outside_the_folder_and_draws_a_chart(wf, model):
    (wf.outside / "logs").mkdir()
    (wf.outside / "logs/shop.log").write_bytes((ROOT / "examples/data/shop.log").read_bytes())
    goal = 'find "the" anomalies: ${{ run.id }}\n- and draw them'
    model.script(
        [
            Call("file.list", {"path": "../outside"}),
            Call("log.analyze", {"path": "../outside/logs"}),
        ],
        Call("chart.render", {"rows": {"$from": "c1_1.output.trend"}, "x": "time", "y": "errors"}),
        "One spike.",
    )
    result = wf("do", goal, "../outside/logs", "--out", "out", env=LARGE_WINDOW)
    assert result.json == {"answer": "One spike.", "files": [str(wf.dir / "out/chart.svg")]}
    assert "<svg" in wf.read("out/chart.svg")
    assert model.requests[0].messages[1]["content"] == f'{goal}\nPaths: ["../outside/logs"]'
    assert "outside the working folder" in model.requests[1].text
    assert {"path", "value", "by"} <= set(
        model.requests[0].tools["data_aggregate"]["parameters"]["properties"]
    )
    offered = set(model.requests[0].tools)
    assert {"log-report", "data_query"} <= offered
    assert not offered & {"file_write", "file_edit", "file_delete", "email_send"}


def test_do_takes_other_tools_and_resumes(wf, model):
    wf.workflow("steps: [{set: 1}]")
    model.script(Call("file.write", {"path": "note.txt", "content": "hi"}), "written")
    args = ("do", "write a note", "--tools", "file.write,test-tools.yaml", "--id", "r1")
    (request,) = wf(*args, "--json", code=3, env=LARGE_WINDOW).json["pending"]
    assert re.sub(" ?ledger\\w*", "", " ".join(model.requests[0].tools)) == "echo file_write"
    wf("approve", request["id"])
    assert wf("resume", "r1").json == {"answer": "written", "files": []}
    assert wf.read("note.txt") == "hi"
    assert "exists already" in wf("do", "another goal", *args[2:], code=2).stderr


@pytest.mark.parametrize(
    ("args", "told"),
    [
        (["count", "the", "errors"], "put the whole goal in quotes"),
        (["count", "--tools", "log.analyse"], "did you mean 'log.analyze'?"),
        (["count", "--tools", "mine.yaml"], "mine.yaml"),
        ([""], "goal"),
    ],
)
def test_do_refuses(wf, model, args, told):
    assert told in wf("do", *args, code=2).stderr
    assert not model.requests


def test_do_needs_a_model(wf):
    assert "WFRUN_MODEL" in wf("do", "anything", code=2).stderr
