"""`wfrun gc RUN...`"""

import pytest

NOTE = """
    inputs: {line: {type: string}}
    steps: [{tool: ledger, with: {line: "${{ inputs.line }}"}}]
"""


@pytest.fixture(autouse=True)
def three_runs(wf):
    """r1 succeeded, r2 waits, and r3 was killed."""
    wf.flow(NOTE, "line=a", "--allow=ledger")
    wf("flow.yaml", "line=b", code=3)
    wf.crash_at("c", "flow.yaml", "line=c", "--allow=ledger")


def stored(wf):
    return sorted(run["run"] for run in wf("runs", "--json").json)


def test_named_runs_go_whatever_their_age_and_status(wf):
    assert wf("gc", "r2", "r3", "--dry-run", "--json").json["runs"] == ["r2", "r3"]
    assert stored(wf) == ["r1", "r2", "r3"]
    said = wf("gc", "r2", "r3", "r3").stdout
    assert "Removed 2 runs" in said and "r2, r3" in said and "older" not in said
    assert (stored(wf), wf.pending()) == (["r1"], [])
    assert not wf.exists(".wfrun/runs/3")


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["r9"], "there is no run 'r9'"),
        (["--tenant=other"], "there is no run 'r1'"),
        (["--state=none"], "there is no run 'r1'"),
        (["--older-than=7d"], "--older-than does not go with"),
        (["--uploads"], "--uploads does not go with"),
    ],
)
def test_a_mistake_removes_nothing(wf, words, said):
    assert said in wf("gc", "r1", *words, code=2).stderr
    assert stored(wf) == ["r1", "r2", "r3"]


def test_a_run_with_an_owner_stays_and_so_do_the_others(wf):
    owner = wf.start_held("d", "flow.yaml", "line=d", "--allow=ledger")
    refusal = wf("gc", "r1", "r4", "r2", code=2).stderr
    assert f"process {owner.pid}" in refusal and "wfrun cancel r4" in refusal
    wf.remove("d.hold")
    owner.wait()
    assert stored(wf) == ["r1", "r2", "r3", "r4"]


def test_the_ids_are_completed(wf):
    offered = wf("__complete", "gc", "r1", "r").stdout.splitlines()
    assert {"r2", "r3"} <= {line.split("\t")[0] for line in offered}
