"""A model that is asked anew never repeats an effect unasked, however it words it."""

import pytest
from plans import call, plan
from servers import Call

ALLOW = ("--allow", "write")
AGENT = "{id: work, agent: Refund the order., tools: [ledger, ledger.put, ledger.read]}"
ROUTE = "{id: work, route: Refund the order., tools: [ledger]}"
PLAN = "{id: work, plan: Refund the order., tools: [ledger, ledger.put]}"
KINDS = {"agent": AGENT, "route": ROUTE, "plan": PLAN}


def replies(kind, line, step="a"):
    """What a model says to make one call of `ledger`, and to finish."""
    return {
        "agent": [Call("ledger", {"line": line}), "Done."],
        "route": [{"line": line}],
        "plan": [plan(call(step, "ledger", line=line)), "Done."],
    }[kind]


def checked(steps, attempts=2):
    """A group that fails its check the first time that it is tried."""
    return f"""
    tools:
      - {{name: count, risk: read, returns: integer, shell: echo x >> tries; wc -l < tries}}
    steps:
      - id: group
        retry: {{max_attempts: {attempts}, backoff: 1ms}}
        steps: [{steps}, {{id: tries, tool: count}}]
        check: [{{that: "${{{{ output > 1 }}}}"}}]
    """


def repeat_request(wf):
    (request,) = wf.pending()
    assert request["kind"] == "approval" and "had its effect" in request["message"]
    return request


def ask_anew(wf, model, kind, how, second, code):
    """Refunds once, and has the model asked anew, when it gives the replies `second`."""
    model.script(*replies(kind, "refund 5"), *second)
    if how == "retry":
        return wf.flow(checked(KINDS[kind]), *ALLOW, code=code)
    if how == "resume":
        wf.flow(checked(KINDS[kind], attempts=1), *ALLOW, code=1)
        return wf("resume", code=code)
    wf.flow(f"steps: [{KINDS[kind]}]", *ALLOW)
    if how == "from":
        return wf("resume", "r1", "--from", "work", code=code)
    wf.edit("flow.yaml", "Refund the order", "Give the money back")
    return wf("resume", "r1", "--edited", code=code)


# A plan with effects stands through a failed check, so only these have its model plan again.
WAYS = [
    (kind, how)
    for kind in KINDS
    for how in ("retry", "resume", "edited", "from")
    if kind != "plan" or how in ("edited", "from")
]


@pytest.mark.parametrize(("kind", "how"), WAYS)
@pytest.mark.parametrize("decision", ["approve", "reject"])
def test_other_words_wait_for_a_person(wf, model, kind, how, decision):
    ask_anew(wf, model, kind, how, replies(kind, "refund five", step="b"), code=3)
    assert wf.ledger == ["refund 5"]
    assert "earlier attempt" in model.requests[-1].text and "refund 5" in model.requests[-1].text
    request = repeat_request(wf)
    assert request["args"] == {"line": "refund five"} and "refund 5" in request["message"]
    wf(decision, request["id"])
    wf("resume")
    assert wf.ledger == ["refund 5"] + ["refund five"] * (decision == "approve")
    if kind != "route":
        assert ("Not made" in model.requests[-1].text) == (decision == "reject")


@pytest.mark.parametrize(("kind", "how"), WAYS)
def test_the_same_call_gets_its_stored_result(wf, model, kind, how):
    ask_anew(wf, model, kind, how, replies(kind, "refund 5", step="b"), code=0)
    assert (wf.ledger, list(model.scripted)) == (["refund 5"], [])


def test_a_plan_stands_through_the_failed_check_of_its_group(wf, model):
    ask_anew(wf, model, "plan", "retry", ["Done again."], code=0)
    assert wf.ledger == ["refund 5"]


@pytest.mark.parametrize("kind", ["agent", "plan"])
def test_another_tool_needs_nobody_even_under_the_old_id(wf, model, kind):
    puts = [call(name, "ledger.put", line=name) for name in "ab"]
    second = [plan(*puts)] if kind == "plan" else [Call(c["tool"], c["args"]) for c in puts]
    ask_anew(wf, model, kind, "edited", [*second, "Done."], code=0)
    assert wf.ledger == ["refund 5", "a", "b"]


def test_a_second_call_after_the_stored_one_waits_too(wf, model):
    second = [Call("ledger", {"line": "refund 5"}), Call("ledger", {"line": "refund 6"})]
    ask_anew(wf, model, "agent", "retry", second, code=3)
    assert repeat_request(wf)["args"] == {"line": "refund 6"}


@pytest.mark.parametrize("kind", KINDS)
def test_a_description_asks_nothing_again(wf, model, kind):
    model.script(*replies(kind, "refund 5"))
    wf.flow(f"steps: [{KINDS[kind]}]", *ALLOW)
    asked = len(model.requests)
    wf.edit("test-tools.yaml", "An effect that must not be repeated.", "Writes a line.")
    wf.edit("test-tools.yaml", "line: {type: string}", "line: {type: string, description: Text}")
    wf("resume", "r1", "--edited")
    assert (wf.ledger, len(model.requests)) == (["refund 5"], asked)


def test_an_edit_elsewhere_lets_an_agent_go_on_unasked(wf, model):
    model.script(Call("ledger", {"line": "one"}), Call("ledger.read", {"line": "look"}))
    wf.crash_at("look", wf.workflow(f"steps: [{AGENT}, {{set: 1}}]"), *ALLOW)
    wf.edit("flow.yaml", "set: 1", "set: 2")
    model.script(Call("ledger", {"line": "two"}), "Done.")
    wf("resume", "--edited")
    assert wf.ledger == ["one", "look", "look", "two"]
    assert "earlier attempt" not in model.requests[-1].text


def test_a_result_that_changes_has_the_later_turns_asked_anew(wf, model):
    wf.write("order.txt", "5")
    read = Call("file.read", {"path": "order.txt"})
    model.script(read, Call("ledger", {"line": "refund 5"}), "Done.")
    wf.flow("steps: [{agent: Refund it., tools: [file.read, ledger]}]", *ALLOW)
    wf.write("order.txt", "6")
    model.script(Call("ledger", {"line": "refund 6"}))
    wf("resume", "r1", "--edited", code=3)
    assert len(model.requests) == 4 and "refund 5" in model.requests[-1].text
    assert repeat_request(wf)["args"] == {"line": "refund 6"}


def test_a_pinned_argument_is_not_told_and_another_one_asks(wf, model):
    model.script(Call("ledger"), "Done.", Call("ledger"))
    wf.flow("steps: [{agent: Go., tools: [{tool: ledger, with: {line: hush-1}}]}]", *ALLOW)
    wf.edit("flow.yaml", "hush-1", "hush-2")
    wf("resume", "r1", "--edited", code=3)
    assert repeat_request(wf)["args"] == {"line": "hush-2"}
    assert "with {}" in model.requests[-1].text


@pytest.mark.parametrize(
    "edit",
    [
        ("id: work", "id: renamed"),
        ("id: work,", "id: work, for_each: [1],"),
        ("id: work,", "id: work, repeat: {max: 1},"),
        (AGENT, f"{{id: group, steps: [{AGENT}]}}"),
    ],
    ids=["renamed", "looped", "repeated", "moved"],
)
def test_an_agent_that_an_edit_gives_another_key(wf, model, edit):
    model.script(*replies("agent", "refund 5"), Call("ledger", {"line": "refund five"}))
    wf.flow(f"steps: [{AGENT}]", *ALLOW)
    wf.edit("flow.yaml", *edit)
    wf("resume", "r1", "--edited", code=3)
    assert wf.ledger == ["refund 5"] and repeat_request(wf)


def test_an_effect_inside_a_skill(wf, model):
    wf.workflow(
        'inputs: {line: string}\nsteps: [{tool: ledger, with: {line: "${{ inputs.line }}"}}]',
        "refund.yaml",
    )
    model.script(Call("refund", {"line": "5"}), "Done.", Call("refund", {"line": "five"}))
    flow = checked("{agent: Go., tools: [refund]}") + "import: [refund.yaml]"
    wf.flow(flow, *ALLOW, code=3)
    assert wf.ledger == ["5"] and repeat_request(wf)


def test_items_that_a_model_words_anew(wf, model):
    steps = """{id: all, llm: List them., returns: {type: array, items: {type: string}}},
        {for_each: "${{ steps.all.output }}", tool: ledger, with: {line: "${{ item }}"}}"""
    model.script(["refund 5", "b"], ["b", "refund five"])
    wf.flow(checked(steps), *ALLOW, "--jobs", "1", code=3)
    assert wf.ledger == ["refund 5", "b"]
    assert repeat_request(wf)["args"] == {"line": "refund five"}


def test_a_new_item_of_an_agent_needs_nobody(wf, model):
    model.script(*replies("agent", "refund a"), *replies("agent", "refund b"))
    wf.flow("steps: [{for_each: [a], agent: 'Refund ${{ item }}', tools: [ledger]}]", *ALLOW)
    wf.edit("flow.yaml", "[a]", "[b, a]")
    wf("resume", "r1", "--edited")
    assert wf.ledger == ["refund a", "refund b"]


@pytest.mark.parametrize("order", [(True, False), (False, True)])
def test_the_other_branch(wf, model, order):
    steps = """{id: big, llm: Is it big, returns: boolean},
        {when: "${{ steps.big.output }}", agent: Refund with care., tools: [ledger]},
        {when: "${{ !steps.big.output }}", agent: Refund., tools: [ledger]}"""
    model.script(order[0], *replies("agent", "refund 5"), order[1], Call("ledger", {"line": "5"}))
    wf.flow(checked(steps), *ALLOW, code=3)
    assert wf.ledger == ["refund 5"] and repeat_request(wf)


def test_a_doubt_of_the_earlier_attempt_is_settled_first(wf, model):
    model.script(Call("ledger", {"line": "5"}), Call("ledger", {"line": "five"}), "Done.")
    wf.crash_at("5", wf.workflow(f"steps: [{AGENT}]"), *ALLOW)
    wf.edit("flow.yaml", "Refund the order", "Give the money back")
    (doubt,) = wf("resume", "--edited", "--json", code=3).json["pending"]
    assert (doubt["kind"], doubt["args"]) == ("in_doubt", {"line": "5"})
    assert "may or may not" in model.requests[-1].text
    wf("resolve", doubt["id"], "retry")
    wf("resume")
    assert wf.ledger == ["5", "five"]


@pytest.mark.parametrize(("line", "code"), [("5", 0), ("five", 3)])
def test_an_idempotent_effect_with_no_answer_keeps_its_key_or_waits(wf, model, line, code):
    tools = """
    tools:
      - name: pay
        risk: write
        idempotent: true
        doubt_exit: [7]
        params: {line: string}
        shell: echo $WFRUN_IDEMPOTENCY_KEY >> keys.txt; [ $(wc -l < keys.txt) -gt 1 ] || exit 7
    steps: [{agent: Pay., tools: [pay, echo]}]
    """
    model.script(Call("pay", {"line": "5"}), Call("echo", {"value": 1}))
    model.script(Call("pay", {"line": line}), "Done.")
    wf.flow(tools, *ALLOW, code=code)
    keys = wf.lines("keys.txt")
    assert keys == [keys[0]] * (1 if code else 2)


FAILS_ONCE = """
tools: [{name: flaky, risk: read, shell: 'echo x >> tries; [ $(wc -l < tries) -gt 1 ]'}]
steps:
  - {id: look, tool: flaky, on_error: continue}
"""
BRANCHES = """
  - {when: "${{ steps.look.status == 'failed' }}", agent: Refund blind., tools: [ledger]}
  - {when: "${{ steps.look.status != 'failed' }}", agent: Refund., tools: [ledger]}
"""
ROUNDS = """
  - {repeat: {max: 2}, agent: "Refund ${{ steps.look.status }}", tools: [ledger]}
"""


@pytest.mark.parametrize(("steps", "first"), [(BRANCHES, []), (ROUNDS, ["Not yet."])])
def test_a_mended_failure_leads_another_way(wf, model, steps, first):
    model.script(*first, *replies("agent", "5"), Call("ledger", {"line": "five"}))
    wf.flow(FAILS_ONCE + steps, *ALLOW, code=1)
    wf("resume", "r1", code=3)
    assert wf.ledger == ["5"] and repeat_request(wf)


@pytest.mark.parametrize("tool", ["ledger", "ledger.put", "echo"])
def test_a_step_put_before_an_agent_with_no_id(wf, model, tool):
    model.script(*replies("agent", "5"), "Looked.", Call("ledger", {"line": "five"}))
    wf.flow("steps: [{agent: Refund., tools: [ledger]}]", *ALLOW, "--jobs", "1")
    wf.edit("flow.yaml", "steps: [", f"steps: [{{agent: Look., tools: [{tool}]}}, ")
    wf("resume", "r1", "--edited", code=3)
    assert wf.ledger == ["5"] and repeat_request(wf)


def test_a_step_put_after_one_needs_nobody(wf, model):
    model.script(*replies("agent", "5"), *replies("agent", "6"))
    wf.flow("steps: [{agent: Refund., tools: [ledger]}]", *ALLOW)
    wf.edit("flow.yaml", "]}]", "]}, {agent: More., tools: [ledger]}]")
    wf("resume", "r1", "--edited")
    assert wf.ledger == ["5", "6"]


def test_a_route_picks_another_skill_with_the_same_ids(wf, model):
    write = 'tool: ledger, with: {line: "${{ inputs.line }}"}'
    for name, steps in ("one", f"{{id: a, {write}}}"), ("two", f"{{id: a, set: 1}}, {{{write}}}"):
        wf.workflow(f"inputs: {{line: string}}\nsteps: [{steps}]", f"{name}.yaml")
    model.script({"tool": "one"}, {"line": "5"}, {"tool": "two"}, {"line": "five"})
    flow = checked("{route: Go., tools: [one, two]}") + "import: [one.yaml, two.yaml]"
    wf.flow(flow, *ALLOW, code=3)
    assert wf.ledger == ["5"] and repeat_request(wf)


def test_a_resumed_stage_goes_on_unasked(wf, model):
    wf.write("b.fail")
    stage = plan(call("a", "ledger", line="a"), call("b", "ledger", line="b"))
    model.script(plan({"id": "s", "stage": "All of it"}), stage, "Done.")
    wf.flow("steps: [{plan: Go., tools: [ledger], max_replans: 0}]", *ALLOW, code=1)
    wf.remove("b.fail")
    wf("resume")
    assert wf.ledger == ["a", "b", "b"]


def test_a_kept_effect_is_not_asked_about_again_after_later_ones(wf, model):
    flow = f"""
    tools: [{{name: ready, risk: read, shell: test -e ready}}]
    steps: [{AGENT}, {{id: last, tool: ready, needs: [work]}}]
    """
    later = [Call("ledger", {"line": line}) for line in ("refund five", "apologise")]
    model.script(*replies("agent", "refund 5"), *later, "Done.")
    wf.flow(flow, *ALLOW, code=1)
    wf.edit("flow.yaml", "id: work", "id: task")
    wf.edit("flow.yaml", "[work]", "[task]")
    wf("resume", "--edited", code=3)
    wf("reject", repeat_request(wf)["id"])
    wf("resume", code=3)
    wf("approve", repeat_request(wf)["id"])
    wf("resume", code=1)
    wf.write("ready", "")
    wf("resume")
    assert wf.ledger == ["refund 5", "apologise"]


def test_a_rollback_settles_a_doubt_inside_a_skill_that_an_agent_saw_fail(wf, model):
    skill = """
    name: order
    tools: [{name: pay, risk: write, returns: integer, shell: echo garbled}]
    steps: [{tool: pay, undo: {tool: mark, with: {receipt: "${{ output }}"}}}]
    """
    mark = "{name: mark, risk: write, params: {receipt: integer}, shell: cat > undone}"
    wf.write("order.yaml", skill.replace("tools: [", f"tools: [{mark}, "))
    model.script(Call("order", {}), "It failed.", "It failed.")
    wf.write("flow.yaml", "name: flow\nimport: [order.yaml]\nsteps: [{agent: Go., tools: [order]}]")
    wf("run", "flow.yaml", *ALLOW, code=1)
    wf("rollback", "r1", code=3)
    (request,) = wf.pending()
    wf("resolve", request["id"], "done", "--output", "7")
    wf("rollback", "r1")
    assert "7" in wf.read("undone")
