"""The lookups behind `choices`: what they offer, and that a run does not mind them."""

import pytest
from test_param_choices import write

FILES = {"tool": "file.list", "with": {"path": ".", "recursive": True, "hidden": True}}
FILES["values"] = "${{ output.paths }}"
COLUMNS = {"tool": "data.inspect", "with": {"path": "${{ params.path }}"}}
COLUMNS["values"] = "${{ output.names }}"


def flow(choices, *more, what=None, **step):
    params = {
        "path": {"type": "string", "format": "path", "default": "t.csv"},
        "what": {"type": "string", "choices": choices, **(what or {})},
    }
    failing = {"name": "broken", "risk": "read", "shell": "exit 3", "returns": {"type": "array"}}
    return {
        "name": "flow",
        "tools": [{"name": "use", "risk": "read", "shell": "true", "params": params}, failing],
        "steps": [{"id": "s", "tool": "use", "fill": ["what"], **step}, *more],
    }


def offered(value):
    """The values of every `enum` in a request."""
    if isinstance(value, list):
        return {each for item in value for each in offered(item)}
    if isinstance(value, dict):
        return {*value.get("enum", []), *offered(list(value.values()))}
    return set()


def lookups(wf, run="r1"):
    return [call for call in wf("show", run, "s", "--json").json["calls"] if call.get("lookup")]


@pytest.fixture(autouse=True)
def folder(wf):
    for name in ("t.csv", "sub/a.csv", "sub/b.csv", "sub/.env", "sub/id_rsa", "sub/c.txt"):
        wf.write(name, "day,amount\n2026-01-01,1\n")


def test_only_what_the_guards_admit_is_offered(wf, model):
    model.script({"what": "sub/a.csv"})
    guards = {"what": {"within": "sub", "pattern": "^[^x]*[avx]$"}}
    result = wf("run", write(wf, flow(FILES, what={"format": "path"}, guards=guards)))
    assert offered(model.requests[0].schema) == {"sub/a.csv", "sub/b.csv"}
    assert "file.list" not in result.stderr
    assert not {"sub/.env", "sub/id_rsa"} & set(lookups(wf)[0]["output"]["paths"])


def test_a_default_counts_as_known(wf, model):
    model.script({"what": "day"})
    wf("run", write(wf, flow(COLUMNS)))
    assert offered(model.requests[0].schema) == {"day", "amount"}


@pytest.mark.parametrize("cause", ["fails", "denied", "needs approval"])
def test_a_lookup_that_cannot_be_made_is_passed_over(wf, model, api, cause):
    fetch = {"tool": "http.get", "with": {"url": "${{ params.path }}"}, "values": ["a", "b"]}
    source = {
        "fails": flow({"tool": "broken", "values": "${{ output }}"}),
        "denied": flow(COLUMNS),
        "needs approval": flow(fetch, **{"with": {"path": "${{ steps.url.output }}"}}),
    }[cause]
    source["tools"][0]["params"]["path"].pop("format")
    source["tools"].append({"name": "url", "risk": "read", "command": ["echo", api.url]})
    source["steps"].append({"id": "url", "tool": "url"})
    model.script({"what": "x"})
    result = wf("run", write(wf, source), *(["--deny", "data.inspect"] * (cause == "denied")))
    assert not offered(model.requests[0].schema) and not api.requests
    assert "broken" not in result.stderr and "error" not in wf("show", "r1", "s").stdout


def test_a_resume_does_not_mind_a_file_that_only_a_lookup_read(wf, model):
    source = flow(
        {**COLUMNS, "with": {"path": "sub/a.csv"}}, {"id": "q", "needs": "s", "ask": "Go?"}
    )
    source["steps"].append({"needs": "q", "tool": "data.inspect", "with": {"path": "sub/a.csv"}})
    model.script({"what": "day"})
    request = wf("run", write(wf, source), "--json", code=3).json["pending"][0]["id"]
    wf.write("sub/a.csv", "other\n1\n")
    assert "has changed" not in wf("answer", request, "yes").stderr
    wf("resume", "r1", "--edited")
    assert len(lookups(wf)) == len(model.requests) == 1


def test_a_recorded_test_has_no_lookups(wf, model):
    model.script({"what": "day"})
    wf("run", write(wf, flow(COLUMNS)))
    wf("record", "r1")
    assert "data.inspect" not in (wf.dir / "flow.test.yaml").read_text()
    wf("test")
    wf("rollback", "r1")
