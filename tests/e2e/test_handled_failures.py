"""A failure that a later step has acted on is not simply tried again."""

import pytest

FALLBACK = """
    allow: [ledger]
    steps:
      - {id: bank, tool: ledger, with: {line: bank}, on_error: ignore}
      - {id: down, set: "${{ steps.bank.status == 'failed' }}"}
      - {id: card, when: "${{ steps.down.output }}", tool: ledger, with: {line: card}}
      - {id: book, tool: ledger, with: {line: book}}
"""


def fail_first(wf, text, *lines):
    for line in lines:
        wf.write(f"{line}.fail")
    wf.flow(text, code=1)
    for line in lines:
        wf.remove(f"{line}.fail")


@pytest.mark.parametrize("flags", [[], ["--edited"]])
def test_an_ignored_failure_stands_once_its_fallback_has_happened(wf, flags):
    fail_first(wf, FALLBACK, "bank", "book")
    wf("resume", *flags)
    assert wf.ledger == ["bank", "card", "book", "book"]
    assert wf.show()["steps"][0]["status"] == "failed"
    wf("record", "r1")
    wf("test", "flow.test.yaml")
    wf("resume", "r1", "--from", "bank", code=3)
    assert "step card has had its effect" in wf.pending()[0]["message"]


def test_it_is_tried_again_while_nothing_has_come_of_it(wf):
    fail_first(wf, FALLBACK, "bank", "card")
    wf("resume")
    assert wf.ledger == ["bank", "card", "bank", "book"]


@pytest.mark.parametrize("decision, code, again", [("approve", 0, ["bank"]), ("reject", 1, [])])
def test_under_continue_a_person_decides(wf, decision, code, again):
    fail_first(wf, FALLBACK.replace("ignore", "continue"), "bank")
    wf("resume", code=3)
    wf(decision, "r1.1")
    wf("resume", code=code)
    assert wf.ledger == ["bank", "card", "book", *again]
    wf("record", "r1")


def test_the_retry_of_a_group_keeps_it_too(wf):
    group = """
        allow: [ledger]
        steps:
          - retry: {max_attempts: 2, backoff: 1ms}
            steps:
              - {id: bank, tool: ledger, with: {line: bank}, on_error: ignore}
              - {when: "${{ steps.bank.error != null }}", tool: ledger, with: {line: card}}
              - {tool: ledger, with: {line: book}}
    """
    fail_first(wf, group, "bank", "book")
    assert wf.ledger == ["bank", "card", "book", "book"]


def test_an_approval_that_has_escalated_is_not_asked_for_again(wf):
    escalation = """
        allow: [ledger]
        steps:
          - {id: lead, tool: ledger, with: {line: pay}, approval: {timeout: 1ms}, on_error: ignore}
          - {when: "${{ steps.lead.error.kind == 'timeout' }}", tool: ledger, with: {line: pay}}
          - {tool: ledger, with: {line: book}}
    """
    fail_first(wf, escalation, "book")
    assert "Approval" not in wf("resume").stderr
    assert wf.ledger == ["pay", "book", "book"]


@pytest.mark.parametrize(
    "then, code", [("pluck(steps.bank.errors, 'item')", 3), ("compact(steps.bank.output)", 0)]
)
def test_of_a_loop_only_its_errors_count(wf, then, code):
    loop = """
        allow: [ledger]
        steps:
          - id: bank
            for_each: [a, b]
            max_parallel: 1
            on_error: continue
            tool: ledger
            with: {line: "${{ item }}"}
          - {for_each: "${{ THEN }}", tool: ledger, with: {line: "then ${{ item }}"}}
    """
    fail_first(wf, loop.replace("THEN", then), "b")
    wf("resume", code=code)
    assert [request["step"] for request in wf.pending()] == (["bank[1]"] if code else [])
    assert wf.ledger.count("b") == (1 if code else 2)


BANK = "{id: bank, tool: ledger, with: {line: bank}, on_error: ignore}"
CARD = "tool: ledger, with: {line: card}"
DOWN = "\"${{ steps.bank.status == 'failed' }}\""
ACROSS = {
    "a group's output": [
        f"{{id: down, steps: [{BANK}], output: {DOWN}}}",
        f'{{when: "${{{{ steps.down.output }}}}", {CARD}}}',
    ],
    "a group's last step": [
        f"{{id: down, steps: [{BANK}, {{set: {DOWN}}}]}}",
        f'{{when: "${{{{ steps.down.output }}}}", {CARD}}}',
    ],
    "a skill's output": [
        "{id: pay, skill: pay.yaml}",
        f'{{when: "${{{{ steps.pay.output.down }}}}", {CARD}}}',
    ],
    "a step inside a group": [
        BANK,
        f'{{steps: [{{id: down, set: {DOWN}}}, {{when: "${{{{ steps.down.output }}}}", {CARD}}}]}}',
    ],
    "the null of an item": [
        BANK.replace("id: bank", "id: bank, for_each: [1]"),
        f'{{when: "${{{{ any(steps.bank.output, paid => paid == null) }}}}", {CARD}}}',
    ],
}


@pytest.mark.parametrize("way", ACROSS)
def test_a_failure_is_followed_through(wf, way):
    wf.workflow(f"steps: [{BANK}]\noutputs: {{down: {DOWN}}}", "pay.yaml")
    steps = ", ".join([*ACROSS[way], "{tool: ledger, with: {line: book}}"])
    fail_first(wf, f"allow: [ledger]\nsteps: [{steps}]", "bank", "book")
    wf("resume")
    assert wf.ledger == ["bank", "card", "book", "book"]


def test_an_effect_that_only_shares_a_group_with_the_fallback_does_not_count(wf):
    text = f"""
        allow: [ledger]
        steps:
          - {BANK}
          - steps:
              - {{tool: ledger, with: {{line: note}}}}
              - {{when: {DOWN}, {CARD}}}
    """
    fail_first(wf, text, "bank", "card")
    wf("resume")
    assert wf.ledger == ["bank", "note", "card", "bank"]
