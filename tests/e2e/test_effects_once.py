"""An effect, and its undo, happen once, however the run finds its way back to them."""

import pytest

ALLOW = ("--allow", "write")
ORDERS = """
    tools:
      - name: orders
        risk: read
        returns: {type: array}
        shell: |
          echo x >> polls; printf '[{"id": "A", "seen": %s}]' "$(wc -l < polls)"
"""
UNDO = 'undo: {tool: ledger, with: {line: "undo ${{ args.line }}"}}'


def only_request(wf):
    (request,) = wf.pending()
    return request["id"]


def skill(wf, steps):
    wf.workflow(f"inputs: {{line: string}}\nsteps: {steps}", "job.yaml")
    return wf.workflow(f"steps: [{{id: a, skill: ./job.yaml, with: {{line: ten}}, {UNDO}}}]")


def test_a_retry_whose_items_read_differently_asks_before_the_same_effect(wf):
    steps = """
    steps:
      - retry: {max_attempts: 2, backoff: 1ms}
        steps:
          - {id: open, tool: orders}
          - {for_each: "${{ steps.open.output }}", tool: ledger, with: {line: "${{ item.id }}"}}
        output: ${{ steps.open.output[0].seen }}
        check: [{that: "${{ output > 1 }}"}]
    """
    wf.flow(ORDERS + steps, *ALLOW, code=3)
    wf("reject", only_request(wf))
    wf("resume")
    assert wf.ledger == ["A"]


def test_a_resume_that_mends_an_item_asks_before_the_same_effect(wf):
    wf.write("note.fail")
    flow = """
        steps:
          - {id: note, tool: ledger.read, with: {line: note}, on_error: continue}
          - for_each: [{id: A, note: "${{ steps.note.output ?? '' }}"}]
            tool: ledger
            with: {line: "${{ item.id }}"}
    """
    wf.flow(flow, *ALLOW, code=1)
    wf.remove("note.fail")
    wf("resume", code=3)
    assert wf.ledger == ["note", "A", "note"]


@pytest.mark.parametrize("edit", [("line: ten", "line: thousand"), ("id: a", "id: b")])
@pytest.mark.parametrize("in_skill", [False, True])
def test_a_kept_effect_is_undone_once_and_as_it_was_made(wf, edit, in_skill):
    if in_skill:
        write = '{tool: ledger, with: {line: "${{ inputs.line }}"}}'
        flow = skill(wf, f'[{write}, {{tool: echo, with: {{value: "${{{{ inputs.line }}}}"}}}}]')
    else:
        flow = wf.workflow(f"steps: [{{id: a, tool: ledger, with: {{line: ten}}, {UNDO}}}]")
    wf(flow, *ALLOW)
    wf.edit(flow, *edit)
    wf("resume", "r1", "--edited", code=3)
    wf("reject", only_request(wf))
    wf("resume")
    result = wf("rollback", "r1")
    assert wf.ledger == ["ten", "undo ten"]
    assert result.stderr.split()[:2] == ["Undoing", "flow"]


def test_a_skill_that_was_finished_by_a_resume_is_undone_once(wf):
    wf.write("b.fail")
    steps = "[{tool: ledger, with: {line: a}}, {tool: ledger, with: {line: b}, on_error: continue}]"
    wf(skill(wf, steps), *ALLOW, code=1)
    wf.remove("b.fail")
    wf("resume")
    wf("rollback", "r1")
    assert wf.ledger == ["a", "b", "b", "undo ten"]


def test_a_skill_that_had_no_effect_is_not_undone(wf):
    steps = """[{tool: ledger, with: {line: a}, when: "${{ inputs.line == 'one' }}"}]"""
    wf(skill(wf, steps), *ALLOW)
    wf("rollback", "r1")
    assert wf.ledger == []


def test_a_rollback_names_an_idempotent_effect_that_was_cut_off(wf):
    flow = wf.workflow(f"steps: [{{id: a, tool: ledger.put, with: {{line: ten}}, {UNDO}}}]")
    wf.crash_at("ten", flow, *ALLOW)
    assert "ledger.put may or may not have had its effect" in wf("rollback", "r1").stderr


def test_cancel_does_not_spend_finally_without_its_secret(wf):
    flow = """
        secrets: [TOKEN]
        tools:
          - {name: unlock, risk: read, env: {T: "${{ secrets.TOKEN }}"}, shell: echo "$T" > used}
        steps: [{ask: Ready}]
        finally: [{tool: unlock}]
    """
    wf.flow(flow, env={"TOKEN": "open-sesame"}, code=3)
    assert "TOKEN" in wf("cancel", "r1", code=2).stderr
    wf("cancel", "r1", env={"TOKEN": "open-sesame"})
    assert wf.lines("used") == ["open-sesame"]
