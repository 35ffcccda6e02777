"""`wfrun learn`: the skill passes `check`, and does the job on other data with no planning."""

import random
import shutil
from pathlib import Path

import pytest
from places import ROOT
from plans import ODD_VALUES, call, plan, ref
from servers import Call

NO_MODEL = {"WFRUN_MODEL": None}


def write_log(wf, name, errors):
    lines = [f"2026-03-01 10:{i:02}:00 ERROR disk full" for i in range(errors)]
    wf.write(name, "\n".join([*lines, "2026-03-01 11:00:00 INFO started", ""]))


def learn(wf, *args, file="skill.yaml"):
    notes = wf("learn", "r1", "--out", file, "--json", *args).json["notes"]
    assert wf("check", "--json", file).json["diagnostics"] == []
    return wf.read(file), notes


def tools_of(result):
    return [step["tool"] for step in result.json["steps"] if "tool" in step]


def test_a_goal_becomes_a_skill_without_its_dead_ends(wf, model):
    write_log(wf, "old.log", 12)
    write_log(wf, "new.log", 31)
    model.script(
        Call("file.list", {"path": "."}),
        Call("log.analyze", {"path": "missing.log"}),
        Call("log.analyze", {"path": "./old.log"}),
        Call("chart.render", {"rows": ref("c3_0.output.trend"), "x": "time", "y": "errors"}),
        "There are 12 errors.",
    )
    wf("do", "Count the errors and draw them.", "old.log")
    text, notes = learn(wf)
    assert "${{ steps.log_analyze.output.trend }}" in text
    assert ["file.list" in note for note in notes] == [True]

    result = wf("skill.yaml", "path=new.log", "--json", env=NO_MODEL)
    assert tools_of(result) == ["log.analyze", "chart.render"]
    assert "31" in result.json["outputs"]["answer"]
    assert Path(result.json["outputs"]["files"][0]).read_text().count("<svg") == 1
    assert "file.list" in wf("learn", "r1", "--keep-all").stdout.partition("steps:")[2]


def test_a_workflow_keeps_its_inputs_pins_guards_and_other_steps(wf, model):
    wf.write("flows/count", '#!/bin/sh\nprintf \'%s:\' "$1"; wc -l < "$2"', mode=0o755)
    flow = """
        inputs: {log: {type: string, format: path}, tag: {type: string}}
        tools:
          - name: count
            risk: read
            params: {file: {type: string, format: path}}
            command: [./count, 007, "${{ params.file }}"]
        allow: [ledger]
        steps:
          - id: answer
            plan: Count the lines of ${{ inputs.log }} and book them.
            tools:
              - count
              - {tool: echo, with: {value: "${{ inputs.tag }}"}}
              - {tool: ledger, guards: {line: {maxLength: 5}}}
          - {id: after, tool: ledger, with: {line: end}}
        outputs: {said: "${{ steps.answer.output.answer }}"}
    """
    for name, errors in (("a.log", 1), ("b.log", 2), ("long.log", 20)):
        write_log(wf, name, errors)
    steps = call("n", "count", file="a.log"), call("after", "ledger", line=ref("n"))
    model.script(plan(call("t", "echo"), *steps), "Two.")
    wf(wf.workflow(flow, "flows/flow.yaml"), "log=a.log", "tag=first")
    (wf.dir / "skills").mkdir()
    learn(wf, file="skills/booked.yaml")

    model.script("Three.")
    assert wf("skills/booked.yaml", "log=b.log", "tag=second").json == {"said": "Three."}
    assert wf.ledger == ["007:2", "end", "007:3", "end"]
    assert len(model.requests) == 3 and "second" in model.requests[2].text
    result = wf("skills/booked.yaml", "log=long.log", "tag=x", "--json", code=1)
    assert result.json["error"]["kind"] == "guard"


def test_copied_values_become_references_and_findings_are_left_to_a_model(wf, model):
    write_log(wf, "old.log", 12)
    write_log(wf, "new.log", 31)

    def report(request):
        [chart] = wf.dir.glob(".wfrun/**/*.svg")
        args = {"title": "Errors", "markdown": "It has 12 errors.", "images": [str(chart)]}
        return Call("report.generate", args)

    model.script(
        Call("log.analyze", {"path": "old.log"}),
        Call("echo", {"value": ["12 errors", ref("c1_0.lines")]}),
        Call("chart.render", {"rows": ref("c1_0.trend"), "x": "time", "y": "errors"}),
        report,
        "Done.",
    )
    wf.flow("""
        steps:
          - {id: job, agent: Report., tools: [log.analyze, echo, chart.render, report.generate]}
        outputs: {files: "${{ steps.job.output.files }}"}
    """)
    text, notes = learn(wf, "--keep-all")
    assert ".wfrun" not in text
    assert '"12 errors"' in notes[0] and "`markdown`" in notes[1]

    model.script({"markdown": "It has 31 errors."}, "Done again.")
    files = wf("skill.yaml", "path=new.log").json["files"]
    assert list(model.requests[-2].schema["properties"]) == ["markdown"]
    assert '"errors":31' in model.requests[-2].text
    [page] = [Path(name).read_text() for name in files if name.endswith(".html")]
    assert "It has 31 errors." in page
    assert len(files) == len(wf.show()["outputs"]["files"])


def test_a_replan_and_a_stage_leave_only_the_calls_that_worked(wf, model):
    wf.write("bad.fail")
    model.script(
        plan(call("pay", "ledger", line="paid"), call("b", "ledger", line="bad")),
        plan({"id": "rest", "stage": "Go on."}, call("show", "echo", value=[ref("rest")])),
        plan(call("twice", "ledger", line="paid")),
        "ok",
    )
    wf.flow("steps: [{plan: Go., tools: [ledger, echo]}]", "--allow", "ledger")
    text, _ = learn(wf)
    assert "${{ steps.pay.output }}" in text
    wf.remove("ledger.txt")
    wf("skill.yaml", "--allow", "ledger", env=NO_MODEL)
    assert wf.ledger == ["paid"]


def test_the_files_of_a_skill_are_kept(wf, model):
    write_log(wf, "old.log", 3)
    chart = "{id: c, tool: chart.render, with: {rows: [{x: a, y: 1}], x: x, y: y}}"
    wf.workflow(
        f'steps: [{chart}]\noutputs: {{svg: "${{{{ steps.c.output.path }}}}"}}', "draw.yaml"
    )
    model.script(Call("draw"), "Drawn.")
    wf("do", "Draw.", "--tools", "./draw.yaml")
    learn(wf)
    assert wf("skill.yaml", env=NO_MODEL).json["files"][0].endswith(".svg")


def test_any_text_stays_text(wf, model):
    rng = random.Random(1)
    bits = ["$", "{", "}", "${{", "{{", " ", "run.id", "\n", "'", '"', "\\", "#", ": ", "é", "\t"]
    values = ODD_VALUES + ["".join(rng.choices(bits, k=rng.randrange(9))) for _ in range(500)]
    wf.workflow("steps: [{set: 1}]")
    model.script(plan(call("a", "echo", value=values)), "ok")
    goal = "Say ${{ env.HOME }} and {{ run.id }}\u2028x: $"
    wf("do", goal, "--plan", "--tools", "test-tools.yaml")
    learn(wf)
    model.script("ok")
    wf("skill.yaml")
    assert wf.show("r2", "a")["calls"][0]["output"] == {"value": values}
    assert goal in model.requests[-1].text


@pytest.mark.parametrize(
    ("step", "code", "complaint"),
    [
        ("{set: 1}", 0, "no agent or plan"),
        ("{plan: Go., tools: [echo], fallback: none}", 0, "no model finished it"),
        ("{tool: ledger, with: {line: x}}", 3, "has not succeeded"),
    ],
)
def test_a_run_with_nothing_to_learn_is_refused(wf, step, code, complaint):
    wf.flow(f"steps: [{step}]", code=code)
    assert complaint in wf("learn", "r1", code=2).stderr


def test_a_file_is_replaced_only_by_force(wf, model):
    model.script(plan(call("a", "echo", value=1)), "ok")
    wf.flow("steps: [{plan: Go., tools: [echo]}]")
    wf.write("skill.yaml", "mine")
    wf("learn", "r1", "-o", "skill.yaml", code=2)
    assert wf.read("skill.yaml") == "mine"
    assert "name: skill\n" in learn(wf, "--force")[0]


def test_the_example_is_planned_reviewed_and_learned(wf, model):
    shutil.copytree(ROOT / "examples", wf.dir / "examples")
    stats = call("stats", "log.analyze", path="examples/data/shop.log")
    model.script(plan(stats, call("draw", "chart.render", rows=ref("stats.trend"))), "Drawn.")
    wf("examples/log-chart.yaml", code=3)
    wf("approve", "r1.1")
    first = Path(wf("resume").json["files"][0]).read_text()
    learn(wf)
    wf("skill.yaml", "log=examples/data/mailer.log", "--out", "charts", env=NO_MODEL)
    assert "Errors over time" in wf.read("charts/chart.svg") != first


def test_names_with_a_hyphen_are_lifted(wf, model):
    values = {"a": 3, "b": "north", "c": "early"}
    model.script(plan(*(call(name, "echo", value=value) for name, value in values.items())), "ok")
    flow = """
        inputs: {how-many: integer, the-area: string, hour: string}
        steps:
          - {id: the-hour, set: "${{ inputs.hour }}"}
          - id: job
            plan: Echo ${{ [inputs['how-many'], inputs['the-area'], steps['the-hour'].output] }}.
            tools: [echo]
    """
    wf.flow(flow, "how-many=3", "the-area=north", "hour=early")
    learn(wf)
    wf("skill.yaml", "how-many=3", "the-area=south", "hour=late", env=NO_MODEL)
    echoed = [wf.show("r2", f"job/{name}")["calls"][0]["output"]["value"] for name in values]
    assert echoed == [3, "south", "late"]


def test_a_required_argument_that_was_null_stays(wf, model):
    model.script(plan(call("a", "echo", value=None)), "ok")
    wf.flow("steps: [{id: job, plan: Go., tools: [echo]}]")
    learn(wf)
    wf("skill.yaml", env=NO_MODEL)
    assert wf.show("r2", "job/a")["calls"][0]["output"] == {"value": None}


def test_a_learnt_workflow_sends_what_the_run_sent(wf, model, api):
    operation = {"operationId": "look", "responses": {}}
    wf.write("spec.json", {"openapi": "3.1.0", "paths": {"/look": {"get": operation}}})
    model.script(Call("clear", {"id": 7, "note": None}), "Cleared.")
    flow = """
        define:
          base: URL
          twice: ${{ n => n * 2 }}
        apis:
          shop: {spec: spec.json, url: URL, query: {v: 1.10}, tools: {look: {query: {zip: 01234}}}}
        tools:
          - name: clear
            risk: write
            params: {id: integer, note: {type: [string, "null"], optional: true}}
            http:
              url: ${{ base }}/notes/${{ twice(params.id) }}
              headers: {X-Version: 2.0e1}
              json: {note: "${{ params.note }}", query: 1.50}
        allow: [clear, form]
        steps:
          - {id: a, agent: "Clear the note at ${{ base }}.", tools: [clear]}
          - {id: b, needs: [a], tool: shop.look}
          - {id: form, needs: [b], http: {url: URL/f, form: {v: 3.10, n: 5, none: null}}}
    """
    wf.flow(flow.replace("URL", api.url))
    wf("learn", "r1", "--out", "learnt.yaml")
    model.script("Cleared.")
    wf("learnt.yaml")
    sent = [(one.target, one.headers.get("x-version"), one.body) for one in api.requests]
    assert sent == 2 * [
        ("/notes/14", "2.0e1", b'{"note":null,"query":1.5}'),
        ("/look?v=1.10&zip=01234", None, b""),
        ("/f", None, b"v=3.10&n=5"),
    ]


def test_the_skill_does_not_fire_beside_its_origin(wf, model):
    model.script(Call("echo", {"value": 1}), "One.")
    wf.flow("on: {every: 1h}\nsteps: [{agent: Say one., tools: [echo]}]")
    text, notes = learn(wf)
    assert "every" not in text and "`on` was left out" in notes[-1]
