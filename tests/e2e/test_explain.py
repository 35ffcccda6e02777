"""`wfrun explain` and `wfrun graph`."""

import pytest
from servers import Call, completion

SAY = """
  - id: say
    llm: Write it.
    returns:
      type: object
      additionalProperties: false
      properties:
        team: {enum: [db, web]}
        note: {type: string}
        cents: {type: integer}
        tags: {type: array, maxItems: 4, items: {type: string}}
"""
NOTE = "steps.say.output.note"
TEAM = "steps.say.output.team"


def explain(wf, text, *args, code=0):
    return wf("explain", wf.workflow(text), "--json", *args, code=code).json


def warned(report):
    return [(w["step"], w["param"], w["trail"]) for w in report["warnings"]]


def write(expression, more=""):
    return f'  - {{id: w, tool: ledger, with: {{line: "${{{{ {expression} }}}}"}}{more}}}\n'


@pytest.mark.parametrize(
    ("steps", "trail"),
    [
        (write(NOTE), ["say.note"]),
        (write(TEAM), None),
        (write(f"if({NOTE} == 'x', 'a', 'b')"), None),
        (write(f"if({TEAM} == 'db', upper({NOTE}), 'b')"), ["say.note"]),
        (write("steps.say.summary"), ["say.note"]),
        (write("string(steps.say.output.cents)"), ["say.cents"]),
        (write("steps.say.error.message ?? ''"), ["say"]),
        (write("item", ', for_each: "${{ steps.say.output.tags }}"'), ["say.tags"]),
        (write(NOTE, ", guards: {line: {type: string, pattern: '^[a-z]+$'}}"), None),
        (write(NOTE, ", guards: {line: {type: string, pattern: '^a.*$'}}"), ["say.note"]),
        (write(NOTE, ", guards: {line: {type: string, maxLength: 9}}"), ["say.note"]),
        (
            f'  - {{id: s, set: {{a: "${{{{ {NOTE} }}}}", b: "${{{{ {TEAM} }}}}"}}}}\n'
            + write("steps.s.output.b"),
            None,
        ),
        (
            f'  - {{id: g, steps: [{{id: e, tool: echo, with: {{value: "${{{{ {NOTE} }}}}"}}}}]}}\n'
            + write("steps.g.output.value"),
            ["say.note", "g/e", "g"],
        ),
        (
            "  - {id: r, repeat: {max: 5}, set: {a: \"${{ previous.b ?? '' }}\","
            f' b: "${{{{ previous.c ?? \'\' }}}}", c: "${{{{ {NOTE} }}}}"}}}}\n'
            + write("steps.r.output.a"),
            ["say.note", "r"],
        ),
        (
            '  - {id: w, tool: ledger, fill: {line: {enum: "${{ steps.say.output.tags }}"}}}\n',
            ["say.tags"],
        ),
        ("  - {id: w, tool: ledger, fill: [line]}\n", ["w.line"]),
        ("  - {id: w, route: Go., tools: [ledger, echo]}\n", ["w:ledger.line"]),
        ("  - {id: w, plan: Go., tools: [{tool: ledger, with: {line: fixed}}]}\n", None),
        ("  - {id: w, agent: Go., tools: [{tool: ledger, guards: {line: {enum: [a]}}}]}\n", None),
        ("  - {id: a, agent: Go., tools: [echo]}\n" + write("steps.a.output.answer"), ["a.answer"]),
    ],
)
def test_follows_what_a_model_wrote(wf, steps, trail):
    report = explain(wf, f"steps:{SAY}{steps}")
    assert warned(report) == ([("w", "line", trail)] if trail else [])


def test_follows_it_through_skills_and_undo(wf):
    wf.workflow(
        "inputs: {text: {type: string}}\nsteps:\n"
        + write("inputs.text", ', undo: {tool: ledger.put, with: {line: "${{ output }}"}}'),
        "inner.yaml",
    )
    text = f'steps:{SAY}  - {{id: s, skill: inner.yaml, with: {{text: "${{{{ {NOTE} }}}}"}}}}'
    assert warned(explain(wf, text)) == [
        ("s/w", "line", ["say.note"]),
        ("rollback/s/w", "line", ["say.note", "s/w"]),
    ]
    assert warned(explain(wf, text, "--deny", "write")) == []


def test_who_approves(wf):
    text = f"""allow: [{{tool: ledger.put, max_calls: 7}}]
inputs: {{names: {{type: array}}}}
steps:{SAY}{write(NOTE)}
  - {{id: put, for_each: "${{{{ inputs.names }}}}", tool: ledger.put, with: {{line: x}}}}
  - {{id: drop, when: "${{{{ {TEAM} == 'db' }}}}", tool: file.delete, with: {{path: x}}}}
"""
    tools = {tool["name"]: tool for tool in explain(wf, text, "--strict")["tools"]}
    assert [tool["approval"] for tool in tools.values()] == [
        "person",
        "person",
        "workflow_then_person",
    ]
    assert tools["ledger.put"]["calls"] == {"formula": "len(put)", "max": None}
    assert tools["ledger.put"]["unattended_calls"]["max"] == 7
    assert tools["file.delete"]["uses"][0]["steered_by"] == ["say.team"]
    flagged = explain(wf, text, "--strict", "--allow", "write", code=1)
    assert [tool["approval"] for tool in flagged["tools"]] == ["person", "flag", "flag"]
    shown = wf("explain", "flow.yaml").stdout
    assert "one of db | web" in shown
    assert "say.note -> w; a person sees it first" in shown


def test_a_length_is_known_or_symbolic(wf):
    report = explain(
        wf,
        f"""budget: {{model_calls: 50}}
steps:{SAY}
  - {{id: a, for_each: "${{{{ steps.say.output.tags }}}}", tool: echo, with: {{value: 1}}}}
  - id: b
    for_each: ${{{{ split({NOTE}, ',') }}}}
    steps: [{{for_each: [1, 2], llm: Hi., max_repairs: 0, retry: {{max_attempts: 3}}}}]
""",
    )
    assert report["tool_calls"] == {"formula": "4", "max": 4}
    assert report["model_calls"] == {"formula": "3 + 6 * len(b)", "max": 50}
    assert [(length["name"], length["by_model"]) for length in report["lengths"]] == [
        ("len(b)", True)
    ]


def refuse_everything(request):
    """The dearest model: each answer is accepted only at its last try, and judged bad."""
    if request.schema and len(request.messages) < 5:
        return completion("nonsense")
    fields = (request.schema or {}).get("properties", {})
    if "pass" in fields:
        return {"reason": "no", "pass": False}
    return {"tool": "echo"} if "tool" in fields else {"value": 1}


@pytest.mark.parametrize(
    "step",
    [
        "{llm: Hi., check: {judge: Good?}, retry: {max_attempts: 2, backoff: 0}}",
        "{route: Go., tools: [echo, ledger.read], check: {judge: Good?}}",
    ],
)
def test_the_worst_run_meets_the_bound(wf, model, step):
    model.respond = refuse_everything
    bound = explain(wf, f"steps: [{step}]")["model_calls"]["max"]
    assert wf("flow.yaml", "--json", code=1).json["usage"]["model_calls"] == bound


def test_an_agent_stays_within_its_bound(wf, model):
    report = explain(wf, "steps: [{agent: Go., tools: [echo], max_steps: 1}]")
    model.script([Call("echo", {"value": i}) for i in range(70)])
    usage = wf("flow.yaml", "--json", code=1).json["usage"]
    assert usage["tool_calls"] == report["tool_calls"]["max"]
    assert usage["model_calls"] <= report["model_calls"]["max"]


DIAMOND = """
    steps:
      - {id: a, set: 1}
      - {id: end, set: "${{ steps.a.output + steps.b.output + steps.c.output }}"}
      - {id: b, set: "${{ steps.a.output }}"}
      - {id: c, needs: a, steps: [{id: in, set: 2}]}
      - {id: w, tool: ledger, fill: [line]}
    finally:
      - {id: tidy, set: 0}
"""


def test_a_misspelt_policy_is_refused_as_by_a_run(wf):
    flow = "steps: [{tool: ledger, fill: [line], prompt: Write.}]"
    explain(wf, flow, "--strict", "--allow=write", code=1)
    for flag in ("--allow=wirte", "--deny=ledgr", "--allow=destructive"):
        refusal = wf("flow.yaml", flag, "--json", code=2).json
        assert explain(wf, flow, "--strict", flag, code=2) == refusal


def test_a_queue_is_shown_once_and_in_skills_too(wf):
    wf.workflow("steps: [{id: b, llm: Hi, queue: gpu}]", "inner.yaml")
    report = explain(
        wf,
        """
        steps:
          - {id: a, tool: echo, with: {value: 1}, queue: batch, repeat: {until: false, max: 3}}
          - {id: in, skill: inner.yaml}
        """,
    )
    assert report["queues"] == [{"step": "a", "queue": "batch"}, {"step": "in/b", "queue": "gpu"}]
    assert "in/b  on the queue gpu" in wf("explain", "flow.yaml").stdout
    assert "queue: batch" in wf("graph", "flow.yaml").stdout


def test_graph(wf):
    wf.workflow(DIAMOND)
    after = {step["id"]: step["after"] for step in wf("graph", "flow.yaml", "--json").json["steps"]}
    assert after == {"a": [], "b": ["a"], "c": ["a"], "end": ["b", "c"], "w": ["end"]}
    assert wf("graph", "flow.yaml").stdout.splitlines()[1:7] == [
        "○        a    set",
        "├─●      b    set",
        "● │      c    group",
        "│ │ ┆ ○  in   set",
        "●─╯      end  set",
        "●        w    ledger  model  write",
    ]
    mermaid = wf("graph", "flow.yaml", "--format", "mermaid").stdout
    assert mermaid.startswith("flowchart TD\n")
    assert mermaid.count("-->") == 6
    assert "s1 -> s4 [lhead=cluster_3];" in wf("graph", "flow.yaml", "--format", "dot").stdout
    wf("graph", "flow.yaml", "--format", "png", code=2)
