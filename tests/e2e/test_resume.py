"""Going on after a failure, a crash or an edit; cancelling, undoing and tidying."""

import json
import time

import pytest
from servers import completion

ALLOW = ("--allow", "write")
THREE = """
    steps:
      - {id: a, tool: ledger.read, with: {line: a}}
      - {id: b, tool: ledger, with: {line: b}}
      - {id: c, tool: TOOL, with: {line: "c${{ steps.a.output }}"}}
    outputs: {c: "${{ steps.c.output }}"}
"""


def three(wf, last="ledger"):
    return wf.workflow(THREE.replace("TOOL", last))


def test_a_run_has_one_owner(wf):
    owner = wf.start_held("b", three(wf), *ALLOW)
    assert str(owner.pid) in wf("resume", "r1", code=2).stderr
    wf.remove("b.hold")
    owner.wait()
    assert wf.ledger == ["a", "b", "ca"]


def test_a_resume_gives_a_failed_step_the_same_data(wf):
    wf.write("ca.fail")
    wf(three(wf), *ALLOW, code=1)
    wf.remove("ca.fail")
    assert wf("resume").json == {"c": "ca"}
    assert wf("resume", "r1").json == {"c": "ca"}
    assert wf.ledger == ["a", "b", "ca", "ca"]


def test_after_a_kill_an_idempotent_call_alone_is_made_again_with_its_key(wf):
    wf.crash_at("ca", three(wf, "ledger.put"), *ALLOW)
    assert wf.show()["status"] == "interrupted"
    assert wf("resume").json == {"c": "ca"}
    assert wf.ledger == ["a", "b", "ca", "ca"]
    keys = wf.lines("keys.txt")
    assert keys[2] == keys[3] and len(set(keys)) == 3


def test_after_a_kill_no_model_call_is_repeated(wf, model):
    model.script("first", {"line": "chosen"})
    flow = wf.workflow("steps: [{llm: Hi}, {tool: ledger.put, fill: [line], prompt: Choose.}]")
    wf.crash_at("chosen", flow, *ALLOW)
    wf("resume")
    assert len(model.requests) == 2 and wf.ledger == ["chosen", "chosen"]


def test_a_model_call_that_was_cut_off_is_asked_again(wf, model):
    model.script(completion("never", delay=600), "second")
    run = wf.start(wf.workflow("steps: [{llm: Hi}]"))
    wf.wait_until(lambda: model.requests)
    run.kill()
    wf("resume")
    assert len(model.requests) == 2


@pytest.mark.parametrize(
    ("decision", "outputs", "calls"),
    [
        (["done", "--output", '"seen"'], {"c": "seen"}, 1),
        (["retry"], {"c": "ca"}, 2),
        (["fail"], None, 1),
    ],
)
def test_after_a_kill_an_effect_is_in_doubt_until_it_is_resolved(wf, decision, outputs, calls):
    wf.crash_at("ca", three(wf), *ALLOW)
    assert "wfrun resolve r1.1 done" in wf("resume", code=3).stderr
    [request] = wf("resume", "--json", code=3).json["pending"]
    assert (request["id"], request["kind"], request["step"]) == ("r1.1", "in_doubt", "c")
    wf("approve", "r1.1", code=2)
    wf("resolve", "r1.1", *decision)
    result = wf("resume", code=0 if outputs else 1)
    assert outputs is None or result.json == outputs
    assert wf.ledger == ["a", "b", *["ca"] * calls]


def test_a_timed_out_effect_is_in_doubt_whatever_retry_and_on_error_say(wf):
    flow = wf.workflow("""
        tools:
          - name: pay
            risk: write
            timeout: 1s
            returns: {type: integer}
            command: [sleep, "600"]
        steps: [{id: pay, tool: pay, retry: {backoff: 1ms}, on_error: continue}]
    """)
    result = wf(flow, *ALLOW, "--json", code=3)
    assert result.json["pending"][0]["kind"] == "in_doubt"
    assert len(wf.show("r1", "pay")["calls"]) == 1
    wf("resolve", "r1.1", "done", "--output", '"not a number"', code=2)
    wf("resolve", "r1.1", "done", "--output", "7")
    wf("resume")


@pytest.mark.parametrize(
    ("exit_code", "output", "calls"), [(0, "found", 1), (10, "paid", 2), (1, None, 1)]
)
def test_a_probe_settles_a_doubt(wf, exit_code, output, calls):
    wf.write(
        "probe",
        f"#!/bin/sh\nprintenv WFRUN_IDEMPOTENCY_KEY > probed\necho found; exit {exit_code}",
        0o755,
    )
    flow = wf.workflow("""
        tools:
          - name: pay
            risk: write
            probe: [./probe]
            shell: |
              echo "$WFRUN_IDEMPOTENCY_KEY" >> keys.txt
              echo pay >> ledger.txt
              while [ -e pay.hold ]; do sleep 0.02; done
              echo paid
        steps: [{id: pay, tool: pay}]
        outputs: {pay: "${{ steps.pay.output }}"}
    """)
    wf.crash_at("pay", flow, *ALLOW)
    result = wf("resume", code=0 if output else 3)
    assert output is None or result.json == {"pay": output}
    assert wf.ledger == ["pay"] * calls
    assert wf.lines("probed") == wf.lines("keys.txt")[:1]


def test_a_waiting_run_replays_its_failures(wf):
    wf.write("a.fail")
    flow = wf.workflow("""
        steps:
          - {id: a, tool: ledger.read, with: {line: a}, on_error: continue}
          - {tool: ledger, with: {line: "${{ steps.a.output ?? 'instead' }}"}}
    """)
    wf(flow, code=3)
    wf.remove("a.fail")
    wf("approve", "r1.1")
    wf("resume", code=1)
    assert wf.ledger == ["a", "instead"]


def test_an_id_never_starts_a_second_run(wf):
    flow = wf.workflow("""
        inputs: {line: {type: string}}
        steps: [{id: a, tool: ledger, with: {line: "${{ inputs.line }}"}}]
        outputs: {a: "${{ steps.a.output }}"}
    """)
    wf(flow, "line=a", "--id=daily", code=3)
    assert wf(flow, "line=b", "--id=daily", "--json", code=2).json["error"]["kind"] == "conflict"
    wf("approve", "--run", "daily")
    assert wf("resume", "daily").json == wf(flow, "line=a", "--id=daily").json == {"a": "a"}
    assert wf.ledger == ["a"] and len(wf("runs", "--json").json) == 1
    wf(flow, "line=a", "--id=../escape", code=2)


def test_a_run_keeps_its_files_and_its_working_folder(wf):
    wf(three(wf), code=3)
    wf.edit("flow.yaml", "line: b", "line: edited")
    wf.remove("test-tools.yaml")
    wf("resume", *ALLOW, "--state", wf.dir / ".wfrun", cwd=wf.outside)
    assert wf.ledger == ["a", "b", "ca"]


def test_a_resume_says_when_an_input_file_has_changed(wf):
    wf.write("data.txt", "one")
    flow = wf.workflow("""
        steps:
          - {tool: file.read, with: {path: data.txt}}
          - {tool: ledger, with: {line: a}}
          - {tool: file.read, with: {path: data.txt}}
    """)
    wf(flow, code=3)
    wf.write("data.txt", "another")
    stderr = wf("resume", *ALLOW, code=None).stderr
    assert any("data.txt" in line and "changed" in line for line in stderr.splitlines())


@pytest.mark.parametrize("is_read", [True, False])
def test_done_needs_the_output_that_a_later_step_reads(wf, is_read):
    line = "${{ steps.pay.output.id }}" if is_read else "paid"
    tool = {"name": "pay", "risk": "write", "shell": "exit 9", "doubt_exit": [9]}
    tool["returns"] = {"type": "object", "properties": {"id": {"type": "string"}}}
    steps = [{"id": "pay", "tool": "pay"}, {"tool": "ledger", "with": {"line": line}}]
    wf.flow(f"tools: {json.dumps([tool])}\nsteps: {json.dumps(steps)}", *ALLOW, code=3)
    assert ("done --output JSON" in wf("pending").stdout) == is_read
    if is_read:
        assert "--output" in wf("resolve", "r1.1", "done", code=2).stderr
    wf("resolve", "r1.1", "done", *(["--output", '{"id": "paid"}'] if is_read else []))
    wf("resume")
    assert wf.ledger == ["paid"]


@pytest.mark.parametrize("folder", ["in", "."])
@pytest.mark.parametrize("change", [None, "added", "rewritten"])
def test_an_edit_reads_a_folder_again_unless_the_run_changed_it(wf, folder, change):
    wf.write(f"{folder}/a.csv", "1")
    wf.write(f"{folder}/deep/b.csv", "22")
    text = """
        tools: [{name: take, risk: write, shell: rm FOLDER/a.csv}]
        steps:
          - {id: all, tool: file.list, with: {path: FOLDER, pattern: "**/*.csv"}}
          - {tool: take}
          - {tool: file.read, with: {path: typo}}
        outputs: {files: "${{ steps.all.output.files }}"}
    """
    flow = wf.workflow(text.replace("FOLDER", folder))
    wf(flow, *ALLOW, code=1)
    time.sleep(0.02)  # a tick of the clock that stamps files
    if change:
        wf.write(f"{folder}/deep/{'c' if change == 'added' else 'b'}.csv", "333")
    wf.edit(flow, "typo", "flow.yaml")
    wf.write(".flow.yaml.swp")
    sizes = [file["size"] for file in wf("resume", "--edited").json["files"]]
    assert sizes == {None: [1, 2], "added": [2, 3], "rewritten": [3]}[change]


def test_an_edit_keeps_each_result_that_still_holds(wf, model):
    model.script("idea")
    wf.write("typo.fail")
    flow = wf.workflow("""
        steps:
          - {id: think, llm: Think.}
          - {id: save, tool: ledger, with: {line: "${{ steps.think.output }}"}}
          - {id: last, tool: ledger.read, with: {line: typo}}
          - {id: after, tool: ledger.read, with: {line: "${{ steps.last.output }}!"}}
    """)
    wf(flow, *ALLOW, code=1)
    wf.edit(flow, "line: typo", "lien: mended")
    wf("resume", "--edited", code=2)
    wf.edit(flow, "lien", "line")
    wf.edit("test-tools.yaml", "must not be repeated", "happens once")
    forecast = wf("resume", "--edited", "--dry-run", "--json").statuses
    assert forecast == {"think": "kept", "save": "kept", "last": "would_run", "after": "may_run"}
    assert "Would run last" in wf("resume", "--edited", "--dry-run").stdout
    assert wf.ledger == ["idea", "typo"] and wf.show()["status"] == "failed"
    wf("resume", "--edited")
    assert wf.ledger == ["idea", "typo", "mended", "mended!"] and len(model.requests) == 1


def test_an_edited_list_runs_only_its_new_items(wf):
    wf.flow("steps: [{for_each: [a, b], tool: ledger, with: {line: '${{ item }}'}}]", *ALLOW)
    wf.edit("flow.yaml", "[a, b]", "[new, b, a]")
    wf("resume", "r1", "--edited")
    assert sorted(wf.ledger) == ["a", "b", "new"]


@pytest.mark.parametrize(("verb", "output"), [("approve", "xa"), ("reject", "ca")])
def test_an_edit_asks_before_it_repeats_an_effect(wf, verb, output):
    wf(three(wf), *ALLOW)
    wf.edit("flow.yaml", '"c$', '"x$')
    wf("resume", "r1", "--edited", code=3)
    wf(verb, "r1.1")
    assert wf("resume", "r1").json == {"c": output}
    assert wf.ledger == ["a", "b", "ca"] + (["xa"] if verb == "approve" else [])


def test_from_does_a_step_again_and_asks_before_an_effect(wf):
    wf(three(wf, "ledger.read"), *ALLOW)
    assert "zz" in wf("resume", "r1", "--from", "zz", code=2).stderr
    wf("resume", "r1", "--from", "c")
    assert wf.ledger == ["a", "b", "ca", "ca"]
    wf("resume", "r1", "--from", "b", code=3)
    wf("approve", "r1.1")
    wf("resume", "r1")
    assert wf.ledger == ["a", "b", "ca", "ca", "b", "ca"]
    keys = wf.lines("keys.txt")
    assert keys[1] != keys[4]


UNDOABLE = """
    allow: [ledger]
    steps:
      - for_each: [a, b]
        max_parallel: 1
        tool: ledger
        with: {line: "${{ item }}"}
        undo: {tool: ledger.put, with: {line: "undo ${{ output }}"}}
      - tool: ledger
        with: {line: c}
        undo: {tool: ledger.put, with: {line: "undo ${{ args.line }}"}}
"""


def test_rollback_undoes_effects_newest_first_and_survives_a_kill(wf):
    wf.flow(UNDOABLE)
    wf.crash_at("undo b", "rollback", "r1", "--allow", "ledger.put")
    assert "Rolled back" in wf("rollback", "r1").stderr
    wf("rollback", "r1", code=None)
    assert wf.ledger == ["a", "b", "c", "undo c", "undo b", "undo b", "undo a"]
    assert (wf.show()["status"], wf.show()["rollback"]) == ("cancelled", "succeeded")


def test_rollback_passes_the_gate_and_skips_what_never_happened(wf):
    wf.write("c.fail")
    wf.flow(UNDOABLE, code=1)
    assert "wfrun rollback r1" in wf("rollback", "r1", code=3).stderr
    assert "wfrun rollback r1" in wf("approve", "r1.1").stderr
    wf("rollback", "r1", code=3)
    assert wf.ledger == ["a", "b", "c", "undo b"]
    wf("rollback", "r1", "--deny", "ledger.put", code=1)


def test_a_rejected_undo_stops_the_rollback_and_the_next_one_asks_again(wf):
    wf.flow(UNDOABLE)
    wf("rollback", "r1", code=3)
    wf("reject", "r1.1")
    assert "wfrun rollback r1" in wf("rollback", "r1", "--allow", "ledger.put", code=1).stderr
    assert wf.ledger == ["a", "b", "c"]
    wf("rollback", "r1", "--allow", "ledger.put")
    assert wf.ledger == ["a", "b", "c", "undo c", "undo b", "undo a"]


def test_an_undo_that_is_rejected_twice_can_still_be_approved(wf):
    wf.flow(UNDOABLE)
    for request in ("r1.1", "r1.2"):
        wf("rollback", "r1", code=3)
        wf("reject", request)
        wf("rollback", "r1", code=1)
    wf("rollback", "r1", code=3)
    wf("approve", "r1.3")
    wf("rollback", "r1", code=3)
    assert wf.ledger == ["a", "b", "c", "undo c"]


CANCELLABLE = """
    steps: [{tool: ledger.read, with: {line: a}}, {tool: ledger, with: {line: b}}]
    finally: [{tool: ledger.read, with: {line: "tidy ${{ run.status }}"}}]
"""


def test_cancel_ends_a_waiting_run_for_good(wf):
    wf.flow(CANCELLABLE, code=3)
    assert wf("cancel", "r1", "--json").json == {"run": "r1", "status": "cancelled"}
    assert wf.pending() == []
    wf("approve", "r1.1", code=2)
    assert "cancelled" in wf("resume", "r1", *ALLOW, code=2).stderr
    assert wf.ledger == ["a", "tidy cancelled"]


def test_cancel_says_so_when_finally_needs_a_person(wf):
    wf.flow(CANCELLABLE.replace("finally: [{tool: ledger.read", "finally: [{tool: ledger"), code=3)
    stderr = wf("cancel", "r1").stderr
    assert "Cancelling run r1" in stderr and "wfrun approve r1.2" in stderr
    wf("approve", "r1.2")
    assert wf("resume", "r1", "--json", code=1).json["status"] == "cancelled"
    assert wf.ledger == ["a", "tidy cancelled"]


def test_cancel_stops_a_run_in_another_process(wf):
    owner = wf.start_held("a", wf.workflow(CANCELLABLE), *ALLOW, "--json")
    wf("cancel", "r1")
    assert owner.wait(1).json["status"] == "cancelled"
    assert wf.ledger == ["a", "tidy cancelled"]


def test_a_run_that_succeeded_cannot_be_cancelled(wf):
    wf.flow(CANCELLABLE, *ALLOW)
    wf("cancel", "r1", code=2)


def test_gc_removes_old_finished_runs_and_gives_the_space_back(wf):
    def state_bytes():
        return sum(path.stat().st_size for path in (wf.dir / ".wfrun").rglob("*") if path.is_file())

    def gc(*flags):
        return wf("gc", "--json", *flags).json["runs"]

    wf.flow("""
        tools:
          - name: big
            risk: read
            shell: head -c 1000000 /dev/urandom | base64 | tee "$WFRUN_ARTIFACTS/big.txt"
        steps: [{tool: big}]
    """)
    wf.flow(CANCELLABLE, code=3)
    assert gc() == []
    assert gc("--older-than=0s", "--dry-run") == ["r1"]
    assert state_bytes() > 2_000_000
    assert gc("--older-than=0s") == ["r1"]
    assert state_bytes() < 500_000
    owner = wf.start_held("a", "flow.yaml", *ALLOW)
    assert gc("--older-than=0s", "--all") == ["r2"]
    wf.remove("a.hold")
    owner.wait()
    assert [run["run"] for run in wf("runs", "--json").json] == ["r3"]
