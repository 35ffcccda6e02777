"""The `plan` step, with a scripted model."""

import json

import pytest
from plans import ODD_VALUES, call, plan, ref
from servers import error

TOOLS = "[ledger, ledger.read, echo]"


def planning(wf, *args, keys="", tools=TOOLS, **options):
    text = f"""
        steps:
          - {{id: job, plan: Keep the books., tools: {tools}, {keys}}}
        outputs: {{result: "${{{{ steps.job.output }}}}"}}
    """
    return wf.flow(text, *args, **options)


def test_a_plan_passes_data_by_reference_and_is_answered(wf, model):
    first = call("a", "echo", value={"names": ["x", "y"]})
    model.script(plan(first, call("b", "ledger", line=ref("a.output.value.names[1]"))), "Booked.")
    result = planning(wf, "--allow", "ledger", "--json")
    assert result.json["outputs"] == {"result": {"answer": "Booked.", "files": []}}
    assert wf.ledger == ["y"]
    assert list(result.statuses) == ["job", "job/a", "job/b"]
    assert '"names":["x","y"]' in model.requests[1].text


def test_a_plan_cannot_wait_but_a_skill_in_it_can(wf, model):
    wf.workflow("description: Waits.\nsteps: [{wait: {event: go}}]", "later.yaml")
    model.script(plan({"id": "w", "wait": "3d"}), plan(call("a", "later")), "ok")
    wf.flow("import: [later.yaml]\nsteps: [{plan: Go., tools: [later]}]", code=3)
    assert [request["kind"] for request in wf.show()["pending"]] == ["event"]
    wf("signal", "go")
    wf("resume")
    assert len(model.requests) == 3


def test_an_id_may_hold_a_hyphen(wf, model):
    steps = call("get-it", "echo", value="x"), call("b", "ledger", line=ref("get-it.output.value"))
    model.script(plan(*steps), "ok")
    planning(wf, "--allow", "ledger", keys="max_repairs: 0")
    assert wf.ledger == ["x"]


def test_reads_run_together_and_an_effect_waits_for_them(wf, model):
    reads = [call(name, "ledger.read", line=name) for name in "ab"]
    model.script(plan(*reads, call("c", "ledger", line="c"), call("d", "ledger.read", line="d")))
    model.script("ok")
    wf.workflow(f"steps: [{{plan: Go., tools: {TOOLS}}}]")
    process = wf.start_held("a", "flow.yaml", "--allow", "ledger")
    wf.wait_until(lambda: "b" in wf.ledger)
    assert sorted(wf.ledger) == ["a", "b"]
    wf.remove("a.hold")
    process.wait()
    assert wf.ledger[2:] == ["c", "d"]


def test_a_file_is_delivered_and_a_reference_may_stand_in_a_list(wf, model):
    chart = call("chart", "chart.render", rows=[{"x": "a", "y": 1}], x="x", y="y")
    report = call("page", "report.generate", title="T", markdown="Hi", images=[ref("chart.path")])
    model.script(plan(chart, report), "Drawn.")
    files = planning(wf, tools="[chart.render, report.generate]").json["result"]["files"]
    assert {name.rpartition(".")[2] for name in files} == {"svg", "html", "md"}


BAD_PLANS = [
    ([call("a", "file.delete", path="x")], "file.delete"),
    ([call("a", "ledger", line=5)], "line"),
    ([call("a", "ledger", line="x"), call("a", "ledger", line="y")], "another step has the id"),
    ([call("a", "ledger", line=ref("b.output"))], "names no step above it"),
    ([call("a", "ledger", line=ref("a.output"))], "names no step above it"),
    ([call("a", "file.read", path="f"), call("b", "ledger", line=ref("a.contnt"))], "step b: "),
    ([call("a", "file.read", path="f"), call("b", "ledger", line=ref("a.bytes"))], "step b: "),
    ([call("a", "ledger", line="x"), call("b", "file.read", path="../outside/f")], "step b: "),
    ([call(f"s{i}", "ledger", line="x") for i in range(6)], "at most 5"),
    ([], "at least 1"),
]


@pytest.mark.parametrize(("steps", "complaint"), BAD_PLANS)
def test_a_wrong_plan_goes_back_before_any_of_it_runs(wf, model, steps, complaint):
    model.script(plan(*steps), plan(call("good", "ledger", line="good")), "ok")
    planning(wf, "--allow", "ledger", tools="[ledger, file.read]")
    assert complaint in model.requests[1].messages[-1]["content"]
    assert wf.ledger == ["good"]


def test_pinned_arguments_are_hidden_and_guards_hold_for_references(wf, model):
    tools = "[{tool: echo, with: {value: pinned}}, {tool: ledger, guards: {line: {maxLength: 3}}}]"
    model.script(
        plan(call("a", "echo", value="mine")),
        plan(call("a", "echo"), call("b", "ledger", line=ref("a.output.value"))),
    )
    result = planning(wf, "--allow", "ledger", "--json", tools=tools, keys="max_replans: 0", code=1)
    assert "pinned" not in model.requests[0].text
    assert (result.json["error"]["kind"], wf.ledger) == ("guard", [])


def test_what_a_model_writes_is_never_an_expression(wf, model):
    model.script(plan(call("a", "echo", value=ODD_VALUES)), "${{ run.id }}")
    assert planning(wf).json["result"]["answer"] == "${{ run.id }}"
    assert wf.show("r1", "job/a")["calls"][0]["output"] == {"value": ODD_VALUES}


def test_a_replan_keeps_finished_calls_and_repeats_no_effect(wf, model):
    wf.write("bad.fail")
    paid = call("pay", "ledger", line="paid")
    model.script(
        plan(paid, call("b", "ledger", line="bad"), call("c", "ledger", line="never")),
        plan(paid, call("again", "ledger", line="paid"), call("b", "echo", value=ref("again"))),
        "ok",
    )
    result = planning(wf, "--allow", "ledger", "--json")
    assert wf.ledger == ["paid", "bad"]
    assert '{"value":"paid"}' in model.requests[2].text
    assert "told to fail" in model.requests[1].text
    assert result.statuses["job/b"] == "failed"
    assert result.statuses["job#2/b"] == "succeeded"


def test_a_plan_that_was_given_up_stays_so_through_a_crash_and_a_resume(wf, model):
    wf.write("bad.fail")
    wf.write("last.fail")
    model.script(
        plan(*(call(name, "ledger", line=name) for name in ("one", "bad", "never"))),
        plan(call("two", "ledger.put", line="two"), call("last", "ledger", line="last")),
        "ok",
    )
    wf.workflow("steps: [{id: job, plan: Go., tools: [ledger, ledger.put]}]")
    wf.crash_at("two", "flow.yaml", "--allow", "write")
    wf("resume", code=1)
    wf.remove("bad.fail")
    wf.remove("last.fail")
    wf("resume", "--dry-run")
    wf("resume")
    assert wf.ledger == ["one", "bad", "two", "two", "last", "last"]
    assert len(model.requests) == 3


def test_a_model_that_sees_no_other_way_fails_the_step(wf, model):
    wf.write("bad.fail")
    model.script(plan(call("a", "ledger.read", line="bad")), plan())
    assert "told to fail" in planning(wf, "--json", code=1).json["error"]["message"]


@pytest.mark.parametrize(("decision", "code"), [("done", 0), ("fail", 1)])
def test_no_replan_passes_a_call_in_doubt(wf, model, decision, code):
    model.script(plan(call("a", "ledger", line="pay")), "ok")
    wf.workflow("steps: [{plan: Go., tools: [ledger], max_replans: 3}]")
    wf.crash_at("pay", "flow.yaml", "--allow", "ledger")
    wf("resume", code=3)
    wf("resolve", wf.pending()[0]["id"], decision)
    wf("resume", code=code)
    assert (wf.ledger, len(model.requests)) == (["pay"], 2 - code)


def test_a_skill_that_fails_after_an_effect_is_resumed_and_not_planned_around(wf, model):
    steps = "[{tool: ledger, with: {line: one}}, {tool: ledger, with: {line: two}}]"
    wf.workflow(f"steps: {steps}", "both.yaml")
    wf.write("two.fail")
    model.script(plan(call("a", "both")), "ok")
    planning(wf, "--allow", "ledger", tools="[./both.yaml]", code=1)
    wf.remove("two.fail")
    wf("resume")
    assert (wf.ledger, len(model.requests)) == (["one", "two", "two"], 2)


def test_a_rejected_call_is_not_asked_for_again(wf, model):
    model.script(*(plan(call(name, "ledger", line="pay")) for name in "ab"))
    planning(wf, code=3)
    wf("reject", "r1.1", "--reason", "too much")
    assert wf("resume", "--json", code=1).json["error"]["kind"] == "rejected"
    assert "too much" in model.requests[1].text
    assert (wf.pending(), wf.ledger) == ([], [])


def test_a_stage_is_planned_when_it_is_reached(wf, model):
    stage = {"id": "then", "stage": "Book what was found."}
    model.script(
        plan(call("a", "echo", value="found"), stage, call("c", "ledger", line=ref("then.output"))),
        plan(call("c", "ledger.put", line="the id is taken")),
        plan(call("b", "ledger.put", line=ref("a.output.value"))),
        "ok",
    )
    planning(wf, "--allow", "ledger.put", tools="[echo, ledger, ledger.put]", code=3)
    wf("resume", "--allow", "ledger")
    assert wf.ledger == ["found", "found"]
    assert "Book what was found." in model.requests[1].text
    assert '{"value":"found"}' in model.requests[1].text
    assert "stage" not in json.dumps(model.requests[1].schema)
    assert len(model.requests) == 4


def test_review_shows_each_plan_first_and_a_reason_shapes_the_next(wf, model):
    model.script(*(plan(call("a", "ledger.read", line=line)) for line in ("first", "second")), "ok")
    planning(wf, keys="review: true", code=3)
    assert '1. a: ledger.read (read) {"line":"first"}' in wf("pending").stdout
    wf("reject", "r1.1", "--reason", "use the second")
    wf("resume", code=3)
    assert "use the second" in model.requests[1].text
    assert wf.pending()[0]["plan"] == [call("a", "ledger.read", line="second")]
    assert wf.ledger == []
    wf("approve", "r1.2")
    wf("resume")
    assert wf.ledger == ["second"]


def test_a_plan_rejected_without_a_reason_ends_the_step(wf, model):
    model.script(plan(call("a", "ledger.read", line="x")))
    planning(wf, keys="review: true", code=3)
    wf("reject", "r1.1")
    assert wf("resume", "--json", code=1).json["error"]["kind"] == "rejected"
    assert (wf.ledger, len(model.requests)) == ([], 1)


def test_an_answer_that_fails_its_check_is_asked_again_without_the_effects(wf, model):
    keys = 'returns: integer, max_repairs: 0, check: [{that: "${{ output.answer > 1 }}"}]'
    model.script(plan(call("a", "ledger", line="pay")), 1, 2)
    planning(wf, "--allow", "ledger", keys=keys, code=1)
    assert wf("resume").json["result"]["answer"] == 2
    assert wf.ledger == ["pay"]


def test_a_prompt_that_is_too_long_is_asked_in_less_detail(wf, model):
    too_long = error(400, "maximum context length is 9 tokens", "context_length_exceeded")
    model.script(too_long, too_long, plan(call("a", "file.list", path=".")), error(400), "ok")
    planning(wf, tools="[file.list, chart.render]", code=1)
    sizes = [len(request.body) for request in model.requests[:3]]
    assert sizes[0] > sizes[1] > sizes[2]
    assert wf("resume").json["result"]["answer"] == "ok"


def test_a_small_window_gets_less_detail_at_once(wf, model):
    model.script(*[plan(call("a", "file.list")), "ok"] * 2)
    for tokens in (100_000, 1000):
        wf.flow(f"""
            models: {{own: {{model: openai/scripted, context_tokens: {tokens}}}}}
            steps: [{{plan: Go., model: own, tools: [file.list, chart.render]}}]
        """)
    assert ["Use when" in request.text for request in model.requests[::2]] == [True, False]


def test_the_fallback_is_the_answer_when_there_is_no_model(wf):
    result = planning(wf, "--json", keys="fallback: Nothing was done.")
    assert result.json["outputs"]["result"] == {"answer": "Nothing was done.", "files": []}
    assert result.steps["job"]["decided_by"] == "fallback"


def test_a_fallback_stands_when_a_resume_has_a_model(wf, model):
    flow = """
        steps:
          - id: job
            plan: Go.
            tools: [log-report, data.clean, data.aggregate, data.query, data.outliers, log.analyze,
                    chart.render, report.generate, text.sentiment, text.keywords, file.list]
            fallback: none
          - {ask: Well?, needs: [job]}
        outputs: {answer: "${{ steps.job.output.answer }}"}
    """
    wf.flow(flow, env={"WFRUN_MODEL": None}, code=3)
    wf("answer", "r1.1", "yes")
    model.script(plan(call("a", "file.list")), "changed")
    assert wf("resume", "--model", "openai/scripted").json == {"answer": "none"}
    assert not model.requests
