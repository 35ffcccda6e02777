"""What `show`, `logs` and the progress lines tell while a run goes on, and after a kill."""

BURST = 150


def burst_then_hold(wf):
    steps = [
        f"{{id: s{i}, tool: ledger.read, with: {{line: s{i}}}, needs: [s{i - 1}]}}"
        for i in range(1, BURST + 1)
    ]
    return wf.workflow(f"steps: [{{id: s0, set: 0}}, {', '.join(steps)}]")


def statuses(wf):
    return {step["id"]: step["status"] for step in wf.show()["steps"]}


def test_a_step_shows_as_done_while_the_one_beside_it_runs_on(wf):
    wf.write("quick.hold")
    flow = wf.workflow("""
        steps:
          - {id: slow, tool: ledger.read, with: {line: slow}}
          - {id: quick, tool: ledger.read, with: {line: quick}}
    """)
    run = wf.start_held("slow", flow)
    wf.remove("quick.hold")
    wf.wait_until(lambda: statuses(wf) == {"slow": "running", "quick": "succeeded"})
    wf.remove("slow.hold")
    run.wait()


def test_the_history_catches_up_with_a_burst_of_reads(wf):
    run = wf.start_held(f"s{BURST}", burst_then_hold(wf))
    wanted = {f"s{i}": "succeeded" for i in range(BURST)} | {f"s{BURST}": "running"}
    wf.wait_until(lambda: statuses(wf) == wanted)
    wf.remove(f"s{BURST}.hold")
    run.wait()
    assert [event["type"] for event in wf.events()].count("step_finished") == BURST + 1


def test_a_kill_in_a_burst_of_reads_loses_no_call(wf):
    wf.crash_at(f"s{BURST}", burst_then_hold(wf))
    assert set(wf("resume", "--json").statuses.values()) == {"succeeded"}
    assert len(statuses(wf)) == BURST + 1
    assert wf.ledger == [f"s{i}" for i in [*range(1, BURST + 1), BURST]]


def test_the_line_of_a_set_is_not_held_back_by_the_call_after_it(wf):
    flow = wf.workflow("""
        steps:
          - {id: early, set: held}
          - {tool: ledger.read, with: {line: "${{ steps.early.output }}"}}
    """)
    run = wf.start_held("held", flow)
    assert "Done early" in run.stderr
    wf.remove("held.hold")
    run.wait()
