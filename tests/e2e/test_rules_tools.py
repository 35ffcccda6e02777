"""What `explain`, `graph`, `record` and `test` make of rules."""

import pytest
from servers import Call
from shop import GET, RUN, WITHIN_TOTAL, refund, rule, shop

DESK = "  - {id: desk, agent: Refund order A., tools: [order.get, order.refund]}\n"
SHAPED = "{order: {pattern: '^[A-Z]$'}, cents: {minimum: 1, maximum: 9}}"


def filled(quoted, fill=SHAPED):
    prompt = f'"Refund ${{{{ {quoted} }}}}"'
    return f"  - {{id: pay, tool: order.refund, fill: {fill}, prompt: {prompt}}}\n"


def exposed(wf, text, *flags):
    report = wf("explain", wf.workflow(text), "--json", *flags).json
    return [
        (warning["step"], warning["params"], warning["from"])
        for warning in report["warnings"]
        if warning["kind"] == "tool_text"
    ]


def test_explain_lists_the_rules_of_each_call(wf):
    inner = "steps: [{tool: ledger, with: {line: a}}]\n" + rule("ledger", "said('a')", "else: ask")
    wf.workflow(inner, "inner.yaml")
    steps = DESK + "  - {id: in, skill: inner.yaml}\n  - {id: out, tool: ledger, with: {line: b}}\n"
    flow = wf.workflow(shop(steps))
    tools = {tool["name"]: tool for tool in wf("explain", flow, "--json").json["tools"]}
    assert [rule["name"] for rule in tools["order.refund"]["bound_by"]] == ["within-total"]
    assert [use.get("bound_by") for use in tools["ledger"]["uses"]] == [["only"], None]
    assert "bound_by" not in tools["order.get"]
    text = wf("explain", flow).stdout
    assert "rule within-total requires ${{ refunded(args.order)" in text
    assert "rule only, only from in/ledger:1, asks a person unless ${{ said('a') }}" in text
    marks = [step["marks"] for step in wf("graph", flow, "--json").json["steps"]]
    assert marks == [["rules"], [], []]


def test_an_argument_that_a_rule_reads_is_guarded(wf):
    def unguarded(rules):
        report = wf("explain", wf.workflow(shop(DESK, rules)), "--json").json
        return [warning["param"] for warning in report["warnings"]]

    assert unguarded(WITHIN_TOTAL) == []
    assert unguarded(rule("write", "args.cents < 9")) == ["order"]
    assert unguarded(rule("write", "len(calls()) < 9")) == ["order", "cents"]


BOTH = ["order", "cents"]
SUMMED_UP = '  - {id: gist, llm: "Sum up ${{ steps.get.output }}"}\n'
LOOKED_UP = """
  - id: desk
    agent: Refund order A.
    tools:
      - order.get
      - tool: order.refund
        with: {cents: 1}
        guards: {order: {enum: "${{ map(calls('order.get'), c => c.args.id) }}"}}
"""


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        (DESK, [("desk", BOTH, ["order.get"])]),
        (GET + filled("steps.get.output.id"), [("pay", BOTH, ["order.get"])]),
        (GET + SUMMED_UP + filled("steps.gist.output"), [("pay", BOTH, ["order.get"])]),
        (GET + filled("steps.get.output.cents"), []),
        (GET + filled("run.id"), []),
        (GET + filled("steps.get.output", "{order: {enum: [A, B]}, cents: {enum: [1, 2]}}"), []),
        (GET + refund("${{ steps.get.output.cents }}"), []),
        (LOOKED_UP, []),
    ],
)
def test_explain_warns_of_arguments_from_a_tools_text(wf, steps, expected):
    assert exposed(wf, shop(steps, ""), "--allow", "write") == expected


def test_a_rule_or_a_person_in_the_way_ends_that_warning(wf):
    assert exposed(wf, shop(DESK, "allow: [order.refund]\n"))
    assert exposed(wf, shop(DESK, "")) == []
    assert exposed(wf, shop(DESK, WITHIN_TOTAL), "--allow", "write") == []


def test_a_recorded_test_expects_its_refusals(wf, model):
    pay = Call("order.refund", {"order": "A", "cents": 60})
    model.script(pay, Call("order.get", {"id": "A"}), pay, "done")
    wf.flow(shop(DESK), *RUN)
    wf("record", "r1")
    assert "rule: within-total" in wf.read("flow.test.yaml")
    wf("test", "flow.test.yaml")
    wf.edit("flow.yaml", "name: within-total", "name: other")
    assert "by another rule" in "".join(wf("test", "flow.test.yaml", "--json", code=1).stdout)


@pytest.mark.parametrize(
    ("refused", "difference"),
    [
        ("[within-total]", None),
        ("[{tool: order.refund, step: pay, args: {$has: {cents: 1}}}]", None),
        ("[{args: {order: A, cents: 2}}]", "another call is refused"),
        ("[]", "a refusal that the test lacks"),
        ("[within-total, within-total]", "no rule refuses this call"),
    ],
)
def test_a_test_can_expect_a_refusal(wf, refused, difference):
    wf.workflow(shop(refund(1)))
    wf.write("flow.test.yaml", f"expect: {{status: failed, refused: {refused}}}\n")
    result = wf("test", "flow.test.yaml", "--json", code=1 if difference else 0)
    assert not difference or difference in result.stdout
