"""What wfrun tells a user to do next is something that can help."""

import shlex

import pytest


def test_after_a_rejection_the_offered_command_asks_again(wf):
    wf.flow("steps: [{tool: ledger, with: {line: a}}]", code=3)
    wf("reject", "r1.1")
    said = wf("resume", code=1).stderr
    assert "Try again" not in said
    wf(*shlex.split(said.partition("Ask again")[2])[1:], code=3)


@pytest.mark.parametrize(
    ("step", "retries"),
    [
        ('{set: "${{ 1 / inputs.n }}"}', False),
        ('{set: 1, check: [{that: "${{ inputs.n > 0 }}"}]}', False),
        ('{tool: echo, with: {value: "${{ inputs.n }}"}, guards: {value: {const: 1}}}', False),
        ("{tool: ledger.read, with: {line: a}}", True),
    ],
)
def test_a_plain_resume_is_offered_only_where_it_may_help(wf, step, retries):
    wf.write("a.fail")
    said = wf.flow(f"inputs: {{n: integer}}\nsteps: [{step}]", "n=0", code=1).stderr
    assert ("Try again" in said) == retries
    assert "other inputs" in said


@pytest.mark.parametrize(
    "text",
    [
        "name:_t\nsteps:\n  - set: 1\n",
        "name: t\nsteps:\n  - id:_a\n    set: 1\n",
        "name: t\nsteps:\n  - id: a\n    set:_1\n",
        "name: t\nsteps:\n  - id: a\n    when:_true\n    set: 1\n",
        "name: t\nsteps:\n  -_id: a\n    set: 1\n",
    ],
)
def test_a_no_break_space_is_named(wf, text):
    wf.write("flow.yaml", text.replace("_", "\u00a0"))
    assert "no-break space" in wf("check", "flow.yaml", code=2).stderr
