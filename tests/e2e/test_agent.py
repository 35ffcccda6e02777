"""The agent loop: calls, observations, approvals, winding down and resuming."""

import json
import sqlite3
from contextlib import closing

import pytest
from servers import Call, completion, error

OUTPUTS = """
outputs:
  answer: ${{ steps.work.output.answer }}
  files: ${{ steps.work.output.files }}
"""
TOOLS = """
tools:
  - name: draw
    risk: read
    shell: echo picture > "$WFRUN_ARTIFACTS/picture.txt"; echo drawn
  - name: rows
    risk: read
    returns: {type: object}
    shell: printf '{"rows":[%s]}' "$(seq -s, 100000 105000)"
  - name: count
    risk: read
    params: {items: {type: array, maxItems: 6000}}
    shell: printf '%s' "$PARAM_items" | tr ',' '\\n' | grep -c .
  - name: noisy
    risk: read
    hints: {locked: wait for the nightly job}
    shell: echo "$(seq -s' ' 5000) is locked" >&2; exit 1
"""


def agent(wf, *args, tools="[ledger, ledger.read]", keys="", code=0, top=""):
    step = f"  - {{id: work, agent: do the work, tools: {tools}, {keys}}}"
    flow = f"steps:\n{step}{OUTPUTS}{TOOLS}{top}"
    return wf.flow(flow, "--id", "r1", "--json", *args, code=code).json


def line(text, tool="ledger"):
    return Call(tool, {"line": text})


def observations(request):
    return [message["content"] for message in request.messages if message["role"] == "tool"]


def test_a_nul_hides_nothing_from_the_agent_or_its_judge(wf, model):
    tools = r"""
  - {name: short, risk: read, shell: printf 'a\0b'}
  - {name: long, risk: read, shell: printf 'a\0b%02000d' 0}
  - {name: summed, risk: read, shell: printf 'a\0b', summary: "is ${{ output }}"}
"""
    model.script([Call("short"), Call("long"), Call("summed")], "done")
    model.script("good\0bad", {"reason": "", "pass": True})
    flow = f"""
steps:
  - {{id: work, agent: go, tools: [short, long, summed]}}
  - {{llm: "${{{{ steps.work.output.answer }}}}", check: [{{judge: Is it kind}}]}}
tools:{tools}"""
    wf.flow(flow)
    seen = [text.partition("\n")[0] for text in observations(model.requests[1])]
    assert seen == ["[c1_0] a␀b", f"[c1_1] a␀b{'0' * 592}...", "[c1_2] is a␀b"]
    assert "<work>\ngood␀bad\n</work>" in model.requests[3].text
    piece = wf("call", "result.read", "--inputs", wf.write("in.json", {"from": "a\0b"})).json
    assert (piece["value"], piece["summary"]) == ("a\0b", "a␀b")


def test_several_calls_in_a_turn_then_the_answer(wf, model):
    model.script([line("a"), line("b", "ledger.read")], Call("draw"), "all done")
    report = agent(wf, "--allow", "ledger", "--out", "out", tools="[ledger, ledger.read, draw]")
    assert wf.ledger == ["a", "b"]
    assert report["outputs"] == {"answer": "all done", "files": [str(wf.dir / "out/picture.txt")]}
    assert report["steps"][0]["decided_by"] == "model"
    assert observations(model.requests[1]) == ["[c1_0] a", "[c1_1] b"]
    assert list(model.requests[0].tools) == ["ledger", "ledger_read", "draw"]
    for earlier, later in zip(model.requests, model.requests[1:], strict=False):
        assert later.messages[: len(earlier.messages)] == earlier.messages
        assert later.tools == earlier.tools


@pytest.mark.parametrize(
    ("call", "told"),
    [
        (line("a", "ledgr"), "did you mean 'ledger'?"),
        (line("a", "file.delete"), "there is no tool"),
        (Call("ledger", '{"line": '), "not valid JSON"),
        (line("DROP"), "ledger was not called"),
        (Call("ledger", {}), "missing parameter 'line'"),
        (Call("echo", {"value": 2}), "unknown parameter 'value'"),
        (line({"$from": "c9.output"}), "names no call that has succeeded"),
        (line({"$from": "c9..x"}), "is not a reference"),
        (Call("file.read", {"path": "../outside/secret"}), "outside the working folder"),
        (line("a", "ledger.put"), "there is no tool"),
    ],
)
def test_a_bad_call_goes_back_as_an_observation(wf, model, call, told):
    (wf.outside / "secret").write_text("hidden")
    tools = """[{tool: ledger, guards: {line: {pattern: '^[a-z]+$'}}}, file.read,
               {tool: echo, with: {value: pinned}}, {tool: ledger.put, when: "${{ 1 > 2 }}"}]"""
    model.script(call, line("good"), "done")
    agent(wf, "--allow", "write", tools=tools)
    assert wf.ledger == ["good"]
    assert told in observations(model.requests[1])[0]
    assert "fix the arguments, use another tool, or give up" in model.requests[1].text
    assert b"pinned" not in model.requests[0].body


def test_an_error_is_cut_short_and_keeps_its_hint(wf, model):
    model.script(Call("noisy"), "it is locked")
    agent(wf, tools="[noisy]", keys="max_repairs: 0", code=1)
    (told,) = observations(model.requests[1])
    assert "5000 is locked\nHint: wait for the nightly job" in told
    assert len(told) < 700


def test_bulk_data_travels_by_reference_and_is_read_in_slices(wf, model):
    rows = {"$from": "c1_0.output.rows"}
    model.script(
        Call("rows"),
        Call("count", {"items": rows}),
        Call("result.read", {"from": rows, "offset": 4000, "limit": 2}),
        Call("result.read", {"from": "c1_0.output.rows[-1]"}),
        Call("result.read", {"from": "c1_0.output.cols"}),
        "done",
    )
    agent(wf, tools="[rows, count]")
    first, count, piece, last, missing = observations(model.requests[-1])
    assert "c1_0.output is {rows: [5001]}" in first
    assert count == "[c2_0] 5001"
    assert "[104000,104001]" in piece and "read on with offset 4002" in piece
    assert last == "[c4_0] 105000"
    assert "{rows: [5001]}" in missing
    assert len(model.requests[-1].body) < 6000


def test_a_reference_is_resolved_once_and_then_guarded(wf, model):
    model.script(
        Call("echo", {"value": "${{ run.id }}"}),
        line({"$from": "c1_0.output.value"}),
        line({"$from": "c1_0.output.value"}, "ledger.read"),
        "done",
    )
    tools = "[echo, ledger.read, {tool: ledger, guards: {line: {maxLength: 5}}}]"
    agent(wf, "--allow", "ledger", tools=tools)
    assert wf.ledger == ["${{ run.id }}"]
    assert "ledger was not called" in observations(model.requests[-1])[1]


@pytest.mark.parametrize(
    ("arguments", "value", "next_offset"),
    [
        (['from="añb€c"', "offset=1", "limit=3"], "ñb€", 4),
        ([f'from="{"€" * 9}"', "max_bytes=16"], "€" * 5, 5),
        (['from={"a":1,"b":2}', "offset=1"], {"b": 2}, None),
        (["from=[1,2]", "offset=7"], [], None),
        ([f'from=["{"x" * 40}",2]', "max_bytes=16"], ["x" * 40], 1),
    ],
)
def test_result_read_slices(wf, arguments, value, next_offset):
    output = wf("call", "result.read", *arguments).json
    assert (output["value"], output["next_offset"]) == (value, next_offset)


def test_a_crash_in_the_third_call_of_a_turn(wf, model):
    model.script([line("A"), line("B"), line("C", "ledger.put")], "done")
    flow = wf.workflow("steps: [{agent: work, tools: [ledger, ledger.put]}]")
    wf.crash_at("C", flow, "--id", "r1", "--allow", "write")
    wf("resume", "r1")
    assert wf.ledger == ["A", "B", "C", "C"]
    assert len(model.requests) == 2


def test_three_gated_calls_in_a_turn_are_decided_one_by_one(wf, model):
    model.script([line("A"), line("B"), line("C")], line("A"), "done")
    pending = {p["args"]["line"]: p["id"] for p in agent(wf, code=3)["pending"]}
    assert len(set(pending.values())) == 3
    wf("approve", pending["B"])
    wf("reject", pending["A"])
    report = wf("resume", "r1", "--json", code=3).json
    assert [request["id"] for request in report["pending"]] == [pending["C"]]
    assert (wf.ledger, len(model.requests)) == (["B"], 1)
    wf("approve", pending["C"])
    wf("resume", "r1")
    assert wf.ledger == ["B", "C"]
    told = observations(model.requests[-1])
    assert "was rejected" in told[0] and "was rejected" in told[3], "nobody is asked twice"


def test_a_call_may_wait_for_the_result_of_a_gated_one(wf, model):
    model.script([line("A"), Call("echo", {"value": {"$from": "c1_0.output"}})], "done")
    (request,) = agent(wf, tools="[ledger, echo]", code=3)["pending"]
    wf("approve", request["id"])
    wf("resume", "r1")
    assert observations(model.requests[1])[1] == '[c1_1] {"value":"A"}'


def test_a_read_waits_for_the_gated_effect_before_it(wf, model):
    write = Call("file.write", {"path": "note.txt", "content": "fresh"})
    model.script([write, Call("file.read", {"path": "note.txt"})], "done")
    (request,) = agent(wf, tools="[file.write, file.read]", code=3)["pending"]
    wf("approve", request["id"])
    wf("resume", "r1")
    assert '"content":"fresh"' in observations(model.requests[1])[1]


def test_an_effect_in_doubt_is_never_tried_again_by_the_model(wf, model):
    model.script(line("pay"), line("x", "ledger.read"), line("pay"), line("pay again"), "unsure")
    flow = wf.workflow("steps: [{agent: work, tools: [ledger, ledger.read]}]")
    wf.crash_at("pay", flow, "--id", "r1", "--allow", "write")
    (request,) = wf("resume", "r1", "--json", code=3).json["pending"]
    assert (request["kind"], len(model.requests)) == ("in_doubt", 1)
    wf("resolve", request["id"], "fail")
    wf("resume", "r1")
    assert wf.ledger == ["pay", "x"]
    assert "may have had its effect" in observations(model.requests[-1])[3]


def test_a_skill_that_fails_after_an_effect_is_not_called_again(wf, model):
    steps = "steps: [{tool: ledger, with: {line: one}}, {tool: ledger, with: {line: two}}]"
    wf.workflow(steps, "both.yaml")
    wf.write("two.fail")
    model.script(Call("both"), line("x", "ledger.read"), Call("both"), "unsure")
    agent(wf, "--allow", "ledger", tools="[both.yaml, ledger.read]")
    assert wf.ledger == ["one", "two", "x"]


def test_a_model_that_repeats_itself_is_nudged_then_stopped(wf, model):
    model.respond = lambda _: line("again")
    report = agent(wf, "--allow", "ledger", code=1)
    assert (report["status"], wf.ledger, len(model.requests)) == ("partial", ["again"], 3)
    assert "you have just made this same call" in model.requests[2].text
    assert "kept repeating the same call of ledger" in report["error"]["message"]


def test_a_whole_turn_that_repeats_is_stopped_too(wf, model):
    model.respond = lambda _: [line("a"), line("b")]
    agent(wf, "--allow", "ledger", code=1)
    assert (wf.ledger, len(model.requests)) == (["a", "b"], 3)


def test_the_same_call_is_made_anew_after_another(wf, model):
    model.script(line("a"), line("b"), line("a"), "done")
    agent(wf, "--allow", "ledger")
    assert wf.ledger == ["a", "b", "a"]
    assert len(set(wf.lines("keys.txt"))) == 3


def test_must_call_needs_a_success(wf, model):
    wf.write("bad.fail")
    model.script("done", line("bad"), "done", line("good"), "really done")
    report = agent(wf, "--allow", "ledger", keys="must_call: [ledger]")
    assert report["outputs"]["answer"] == "really done"
    assert "a call of ledger must succeed first" in model.requests[3].messages[-1]["content"]


def test_max_steps_winds_down_with_the_files_and_what_is_undone(wf, model):
    model.script(Call("draw"), line("a", "ledger.read"), line("b"), "done")
    keys = "max_steps: 2, must_call: [ledger]"
    tools = "[draw, ledger, ledger.read]"
    report = agent(wf, "--out", "out", "--allow", "ledger", tools=tools, keys=keys, code=1)
    assert (report["status"], report["error"]["undone"]) == ("partial", ["call ledger"])
    assert report["outputs"]["answer"].startswith("Not finished: ")
    assert wf.read("out/picture.txt") == "picture\n"
    wf("resume", "r1", code=1)
    assert len(model.requests) == 2
    wf.edit("flow.yaml", "max_steps: 2", "max_steps: 9")
    assert wf("resume", "r1", "--edited").json["answer"] == "done"
    assert wf.ledger == ["a", "b"]


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (completion(" "), "reply was empty"),
        (completion("no", finish="content_filter"), "refused to go on"),
        (completion("bla", finish="length"), "cut off"),
        (error(400, "too long", "context_length_exceeded"), "too long for the model"),
    ],
)
def test_trouble_compacts_tries_again_and_then_ends_partial(wf, model, reply, reason):
    model.script(Call("draw"), reply, line("a"), reply, reply, reply, "done")
    report = agent(wf, "--allow", "ledger", tools="[draw, ledger]", code=1)
    assert (report["status"], len(model.requests)) == ("partial", 6)
    assert reason in report["error"]["message"]
    assert len(report["outputs"]["files"]) == 1
    fresh = model.requests[2]
    assert [message["role"] for message in fresh.messages] == ["system", "user"]
    assert "do the work" in fresh.text and "drawn" in fresh.text
    assert wf("resume", "r1").json["answer"] == "done"
    assert (wf.ledger, len(model.requests)) == (["a"], 7)


def test_the_answer_is_held_to_returns_and_checks(wf, model):
    keys = """returns: {type: integer},
              check: {that: "${{ output.answer > 5 }}", message: too few}"""
    model.script("seven", '{"value": 3}', '{"value": 7}')
    assert agent(wf, keys=keys)["outputs"]["answer"] == 7
    assert "too few" in model.requests[2].text


def test_bad_answers_fail_the_step_and_a_retry_repeats_no_effect(wf, model):
    model.script(line("a"), "x", "y", "z", "w", "8")
    keys = "returns: {type: integer}, max_repairs: 1, retry: {max_attempts: 2, backoff: 1ms}"
    report = agent(wf, "--allow", "ledger", keys=keys, code=1)
    assert (report["status"], len(model.requests)) == ("failed", 5)
    assert wf("resume", "r1").json["answer"] == 8
    assert wf.ledger == ["a"]


def test_an_effect_is_not_repeated_when_the_model_is_asked_anew(wf, model):
    model.script(line("pay"), "bad", line("x", "ledger.read"), line("pay"), "good")
    flow = """
        steps:
          - steps: [{agent: work, tools: [ledger, ledger.read]}]
            check: {that: "${{ output.answer == 'good' }}"}
            retry: {max_attempts: 2, backoff: 1ms}
    """
    wf.flow(flow, "--allow", "ledger")
    assert wf.ledger == ["pay", "x"]


def test_the_fallback_stands_in(wf, model):
    model.script("x")
    report = agent(wf, keys="returns: {type: integer}, max_repairs: 0, fallback: 4")
    assert (report["outputs"]["answer"], report["steps"][0]["decided_by"]) == (4, "fallback")


def test_without_a_model_only_a_fallback_runs(wf):
    agent(wf, code=2)
    assert agent(wf, keys="fallback: nobody")["outputs"] == {"answer": "nobody", "files": []}


def test_a_resume_sees_the_failures_that_the_model_saw(wf, model):
    wf.write("flaky.fail")
    (wf.dir / "link").symlink_to(wf.outside / "secret")
    model.script([line("flaky"), Call("file.read", {"path": "link"})], error(400), "no", "no")
    agent(wf, "--allow", "ledger", tools="[ledger, file.read]", code=1)
    wf.remove("flaky.fail")
    wf.remove("link")
    wf.write("link", "harmless now")
    wf("resume", "r1", code=1)
    assert model.requests[2].messages == model.requests[1].messages
    assert wf.ledger == ["flaky"]


def test_a_timeout_ends_the_step_and_is_no_observation(wf, model):
    wf.write("slow.hold")
    model.script(line("slow", "ledger.read"), line("quick", "ledger.read"), "done")
    assert agent(wf, keys="timeout: 1s", code=1)["error"]["kind"] == "timeout"
    wf.remove("slow.hold")
    assert wf("resume", "r1").json["answer"] == "done"


def test_a_model_without_native_calls_chooses_from_a_schema(wf, model):
    def action(tool, **arguments):
        return {"action": {"tool": tool, "arguments": arguments}}

    def choices(request):
        branches = [
            branch["properties"] for branch in request.schema["properties"]["action"]["anyOf"]
        ]
        return [branch["tool"]["enum"][0] if "tool" in branch else "answer" for branch in branches]

    model.script(
        action("rows"),
        action("count", items={"$from": "call_1.output.rows"}),
        action("count", items={"$from": "call_1.output.rows"}),
        {"action": {"answer": "5001"}},
    )
    top = "models: {small: {model: openai/small, tool_calls: prompt}}"
    report = agent(wf, tools="[rows, count]", keys="must_call: [count], model: small", top=top)
    assert report["outputs"]["answer"] == "5001"
    assert [choices(request) for request in model.requests] == [
        ["rows", "count"],
        ["rows", "count", "result.read"],
        ["rows", "count", "result.read", "answer"],
        ["answer"],
    ]
    assert ["$from" in json.dumps(r.schema) for r in model.requests] == [False, True, True, False]
    assert '- count {"items": [any] (maxItems 6000)}' in model.requests[0].text
    assert "[call_2] 5001" in model.requests[2].text


def test_the_calls_are_noted_as_the_model_wrote_them(wf, model):
    reference = {"items": {"$from": "c1_0.output.rows"}}
    model.script(Call("rows"), Call("noisy"), Call("count", reference), "done")
    agent(wf, tools="[rows, noisy, count]")
    with closing(sqlite3.connect(wf.dir / ".wfrun/state.db")) as db:
        (note,) = db.execute(
            "SELECT coalesce((SELECT data FROM blobs WHERE hash = value), value) FROM notes"
            " WHERE key = '/work!calls'"
        ).fetchone()
    calls = [(c["id"], c["args"], c["succeeded"]) for c in json.loads(note)["calls"]]
    assert calls == [("c1_0", {}, True), ("c2_0", {}, False), ("c3_0", reference, True)]
