"""The help that a model gets must lose no effect, leak no secret and change no result."""

import json
import signal

import pytest
from servers import Call, Response, completion, error
from test_guide import LARGE, LIBRARY, LOAN, LOANS, TRIPS, do, held_to, made, shown, tool

GET, EXTEND = (Call(name, {"loan": "L-7"}) for name in ("loan.get", "loan.extend"))
WAIVE = Call("fine.waive", {"loan": "L-7", "sum": 3.5})
SPARE = [tool(f"spare.n{i}", f"Does chore {i}.", {}, {}) for i in range(4)]
RUN = ("--allow", "write", "--id", "r1")


def agent(wf, goal, tools=LIBRARY, step=None, **keys):
    """Writes a workflow whose agent has enough tools for a terse conversation."""
    tools = [*tools, *SPARE]
    step = {"id": "a", "agent": goal, "tools": [each["name"] for each in tools], **(step or {})}
    outputs = {"answer": "${{ steps.a.output.answer }}"}
    return wf.write(
        "f.yaml", {"name": "f", "tools": tools, "steps": [step], "outputs": outputs} | keys
    )


def written(name, **arguments):
    return completion(json.dumps({"name": name, "arguments": arguments}))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_stop_at_the_condition_s_question_loses_no_effect(wf, model, number):
    model.script(GET, EXTEND, completion("{}", delay=60))
    run = wf.start(agent(wf, "Extend loan L-7 if they owe over 2."), *RUN)
    wf.wait_until(lambda: len(model.requests) == 3)
    run.signal(number)
    run.wait(None)
    model.script(EXTEND, {"field": "fine"}, "Done.")
    wf("resume", "r1")
    assert made(wf) == ["loan.get", "loan.extend"]
    assert "not called" not in model.requests[-1].text


def test_a_budget_that_ends_at_the_condition_s_question_loses_no_effect(wf, model):
    flow = agent(wf, "Extend loan L-7 if they owe over 2.", budget={"model_calls": 2})
    model.script(GET, EXTEND, EXTEND, {"field": "fine"}, "Done.")
    wf(flow, *RUN, code=3)
    wf("answer", "r1.1", '{"model_calls": 9}')
    wf("resume", "r1")
    assert made(wf) == ["loan.get", "loan.extend"]
    assert "not called" not in model.requests[-1].text


def test_a_model_that_cannot_name_the_fact_decides_for_itself(wf, model):
    model.script(GET, EXTEND, completion("no idea"), "Done.")
    wf(agent(wf, "Extend loan L-7 if they owe over 2."), *RUN)
    assert made(wf) == ["loan.get", "loan.extend"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_stop_in_a_lookup_resumes_with_its_values(wf, model, number):
    script = 'touch began; while [ -e hold ]; do sleep 0.02; done; echo \'["L-7", "L-8"]\''
    loans = {"name": "loans", "risk": "read", "returns": {"type": "array"}, "shell": script}
    choices = {"tool": "loans", "values": "${{ output }}"}
    get = tool("loan.get", "Get a loan.", {"loan": LOAN | {"choices": choices}}, LOANS)
    steps = [{"agent": "Get a loan.", "tools": ["loan.get"]}]
    wf.write("hold")
    run = wf.start(wf.write("f.yaml", {"name": "f", "tools": [loans, get], "steps": steps}), *RUN)
    wf.wait_until(lambda: wf.exists("began"))
    run.signal(number)
    run.wait(None)
    wf.remove("hold")
    model.script(GET, "Done.")
    wf("resume", "r1")
    assert shown(model.requests[0], "loan_get")["loan"]["enum"] == ["L-7", "L-8"]


@pytest.mark.parametrize(
    ("goal", "effects"),
    [
        ("Waive the fine on L-7, and extend the loan if it was lost.", ["fine.waive"]),
        ("Waive the fine on L-7 and if it was lost, extend it.", ["fine.waive"]),
        ("Extend L-7 if it was lost. Waive its fine.", ["fine.waive"]),
        ("If L-7 was lost, extend it, but waive the fine either way.", ["fine.waive"]),
        ("If L-7 was lost, extend it, and waive the fine.", []),
        ("If L-7 was lost, extend it. Then waive the fine.", []),
        ("Waive the fine and extend L-7 if it was lost.", []),
        ("Waive the fine and extend L-7. Do so only if it was lost.", []),
    ],
)
def test_a_condition_holds_back_only_the_effects_that_hang_on_it(wf, model, goal, effects):
    model.script(GET, [WAIVE, EXTEND], "That is all.")
    wf(agent(wf, goal), *RUN)
    assert made(wf) == ["loan.get", *effects]


@pytest.mark.parametrize("name", ["more_tools", "more.tools"])
def test_a_user_s_tool_may_have_the_name_of_the_search(wf, model, name):
    own = tool(name, "Order more tools.", {}, {}, "write")
    model.script(Call("more_tools_2", {"need": "order"}), Call(name), "Done.")
    wf(agent(wf, "Order more tools.", [*LIBRARY, own]), *RUN)
    assert {"more_tools", "more_tools_2"} <= set(model.requests[0].tools)
    assert made(wf) == [name]


@pytest.mark.parametrize("hiding", ["secret", "summary"])
def test_a_hidden_value_is_passed_by_reference_and_never_shown(wf, model, hiding):
    get = tool(
        "loan.get", "Get a loan.", {"loan": LOAN}, {"reader_id": "R-20417", "state": "seized"}
    )
    if hiding == "summary":
        get["summary"] = "Found."
    else:
        hidden = {"type": "string", "secret": True}
        get["returns"]["properties"] = {"reader_id": hidden, "state": hidden}
    reader = Call("reader.get", {"reader_id": {"$from": "c1_0.output.reader_id"}})
    model.script(GET, reader, "N1")
    wf(agent(wf, "What is the postcode of whoever has L-7?", [get, *LIBRARY[1:]]), *RUN)
    assert "$from" in json.dumps(shown(model.requests[1], "reader_get"))
    assert made(wf) == ["loan.get", "reader.get"]
    model.script(GET, EXTEND, "It is not overdue.")
    wf(agent(wf, "Extend loan L-7 if it is overdue.", [get, *LIBRARY[1:]]), "--allow", "write")
    assert "the condition does not hold" in model.requests[-1].text
    assert not [
        each.body for each in model.requests if b"20417" in each.body or b"seized" in each.body
    ]


@pytest.mark.parametrize("filler", [0, 370])
def test_no_piece_of_a_secret_in_the_goal_is_shown(wf, model, filler):
    goal = "Extend loan L-7. " + "x" * filler + " ${{ inputs.key }}"
    flow = agent(wf, goal, inputs={"key": {"type": "string", "secret": True}})
    model.script(GET, GET, EXTEND, "Done.")
    wf(flow, "key=L-90210 and some more words", *RUN)
    assert not any(b"L-902" in request.body for request in model.requests)


def test_a_small_model_is_not_held_to_another_file_than_the_goal_s(wf, model):
    wf.write("trips.csv", TRIPS)
    model.script("I cannot.")
    do(wf, "What is the total of km in rides.csv?")
    paths = [shown(model.requests[0], name).get("path") for name in model.requests[0].tools]
    assert ["rides.csv"] in [path["enum"] for path in paths if path]
    model.script({"path": "rides.csv"})
    wf.flow(
        "steps: [{tool: data.inspect, fill: [path], prompt: See rides.csv, max_repairs: 0}]", code=1
    )
    assert "rides.csv" in model.requests[1].schema["properties"]["path"]["enum"]


@pytest.mark.parametrize(
    ("named", "asked"), [("Müller.txt", "Möller.txt"), ("sales北京.txt", "sales上海.txt")]
)
@pytest.mark.parametrize("env", [{}, LARGE])
def test_a_name_that_the_model_was_shown_is_not_respelt(wf, model, named, asked, env):
    wf.write(named, "first")
    wf.write(asked, "second")
    model.script(Call("file.read", {"path": asked}), "Done.")
    wf.flow(f"steps: [{{agent: Read the file beside {named}, tools: [file.read]}}]", env=env)
    assert "second" in model.requests[1].text


def test_a_large_model_with_prompted_calls_is_not_held_to_a_lookup(wf, model):
    wf.write("trips.csv", TRIPS)
    model.script({"action": {"answer": "Done."}})
    flow = """
        models: {default: {model: openai/x, tool_calls: prompt}}
        steps: [{agent: Look around., tools: [data.inspect]}]
    """
    wf.flow(flow, "--model", "default", env=LARGE)
    assert "trips.csv" in model.requests[0].text
    assert "trips.csv" not in json.dumps(model.requests[0].schema)


@pytest.mark.parametrize(("loan", "is_held"), [("L-7", True), ("L-9", False)])
def test_an_effect_is_not_held_to_choices_that_lack_the_goal_s_value(wf, model, loan, is_held):
    listed = LOAN | {"choices": {"values": "${{ ['L-7', 'L-8'] }}"}}
    flow = {
        "name": "f",
        "models": {"default": {"model": "openai/x", "tool_calls": "prompt"}},
        "tools": [tool("loan.extend", "Extend a loan.", {"loan": listed}, {}, "write")],
        "steps": [
            {"id": "a", "tool": "loan.extend", "fill": ["loan"], "prompt": f"Extend {loan}."},
            {"agent": f"Extend {loan}.", "tools": ["loan.extend"], "needs": ["a"]},
        ],
    }
    model.script({"loan": loan}, {"action": {"answer": "No."}})
    wf(wf.write("f.yaml", flow), *RUN, "--model", "default")
    assert ["pattern" not in json.dumps(each.schema) for each in model.requests] == [is_held] * 2


def test_a_lookup_neither_offers_nor_reads_a_private_file(wf, model):
    for name in (".env", ".ssh/keys.csv", "trips.csv"):
        wf.write(name, TRIPS if name == "trips.csv" else "hidden_column,n\nhidden_cell,1\n")
    (wf.dir / "link.csv").symlink_to(".ssh/keys.csv")
    model.respond = lambda _: completion("I cannot.")
    for goal in ("Sum n in .ssh/keys.csv.", "Sum n in link.csv.", "Sum n in .env."):
        for env in ({}, LARGE):
            wf("do", goal, env=env)
    assert not [each.body for each in model.requests if b"hidden_c" in each.body]


def test_a_route_offers_what_a_lookup_finds_under_the_pinned_argument(wf, model):
    wf.write("trips.csv", TRIPS)
    offer = "{tool: data.aggregate, with: {path: trips.csv}}"
    model.script({"value": "km"})
    wf.flow(f"steps: [{{route: Total km, tools: [{offer}]}}]")
    properties = model.requests[0].schema["properties"]
    assert "path" not in properties
    assert properties["value"]["anyOf"][0]["enum"] == ["km"]


def test_long_replies_do_not_make_a_large_model_a_small_one(wf, model):
    models = {"default": {"model": "openai/x", "context_tokens": 20000, "max_tokens": 10000}}
    model.script(GET, "Overdue.")
    wf(agent(wf, "What is the state of loan L-7?", models=models), "--model", "default")
    assert not held_to(model.requests[0])
    assert len(model.requests[0].tools) == len(LIBRARY + SPARE)


def test_a_call_that_is_filled_again_gets_an_id_of_its_own(wf, model):
    wf.write("hint", "try another word")
    calls = (written("shelf_find", subject=subject) for subject in ("maps", "atlas", "charts"))
    model.script(*calls, "Sorry.", "Sorry.")
    do(wf, "Which shelf has the subject maps?", code=1)
    assert sum(message["role"] == "tool" for message in model.requests[3].messages) == 3


@pytest.mark.parametrize("style", ["native", "prompt"])
def test_a_refused_schema_is_sent_only_once_in_a_conversation(wf, model, style):
    calls = [{"tool": "echo", "arguments": {"value": n}} for n in range(3)]
    actions = iter([*calls, {"answer": "Done."}])
    model.respond = lambda request: (
        error(400, "Invalid schema: too deep")
        if request.schema or request.tools
        else completion(json.dumps({"action": next(actions)}))
    )
    flow = f"""
        models: {{default: {{model: openai/x, tool_calls: {style}}}}}
        steps: [{{agent: Count., tools: [echo]}}]
    """
    wf.flow(flow, "--model", "default")
    assert len(model.requests) == 4 + (2 if style == "native" else 1)


def test_a_terse_agent_s_answer_passes_returns_and_check(wf, model):
    step = {
        "returns": {"type": "object", "properties": {"days": {"type": "integer"}}},
        "check": [{"that": "${{ output.answer.days == 12 }}", "message": "Look at days_late."}],
    }
    model.script(GET, {"days": 1}, {"days": 2}, {"days": 12})
    assert wf(agent(wf, "How late is loan L-7?", step=step)).json == {"answer": {"days": 12}}
    assert "Look at days_late." in model.requests[-1].text


def anthropic_reply(name, arguments):
    block = {"type": "tool_use", "id": f"t{id(arguments)}", "name": name, "input": arguments}
    content = [block if name else {"type": "text", "text": arguments}]
    return Response({"content": content, "stop_reason": "tool_use" if name else "end_turn"})


def ollama_reply(name, arguments):
    calls = {"tool_calls": [{"function": {"name": name, "arguments": arguments}}]}
    message = {"role": "assistant", "content": ""} | (calls if name else {"content": arguments})
    return Response({"message": message, "done": True, "done_reason": "stop"})


@pytest.mark.parametrize(
    ("provider", "reply"), [("anthropic", anthropic_reply), ("ollama", ollama_reply)]
)
def test_a_terse_conversation_is_sound_in_each_format(wf, api, provider, reply):
    wf.write("hint", "use its three-letter code, such as GEO")
    turns = [
        ("shelf_find", {"subject": "maps"}),
        ("loan_get", {"loan": "L-7"}),
        ("loan_extend", {"loan": "L-7"}),
        (None, '{"field": "fine"}'),
        (None, "They owe too little."),
    ]
    api.script(*(reply(*turn) for turn in turns))
    models = {"default": {"model": f"{provider}/x", "base_url": api.url, "context_tokens": 8000}}
    wf(agent(wf, "Extend loan L-7 if they owe over 5.", models=models), *RUN)
    assert made(wf) == ["loan.get"]


@pytest.mark.parametrize("env", [{}, LARGE])
@pytest.mark.parametrize(
    "goal", ["延长 L-7，如果 überfällig", "Get L-7 if " + "odd 1 " * 3000], ids=["zh", "long"]
)
def test_odd_goals_schemas_and_results_do_no_harm(wf, model, env, goal):
    params = {
        "a": {},
        "to": {"enum": [{"k": 1}, None, "x\0y"], "optional": True},
        "rows": {"type": "array", "items": True, "choices": {"values": "${{ [{'k': 1}] }}"}},
    }
    output = {"": "a\0b", "x\0y": [[], {}, None], "n": 1e300}
    odd = tool("odd.get", "Get.", params, {})
    del odd["returns"], odd["shell"]
    wf.write("odd.json", output)
    odd |= {"command": ["cat", "odd.json"], "returns": {}}
    model.script(Call("odd.get", {"a": None, "rows": []}), EXTEND)
    model.respond = lambda _: completion('{"field": ""}')
    wf(agent(wf, f"{goal}.", [odd, *LIBRARY]), *RUN, env=env)
    assert len(model.requests) > 2
