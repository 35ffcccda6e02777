"""Live progress and questions on a terminal."""

import getpass
import re

import pytest

TWO_WRITES = """
    steps:
      - {id: look, tool: ledger.read, with: {line: look}}
      - {id: first, tool: ledger, with: {line: a}}
      - {id: second, tool: ledger, with: {line: b}}
    outputs: {last: "${{ steps.second.output }}"}
"""


@pytest.fixture(autouse=True)
def without_color(wf):
    wf.env |= {"TERM": "xterm", "NO_COLOR": "1"}


def test_approving_goes_on_without_repeating_lines(wf):
    terminal = wf.terminal(wf.workflow(TWO_WRITES))
    terminal.expect('line: "a"')
    terminal.reply("Approve?", "y")
    terminal.expect('line: "b"')
    terminal.reply("Approve?", "YES")
    result = terminal.wait()
    assert result.json == {"last": "b"}
    assert wf.ledger == ["look", "a", "b"]
    assert len(re.findall(r"(Done|Kept) look", result.stderr)) == 1
    assert result.stderr.count("Running") + result.stderr.count("Resuming") == 1
    assert {event["by"] for event in wf.events() if "by" in event} == {getpass.getuser()}


def test_rejecting_fails_the_step_with_the_reason(wf):
    terminal = wf.terminal(wf.workflow(TWO_WRITES))
    terminal.reply("Approve?", "sure")
    terminal.reply("Approve?", "n")
    terminal.reply("Why not?", "not today")
    terminal.wait(1)
    assert "not today" in wf.show()["error"]["message"]
    assert wf.ledger == ["look"]


@pytest.mark.parametrize(("keys", "code"), [("\n", 3), ("l\n", 3), ("\x04", 3), ("\x03", 130)])
def test_nothing_is_approved_by_default_or_by_typing_ahead(wf, keys, code):
    terminal = wf.terminal(wf.workflow(TWO_WRITES), typed_ahead="y\ny\n")
    terminal.expect("Approve?")
    terminal.type(keys)
    assert "wfrun approve r1.1" in terminal.wait(code).stderr
    assert wf.ledger == ["look"] and len(wf.pending()) == 1


def test_ctrl_c_at_the_reason_rejects_nothing(wf):
    terminal = wf.terminal(wf.workflow(TWO_WRITES))
    terminal.reply("Approve?", "n")
    terminal.expect("Why not?")
    terminal.type("\x03")
    terminal.wait(130)
    assert len(wf.pending()) == 1


def test_an_answer_that_the_terminal_cut_is_not_taken(wf):
    flow = wf.workflow("steps: [{id: a, ask: Text?}]\noutputs: {a: '${{ steps.a.output }}'}")
    terminal = wf.terminal(flow)
    terminal.reply("? Answer", "x" * 5000)
    terminal.expect("may have cut")
    terminal.reply("? Answer", "y" * 4000)
    assert terminal.wait().json == {"a": "y" * 4000}


def test_all_approves_the_waiting_calls_of_one_tool(wf):
    flow = wf.workflow("""
        steps:
          - {for_each: [a, b, c], tool: ledger, with: {line: "${{ item }}"}}
          - {tool: ledger, with: {line: later}}
    """)
    terminal = wf.terminal(flow)
    terminal.reply("[a]ll 3 of ledger", "a")
    terminal.reply("Approve?", "later")
    terminal.wait(3)
    assert sorted(wf.ledger) == ["a", "b", "c"]


def test_a_long_argument_is_shown_whole_and_inert(wf):
    flow = wf.workflow("""
        inputs: {line: {type: string}}
        steps: [{tool: ledger, with: {line: "${{ inputs.line }}"}}]
    """)
    terminal = wf.terminal(flow, "line=" + "x" * 3000 + "\x1b[2K\u202eTAIL", columns=40)
    terminal.reply("Approve?", "")
    shown = terminal.wait(3).stderr
    assert "x" * 3000 + r"\u001b[2K\u202eTAIL" in shown
    assert "\u202e" not in shown


def test_json_never_asks(wf):
    assert wf.terminal(wf.workflow(TWO_WRITES), "--json").wait(3).json["status"] == "waiting"


def test_questions_are_asked_by_their_schema(wf):
    flow = wf.workflow("""
        steps:
          - {id: team, ask: "Which team?", returns: {enum: [db, web]}}
          - id: form
            ask: Tell me about ${{ steps.team.output }}.
            returns:
              type: object
              required: [count, urgent]
              properties:
                count: {type: integer, maximum: 9}
                urgent: {type: boolean}
                note: {type: string}
        outputs: {form: "${{ steps.form.output }}"}
    """)
    terminal = wf.terminal(flow)
    terminal.expect("2) web")
    terminal.reply("? Answer", "2")
    terminal.expect("Tell me about web.")
    terminal.reply("? count", "12")
    terminal.reply("? count", "7")
    terminal.reply("? urgent", "y")
    terminal.reply("? note", "")
    assert terminal.wait().json == {"form": {"count": 7, "urgent": True}}


QUESTION = 'steps: [{id: a, ask: "Well?", returns: %s}]\noutputs: {a: "${{ steps.a.output }}"}'


@pytest.mark.parametrize("typed", ["q", "Q", "quit", "l"])
@pytest.mark.parametrize(
    "schema", ["string", "{enum: [a, b]}", "{type: object, properties: {x: {type: string}}}"]
)
def test_the_keys_that_leave_a_question_are_no_answer(wf, schema, typed):
    terminal = wf.terminal(wf.workflow(QUESTION % schema))
    terminal.reply("(Enter", typed)
    assert f"type \\{typed}" in terminal.wait(3).stderr and len(wf.pending()) == 1


@pytest.mark.parametrize(
    "schema, typed, answer",
    [("string", "\\q", "q"), ("string", "\\d+", "\\d+"), ("{enum: [s, m, l]}", "l", "l")],
)
def test_such_a_letter_can_still_be_the_answer(wf, schema, typed, answer):
    terminal = wf.terminal(wf.workflow(QUESTION % schema))
    terminal.reply("(Enter", typed)
    assert terminal.wait().json == {"a": answer}


def test_q_is_no_reason_and_no_output(wf):
    terminal = wf.terminal(wf.workflow(TWO_WRITES))
    terminal.reply("Approve?", "n")
    terminal.reply("Why not?", "q")
    terminal.wait(3)
    wf.crash_at("b", "resume", "--allow", "ledger")
    terminal = wf.terminal("resume")
    terminal.reply("Did it happen?", "d")
    terminal.reply("Its output", "q")
    terminal.wait(3)
    assert [request["kind"] for request in wf.pending()] == ["in_doubt"]


def test_a_call_in_doubt_is_asked_about(wf):
    wf.crash_at("b", wf.workflow(TWO_WRITES), "--allow", "ledger")
    terminal = wf.terminal("resume")
    terminal.reply("Did it happen?", "d")
    terminal.reply("Its output", '"by hand"')
    assert terminal.wait().json == {"last": "by hand"}
    assert wf.ledger == ["look", "a", "b"]


def test_a_spent_budget_is_asked_about(wf, model):
    model.script("one", "two")
    flow = wf.workflow("budget: {model_calls: 1}\nsteps: [{llm: A}, {llm: B}]")
    terminal = wf.terminal(flow)
    terminal.reply("Allow as much again?", "y")
    terminal.wait()
    assert len(model.requests) == 2


def test_running_steps_are_drawn_within_the_width(wf):
    wf.write("b.hold")
    flow = wf.workflow("""
        steps:
          - id: a_long_name_for_a_step
            for_each: [a, b]
            tool: ledger.read
            with: {line: "${{ item }}"}
    """)
    wide = wf.terminal(flow)
    narrow = wf.terminal(flow, "--state", "other", columns=30)
    wide.expect("1/2 items")
    narrow.expect("\x1b[J")
    live_rows = re.findall(r" +[⠀-⣿] [^\n]*", narrow.stderr)
    assert live_rows and all(len(row) < 30 for row in live_rows)
    wf.remove("b.hold")
    assert not re.search(r"\x1b\[[0-9;]*m", wide.wait().stderr)


def test_color_is_for_capable_terminals(wf):
    flow = wf.workflow("steps: [{tool: ledger.read, with: {line: a}}]")
    assert "\x1b[1;32m" in wf.terminal(flow, env={"NO_COLOR": None}).wait().stderr
    assert "\x1b" not in wf.terminal(flow, env={"NO_COLOR": None, "TERM": "dumb"}).wait().stderr
