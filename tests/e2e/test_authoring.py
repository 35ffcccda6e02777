"""`wfrun schema`, `init`, `tools` and `doctor`, and the tests that come with the workflows."""

import shutil
import subprocess

import pytest
from driver import TEST_TOOLS
from jsonschema import Draft7Validator
from manual import PAGES, blocks
from places import BUILD, ROOT
from ruamel.yaml import YAML
from servers import error

SHIPPED = sorted([*ROOT.glob("examples/*.yaml"), *ROOT.glob("workflows/*.yaml")])
TESTS = [path for path in SHIPPED if path.name.endswith(".test.yaml")]
WORKFLOWS = [path for path in SHIPPED if path not in TESTS]


def load(text):
    return YAML(typ="safe", pure=True).load(text)


def validator(wf, *kind):
    schema = wf("schema", *kind).json
    Draft7Validator.check_schema(schema)
    return Draft7Validator(schema)


def test_every_shipped_file_fits_its_schema(wf):
    either, test = validator(wf), validator(wf, "test")
    for kind, paths in [("workflow", WORKFLOWS), ("toolspec", ROOT.glob("toolspecs/*.yaml"))]:
        own = validator(wf, kind)
        for path in paths:
            value = load(path.read_text())
            own.validate(value)
            either.validate(value)
    either.validate(load(TEST_TOOLS))
    either.validate({"tools": load(TEST_TOOLS), "env": ["A"]})
    either.validate({"name": "policy", "rules": [{"tool": "write", "require": False}]})
    for block in (block for page in PAGES for block in blocks(page) if block.language == "yaml"):
        value = load(block.text)
        (test if "expect" in value or "cases" in value else either).validate(value)
    test.validate(load((ROOT / "examples/refunds.test.yaml").read_text()))


def test_the_schema_refuses_what_the_compiler_does(wf):
    either = validator(wf)
    text = (ROOT / "examples/triage.yaml").read_text()
    for old, new in [
        ("outputs:", "outptus:"),
        ("    fill:", "    fil:"),
        ("    timeout: 10s", "    timeuot: 10s"),
        ("risk: write", "risk: high"),
        ("{type: integer}", "{type: integer, minimun: 1}"),
        ("    tool: log.analyze", "    set: 1"),
        ("    tool: log.analyze", "    tool: log.analyze\n    llm: Both."),
        ("    llm: |", "    agent: |"),
    ]:
        assert old in text
        wf.write("flow.yaml", text.replace(old, new))
        wf("check", "flow.yaml", code=2)
        assert not either.is_valid(load(text.replace(old, new))), new


def test_each_shipped_workflow_has_a_test_that_passes(wf):
    assert [path.with_suffix(".test.yaml") for path in WORKFLOWS] == TESTS
    results = wf("test", ROOT / "examples", ROOT / "workflows", "--json").json
    assert results["passed"] >= len(TESTS)
    assert b"workflows/log-report.test.yaml" not in (BUILD / "wfrun").read_bytes()


@pytest.mark.parametrize(("args", "stem"), [((), "hello"), (("a/b/true.yaml",), "a/b/true")])
def test_init_writes_a_working_start(wf, args, stem):
    wf("init", *args)
    assert wf(f"{stem}.yaml").json == {"team": "support", "notes": "support.txt"}
    assert "2 passed" in wf("test").stdout
    assert wf("explain", f"{stem}.yaml", "--json").json["warnings"] == []
    assert (wf.dir / stem).with_name("wfrun.schema.json").read_text() == wf("schema").stdout
    wf.write(f"{stem}.yaml", "mine")
    wf("init", *args, code=2)
    assert wf.read(f"{stem}.yaml") == "mine"


def test_tools(wf):
    listed = {tool["name"]: tool for tool in wf("tools", "--json").json}
    assert {path.stem for path in ROOT.glob("toolspecs/*.yaml")} < set(listed)
    assert (listed["file.delete"]["risk"], listed["log-report"]["kind"]) == ("destructive", "skill")
    assert "append  boolean  [default: false]" in wf("tools", "file.write").stdout
    assert "did you mean 'file.write'?" in wf("tools", "file.wirte", code=2).stderr
    assert (
        "An effect that must not" in wf("tools", "--import", wf.write("t.yaml", TEST_TOOLS)).stdout
    )


def checks(result):
    return {check["name"]: check["status"] for check in result.json["checks"]}


def test_doctor_tries_the_model(wf, model):
    model.script("green", error(401, f"bad key {model.env['OPENAI_API_KEY']}"))
    assert checks(wf("doctor", "--json"))["model"] == "ok"
    refused = wf("doctor", code=1).stdout
    assert "bad key" in refused
    assert model.env["OPENAI_API_KEY"] not in refused


def test_doctor_tries_the_state_and_the_helpers(wf):
    assert checks(wf("doctor", "--json")).items() >= {"helpers": "ok", "model": "note"}.items()
    unusable = {"TEMPORAL_ADDRESS": "no port"}
    assert checks(wf("doctor", "--json", env=unusable))["cluster"] == "note"
    assert "HOST:PORT" in wf("doctor", "--queue=a", env=unusable, code=1).stdout
    assert not wf.exists(".wfrun")
    wf.write(".wfrun/state.db", "not a database, though long enough to be read as one" * 9)
    assert checks(wf("doctor", "--json", code=1))["state"] == "failed"
    alone = shutil.copy(BUILD / "wfrun", wf.outside)
    result = subprocess.run([alone, "doctor"], cwd=wf.outside, env=wf.env, capture_output=True)
    assert result.returncode == 1
    assert b"failed  helpers" in result.stdout
