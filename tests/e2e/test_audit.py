"""`wfrun audit`, over transcripts and over stored runs."""

import json

import pytest
from places import ROOT, public_data

RULES = """
define:
  order: ${{ id => find_last(calls('order.get'), c => c.args.id == id).output }}
  refunds: ${{ id => filter(calls('order.refund'), c => c.args.id == id) }}
  refunded: ${{ id => sum(map(refunds(id), c => c.args.cents)) }}
rules:
  - name: named
    tool: order.get
    require: ${{ said(args.id) }}
  - name: within-total
    tool: order.refund
    require: ${{ refunded(args.id) + args.cents <= order(args.id).cents }}
    message: Refunds cannot pass the total of ${{ args.id }}.
"""


def user(content):
    return {"role": "user", "content": content}


def call(id, name, arguments):
    return {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}


def asks(*calls):
    return {"role": "assistant", "content": None, "tool_calls": list(calls)}


def result(id, content, **more):
    return {"role": "tool", "tool_call_id": id, "content": content, **more}


def get(id, order="A1"):
    return call(id, "order.get", json.dumps({"id": order}))


def refund(id, cents):
    return call(id, "order.refund", json.dumps({"id": "A1", "cents": cents}))


def done(made, content="ok", **more):
    return [asks(made), result(made["id"], content, **more)]


TOTAL = '{"cents": 100}'
ASKED = user("Please refund A1.")
LOOKED = [ASKED, *done(get("g"), TOTAL)]
TWICE = [*LOOKED, *done(refund("a", 60)), *done(refund("b", 60))]


def line(messages, id="t"):
    return json.dumps({"id": id, "messages": messages})


def audit(wf, text, *flags, rules=RULES, code=None):
    wf.write("rules.yaml", rules)
    wf.write("chats.jsonl", text.encode() if isinstance(text, str) else text)
    return wf("audit", "rules.yaml", "chats.jsonl", *flags, code=code)


def refusals(outcome):
    assert outcome.code == (1 if outcome.json["refused"] else 0), outcome.stderr
    return [(found["call"], found["rule"]) for found in outcome.json["refused"]]


def refused(wf, messages, **options):
    return [call for call, _ in refusals(audit(wf, line(messages), "--json", **options))]


def test_it_lists_refusals_for_programs_and_for_people(wf):
    text = f"{line(LOOKED, 'fine')}\n{line(TWICE, 'greedy')}\n"
    message = "Refunds cannot pass the total of A1."
    found = {"source": "greedy", "call": "b", "tool": "order.refund", "rule": "within-total"}
    assert audit(wf, text, "--json", code=1).json == {
        "calls": 4,
        "refused": [found | {"message": message}],
    }
    shown = audit(wf, text, code=1)
    assert f"refused by within-total: {message}" in shown.stdout
    assert "refunded(args.id) = 60" in shown.stdout
    assert "4 calls of 2 runs: 1 refused" in shown.stderr
    assert wf("audit", "rules.yaml", "-", "--json", stdin=line(LOOKED)).json["refused"] == []
    assert not wf.exists(".wfrun")


def test_the_history_has_only_what_came_before_and_was_allowed_and_succeeded(wf):
    assert refused(wf, [*TWICE, *done(refund("c", 40))]) == ["b"]
    failed = done(refund("a", 60), "no", is_error=True)
    assert refused(wf, [*LOOKED, *failed, *done(refund("b", 60))]) == []
    assert refused(wf, [*done(get("g"), TOTAL), ASKED, *done(refund("a", 1))]) == ["g", "a"]
    others = [{"role": role, "content": "A1"} for role in ("system", "developer", "assistant")]
    assert refused(wf, [*others, *done(get("g"), TOTAL)]) == ["g"]
    both = audit(wf, f"{line(LOOKED)}\n{line(done(refund('a', 1)))}", "--json")
    assert refusals(both) == [("a", "within-total")]


def parts(*texts):
    return [{"type": "text", "text": text} for text in texts]


def use(id, name, /, **args):
    return {
        "role": "assistant",
        "content": [{"type": "tool_use", "id": id, "name": name, "input": args}],
    }


def used(id, content):
    return user([{"type": "tool_result", "tool_use_id": id, "content": content}])


IMAGE = {"type": "image_url", "image_url": {"url": "data:,"}}
NO_ID = {"function": {"name": "order.get", "arguments": {"id": "A1"}}}
LANGCHAIN = [
    {"type": "human", "content": "A1"},
    {
        "type": "ai",
        "content": "",
        "tool_calls": [{"id": "g", "name": "order.get", "args": {"id": "A1"}}],
    },
    {"type": "tool", "id": "m3", "tool_call_id": "g", "content": TOTAL, "status": "success"},
]
LOOKUPS = {
    "parts": [user([IMAGE, *parts("Hello", "A1")]), *done(get("g"), parts('{"cents"', ": 100}"))],
    "objects": [ASKED, *done(call("g", "order.get", {"id": "A1"}), {"cents": 100})],
    "wire-name": [ASKED, *done(call("g", "order_get", '{"id": "A1"}'), TOTAL)],
    "out-of-order": [
        user("A1 and A2"),
        asks(get("g"), get("h", "A2")),
        result("h", '{"cents": 1}'),
        result("g", TOTAL),
    ],
    "one-id-in-a-message": [
        user("A1 and A2"),
        asks(get("a", "A2"), get("a")),
        result("a", '{"cents": 1}'),
        result("a", TOTAL),
    ],
    "id-of-an-unanswered-call": [ASKED, asks(call("g", "think", "")), *done(get("g"), TOTAL)],
    "no-ids": [
        ASKED,
        asks({"function": {"name": "think"}}, NO_ID),
        {"role": "tool", "name": "order.get", "content": TOTAL},
        {"role": "tool", "name": "think", "content": None},
    ],
    "function-call": [
        ASKED,
        {"role": "assistant", "function_call": NO_ID["function"], "tool_calls": None},
        {"role": "function", "name": "order.get", "content": TOTAL},
    ],
    "anthropic": [ASKED, use("g", "order.get", id="A1"), used("g", parts(TOTAL))],
    "responses": [
        {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "A1"}]},
        {"type": "reasoning", "id": "rs", "summary": []},
        {"type": "function_call", "id": "fc", "call_id": "g", **NO_ID["function"]},
        {"type": "function_call_output", "call_id": "g", "output": TOTAL},
    ],
    "langchain": LANGCHAIN,
    "langchain-to-dict": [{"type": message["type"], "data": message} for message in LANGCHAIN],
    "langchain-dumpd": [{"lc": 1, "type": "constructor", "kwargs": each} for each in LANGCHAIN],
}


@pytest.mark.parametrize("shape", LOOKUPS)
def test_other_shapes_of_a_lookup_mean_the_same(wf, shape):
    assert refused(wf, [*LOOKUPS[shape], *done(refund("a", 60)), *done(refund("b", 60))]) == ["b"]


@pytest.mark.parametrize(
    ("mark", "expected"),
    [
        ({"isError": True}, []),
        ({"error": "No."}, []),
        ({"error": {"code": 1}}, []),
        ({"error": 404}, []),
        ({"error": ""}, ["b"]),
    ],
)
def test_other_marks_of_a_failure(wf, mark, expected):
    assert (
        refused(wf, [*LOOKED, *done(refund("a", 60), **mark), *done(refund("b", 60))]) == expected
    )


def test_a_call_has_the_time_of_its_message(wf):
    rules = """
    rules:
      - tool: order.refund
        require: ${{ all(calls('order.refund'), c => date_diff(time, c.time, 'hours') >= 1) }}
    """
    noon = 1767268800
    times = ["2026-01-01T13:00:00+01:00", noon + 3599.5, (noon + 3600) * 1000, "2026-01-01 13:59"]
    messages = []
    for id, time in zip("abcd", times, strict=True):
        messages += [asks(refund(id, 1)) | {"timestamp": time}, result(id, "ok")]
    assert refused(wf, messages, rules=rules) == ["b", "d"]


@pytest.mark.parametrize(
    ("tool", "require"), [("order.*", "false"), ("order.refund", "len(calls('write')) < 1")]
)
def test_what_can_be_no_tools_name_is_an_error(wf, tool, require):
    rules = json.dumps({"rules": [{"tool": tool, "require": "${{ " + require + " }}"}]})
    assert "list the" in audit(wf, line(TWICE), rules=rules, code=2).stderr


def test_a_result_is_never_a_persons_words(wf):
    assert refused(wf, [use("t", "think"), used("t", "A1"), *done(get("g"), TOTAL)]) == ["g"]


def test_parallel_calls_cannot_pass_a_limit_together(wf):
    both = [asks(refund("a", 60), refund("b", 60)), result("b", "ok"), result("a", "ok")]
    assert refused(wf, [*LOOKED, *both]) == ["b"]


def test_a_file_as_windows_saves_it(wf):
    text = f"\ufeff{line(TWICE, 7)}\r\n\r\n \r\n{json.dumps({'messages': TWICE})}"
    assert [found["source"] for found in audit(wf, text, "--json").json["refused"]] == [7, "line 4"]


def test_a_call_with_no_result_counts_towards_a_limit_and_is_no_lookup(wf):
    outcome = audit(wf, line([*LOOKED, asks(refund("a", 60)), asks(refund("b", 60))]), "--json")
    assert refusals(outcome) == [("b", "within-total")]
    assert "a call has no result" in outcome.stderr and "a of t" in outcome.stderr
    rules = "rules: [{tool: order.refund, require: \"${{ calls('order.get') != [] }}\"}]"
    assert refused(wf, [asks(get("g")), *done(refund("a", 1))], rules=rules) == ["a"]


@pytest.mark.parametrize("arguments", ['{"id": "A1", "cents"', "[1]", 5])
def test_arguments_that_cannot_be_read_are_refused(wf, arguments):
    rules = "rules: [{tool: pay, require: \"${{ (args.to ?? '') != 'me' }}\"}]"
    outcome = audit(wf, line(done(call("a", "pay", arguments))), "--json", rules=rules, code=1)
    assert outcome.json["refused"][0]["message"].startswith("its arguments are not")


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (line(TWICE)[:-9], "not one JSON value"),
        (f"[{line(TWICE)}]", "jq -c '.[]'"),
        (json.dumps(ASKED), "no list of `messages`"),
        (line([{"type": "function_call", "name": "order.get"}]), "message 1: it has no role"),
        (line([ASKED, {"role": "model"}]), "message 2: the role 'model' is unknown"),
        (line([{"role": "assistant", "content": [{"type": "tool-call"}]}]), "unknown part"),
        (line([{"role": "assistant", "toolCalls": [get("g")]}]), "'toolCalls' cannot be read"),
        (line([{"role": "assistant", "tool_calls": "[]"}]), "must be a list"),
        (line([asks({"id": "g"})]), "no name"),
        (line([result("g", "")]), "no call before it has that id"),
        (line([*LOOKED, result("g", "")]), "has one already"),
        (line(done(get("g"), is_error="false")), "true or false"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_input_is_named_with_its_line(wf, bad, cause):
    outcome = audit(wf, f"{line(TWICE)}\n\n{bad}\n", "--json", code=2)
    assert "chats.jsonl:3:" in outcome.stderr and cause in outcome.stderr
    assert outcome.json["error"]["line"] == 3


def test_nothing_to_judge_is_no_pass(wf):
    assert "no transcript" in audit(wf, "\n", code=2).stderr
    assert "not UTF-8" in audit(wf, line(TWICE).encode("utf-16"), code=2).stderr
    assert "has no rules" in audit(wf, line(TWICE), rules="tools: []", code=2).stderr
    assert "gone.jsonl" in wf("audit", ROOT / "examples/desk.yaml", "gone.jsonl", code=2).stderr


def test_it_warns_of_what_would_pass_unnoticed(wf):
    rules = """
    rules:
      - {tool: order.refnud, require: "${{ args.cents < 1 }}"}
      - {tool: write, require: "${{ args.cents < 1 }}"}
      - {tool: order.drop, require: "${{ args.cents < 1 }}"}
    """
    messages = [*TWICE, *done(get("h"), "Error: no such order")]
    messages += done(call("i", "mcp__shop__order_drop", "{}"), "{'dropped': True}")
    warnings = audit(wf, line(messages), rules=rules, code=0).stderr
    assert "no call was of a tool that a rule binds" in warnings
    assert "did you mean 'order.refund'?" in warnings
    assert "passed them over: order.get, order.refund" in warnings
    assert "has no is_error" in warnings
    assert "did you mean 'mcp__shop__order_drop'?" in warnings
    assert "Python's str()" in warnings


def test_a_declared_tool_has_its_risk_its_defaults_and_its_text(wf):
    rules = """
    tools:
      - {name: code.get, risk: read, command: [./absent]}
      - {name: pay, risk: destructive, command: [./absent],
         params: {code: {type: string, default: '123'}}}
    rules:
      - {tool: write, require: "${{ shown(args.code, 'code.get') }}"}
    """
    pay = done(call("p", "pay", "{}"))
    assert refused(wf, [*done(call("c", "code_get", ""), "123"), *pay], rules=rules) == []
    assert refused(wf, [*done(call("c", "code_get", ""), "124"), *pay], rules=rules) == ["p"]


def test_a_rule_that_asks_refuses_nothing(wf):
    messages = [*TWICE, *done(refund("c", 1))]
    report = audit(wf, line(messages), "--json", rules=RULES + "    else: ask\n", code=0).json
    assert [found["call"] for found in report["asked"]] == ["b", "c"]


def test_a_line_may_give_its_inputs_and_its_time(wf):
    rules = """
    name: dated
    inputs: {most: {type: integer, default: 100}}
    steps: [set: 1]
    rules:
      - {tool: order.refund, require: "${{ args.cents <= inputs.most && run.date < '2030-01-01' }}"}
    """
    known = {"messages": done(refund("a", 60)), "started": "2029-12-31T10:00:00Z"}
    lines = [known, known | {"inputs": {"most": 50}}, {"messages": known["messages"]}]
    report = audit(wf, "\n".join(map(json.dumps, lines)), "--json", rules=rules).json
    assert [found["source"] for found in report["refused"]] == ["line 2", "line 3"]


def test_it_says_that_it_did_not_try_a_skills_rules(wf):
    flow = "name: %s\nsteps: [%s]\nrules: [{tool: order.get, require: '${{ said(args.id) }}'}]\n"
    wf.write("inner.yaml", flow % ("inner", "set: 1"))
    rules = flow % ("outer", "tool: inner") + "import: [inner.yaml]"
    assert "skill inner were not tried" in audit(wf, line(LOOKED), rules=rules, code=0).stderr


def audit_runs(wf, rule, *runs):
    wf.write("rules.yaml", f"rules: [{rule}]")
    return wf("audit", "rules.yaml", *(runs or ["r1"]), "--json", code=None)


def test_stored_runs_are_judged_by_what_people_had_said_by_then(wf):
    flow = """
    inputs: {first: {type: string, default: one}}
    allow: [ledger]
    steps:
      - {tool: ledger, with: {line: one}}
      - {id: early, tool: ledger, with: {line: two}}
      - {id: more, ask: What else, needs: [early]}
      - {tool: ledger, with: {line: "${{ steps.more.output }}"}}
    """
    [question] = wf.flow(flow, "--json", code=3).json["pending"]
    wf("answer", question["id"], "two", code=None)
    wf("resume", "r1", code=None)
    wf("flow.yaml", "first=two", code=3)
    report = audit_runs(wf, '{tool: write, require: "${{ said(args.line) }}"}', "r1", "r2").json
    assert report["calls"] == 5
    assert [(found["source"], found["call"]) for found in report["refused"]] == [
        ("r1", 2),
        ("r2", 4),
    ]
    assert "2 in early" in wf("audit", "rules.yaml", "r1", code=1).stdout
    assert wf.ledger == ["one", "two", "two", "one", "two"]
    assert "r9" in wf("audit", "rules.yaml", "r9", code=2).stderr


def test_a_stored_call_is_judged_once_and_counts_if_it_may_have_happened(wf):
    flow = """
    allow: [ledger]
    steps:
      - {tool: ledger, with: {line: a}, retry: {backoff: 1ms}, on_error: ignore}
      - {tool: ledger, with: {line: b}}
    """
    wf.write("a.fail")
    wf.crash_at("b", wf.workflow(flow))
    once = audit_runs(wf, "{tool: ledger, require: \"${{ calls('ledger') == [] }}\"}")
    assert once.json == {"calls": 2, "refused": []}
    assert "a call has no result" in once.stderr
    assert (
        len(refusals(audit_runs(wf, "{tool: ledger, require: \"${{ args.line != 'a' }}\"}"))) == 1
    )


def test_the_pages_of_a_stored_list_are_one_call(wf, api):
    api.script({"items": [1], "next": "n"}, {"items": [2], "next": None})
    flow = """
    tools:
      - name: list
        risk: read
        http:
          url: URL
          paginate: {next: "${{ response.body.next }}", param: at,
                     items: "${{ response.body.items }}"}
    steps:
      - {id: all, tool: list}
      - {tool: echo, with: {value: 1}, needs: [all]}
    """
    wf.flow(flow.replace("URL", api.url))
    rule = "{tool: echo, require: \"${{ pluck(calls('list'), 'output') == [[1, 2]] }}\"}"
    assert audit_runs(wf, rule).json == {"calls": 2, "refused": []}


def test_a_rule_sees_a_stored_secret_and_the_report_does_not(wf):
    flow = """
    inputs: {password: string}
    steps: [{tool: echo, with: {value: "${{ inputs.password }}"}}]
    """
    wf.flow(flow, "password=tr0ub4dor-and-3")
    rule = """{tool: echo, require: "${{ len(args.value) != 15 || args.value == '' }}",
               message: 'Not ${{ args.value }}'}"""
    assert audit_runs(wf, rule).json["refused"][0]["message"] == "Not [secret]"
    assert "tr0ub4dor" not in wf("audit", "rules.yaml", "r1", code=1).stdout


@pytest.mark.parametrize("domain", ["airline", "retail"])
def test_the_benchmarks_rules_refuse_exactly_the_labelled_calls(wf, domain):
    data = public_data(f"policies/{domain}.jsonl")
    runs = [json.loads(text) for text in data.read_text().splitlines()]
    labels = [(run["id"], *label) for run in runs for label in run["refused"].items()]
    report = wf("audit", ROOT / f"tests/eval/rules/{domain}.yaml", data, "--json", code=1).json
    found = [(entry["source"], entry["call"], entry["rule"]) for entry in report["refused"]]
    assert sorted(found) == sorted(labels)


@pytest.mark.parametrize(("id", "code"), [("12345", 0), (12345, 0), ("1234", 1)])
def test_a_bare_number_from_an_undeclared_tool_is_shown_as_text_too(wf, id, code):
    wf.write("rules.yaml", 'rules: [{tool: close, require: "${{ shown(args.id) }}"}]')
    closing = call("c", "close", json.dumps({"id": id}))
    wf.write("chats.jsonl", line([*done(get("g"), "12345\n"), *done(closing)]))
    wf("audit", "rules.yaml", "chats.jsonl", code=code)
