"""What an agent's model is shown in each turn, and which of its effects are withheld."""

import json

import pytest
from servers import Call, completion

LARGE = {"WFRUN_CONTEXT_TOKENS": "100000"}
LOAN = {"type": "string", "pattern": "^L-[0-9]+$"}
READER = {"type": "string", "pattern": "^R-[0-9]+$"}
LOANS = {"loan": "L-7", "state": "overdue", "reader_id": "R-2", "days_late": 12, "fine": 3.5}
TRIPS = "driver,fuel,km\nA,diesel,10\nB,petrol,20\nA,petrol,5\n"


def tool(name, description, params, output, risk="read"):
    returns = {"type": "object", "properties": dict.fromkeys(output, {})}
    script = f"echo {name} >> calls; echo '{json.dumps(output)}'"
    spec = {"name": name, "description": description, "risk": risk, "params": params}
    return spec | {"returns": returns, "shell": script}


LIBRARY = [
    tool("loan.get", "Get a loan's state and fine.", {"loan": LOAN}, LOANS),
    tool("reader.get", "Get a reader's postcode.", {"reader_id": READER}, {"postcode": "N1"}),
    tool("loan.extend", "Extend a loan.", {"loan": LOAN}, {}, "write"),
    tool("fine.waive", "Waive a fine.", {"loan": LOAN, "sum": {"type": "number"}}, {}, "write"),
    {
        "name": "shelf.find",
        "description": "Find the shelf of a subject.",
        "risk": "read",
        "params": {"subject": {"type": "string"}},
        "shell": 'echo "no such subject\nhint: $(cat hint)" >&2; exit 1',
    },
]


def do(wf, goal, *args, tools=LIBRARY, **options):
    wf.write("library.yaml", json.dumps({"tools": tools}))
    flags = ("--tools", "read,library.yaml", "--allow", "write", "--id", "r1", "--json")
    return wf("do", goal, *flags, *args, **options).json


def made(wf):
    return wf.read("calls").split() if (wf.dir / "calls").exists() else []


def shown(request, name):
    return request.tools[name]["parameters"]["properties"]


def held_to(request):
    """The tool whose call the reply's schema asks for, or None."""
    return request.schema and request.schema["properties"]["name"]["enum"][0]


@pytest.mark.parametrize("env", [{}, LARGE])
def test_references_come_with_a_result_and_only_where_it_fits(wf, model, env):
    flow = """
        steps: [{agent: Count them., tools: [numbers, count]}]
        tools:
          - {name: numbers, risk: read, returns: {type: array}, shell: 'echo "[1, 2]"'}
          - name: count
            risk: read
            params: {items: {type: array, items: {type: boolean}}, label: string}
            shell: "true"
    """
    model.script(Call("numbers"), "two")
    wf.flow(flow, env=env)
    first, second = model.requests
    assert b"$from" not in first.body
    assert "$from" in json.dumps(shown(second, "count")["items"])
    assert shown(second, "count")["label"] == {"type": "string"}
    assert "result_read" not in first.tools | second.tools


def test_a_large_model_is_offered_files_then_columns_and_may_give_others(wf, model):
    wf.write("trips.csv", TRIPS)
    wf.write("cars.csv", "plate,seats\nX,4\n")
    wf.write("data.tab", "n\n4\n")
    wf.write(".private.csv", TRIPS)
    model.script(
        Call("data.aggregate", {"path": "trips.csv", "delimiter": ""}),
        Call("data.aggregate", {"path": "data.tab", "value": "n"}),
        "done",
    )
    report = do(wf, "Look around.", env=LARGE)
    first, second = (shown(request, "data_aggregate") for request in model.requests[:2])
    assert first["path"]["enum"] == ["cars.csv", "trips.csv"]
    assert "enum" not in json.dumps(first["by"])
    assert second["by"]["anyOf"][0]["enum"] == ["driver", "fuel"]
    assert not {"delimiter", "encoding"} & set(first)
    assert report["usage"]["tool_calls"] == 2
    assert "Error" not in model.requests[2].text


def test_an_advanced_parameter_appears_when_an_error_or_the_author_names_it(wf, model):
    wf.write("dates.csv", "day,n\n01/02/2024,1\n03/04/2024,2\n")
    model.script(Call("data.aggregate", {"path": "dates.csv", "date": "day"}), "no")
    offer = "{tool: data.aggregate, guards: {decimal: {enum: [point]}}}"
    wf.flow(f"steps: [{{agent: Go., tools: [{offer}], max_repairs: 0}}]", code=1)
    first, second = (set(shown(request, "data_aggregate")) for request in model.requests)
    assert "decimal" in first
    assert second - first == {"date_order"}


def test_a_small_model_is_shown_only_what_the_goal_calls_for(wf, model):
    wf.write("trips.csv", TRIPS)
    wf.write("cars.csv", "plate,seats\nX,4\n")
    args = {"path": "trips.csv", "value": "km", "where": {"fuel": "petrol"}}
    model.script(completion(json.dumps({"name": "data_aggregate", "arguments": args})), "25 km")
    assert do(wf, "How many km did we drive on petrol?")["outputs"]["answer"] == "25 km"
    first = model.requests[0]
    assert held_to(first) == "data_aggregate"
    properties = shown(first, "data_aggregate")
    assert list(properties) == ["path", "value", "where"]
    assert properties["path"]["enum"] == ["trips.csv"]
    assert properties["where"]["properties"]["fuel"]["enum"] == ["petrol"]
    assert len(json.dumps([first.messages, first.json["tools"]])) < 2000


@pytest.mark.parametrize("env", [{}, LARGE])
def test_of_300_tools_the_fitting_are_shown_and_any_can_be_had(wf, model, env):
    spare = [tool(f"spare.n{i}", f"Does chore {i}.", {}, {}) for i in range(295)]
    spare[200]["description"] = "Waters the plants."
    model.script(
        Call("loan.get", {"loan": "L-7"}),
        Call("more_tools", {"need": "water a plant"}),
        [Call("spare.n200"), Call("spare.n294")],
        "overdue",
    )
    do(wf, "What is the state of loan L-7?", tools=LIBRARY + spare, env=env)
    assert all(len(request.tools) <= (50 if env else 6) for request in model.requests)
    assert "loan_get" in model.requests[0].tools
    assert ["spare_n200" in request.tools for request in model.requests[1:3]] == [False, True]
    assert made(wf) == ["loan.get", "spare.n200", "spare.n294"]


def test_a_second_hop_is_held_to_the_id_that_the_first_gave(wf, model):
    model.script(Call("loan.get", {"loan": "L-7"}), Call("reader.get", {"reader_id": "R-2"}), "N1")
    do(wf, "What is the postcode of whoever has L-7?")
    assert [held_to(request) for request in model.requests] == ["loan_get", "reader_get", None]
    assert shown(model.requests[1], "reader_get")["reader_id"]["enum"] == ["R-2"]


@pytest.mark.parametrize(
    ("hint", "narrowed"),
    [
        ("subjects carry their floor, as in ART-2", {"enum": ["MAPS-2"]}),
        ("use its three-letter code, such as GEO", {"pattern": "^[A-Z]{3}$"}),
    ],
)
def test_a_failed_read_is_erased_and_filled_again_under_a_schema(wf, model, hint, narrowed):
    wf.write("hint", hint)
    model.script(Call("shelf.find", {"subject": "maps"}), "sorry", "sorry")
    do(wf, "Which shelf has the subject maps?", code=1)
    again = model.requests[1]
    assert [message["role"] for message in again.messages] == ["system", "user"]
    assert "no such subject" in again.text
    assert hint.split()[-1].encode() not in again.body
    subject = again.schema["properties"]["arguments"]["properties"]["subject"]
    assert narrowed.items() <= subject.items()


def test_a_reply_is_never_held_to_an_effect(wf, model):
    tools = [*LIBRARY[:3], LIBRARY[3] | {"hints": {".": "try less"}, "shell": "exit 1"}]
    model.script(Call("fine.waive", {"loan": "L-7", "sum": 900}), "It failed.", "It failed.")
    do(wf, "Waive 900 of the fine on L-7.", tools=tools, code=1)
    assert "fine_waive" not in map(held_to, model.requests)


@pytest.mark.parametrize("env", [{}, LARGE])
@pytest.mark.parametrize("order", [1, -1])
def test_an_effect_in_one_reply_with_its_read_is_not_made(wf, model, env, order):
    read = Call("loan.get", {"loan": "L-7"})
    guess, known = (Call("fine.waive", {"loan": "L-7", "sum": sum}) for sum in (10, 3.5))
    model.script([read, guess][::order], known, "done")
    do(wf, "Waive the whole fine on L-7.", env=env)
    assert made(wf) == ["loan.get", "fine.waive"]
    assert "had not yet seen the result of loan.get" in model.requests[1].text
    wf("record", "r1", "--to", "guess.test.yaml")
    assert "withheld" in wf.read("guess.test.yaml")
    wf("test", "guess.test.yaml")


def test_an_effect_that_takes_its_read_by_reference_is_no_guess(wf, model):
    waive = Call("fine.waive", {"loan": "L-7", "sum": {"$from": "c1_0.output.fine"}})
    model.script([Call("loan.get", {"loan": "L-7"}), waive], "done")
    do(wf, "Waive the whole fine on L-7.", env=LARGE)
    assert made(wf) == ["loan.get", "fine.waive"]


@pytest.mark.parametrize(
    ("condition", "field", "holds"),
    [
        ("if it is overdue", None, True),
        ("unless it is overdue", None, False),
        ("if it is no more than 10 days late", None, False),
        ("if the fine is under 4", None, True),
        ("if they owe over 5", "fine", False),
        ("if it was lost", None, False),
    ],
)
def test_a_small_model_s_effect_waits_on_the_condition(wf, model, condition, field, holds):
    asked = [{"field": field}] if field else []
    extend = Call("loan.extend", {"loan": "L-7"})
    model.script(extend, Call("loan.get", {"loan": "L-7"}), extend, *asked, "That is all.")
    do(wf, f"Extend loan L-7 {condition}.")
    assert made(wf) == ["loan.get", "loan.extend"][: 1 + holds]
    assert ("the condition does not hold" in model.requests[-1].text) != holds
    wf("record", "r1", "--to", "if.test.yaml")
    wf("test", "if.test.yaml")


def test_a_model_that_knows_better_than_the_condition_can_insist(wf, model):
    extend = Call("loan.extend", {"loan": "L-7"})
    model.script(Call("loan.get", {"loan": "L-7"}), extend, extend, "done")
    do(wf, "Extend loan L-7 if it is tardy.")
    assert made(wf) == ["loan.get", "loan.extend"]


def test_a_resume_does_not_judge_a_stored_reply_again(wf, model):
    extend = Call("loan.extend", {"loan": "L-7"})
    model.script(Call("loan.get", {"loan": "L-7"}), extend)
    do(wf, "Extend loan L-7 unless it is overdue.", code=1)
    model.script("It is overdue.")
    wf("resume", "r1", env=LARGE)
    assert made(wf) == ["loan.get"]


@pytest.mark.parametrize(
    ("goal", "answer", "code"),
    [
        ("Forgive the fine on L-7.", "The fine has been refunded.", 1),
        ("Forgive the fine on L-7.", "The fine has not been refunded.", 0),
        ("What became of L-7?", "It has been extended.", 0),
    ],
)
def test_an_answer_cannot_tell_of_an_effect_that_was_never_made(wf, model, goal, answer, code):
    model.script(Call("loan.get", {"loan": "L-7"}), answer, answer, answer)
    do(wf, goal, code=code)
    assert ("that something was refunded" in model.requests[-2].text) == bool(code)


@pytest.mark.parametrize(("env", "required"), [({}, ["who", "unit"]), (LARGE, None)])
def test_fill_lets_a_small_model_leave_out_what_the_prompt_does_not_name(wf, model, env, required):
    flow = """
        steps: [{id: s, tool: log, fill: [who, unit, note], prompt: Zoë Müller ran 3 miles}]
        outputs: {args: "${{ steps.s.output }}"}
        tools:
          - name: log
            risk: read
            returns: {type: object}
            params:
              who: string
              unit: {enum: [km, mile], optional: true}
              note: {type: string, optional: true}
            command: [cat]
    """
    model.script({"who": "Möller", "unit": "mile", "note": ""})
    who = "Möller" if env else "Müller"
    assert wf.flow(flow, env=env).json["args"] == {"who": who, "unit": "mile"}
    assert model.requests[0].schema["required"] == (required or ["who", "unit", "note"])


def test_a_month_and_a_comparison_become_filters(wf, model):
    wf.write("fines.csv", "day,sum\n2026-02-27,9\n2026-03-02,12\n2026-04-01,3\n")
    model.script("No.")
    do(wf, "How many rows of fines.csv were more than 10 in March?")
    properties = shown(model.requests[0], "data_aggregate")
    assert properties["above"]["enum"] == [10]
    assert properties["where"]["properties"]["day"]["enum"] == ["2026-03"]


@pytest.mark.parametrize(
    "goal", ["state of loan L-7", "Show loan L-7", "loan L-7 extended?", "Add up the fine of L-7"]
)
def test_a_goal_that_only_looks_is_not_urged_to_an_effect(wf, model, goal):
    model.script(Call("loan.get", {"loan": "L-7"}), "It is overdue.")
    do(wf, goal)
    assert "Nothing has been changed" not in model.requests[1].text


def test_an_answer_cannot_make_up_a_link(wf, model):
    model.script(Call("loan.get", {"loan": "L-7"}), "See https://example.com/l.", "It is overdue.")
    assert do(wf, "What is the state of L-7?")["outputs"]["answer"] == "It is overdue."
    assert "https://example.com/l, which no result gave" in model.requests[2].text
