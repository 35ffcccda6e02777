"""What a model is asked, what it may answer, and what happens when it does not."""

import json
import socket

import pytest
from servers import completion, error

FILL = """
    tools:
      - name: assign
        risk: read
        params:
          team: {enum: [db, web, infra]}
          count: {type: integer, minimum: 0, maximum: 100}
          note: {type: string, default: none}
        returns: {type: object}
        shell: cat; echo called >> ledger.txt
    steps:
      - {id: teams, tool: echo, with: {value: [db, web, sales]}}
      - {id: pick, tool: assign, prompt: Pick., KEYS}
    outputs: {args: "${{ steps.pick.output }}"}
"""
PICK = """
    steps: [{id: pick, llm: Pick., returns: {enum: [db, web]}, KEYS}]
    outputs: {pick: "${{ steps.pick.output }}"}
"""


def fill(wf, keys, **options):
    return wf.flow(FILL.replace("KEYS", keys), "--json", **options)


def pick(wf, keys="max_repairs: 2", *args, **options):
    return wf.flow(PICK.replace("KEYS", keys), "--json", *args, **options)


def test_an_input_reaches_the_model_unchanged(wf, model):
    text = "first: line\n\"second\" 'line' \\n ${{ run.id }}"
    model.script("Noted.")
    result = wf.flow(
        """
        inputs: {text: {type: string}}
        steps: [{id: a, llm: "${{ inputs.text }}", system: Be brief.}]
        outputs: {a: "${{ steps.a.output }}"}
        """,
        f"text={text}",
        "--json",
    )
    assert model.requests[0].messages == [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": text},
    ]
    assert result.json["outputs"] == {"a": "Noted."}
    usage = {"model_calls": 1, "input_tokens": 10, "output_tokens": 5}
    assert usage.items() <= result.json["usage"].items()


def test_bad_replies_are_repaired_and_the_tool_runs_once(wf, model):
    model.script(completion("42"), {"team": "sales"}, {"team": "web"})
    result = fill(wf, "with: {count: 1}, fill: [team]")
    assert result.json["outputs"]["args"] == {"team": "web", "count": 1, "note": "none"}
    assert result.steps["pick"]["decided_by"] == "model"
    assert (len(model.requests), len(wf.ledger)) == (3, 1)
    assert "sales" in model.requests[2].messages[-1]["content"]
    assert result.stderr.count("Repairing") == 2
    shown = wf("show", "r1", "pick").stdout
    assert "offered" in shown and 'chose {"team":"web"}' in shown


def test_the_model_sees_and_sets_only_what_it_fills(wf, model):
    model.script({"team": "db", "count": 99}, {"team": "db"})
    assert fill(wf, "with: {count: 1}, fill: [team]").json["outputs"]["args"]["count"] == 1
    assert list(model.requests[0].schema["properties"]) == ["team"]


def test_a_fill_is_narrowed_by_a_computed_enum_and_by_bounds(wf, model):
    answers = [("infra", 1), ("sales", 1), ("web", 6), ("web", 5)]
    model.script(*({"team": team, "count": count} for team, count in answers))
    keys = 'fill: {team: {enum: "${{ steps.teams.output.value }}"}, count: {maximum: 5}}'
    args = fill(wf, keys + ", max_repairs: 3").json["outputs"]["args"]
    assert (args["team"], args["count"], len(wf.ledger)) == ("web", 5, 1)
    assert model.requests[0].schema["properties"]["team"]["enum"] == ["db", "web"]


def test_no_model_is_called_when_one_value_is_left(wf, model):
    keys = 'with: {count: 1}, fill: {team: {enum: "${{ slice(steps.teams.output.value, 1) }}"}}'
    assert fill(wf, keys).json["outputs"]["args"]["team"] == "web"
    assert model.requests == []


def test_no_value_left_fails_without_a_call(wf, model):
    keys = 'with: {count: 1}, fill: {team: {enum: "${{ slice(steps.teams.output.value, 2) }}"}}'
    assert "team" in fill(wf, keys, code=1).json["error"]["message"]
    assert model.requests == wf.ledger == []


def test_without_a_model_the_fallback_is_used_and_shown(wf):
    result = pick(wf, "fallback: web")
    assert result.json["outputs"] == {"pick": "web"}
    assert result.steps["pick"]["decided_by"] == "fallback"
    assert "Fallback pick" in result.stderr


def test_a_computed_fallback_passes_the_same_guards(wf):
    keys = 'with: {count: 1}, fill: [team], fallback: {team: "${{ steps.teams.output.value[N] }}"}'
    assert fill(wf, keys.replace("N", "0")).json["outputs"]["args"]["team"] == "db"
    assert "sales" in fill(wf, keys.replace("N", "2"), code=1).json["error"]["message"]
    assert len(wf.ledger) == 1


def test_after_the_last_repair_comes_the_fallback_or_a_failure(wf, model):
    model.respond = lambda request: "neither"
    assert pick(wf, "max_repairs: 1, fallback: db").steps["pick"]["decided_by"] == "fallback"
    assert len(model.requests) == 2
    assert "neither" in pick(wf, "max_repairs: 0", code=1).json["error"]["message"]
    model.script("web")
    assert wf("resume").json == {"pick": "web"}


def test_a_run_that_needs_a_model_and_has_none_does_not_start(wf):
    result = wf.flow("steps: [{tool: ledger.read, with: {line: a}}, {llm: Hi}]", code=2)
    assert "WFRUN_MODEL" in result.stderr and wf.ledger == []


def test_an_unknown_provider_does_not_start(wf):
    assert "nowhere" in pick(wf, "fallback: db", "--model=nowhere/x", code=2).stderr


def test_a_failed_check_goes_back_to_the_model(wf, model):
    model.script("db", "web")
    result = pick(wf, """check: {that: "${{ output != 'db' }}", message: db is on holiday}""")
    assert result.json["outputs"] == {"pick": "web"}
    assert "db is on holiday" in model.requests[1].messages[-1]["content"]


def test_a_judge_sends_a_draft_back_with_its_reason(wf, model):
    def verdict(passes):
        return lambda request: {
            name: passes if schema["type"] == "boolean" else "It is rude."
            for name, schema in request.schema["properties"].items()
        }

    model.script("Go away.", verdict(False), "Welcome!", verdict(True))
    result = wf.flow("""
        steps: [{id: a, llm: Greet., check: {judge: The greeting is polite.}}]
        outputs: {a: "${{ steps.a.output }}"}
    """)
    assert result.json == {"a": "Welcome!"}
    assert "Go away." in model.requests[1].text and "It is rude." in model.requests[2].text


def test_a_cut_off_reply_is_not_taken_for_a_whole_one(wf, model):
    model.respond = lambda request: completion("The first half of", finish="length")
    wf.flow("steps: [{llm: Write.}]", code=1)


def test_a_busy_server_is_asked_again(wf, model):
    model.script(error(429, headers={"Retry-After": "0"}), "db")
    assert "Retrying" in pick(wf).stderr


def test_a_wrong_key_names_its_variable_and_takes_no_fallback(wf, model):
    model.script(error(401, "Incorrect API key", "invalid_api_key"))
    assert "OPENAI_API_KEY" in pick(wf, "fallback: db", code=1).stderr


def test_an_unreachable_model_loses_no_finished_step(wf, model):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        flow = wf.workflow("""
            steps: [{tool: ledger, with: {line: a}}, {llm: Hi}]
        """)
        result = wf(flow, "--allow=ledger", env={"OPENAI_BASE_URL": f"http://{address}"}, code=1)
    assert address in result.stderr and "hint:" in result.stderr
    model.script("Hello")
    wf("resume")
    assert wf.ledger == ["a"]


def test_the_flag_the_step_and_named_models_choose_the_model(wf, model):
    model.respond = lambda request: request.json["model"]
    result = wf.flow(
        """
        models:
          cheap: {model: openai/small, temperature: 0, price: {input: 1000, output: 2000}}
        steps: [{id: a, llm: A}, {id: b, llm: B, model: cheap}]
        outputs: {used: ["${{ steps.a.output }}", "${{ steps.b.output }}"]}
        """,
        "--model=openai/large",
        "--json",
    )
    assert result.json["outputs"] == {"used": ["large", "small"]}
    assert result.json["usage"]["cost"] == pytest.approx(0.02)


BUDGETED = """
    budget: {LIMIT}
    steps: [{for_each: [a, b, c, d, e], max_parallel: 1, llm: "${{ item }}"}]
"""


@pytest.mark.parametrize("limit", ["model_calls: 2", "tokens: 30"])
def test_a_budget_counts_across_resumes_and_a_person_raises_it(wf, model, limit):
    model.respond = lambda request: "ok"
    [request] = wf.flow(BUDGETED.replace("LIMIT", limit), "--json", code=3).json["pending"]
    wf("resume", code=3)
    assert (request["kind"], len(model.requests)) == ("budget", 2)
    wf("approve", request["id"])
    [request] = wf("resume", "--json", code=3).json["pending"]
    assert len(model.requests) == 4
    wf("answer", request["id"], json.dumps({limit.partition(":")[0]: 5000}))
    wf("resume")
    assert len(model.requests) == 5


def test_calls_at_once_do_not_overrun_a_budget_and_a_refusal_fails(wf, model):
    model.respond = lambda request: completion("ok", delay=0.05)
    flow = BUDGETED.replace("LIMIT", "model_calls: 2").replace("max_parallel: 1", "max_parallel: 5")
    wf.flow(flow, code=3)
    wf("reject", "r1.1")
    assert wf("resume", "--json", code=1).json["error"]["kind"] == "budget"
    assert len(model.requests) == 2


@pytest.mark.parametrize("optional", [False, True])
def test_a_narrowed_optional_parameter_needs_a_value_unless_the_narrowing_says_otherwise(
    wf, model, optional
):
    model.script({}, {"column": "a"})
    result = wf.flow(f"""
        tools:
          - name: pick
            risk: read
            params: {{column: {{type: string, optional: true}}}}
            returns: {{}}
            command: [cat]
        steps:
          - {{id: p, tool: pick, fill: {{column: {{enum: [a, b], optional: {optional}}}}}}}
        outputs: {{args: "${{{{ steps.p.output }}}}"}}
    """)
    assert result.json == {"args": {} if optional else {"column": "a"}}
