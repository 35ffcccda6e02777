"""What an author may write under `choices` and `advanced`, and what those leave alone."""

import json

import pytest
from test_key_audit import errors_of, keys_of
from test_mcp_client import scripted

NAMES = {"tool": "names", "values": "${{ output }}"}
LIST = {"type": "array", "items": {"type": "string"}}


def flow(choices=NAMES, step=None, **param):
    lookup = {"risk": "read", "shell": "echo '[\"a\"]'", "returns": LIST}
    who = {"type": "string", "choices": choices, **param}
    return {
        "name": "flow",
        "tools": [
            {"name": "names", **lookup, "params": {"team": {"type": "string", "default": "x"}}},
            {"name": "once", **lookup, "idempotent": False},
            {"name": "change", **lookup, "risk": "write"},
            {
                "name": "greet",
                **lookup,
                "params": {"who": who, "n": {"type": "integer", "default": 1}},
            },
        ],
        "steps": [step or {"id": "hi", "tool": "greet", "with": {"who": "b"}}],
    }


def write(wf, source, name="flow.yaml"):
    wf.write(name, json.dumps(source, indent=1))
    return name


FAULTS = [
    (flow(["a", "b"]), "'choices' must be a mapping"),
    (flow({"tool": "names"}), "'values'"),
    (flow({**NAMES, "tool": "nmaes"}), "unknown tool 'nmaes'"),
    (flow({**NAMES, "tool": "change"}), "needs a tool that only reads"),
    (flow({**NAMES, "tool": "once"}), "needs an idempotent tool"),
    (flow({**NAMES, "tool": "other.yaml"}), "not a file"),
    (flow({**NAMES, "tool": "data.inspect", "values": []}), "needs the parameter 'path'"),
    (flow({**NAMES, "with": {"taem": "x"}}), "has no parameter 'taem'"),
    (flow({**NAMES, "with": {"team": "${{ params.n }}"}}), "'team' must be a string"),
    (flow({**NAMES, "with": {"team": "${{ params.who }}"}}), "cannot read params.who"),
    (flow({**NAMES, "values": "${{ output[0] }}"}), "'values' must be a list"),
    (flow({"tool": "file.list", "values": "${{ output.path }}"}), "'path'"),
    (flow({"tool": "file.list", "values": "${{ output.files }}"}), "each of 'values' must be"),
    (flow({"values": "${{ output }}"}), "unknown name 'output'"),
    (flow({"values": ["a"], "with": {}}), "does nothing without 'tool'"),
    (flow(advanced=True), "is required, so it cannot be 'advanced'"),
    (flow(advanced="yes", default="a"), "'advanced'"),
    (flow(step={"tool": "names", "fill": {"team": {"choices": {"values": []}}}}), "'choices'"),
    ({**flow({"tool": "guess", "values": []}), "import": "guess.yaml"}, "asks a model"),
]


def test_each_fault_is_one_error(wf):
    write(wf, {"name": "guess", "steps": [{"llm": "Name someone."}]}, "guess.yaml")
    for i, (source, words) in enumerate(FAULTS):
        report = wf("check", "--json", write(wf, source, f"case{i}.yaml"), code=None).json
        errors = [each["message"] for each in report["diagnostics"] if each["severity"] == "error"]
        assert len(errors) == 1 and words in errors[0], (words, errors)


def test_tools_may_name_themselves_and_each_other(wf):
    pair = flow(advanced=True, optional=True)
    pair["tools"][0]["params"]["team"]["choices"] = {**NAMES, "tool": "greet"}
    skill = {
        "name": "own",
        "inputs": {
            "x": {"default": "a", "choices": {"tool": "own", "values": "${{ output.all }}"}}
        },
        "steps": [{"set": 1}],
        "outputs": {"all": ["a"]},
    }
    sources = [
        pair,
        skill,
        flow({**NAMES, "tool": "greet"}, default="a"),
        flow({"values": ["${{ params.n }}!"]}),
    ]
    files = [write(wf, source, f"case{i}.yaml") for i, source in enumerate(sources)]
    assert not any(errors_of(wf, *files).values())


def test_the_editor_knows_the_keys(wf):
    assert keys_of(wf, "parameter") - keys_of(wf, "schema") == {"choices", "advanced"}
    assert keys_of(wf, "choices") == {"tool", "with", "values"}


def test_explain_lists_a_lookup_only_where_a_model_sets_the_parameter(wf):
    assert wf("explain", "--json", write(wf, flow())).json["lookups"] == []
    write(wf, flow(step={"id": "hi", "agent": "Greet.", "tools": ["greet"]}))
    report = wf("explain", "--json", "flow.yaml").json
    assert [(each["step"], each["tool"], each["param"]) for each in report["lookups"]] == [
        ("hi", "names", "who")
    ]
    assert "names" not in [tool["name"] for tool in report["tools"]]
    assert "in hi, for 'who' of greet" in wf("explain", "flow.yaml").stdout
    assert wf("explain", "--json", "flow.yaml", "--deny", "names").json["lookups"] == []


def test_only_a_real_call_needs_the_secret_of_a_lookup(wf):
    source = {**flow(), "secrets": ["TOKEN"]}
    source["tools"][0]["env"] = {"TOKEN": "${{ secrets.TOKEN }}"}
    wf("run", write(wf, source))
    source["steps"].append({"tool": "names"})
    assert "needs the secret TOKEN" in wf("run", write(wf, source), code=2).stderr


def test_the_keys_reach_no_model_and_make_no_call_run_again(wf, model):
    step = {"id": "hi", "tool": "greet", "fill": ["who"]}
    plain = flow(step=step, default="a")
    del plain["tools"][-1]["params"]["who"]["choices"]
    model.script({"who": "a"}, {"who": "a"})
    run = wf("run", write(wf, plain), "--json").json["run"]
    write(wf, flow(step=step, default="a", advanced=True))
    wf("resume", run, "--edited")
    calls = wf("show", run, "hi", "--json").json["calls"]
    assert [call["kind"] for call in calls] == ["model", "tool"]
    wf("run", "flow.yaml")
    assert not {"choices", "advanced"} & set(model.requests[-1].schema["properties"]["who"])


@pytest.mark.parametrize("advanced", [False, True])
def test_under_the_guards_of_an_mcp_tool(wf, advanced):
    guards = {"note": {"text": {"choices": NAMES, "advanced": advanced}}}
    source = flow(step={"id": "hi", "tool": "box.note", "fill": ["text"]})
    write(wf, {**source, "mcp": {"box": scripted(guards=guards)}})
    if advanced:
        assert "cannot be 'advanced'" in wf("check", "flow.yaml", "--start-servers", code=2).stderr
        return
    for flags in ([], ["--start-servers"]):
        assert wf("explain", "--json", "flow.yaml", *flags).json["lookups"][0]["for"] == "box.note"
