"""Rules and the history where a model picks the calls."""

import pytest
from driver import TEST_TOOLS
from plans import call, plan
from servers import Call
from shop import GET, RUN, WITHIN_TOTAL, refund, rule, shop

LOOK = Call("order.get", {"id": "A"})
NARROWED = """
  - id: desk
    agent: Refund order A.
    tools:
      - order.get
      - tool: order.refund
        when: ${{ len(calls('order.refund')) < 2 }}
        guards:
          order: {enum: "${{ map(calls('order.get'), c => c.args.id) }}"}
"""


def pay(cents, order="A"):
    return Call("order.refund", {"order": order, "cents": cents})


def offered_orders(request):
    tool = request.tools.get("order_refund")
    return tool and tool["parameters"]["properties"]["order"]["enum"]


def test_an_agent_is_told_the_message_and_a_person_what_the_rule_saw(wf, model):
    model.script(pay(60), LOOK, pay(60), pay(50), "done")
    desk = "  - {id: desk, agent: Refund order A., tools: [order.get, order.refund]}\n"
    run = wf.flow(shop(desk), "--id", "r1", "--allow", "write")
    assert wf.ledger == ["A:60"]
    told = model.requests[-1].messages[-1]["content"]
    assert "within-total: Look the order up first. Refunds cannot pass its total." in told
    assert "refunded(" not in model.requests[-1].text
    for text in (run.stderr, wf("show", "r1").stdout, wf("show", "r1", "desk").stdout):
        assert "Refused" in text and "refunded(args.order) = 60" in " ".join(text.split())
    last = wf.show()["refusals"][-1]
    assert (last["step"], last["tool"], last["rule"]) == ("desk", "order.refund", "within-total")
    assert last["args"] == {"order": "A", "cents": 50}
    assert last["saw"] == {
        "refunded(args.order)": 60,
        "args.cents": 50,
        "order(args.order).cents": 100,
    }


def test_tools_are_offered_as_the_history_allows(wf, model):
    other = Call("order.get", {"id": "B"})
    model.script(pay(1), LOOK, pay(2, "B"), [other, LOOK], pay(3), pay(4, "B"), pay(5), "done")
    wf.flow(shop(NARROWED, ""), *RUN)
    offers = [offered_orders(request) for request in model.requests]
    assert offers == [None, None, ["A"], ["A"], ["A", "B"], ["A", "B"], None, None]
    assert wf.ledger == ["A:3", "B:4"]
    assert "order.refund is not on offer just now" in model.requests[1].text


def test_a_resume_replays_each_turn_with_the_tools_that_it_had(wf, model):
    model.script(pay(1), LOOK, pay(2), pay(3), "done")
    wf.flow(shop(NARROWED, WITHIN_TOTAL), "--id", "r1", code=3)
    wf("approve", wf.pending()[0]["id"])
    wf("resume", "r1", code=3)
    wf("approve", wf.pending()[0]["id"])
    wf("resume", "r1")
    assert wf.ledger == ["A:2", "A:3"]
    assert [offered_orders(request) for request in model.requests] == [None, None] + [["A"]] * 2 + [
        None
    ]


def test_a_tool_whose_guard_cannot_be_computed_is_withheld(wf, model):
    desk = """
  - id: desk
    agent: Refund order A.
    tools:
      - order.get
      - tool: order.refund
        guards: {cents: {maximum: "${{ last(calls('order.get')).output.cents / 2 }}"}}
"""
    model.script(LOOK, pay(51), pay(50), "done")
    run = wf.flow(shop(desk, ""), *RUN)
    assert "order_refund" not in model.requests[0].tools and wf.ledger == ["A:50"]
    assert "order.refund is not offered while" in run.json["warnings"][0]["message"]


def test_result_read_shows_nothing_new(wf, model):
    made_up = Call("result.read", {"from": ["B"]})
    model.script(LOOK, made_up, pay(1, "B"), pay(2), "done")
    desk = "  - {id: desk, agent: Refund., tools: [order.get, order.refund]}\n"
    wf.flow(shop(desk, rule("order.refund", "shown(args.order)")), *RUN)
    assert wf.ledger == ["A:2"]
    assert "result.read" in [call.get("tool") for call in wf.show("r1", "desk")["calls"]]


def test_a_route_is_held_to_the_rules(wf, model):
    model.script({"order": "A", "cents": 101})
    steps = GET + "  - {id: pick, route: Refund order A., tools: [order.refund]}\n"
    run = wf.flow(shop(steps), *RUN, code=1)
    assert run.json["error"]["rule"] == "within-total" and wf.ledger == []


def test_a_plan_is_told_the_message_and_not_what_the_rule_saw(wf, model):
    paying = call("pay", "order.refund", order="A", cents=60)
    model.script(plan(paying), plan(call("look", "order.get", id="A"), paying), "done")
    steps = "  - {id: desk, plan: Refund order A., tools: [order.get, order.refund]}\n"
    run = wf.flow(shop(steps), *RUN)
    assert wf.ledger == ["A:60"] and len(run.json["refusals"]) == 1
    assert "Look the order up first" in model.requests[1].text
    assert "refunded(" not in model.requests[1].text


def test_a_lookup_of_choices_is_judged_and_is_no_part_of_the_history(wf, model):
    wf.write(
        "pick.yaml",
        """
        import: [test-tools.yaml]
        tools:
          - name: pick
            risk: read
            command: [cat]
            params:
              one:
                type: string
                choices: {tool: ledger.read, with: {line: a}, values: "${{ [output, 'b'] }}"}
              two:
                type: string
                choices: {tool: ledger.read, with: {line: no}, values: "${{ [output, 'b'] }}"}
        """,
    )
    wf.write("test-tools.yaml", TEST_TOOLS)
    flow = "import: [pick.yaml]\nsteps: [{tool: pick, fill: [one, two], prompt: Pick.}]\n"
    flow += rule("ledger.read", "args.line != 'no'")
    flow += '  - {tool: pick, require: "${{ calls() == [] }}"}\n'
    model.script({"one": "a", "two": "b"})
    assert "refusals" not in wf.flow(flow, *RUN).json and wf.ledger == ["a"]


def test_a_new_try_is_not_held_to_the_refusals_of_one_that_was_discarded(wf, model):
    model.script(pay(60), "I cannot.", LOOK, pay(60), "done")
    group = """
  - id: job
    steps: [{id: desk, agent: Refund order A., tools: [order.get, order.refund]}]
    output: ${{ steps.desk.output.answer }}
    check: [{that: "${{ output == 'done' }}"}]
    retry: {max_attempts: 2, backoff: 0s}
  - {id: more, needs: [job], ask: More?}
"""
    assert len(wf.flow(shop(group), *RUN, code=3).json["refusals"]) == 1
    wf("resume", "r1", code=3)
    assert wf.ledger == ["A:60"]


@pytest.mark.parametrize("acts_first", [False, True])
def test_a_refused_skill_can_be_called_again_unless_it_has_acted(wf, model, acts_first):
    note = "  - {tool: ledger.put, with: {line: begun}}\n" if acts_first else ""
    skill = "description: Writes a line.\ninputs: {line: string}\nsteps:\n" + note
    wf.workflow(skill + '  - {tool: ledger, with: {line: "${{ inputs.line }}"}}\n', "note.yaml")
    model.script(Call("note", {"line": "made up"}), Call("note", {"line": "hello"}), "done")
    flow = "import: [note.yaml]\ninputs: {goal: string}\n"
    flow += 'steps: [{agent: "${{ inputs.goal }}", tools: [note]}]\n'
    wf.flow(flow + rule("ledger", "said(args.line)"), "goal=Write hello.", *RUN)
    assert wf.ledger == (["begun"] if acts_first else ["hello"])


def test_the_tools_that_a_workflow_lends_keep_its_rules(wf, model):
    wf.write("policy.yaml", rule("order.refund", "args.cents != 13"))
    flow = "import: [policy.yaml]\ninputs: {most: {type: integer, default: 5}}\n"
    flow += shop(GET + refund(5)) + "description: Refunds 5.\n"
    capped = rule("order.refund", "args.cents <= inputs.most ?? 50").replace("only", "most")
    wf.workflow(flow.replace("rules:\n", capped))
    model.script(pay(1), Call("flow", {"most": 4}), pay(13), pay(2), "done")
    run = wf("do", "Refund.", "--tools", "flow.yaml", *RUN)
    assert [one["rule"] for one in run.json["refusals"]] == ["within-total", "most", "only"]
    call = ("call", "order.refund", "order=A", "--import", "flow.yaml", "--allow", "write")
    assert "the rule only" in wf(*call, "cents=13", code=1).stderr
    assert "the rule most" in wf(*call, "cents=6", code=1).stderr
    assert "the rule within-total" in wf(*call, "cents=3", code=1).stderr
    wf("call", "order.get", "id=A", "--import", "flow.yaml")
    assert wf.ledger == ["A:2"]
