"""A step is skipped only if it really needs an output that is not there."""

import json

import pytest
from servers import Call

A, B, SKIP = "steps.a.output", "steps.b.output", None
BRANCHES = """
allow: [ledger]
inputs: {run: {type: string, default: a}}
steps:
  - {id: a, when: "${{ 'a' in inputs.run }}", set: {text: A, list: [A], ok: true, n: 1}}
  - {id: b, when: "${{ 'b' in inputs.run }}", set: {text: B, list: [B], ok: false, n: 2}}
"""
# What each gives where only a ran, where only b did, and where neither did.
JOINS = {
    f"{A}.text ?? {B}.text": ("A", "B", SKIP),
    f"({A} ?? {B}).text": ("A", "B", SKIP),
    f"{A}.text ?? {B}.text ?? 'none'": ("A", "B", "none"),
    f"first({A}.list) ?? first({B}.list)": ("A", "B", SKIP),
    f"if(inputs.run == 'a', {A}.text, {B}.text)": ("A", "B", SKIP),
    f"if(steps.b.status == 'skipped', {A}.text, {B}.text)": ("A", "B", SKIP),
    f"if({A} != null, {A}.text, {B}.text)": ("A", "B", SKIP),
    f"if({A}.ok, 'yes', {B}.text)": ("yes", SKIP, SKIP),
    f"string({A}.ok || {B}.ok)": ("true", SKIP, SKIP),
    f"string({B}.n > 5 || {A}.n > 0)": ("true", SKIP, SKIP),
    f"string({A}.ok && {B}.ok)": (SKIP, "false", SKIP),
    f"string(!{A}.ok && {B}.n > 1)": ("false", SKIP, SKIP),
    f"string(inputs.run == 'b' && {B}.n == 2)": ("false", "true", "false"),
    f"string({A} == null)": ("false", SKIP, SKIP),
    f"{A}.text + {B}.text": (SKIP, SKIP, SKIP),
}


def flow(*steps, rest=""):
    return BRANCHES + "".join(f"  - {step}\n" for step in steps) + rest


def say(line, more=""):
    return f'{{tool: ledger, with: {{line: "{line}"}}{more}}}'


def direct(i, join):
    return [say(f"{i} ${{{{ {join} }}}}")]


def looped(i, join):
    return [say(f"{i} ${{{{ item }}}}", f', for_each: "${{{{ [{join}] }}}}"')]


def in_rounds(i, join):
    return [say(f"${{{{ round - 1 + {i} }}}} ${{{{ {join} }}}}", ", repeat: {max: 1}")]


def through_a_set(i, join):
    return [f'{{id: s{i}, set: "${{{{ {join} }}}}"}}', say(f"{i} ${{{{ steps.s{i}.output }}}}")]


def through_a_last_step(i, join):
    group = f'{{id: s{i}, steps: [{{set: "${{{{ {join} }}}}"}}]}}'
    return [group, say(f"{i} ${{{{ steps.s{i}.output }}}}")]


@pytest.mark.parametrize("place", [direct, looped, in_rounds, through_a_set, through_a_last_step])
@pytest.mark.parametrize("ran", range(3), ids=["a", "b", "neither"])
def test_an_effect_gets_whichever_ran_and_never_a_null(wf, place, ran):
    steps = [step for i, join in enumerate(JOINS) for step in place(i, join)]
    wf.flow(flow(*steps), f"run={'ab-'[ran]}")
    assert wf.ledger == [f"{i} {got[ran]}" for i, got in enumerate(JOINS.values()) if got[ran]]


@pytest.mark.parametrize("ran, text", [("a", "A"), ("b", "B"), ("-", None)])
def test_a_condition_a_question_and_the_outputs(wf, model, ran, text):
    join = f"${{{{ {A}.text ?? {B}.text }}}}"
    model.script("Fine.")
    steps = say("when", f', when: "${{{{ {A}.n > 0 || {B}.n > 0 }}}}"'), f'{{llm: "Of {join}"}}'
    outputs = f"""outputs:
  join: "{join}"
  size: ${{{{ len({A}.list) }}}}
  ran: ${{{{ compact([{A}.text, {B}.text]) }}}}
"""
    result = wf.flow(flow(*steps, rest=outputs), f"run={ran}").json
    assert result == {"join": text, "size": 1 if ran == "a" else None, "ran": [text] * bool(text)}
    assert wf.ledger == ["when"] * bool(text)
    assert [f"Of {text}" in request.text for request in model.requests] == [True] * bool(text)


def test_a_failed_step_and_a_null_output_both_lead_to_the_other_side(wf):
    wf.write("x.fail")
    steps = [
        "{id: bad, tool: ledger.read, with: {line: x}, on_error: continue}",
        "{id: empty, set: null}",
        say(f"one ${{{{ steps.bad.output ?? {A}.text }}}}"),
        say(f"two ${{{{ {A}.text ?? steps.bad.output }}}}"),
        say("three ${{ steps.empty.output ?? steps.bad.output }}", ", id: last"),
    ]
    report = wf.flow(flow(*steps), "--json", code=1)
    assert wf.ledger == ["x", "one A", "two A"]
    assert report.steps["last"]["summary"] == "it uses bad, which failed"


def test_a_group_and_a_skill_pass_on_what_they_lack(wf):
    fields = f'{{a: "${{{{ {A}.text }}}}", b: "of ${{{{ {B}.text }}}}"}}'
    wf.workflow(flow(rest=f"outputs: {fields}"), "inner.yaml")
    steps = [
        f"{{id: group, steps: [{{set: 1}}], output: {fields}}}",
        "{id: skill, skill: inner.yaml}",
        f'{{id: whole, steps: [{{set: 1}}], output: "${{{{ {B} }}}}"}}',
        f'{{id: meant, steps: [{{set: 1}}], output: "${{{{ {B} ?? null }}}}"}}',
        *(say(f"${{{{ steps.{s}.output.{f} }}}}") for s in ("group", "skill") for f in "ab"),
        say("whole ${{ steps.whole.output }}"),
        say("${{ steps.whole.output.text ?? 'spare' }}"),
        say("tested", ', when: "${{ steps.whole.output == null }}"'),
        say("meant ${{ steps.meant.output }}"),
    ]
    wf.flow(flow(*steps))
    assert wf.ledger == ["A", "A", "spare", "tested", "meant null"]


def test_each_item_needs_its_own_and_a_loop_with_none_left_is_skipped(wf):
    pick = f"${{{{ if(item == 'a', {A}.text, {B}.text) }}}}"
    steps = [
        say(pick, ", id: some, for_each: [a, b]"),
        say(pick, ", id: none, for_each: [b, b]"),
        say(f"${{{{ {B}.text }}}}", ", id: empty, for_each: []"),
    ]
    report = wf.flow(flow(*steps, rest='outputs: {some: "${{ steps.some.output }}"}'), "--json")
    assert report.json["outputs"] == {"some": ["A", None]} and wf.ledger == ["A"]
    assert report.statuses["none"] == report.statuses["empty"] == "skipped"


def test_what_is_computed_after_the_effect_is_settled_before_it(wf):
    undo = ', undo: {{tool: ledger, with: {{line: "${{{{ {} }}}}"}}}}'
    check = ', check: {{that: "${{{{ {} }}}}"}}'
    steps = [
        say("1", check.format(f"output != ({A}.text ?? {B}.text)")),
        say("2", check.format(f"output == '2' || {B}.ok")),
        say("3", undo.format(f"output + ({A}.text ?? {B}.text)")),
        say("4", undo.format(f"if(output == '', {A}.text, {B}.text)")),
    ]
    wf.flow(flow(*steps))
    wf("rollback", "r1")
    assert wf.ledger == ["1", "3", "3A"]


def test_a_tool_that_is_withheld_needs_nothing(wf):
    offer = "{{tool: {}, when: \"${{{{ steps.{}.status == 'succeeded' }}}}\", with: {}}}"
    offers = [
        offer.format("ledger", "a", f'{{line: "${{{{ {A}.text }}}}"}}'),
        offer.format("ledger.put", "b", f'{{line: "${{{{ {B}.text }}}}"}}'),
    ]
    fallback = "fallback: {tool: ledger, args: {}}"
    wf.flow(flow(f"{{route: Go., tools: [{', '.join(offers)}], {fallback}}}"))
    assert wf.ledger == ["A"]


def test_the_answer_of_an_agent_that_did_not_finish_reaches_no_effect(wf, model):
    model.respond = lambda request: Call("echo", {"value": 1})
    steps = [
        "{id: work, agent: Go., tools: [echo], max_steps: 1}",
        say("sent ${{ steps.work.output.answer }}"),
        say("${{ len(steps.work.output.files) }} files"),
    ]
    outputs = 'outputs: {answer: "${{ steps.work.output.answer }}"}'
    assert wf.flow(flow(*steps, rest=outputs), code=1).json["answer"].startswith("Not finished")
    assert wf.ledger == ["0 files"]


def test_a_dry_run_knows_which_side_is_read(wf):
    text = """
        steps:
          - {id: a, tool: echo, with: {value: 1}}
          - {id: b, tool: echo, with: {value: 2}}
          - {id: gone, when: false, set: 1}
          - {id: left, tool: echo, with: {value: "${{ steps.a.output ?? steps.b.output }}"}}
          - {id: right, tool: echo, with: {value: "${{ steps.b.output ?? steps.gone.output }}"}}
    """
    wf.flow(text)
    wf.edit("flow.yaml", "value: 2", "value: 3")
    steps = wf("resume", "r1", "--edited", "--dry-run", "--json").statuses
    assert (steps["left"], steps["right"]) == ("kept", "may_run")


def test_check_and_explain_see_both_sides(wf):
    wrong = flow(say(f"${{{{ ({A} ?? {B}).txet }}}}"))
    assert "did you mean 'text'?" in wf("check", wf.workflow(wrong), code=2).stderr
    text = f"""
        steps:
          - {{id: pick, llm: Which, returns: boolean}}
          - {{id: a, when: "${{{{ steps.pick.output }}}}", set: A}}
          - {say(f"${{{{ {A} ?? 'B' }}}}")}
    """
    [tool] = wf("explain", wf.workflow(text), "--json").json["tools"]
    assert [(arg["freedom"], arg["from"]) for arg in tool["uses"][0]["args"]] == [
        ("choice", ["pick"])
    ]


@pytest.mark.parametrize("kind", ["group", "skill"])
def test_explain_follows_a_skip_out_of_a_group_or_a_skill(wf, kind):
    steps = [
        {"id": "pick", "llm": "Go?", "returns": "boolean"},
        {"id": "a", "when": "${{ steps.pick.output }}", "set": "A"},
    ]
    output = {"a": "${{ steps.a.output }}"}
    wf.write("inner.yaml", {"name": "inner", "steps": steps, "outputs": output})
    inner = {"steps": steps, "output": output} if kind == "group" else {"skill": "inner.yaml"}
    text = f"steps: [{json.dumps({'id': 'g', **inner})}, {say('${{ steps.g.output.a }}')}]"
    [tool] = wf("explain", wf.workflow(text), "--json").json["tools"]
    assert tool["uses"][0]["steered_by"] == ["g/pick"]
