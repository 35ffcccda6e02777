"""`wfrun check FOLDER`."""

GOOD = "name: good\nimport: [tools.yaml]\nsteps: [{tool: hello}]\n"
TOOLS = "- {name: hello, risk: read, command: [echo]}\n"
OTHERS = {
    "inputs.yaml": "name: Ana\nrows: [1, 2]\n",
    "list.yml": "- {name: a, risk: high}\n",
    "compose.yaml": "services: {db: {command: [postgres]}}\n",
    "api.yaml": "openapi: 3.1.0\npaths: {}\n",
    "chart.yaml": "kind: {{ .Kind }\n",
    "empty.yaml": "",
    ".github/ci.yaml": "steps: 1\n",
    "node_modules/x.yaml": "steps: 1\n",
}


def test_it_checks_what_is_ours_and_passes_over_the_rest(wf):
    for name, text in {**OTHERS, "a/good.yaml": GOOD, "a/tools.yaml": TOOLS}.items():
        wf.write(f"jobs/{name}", text)
    for word in ("jobs", "jobs/", ".", wf.dir / "jobs"):
        assert "2 files: no errors" in wf("check", word).stderr


def test_no_broken_file_is_missed_and_none_is_told_twice(wf):
    broken = {
        "a.test.yaml": "nonsense: 1\n",
        "deep/syntax.yml": "name: x\nsteps: [\n",
        "misspelt.yaml": "name: x\nstep: [{set: 1}]\n",
        "tools.yaml": TOOLS.replace("read", "raed"),
    }
    for name, text in {**broken, "good.yaml": GOOD, "good2.yaml": GOOD}.items():
        wf.write(f"jobs/{name}", text)
    files = [found["file"] for found in wf("check", "jobs", "--json", code=2).json["diagnostics"]]
    assert set(files) == {f"jobs/{name}" for name in broken}
    assert files.count("jobs/tools.yaml") == 1


def test_a_folder_with_nothing_to_check_is_an_error(wf):
    wf.write("data/rows.yaml", "- 1\n")
    assert "no workflow, toolspec or test under 'data'" in wf("check", "data", code=2).stderr
