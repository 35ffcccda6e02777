"""Text that was meant as an expression, or as a keyword, does not pass for data."""

import pytest

HEAD = "inputs: {id: string}\nenv: [KEY]\n"
EFFECT = "tool: ledger, with: {line: a}"


@pytest.mark.parametrize(
    "text, word",
    [
        (f"steps: [{{{EFFECT}, once: inputs.id}}]", "inputs.id"),
        ("steps: [{llm: Hi, conversation: inputs.id}]", "inputs.id"),
        ("steps: [{wait: {event: paid, key: inputs.id}}]", "inputs.id"),
        ("steps: [{id: a-b, set: [1]}, {set: 'steps.a-b.output[0]'}]", "steps.a-b.output[0]"),
        ("steps: [{tool: ledger, with: {line: env.KEY}}]", "env.KEY"),
        ("on: {event: paid, inputs: {id: trigger.key}}\nsteps: [{set: 1}]", "trigger.key"),
        ("state: {last: string}\nsteps: [{set: state.last}]", "state.last"),
        ("steps: [{wait: {event: paid}, timeout: 1d, on_timeout: fail}]", "fail"),
    ],
)
def test_it_is_refused(wf, text, word):
    assert f"${{{{ '{word}' }}}}" in wf("check", wf.workflow(HEAD + text), code=2).stderr


def test_an_untyped_item_gets_a_warning(wf):
    wf.workflow(
        "inputs: {rows: array}\n"
        "steps: [{for_each: '${{ inputs.rows }}', wait: {event: paid, key: item.id}}]"
    )
    assert "write ${{ item.id }}" in wf("check", "flow.yaml").stderr


def test_the_names_of_files_and_quoted_text_pass(wf):
    names = "inputs.csv, steps.json, state.db, env.sh, run.log, item.json, \"${{ 'inputs.id' }}\""
    wf.workflow(HEAD + f"state: {{last: string}}\nsteps: [{{set: [{names}]}}]")
    assert "warning" not in wf("check", "flow.yaml").stderr
