"""Rules in the gate: what they see, what they refuse, and what a resume makes of their verdicts."""

import json

import pytest
from servers import Response
from shop import GET, RUN, TOOLS, WITHIN_TOTAL, refund, rule, shop
from test_mcp_client import scripted

GO_ON = "on_error: continue"
ONCE = rule("write", "len(calls('ledger', 'ledger.put')) == 0")


def refused(report):
    return [(entry["step"], entry["rule"]) for entry in report.get("refusals", [])]


def each_refund(amounts, keys=""):
    return (
        f"  - {{id: pay, for_each: {amounts}, tool: order.refund, {GO_ON}, {keys}\n"
        '     with: {order: A, cents: "${{ item }}"}}\n'
    )


def approve(wf, *args, code=0):
    (request,) = wf.pending()
    wf("approve", request["id"], *args)
    return wf("resume", "r1", "--json", code=code).json


def test_a_refusal_names_the_rule_and_what_it_saw_and_no_flag_lifts_it(wf):
    steps = GET + refund(60, "first") + refund(41, keys="retry: {backoff: 0}")
    error = wf.flow(shop(steps), *RUN, "--allow", "order.refund", code=1).json["error"]
    assert wf.ledger == ["A:60"]
    assert (error["kind"], error["rule"]) == ("denied", "within-total")
    assert error["message"].endswith("Look the order up first. Refunds cannot pass its total.")
    assert error["hint"] == (
        "the rule saw refunded(args.order) = 60, args.cents = 41, order(args.order).cents = 100"
    )
    assert refused(wf.show()) == [("pay", "within-total")]


def test_rules_are_tried_in_order_and_only_true_lets_a_call_through(wf):
    rules = """
rules:
  - {name: asks, tool: write, require: "${{ args.cents > 9 }}", else: ask}
  - {name: null-is-not-true, tool: write, require: "${{ if(args.cents == 1, null, true) }}"}
  - {name: no-sum, tool: write, require: "${{ 6 / (args.cents - 2) != 0 }}", else: ask}
  - {tool: [order.refund], require: "${{ args.cents > 3 }}",
     message: "${{ tool }} ${{ args.cents }}"}
"""
    report = wf.flow(shop(each_refund([1, 2, 3, 10], "max_parallel: 1,"), rules), *RUN, code=None)
    assert [name for _, name in refused(report.json)] == ["null-is-not-true", "no-sum", "rule-4"]
    assert "could not be computed" in report.json["refusals"][1]["hint"]
    assert report.json["refusals"][2]["message"].endswith("rule-4: order.refund 3")
    assert wf.ledger == ["A:10"] and wf.pending() == []


def test_parallel_effects_cannot_pass_a_limit_together(wf):
    wf.write("A:30.hold")
    run = wf.start(
        wf.workflow(shop(GET + each_refund([30] * 12))), "--id", "r1", "--allow", "write"
    )
    wf.wait_until(lambda: "Refused" in run.stderr and len(wf.ledger) == 3)
    wf.remove("A:30.hold")
    run.wait(None)
    assert wf.ledger == ["A:30"] * 3 and len(refused(wf.show())) == 9


def test_parallel_reads_cannot_either_and_one_that_fails_does_not_count(wf):
    wf.write("a.fail")
    steps = f"""
steps:
  - {{for_each: [a, b, c, d, e, f, g, h], tool: ledger.read, with: {{line: "${{{{ item }}}}"}},
     {GO_ON}}}
"""
    wf.flow(steps + rule("ledger.read", "len(calls('ledger.read')) < 3"), *RUN, code=None)
    assert len([line for line in wf.ledger if line != "a"]) == 3


def test_an_effect_that_failed_for_certain_does_not_count(wf):
    wf.write("A:70.fail")
    wf.flow(shop(GET + refund(70, "first", GO_ON) + refund(80)), *RUN, code=None)
    assert wf.ledger == ["A:70", "A:80"]


@pytest.mark.parametrize(("verdict", "made"), [("done", ["A:70"]), ("retry", ["A:70"] * 2)])
def test_an_effect_in_doubt_counts_on_a_resume_but_not_against_itself(wf, verdict, made):
    flow = wf.workflow(shop(GET + refund(70, "first")))
    wf.crash_at("A:70", flow, *RUN)
    wf.edit(flow, "  - {id: first", refund(40, keys=GO_ON) + "  - {id: first")
    report = wf("resume", "r1", "--edited", "--json", code=3).json
    assert refused(report) == [("pay", "within-total")]
    wf("resolve", report["pending"][0]["id"], verdict)
    wf("resume", "r1", code=None)
    assert wf.ledger == made and wf.show()["steps"][-1]["status"] != "waiting"


def test_a_call_that_is_sent_again_is_one_call(wf):
    steps = """
steps:
  - {id: put, tool: ledger.put, with: {line: a}, timeout: 1s, retry: {max_attempts: 9, backoff: 0}}
  - {id: more, tool: ledger.put, with: {line: b}}
  - {id: wait, ask: Go on?}
  - {id: again, tool: ledger.put, with: {line: c}}
"""
    wf.write("a.hold")
    twice = rule("write", "len(calls('ledger.put')) < if(args.line == 'a', 1, 2)")
    run = wf.start(wf.workflow(steps + twice), *RUN)
    wf.wait_until(lambda: len(wf.ledger) > 1 or run.popen.poll() is not None)
    wf.remove("a.hold")
    run.wait(3)
    wf("answer", wf.pending()[0]["id"], "yes")
    error = wf("resume", "r1", "--json", code=1).json["error"]
    assert wf.ledger[-1] == "b" and error["saw"]["len(calls('ledger.put'))"] == 2


def test_an_effect_that_a_kill_cut_off_is_not_judged_anew(wf):
    flow = wf.workflow("steps: [{tool: ledger.put, with: {line: a}}]\n" + ONCE)
    wf.crash_at("a", flow, *RUN)
    wf("resume", "r1")
    assert wf.ledger == ["a", "a"]


def test_a_call_is_judged_before_a_person_is_asked_and_again_once_approved(wf):
    wf.flow(shop(GET + each_refund([60, 70, 101])), "--id", "r1", code=3)
    assert sorted(request["args"]["cents"] for request in wf.pending()) == [60, 70]
    for request in wf.pending():
        wf("approve", request["id"])
    report = wf("resume", "r1", "--json", code=None).json
    assert len(wf.ledger) == 1 and len(refused(report)) == 2


def test_an_approvers_edit_is_judged(wf):
    wf.flow(shop(GET + refund(5, keys="approval: {edit: [cents]}")), *RUN, code=3)
    assert "within-total" in wf("approve", "r1.1", "cents=101", code=2).stderr
    assert not refused(approve(wf, "cents=100", code=0))
    assert wf.ledger == ["A:100"]


def test_a_servers_tools_are_bound_and_typed(wf):
    flow = {
        "name": "flow",
        "mcp": {"box": scripted()},
        "steps": [{"tool": "box.act", "with": {"deed": "exit"}}],
        "rules": [{"tool": "box.act", "require": "${{ said(args.deed) }}"}],
    }
    wf.write("flow.yaml", flow)
    assert wf("flow.yaml", *RUN, code=1).json["error"]["rule"] == "rule-1"
    assert "tools/call" not in wf.read("heard.jsonl")
    wf.edit("flow.yaml", "args.deed", "args.dead")
    assert "did you mean 'deed'" in wf("flow.yaml", code=2).stderr


def test_a_rule_that_asks_needs_a_person_whatever_is_allowed(wf):
    asks = rule("order.refund", "args.cents <= 50", "else: ask, message: That is a lot.")
    wf.flow(shop(refund(50, "first") + refund(51), asks), *RUN, code=3)
    (request,) = wf.pending()
    assert request["message"] == (
        "order.refund needs approval by the rule only: That is a lot. "
        "(the rule saw args.cents = 51)"
    )
    assert (request["rules"], request["saw"]) == (["only"], {"args.cents": 51})
    approve(wf)
    assert wf.ledger == ["A:50", "A:51"]


def test_two_files_rules_of_one_name_both_ask(wf):
    wf.write("policy.yaml", rule("order.refund", "args.cents < 5", "else: ask, message: Much."))
    own = rule("order.refund", "said(args.order)", "else: ask, message: Whose?")
    wf.flow("import: [policy.yaml]\n" + shop(refund(9), own), *RUN, code=3)
    (request,) = wf.pending()
    assert "Much." in request["message"] and "Whose?" in request["message"]
    wf("approve", request["id"])
    wf("resume", "r1")
    assert wf.ledger == ["A:9"]


def test_a_rejection_stands_though_the_rule_has_come_to_hold(wf):
    asks = rule("order.refund", "len(messages()) > 0", "else: ask")
    wf.flow(shop(refund(1) + "  - {ask: Why?, needs: []}\n", asks), *RUN, code=3)
    requests = {request["kind"]: request["id"] for request in wf.pending()}
    wf("reject", requests["approval"])
    wf("answer", requests["question"], "because")
    assert wf("resume", "r1", "--json", code=1).json["error"]["kind"] == "rejected"
    assert wf.ledger == []


def test_a_refusal_stands_on_a_resume_though_the_history_has_grown(wf):
    wf.flow(shop(refund(10, keys=GO_ON) + GET + "  - {ask: Go on?}\n"), *RUN, code=3)
    wf("answer", wf.pending()[0]["id"], "yes")
    for _ in range(2):
        report = wf("resume", "r1", "--json", code=None).json
        assert report["status"] == "partial" and refused(report) == [("pay", "within-total")]
    assert wf.ledger == []
    wf("resume", "r1", "--from", "pay", code=3)
    assert wf.ledger == ["A:10"]


def test_a_call_is_judged_again_once_the_lookup_that_had_failed_is_done(wf):
    wf.write("get.fail")
    wf.flow(shop(GET.replace("}}", f"}}, {GO_ON}}}") + refund(10)), *RUN, code=1)
    wf.remove("get.fail")
    wf("resume", "r1")
    assert wf.ledger == ["A:10"]


def test_a_call_is_judged_again_after_an_edit_of_the_steps(wf):
    wf.flow(shop(refund(10), rule("order.refund", "said(args.order)")), *RUN, code=1)
    wf.edit("flow.yaml", "  - {id: pay", "  - {ask: Which order?}\n  - {id: pay")
    wf("resume", "r1", "--edited", code=3)
    wf("answer", wf.pending()[0]["id"], "order a")
    wf("resume", "r1")
    assert wf.ledger == ["A:10"]


def test_a_rule_that_an_edit_adds_sees_the_earlier_calls(wf):
    wf.write("A:50.fail")
    wf.flow(shop(GET + refund(60, "first") + refund(50), ""), *RUN, code=1)
    wf.remove("A:50.fail")
    wf.write("flow.yaml", wf.read("flow.yaml") + WITHIN_TOTAL)
    assert wf("resume", "r1", "--edited", "--json", code=1).json["error"]["rule"] == "within-total"
    wf.edit("flow.yaml", "<= order", "<= 10 + order")
    wf("resume", "r1", "--edited")
    assert wf.ledger == ["A:60", "A:50", "A:50"]


@pytest.mark.parametrize(("verb", "code"), [("approve", 1), ("reject", 0)])
def test_an_effect_that_is_redone_counts_but_its_result_may_be_kept(wf, verb, code):
    wf.flow("steps: [{id: once, tool: ledger, with: {line: a}}]\n" + ONCE, *RUN)
    wf("resume", "r1", "--from", "once", code=3)
    (request,) = wf.pending()
    assert "running it again would be refused by the rule only" in request["message"]
    wf(verb, request["id"])
    wf("resume", "r1", code=code)
    assert wf.ledger == ["a"]


def test_a_skills_rules_add_to_its_callers_and_bind_its_undo(wf):
    skill = """
inputs: {line: string}
steps:
  - tool: ledger
    with: {line: "${{ inputs.line }}"}
    undo: {tool: ledger, with: {line: undone}}
"""
    wf.workflow(skill + rule("ledger", "args.line == inputs.line && args.line != 'b'"), "own.yaml")
    steps = f"""
steps:
  - {{id: each, for_each: [a, b, c], max_parallel: 1, skill: own.yaml, {GO_ON},
     with: {{line: "${{{{ item }}}}"}}}}
  - {{tool: ledger, with: {{line: b}}}}
rules: [{{name: outer, tool: ledger, require: "${{{{ args.line != 'a' }}}}"}}]
"""
    report = wf.flow(steps, *RUN, code=None).json
    assert [name for _, name in refused(report)] == ["outer", "only"] and wf.ledger == ["c", "b"]
    assert "refused by the rule only" in wf("rollback", "r1", code=1).stderr
    assert wf.ledger == ["c", "b"]


def test_messages_are_inputs_and_answers_and_never_what_a_skill_is_given(wf):
    skill = 'inputs: {text: string}\nsteps: [{tool: ledger, with: {line: "${{ inputs.text }}"}}]\n'
    wf.workflow(
        skill + rule("ledger", "said(args.line)", 'message: "${{ messages() }}"'), "in.yaml"
    )
    steps = f"""
inputs: {{note: string, size: {{type: integer, default: 7}}}}
steps:
  - {{id: page, tool: echo, with: {{value: planted}}}}
  - {{id: who, ask: "Is it ${{{{ steps.page.output.value }}}}?"}}
  - {{for_each: [a-100, Zoë, A-10, "${{{{ steps.page.output.value }}}}"], max_parallel: 1, {GO_ON},
     skill: in.yaml, with: {{text: "${{{{ item }}}}"}}}}
"""
    wf.flow(steps, *RUN, "note=Refund A-100.", code=3)
    wf("answer", wf.pending()[0]["id"], "ZOË did")
    report = wf("resume", "r1", "--json", code=None).json
    assert wf.ledger == ["a-100", "Zoë"]
    told = report["refusals"][-1]["message"].partition("only: ")[2]
    assert json.loads(told) == ["Refund A-100.", "ZOË did"]


def test_the_pages_of_a_list_are_one_call_also_after_a_resume(wf, api):
    api.respond = lambda request: Response(
        {"rows": ["c"]} if request.query.get("at") else {"rows": ["a", "b"], "next": "2"}
    )
    require = "map(calls('rows'), c => c.output) == [['a', 'b', 'c']]"
    flow = f"""
tools:
  - name: rows
    risk: read
    http:
      url: {api.url}/rows
      paginate:
        items: ${{{{ response.body.rows }}}}
        next: ${{{{ response.body.next ?? null }}}}
        param: at
steps:
  - {{tool: rows}}
  - {{tool: ledger, with: {{line: before}}}}
  - {{ask: Go on?}}
  - {{tool: ledger, with: {{line: after}}}}
{rule("ledger", require)}  - {{tool: rows, require: "${{{{ len(calls('rows')) == 0 }}}}"}}
"""
    wf.flow(flow, *RUN, code=3)
    wf("answer", wf.pending()[0]["id"], "yes")
    wf("resume", "r1")
    assert wf.ledger == ["before", "after"]


def test_a_refusal_shows_no_secret(wf):
    secret = "hunter2-" + "x9" * 150
    flow = "inputs: {password: string}\n"
    flow += 'steps: [{tool: ledger, with: {line: "${{ inputs.password }}"}}]\n'
    rules = rule("ledger", "args.line + 'x' == messages()[0]", 'message: "Not ${{ args.line }}"')
    run = wf.flow(flow + rules, *RUN, f"password={secret}", code=1)
    assert run.json["error"]["saw"]["args.line"] == "[secret]"
    stored = b"".join(path.read_bytes() for path in wf.dir.glob(".wfrun/state.db*"))
    assert stored and b"hunter2" not in stored and "hunter2" not in run.stdout + run.stderr


@pytest.mark.parametrize(
    "require",
    [
        "slice(args.line, 0, 7) == 'x'",
        "number(slice(args.line, 0, 7)) > 0",
        "is_x(upper(slice(args.line, 1)))",
        "true && map([1], n => slice(args.line, 0, 7)) == ['x']",
    ],
)
def test_a_refusal_shows_no_part_of_a_secret(wf, require):
    flow = "inputs: {password: string}\ndefine: {is_x: \"${{ text => text == 'x' }}\"}\n"
    flow += 'steps: [{tool: ledger, with: {line: "${{ inputs.password }}"}}]\n'
    run = wf.flow(flow + rule("ledger", require), *RUN, "password=hunter2-x9", code=1)
    assert "[secret]" in run.json["error"]["saw"].values()
    assert "unter" not in (run.stdout + run.stderr).lower()


def test_a_file_of_rules_binds_whoever_imports_it(wf):
    wf.write("policy.yaml", WITHIN_TOTAL)
    wf.write("tools.yaml", TOOLS + "import: [policy.yaml]\n")
    wf("check", "policy.yaml", "tools.yaml")
    flow = f"import: [tools.yaml]\nsteps:\n{GET}{refund(101)}"
    assert wf.flow(flow, *RUN, code=1).json["error"]["rule"] == "within-total"
    call = ("call", "order.refund", "order=A", "cents=1", "--import", "tools.yaml")
    assert "within-total" in wf(*call, "--allow", "write", code=1).stderr
    assert wf.ledger == []


@pytest.mark.parametrize(
    ("steps", "rules", "message"),
    [
        (GET, rule("order.refnd", "false"), "did you mean 'order.refund'"),
        (GET, rule("write", "len(calls('order.gt')) > 0"), "unknown tool 'order.gt'"),
        (GET, rule("order.refund", "shown(args.order, 'x')"), "unknown tool 'x'"),
        (GET, rule("order.refund", "args.cent > 0"), "did you mean 'cents'"),
        (refund(1), rule("write", "args.cent > 0"), "did you mean 'cents'"),
        (GET, WITHIN_TOTAL.replace(").cents", ").total"), "has no field 'total'"),
        (GET, WITHIN_TOTAL.replace("c.args.id", "c.args.order"), "in order: "),
        (GET, rule("write", "any(calls('order.get'), c => c.tool == 'x')"), "is never 'x'"),
        (GET, rule("order.get", "!any(calls(), c => c.tool == 'order.gte')"), "'order.get'?"),
        (GET, rule("order.get", "calls('order.get') != null"), "is a list, and never null"),
        (GET, rule("order.get", "len(calls('write')) < 3"), "not by a risk"),
        (GET, rule("order.*", "false"), "is not the name of one tool"),
        (GET, rule("order.get", "len(calls(args.id)) > 0"), "must be known before the run"),
        (GET, rule("order.get", "args.id"), "'require' must be true or false"),
        (GET, rule("order.get", "steps.get.output.cents > 0"), "through calls('TOOL')"),
        (GET, rule("log-report", "false"), "is a skill"),
        (GET, rule("order.get", "false", "when: true"), "put the condition in 'require'"),
        ("  - {set: 1, rules: []}\n", "", "belong at the top of a file"),
        (GET, rule("[]", "false"), "at least one tool"),
        (GET, "rules: [{tool: write, require: true}]\n", "holds for every call"),
        ('  - {set: "${{ calls() }}"}\n', "", "calls() cannot be used here"),
        ('  - {set: "${{ order(1) }}"}\n', WITHIN_TOTAL, "in order: calls() cannot be used here"),
        ('  - {command: [echo, "${{ said(1) }}"], risk: read}\n', "", "cannot be used here"),
        (
            '  - {route: Go., tools: [{tool: order.get, when: "${{ said(1) }}"}]}\n',
            "",
            "said() cannot be used here",
        ),
    ],
)
def test_check_finds(wf, steps, rules, message):
    result = wf("check", wf.workflow(shop(steps, rules)), code=2)
    assert message in result.stdout + result.stderr


BOTH = "calls('order.get', 'order.refund')"
NOT_ZERO = "last(calls('order.get')).output.cents != 0"


@pytest.mark.parametrize(
    ("tool", "require", "warning"),
    [
        ("write", f"!any({BOTH}, c => c.args.order == 'A')", "order.get has no argument 'order'"),
        ("write", f"!any({BOTH}, c => (c.args.order ?? c.args.id) == 'A')", None),
        ("write", f"!any({BOTH}, c => c.tool != 'order.get' && c.args.order == 'A')", None),
        ("[order.get, order.refund]", "args.id != 'B'", "order.refund has no argument 'id'"),
        ("write", NOT_ZERO, "with no such call, last(calls('order.get')).output.cents is null"),
        ("write", "!(calls('order.get')[0].args.id in ['B'])", None),
        ("write", "!(first(calls('order.get')).args.id in ['B'])", "with no such call"),
        ("write", f"calls('order.get') != [] && {NOT_ZERO}", None),
        ("write", "(last(calls('order.get')).output.cents ?? 1) != 0", None),
        ("write", "last(calls('order.get')).output != null", None),
        ("write", "!any(calls('order.refund'), c => c.output == 'A')", "while it is in flight"),
        ("write", "len(compact(pluck(calls('order.refund'), 'output'))) < 3", "in flight"),
        ("write", "any(calls('order.refund'), c => c.output == 'A')", None),
        ("write", "sum(map(calls('order.get'), c => c.output.cents)) > 0", None),
        ("destructive", "false", "the rule binds nothing"),
    ],
)
def test_check_warns_of_a_rule_that_would_hold_by_accident(wf, tool, require, warning):
    result = wf("check", wf.workflow(shop(GET + refund(1), rule(tool, require))))
    text = result.stdout + result.stderr
    assert warning in text if warning else "warning" not in text


def test_a_rule_reads_what_earlier_runs_saved(wf):
    rules = rule("order.refund", "state.paid + args.cents <= 100")
    saves = 'state: {paid: {type: integer, default: 0}}\nsave: {paid: "${{ state.paid + 60 }}"}\n'
    flow = wf.workflow(shop(refund(60), rules) + saves)
    wf(flow, "--allow", "write")
    assert "state.paid = 60" in wf(flow, "--allow", "write", code=1).stderr
    call = ("call", "order.refund", "order=A", "cents=1", "--import", flow, "--allow", "write")
    assert "state has no value" in wf(*call, code=1).stderr
    assert wf.ledger == ["A:60"]
    assert "only" in wf("explain", flow).stdout
    wf("audit", flow, "r1")
    wf(wf.workflow(shop(refund(60), "") + saves), "--id", "r9", "--allow", "write")
    assert (
        "state.paid = 60" in wf("audit", wf.workflow(shop(GET, rules) + saves), "r9", code=1).stdout
    )


SMALL = '{tool: order.refund, require: "${{ args.cents < 5 }}"}'


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (f"rules: [{SMALL}]", 1),
        (f"inputs: {{a: string}}\nrules: [{SMALL}]", 2),
        (f"rules: {{small: {SMALL}}}", 2),
        (f"rule: [{SMALL}]", 2),
        (f"[{SMALL}]", 2),
        (SMALL, 2),
        ('rules: [{tools: [order.refund], deny: "${{ args.cents > 5 }}"}]', 2),
        ("rules: [Be kind., {name: short, words: 50}]", 0),
    ],
)
def test_rules_in_an_imported_folder_are_never_taken_for_data(wf, text, code):
    wf.write("policies/refunds.yaml", text)
    result = wf.flow(shop(refund(60), "import: [policies]\n"), "--allow", "write", code=code)
    assert ("policies/refunds.yaml" in result.stderr) == (wf.ledger == []) == (code != 0)
