"""Functions and `define`, in all that reads an expression."""

import signal
import time

import pytest


def errors(wf, text):
    found = wf("check", "--json", wf.workflow(text), code=None).json["diagnostics"]
    return [(d["line"], d["message"], d["hint"]) for d in found if d["severity"] == "error"]


def test_definitions_use_each_other_inputs_and_steps(wf):
    result = wf.flow(
        """
        inputs: {id: {type: string, default: A}}
        define:
          left: ${{ id => order(id).cents - refunded(id) }}
          order: ${{ id => find_last(steps.orders.output, o => o.id == id) }}
          refunded: ${{ id => sum(map(filter(refunds, r => r.order == id), r => r.cents)) }}
          refunds:
            - {order: A, cents: 10}
            - {order: B, cents: 1}
            - {order: "${{ inputs.id }}", cents: 5}
          title: Order ${{ inputs.id }} of ${{ count }}
          count: ${{ count(steps.orders.output, o => o.cents > 0) }}
          minus: ${{ (a, b) => a - b }}
          answer: ${{ () => 42 }}
        steps:
          - id: first
            set: ${{ [left(inputs.id), left('Z') ?? 'none', order('Z').cents, title, answer()] }}
          - id: group
            steps:
              - {for_each: [B], as: title, set: "${{ [title, left(title)] }}"}
          - id: orders
            set: [{id: A, cents: 1}, {id: B, cents: 50}, {id: A, cents: 100}]
        outputs:
          all: ${{ [steps.first.output, steps.group.output, map(['A', 'B'], left)] }}
          pairs: ${{ map(zip([5, 7], [1, 2]), minus) }}
          nested: ${{ minus(minus(10, 1), minus(5, 2)) }}
        """,
        "--json",
    )
    assert result.json["outputs"] == {
        "all": [[85, "none", None, "Order A of 3", 42], [["B", 49]], [85, 49]],
        "pairs": [4, 5],
        "nested": 6,
    }


ROWS = "\nsteps:\n  - {id: rows, set: [{n: 1, team: web}]}\n"
WRONG = {
    "a: ${{ b + 1 }}\n  b: ${{ a }}": (None, 3, "'a' cannot use itself: a -> b -> a"),
    "f: ${{ n => f(n - 1) }}": ("f(1)", 2, "'f' cannot use itself"),
    "f: ${{ n => n + }}": ("f(1) + f(2)", 2, "expected a value, found '}}'"),
    "f: ${{ n => n + item }}": ("f(1) + f(2)", 2, "unknown name 'item'"),
    "f: ${{ steps.rows.output[0].m }}": ("f + f", 2, "steps.rows.output[0] has no field 'm'"),
    "f: ${{ steps.row.output }}": (None, 2, "unknown step 'row'"),
    "f: ${{ r => r.tem }}": ("map(steps.rows.output, f)", 5, "in f: r has no field 'tem'"),
    "f: ${{ n => n * 2 }}": ("f('1')", 5, "in f: '*' cannot take a string and an integer"),
    "f: ${{ (a, b) => a }}": ("f(1)", 5, "f takes 2 arguments, not 1"),
    "f: ${{ a => a }}": ("f", 5, "'f' is a function, not a value"),
    "f: a => a": ("f(1)", 5, "'f' is a value, not a function"),
    "f: Dear ${{ a => a }}": (None, 2, "a function cannot have text around it"),
    "f: ${{ steps.use.output }}": ("f", 5, "in f: step 'use' cannot refer to itself"),
    "item: 1": (None, 2, "'item' already has a meaning in expressions"),
    "my-rate: 1": (None, 2, "'my-rate' cannot be the name of a definition"),
    "zone: Europe/Berln": ("date_trunc(run.started, 'day', zone)", 5, "there is no time zone"),
}


@pytest.mark.parametrize("definition", WRONG)
def test_one_slip_gives_one_message_with_its_place(wf, definition):
    use, line, message = WRONG[definition]
    step = f'  - {{id: use, set: "${{{{ {use} }}}}"}}\n' if use else ""
    (error,) = errors(wf, f"define:\n  {definition}{ROWS}{step}")
    assert error[0] == line and error[1].startswith(message), error


def test_definitions_that_double_are_refused_quickly(wf):
    chain = "".join(f"  d{i + 1}: ${{{{ d{i} + d{i} }}}}\n" for i in range(40))
    (error,) = errors(wf, f"define:\n  d0: 1\n{chain}{ROWS}")
    assert "more than a million parts" in error[1]
    chain = "".join(f"  d{i}: ${{{{ d{i + 1} }}}}\n" for i in range(200))
    assert "64 deep" in errors(wf, f"define:\n{chain}  d200: 1{ROWS}")[0][1]


def test_a_skipped_step_is_needed_only_where_a_definition_comes_to_it(wf):
    result = wf.flow(
        """
        define:
          a: ${{ steps.a.output }}
          pick: ${{ first => if(first, a, 'b') }}
        steps:
          - {id: a, when: "${{ 1 > 2 }}", set: a}
          - {id: needs, set: "${{ a }}"}
          - {id: joins, set: "${{ a ?? 'b' }}"}
          - {id: tests, set: "${{ if(a != null, a, 'b') }}"}
          - {id: picks_a, set: "${{ pick(true) }}"}
          - {id: picks_b, set: "${{ pick(false) }}"}
          - {id: loops, set: "${{ map([1], n => if(n > 0, a, 'b')) }}"}
        """,
        "--json",
    )
    assert {name for name, status in result.statuses.items() if status == "succeeded"} == {
        "joins",
        "tests",
        "picks_b",
    }


@pytest.mark.parametrize(
    "path", ["named", "map([1], n => named)[0]", "same(find(paths, p => true))"]
)
def test_what_a_tool_gave_stays_untrusted(wf, path):
    (wf.outside / "far.txt").write_text("far")
    flow = f"""
        define:
          far: {wf.outside}/far.txt
          paths: ${{{{ [SOURCE] }}}}
          named: ${{{{ paths[0] }}}}
          same: ${{{{ x => x }}}}
        steps:
          - {{id: tool, tool: echo, with: {{value: "${{{{ far }}}}"}}}}
          - {{tool: file.read, with: {{path: "${{{{ {path} }}}}"}}}}
        """
    wf.flow(flow.replace("SOURCE", "far"))
    assert "outside" in wf.flow(flow.replace("SOURCE", "steps.tool.output.value"), code=1).stderr


TOOL = """
secrets: [TOKEN]
define:
  tag: old
  label: ${{ text => tag + ':' + text }}
  login: ${{ base64('me:' + secrets.TOKEN) }}
  unused: 1
tools:
  - name: note
    risk: read
    params: {text: string}
    env: {LINE: "${{ label(params.text) }}", LOGIN: "${{ login }}"}
    shell: echo "$LINE" >> ledger.txt; echo "$LOGIN" | tee login.txt
steps:
  - {id: note, tool: note, with: {text: a}}
  - {tool: ledger.read, with: {line: last}, needs: [note]}
"""
TOKEN = {"TOKEN": "k9Zq81LmXw55Tt02"}


def test_a_toolspec_is_known_by_the_definitions_that_it_uses(wf):
    wf.write("last.fail")
    wf.flow(TOOL, env=TOKEN, code=1)
    wf.edit("flow.yaml", "unused: 1", "unused: 2")
    wf("resume", "--edited", env=TOKEN, code=1)
    assert wf.ledger == ["old:a", "last", "last"]
    wf.edit("flow.yaml", "tag: old", "tag: new")
    wf("resume", "--edited", env=TOKEN, code=1)
    assert wf.ledger[3:] == ["new:a", "last"]


def test_a_secret_in_a_definition_goes_only_where_secrets_may(wf):
    shown = wf.flow(TOOL, "--json", env=TOKEN).stdout + wf("show", "r1", "--json").stdout
    assert wf.lines("login.txt") == ["bWU6azlacTgxTG1YdzU1VHQwMg=="]
    assert "azlacTgxTG1YdzU1" not in shown and "[secret]" in shown
    (error,) = errors(wf, TOOL.replace("{text: a}", '{text: "${{ login }}"}'))
    assert error[1] == "in login: a secret cannot be used here"


@pytest.mark.parametrize("use", ["plain", "settings.key", "login.value"])
def test_what_goes_to_a_password_through_a_definition_is_secret_from_the_start(wf, use):
    flow = f"""
        define:
          login: ${{{{ steps.login.output }}}}
          plain: ${{{{ login.value }}}}
          settings: {{run: "${{{{ run.id }}}}", key: "${{{{ plain }}}}"}}
        tools:
          - {{name: login, risk: read, returns: object, command: [cat, login.json]}}
          - {{name: use, risk: read, params: {{password: string}}, command: ["true"]}}
        steps:
          - {{id: login, tool: login}}
          - {{tool: use, with: {{password: "${{{{ {use} }}}}"}}}}
        """
    wf.write("login.json", {"value": TOKEN["TOKEN"]})
    wf.flow(flow)
    stored = b"".join(path.read_bytes() for path in wf.dir.glob(".wfrun/**/*") if path.is_file())
    assert b"login.json" in stored and TOKEN["TOKEN"].encode() not in stored


def test_a_constant_is_checked_as_a_literal_is(wf):
    flow = 'define: {n: 0}\nsteps: [{tool: file.list, with: {path: ., limit: "${{ n }}"}}]'
    (error,) = errors(wf, flow)
    assert error[0] == 2 and "limit" in error[1]


@pytest.mark.parametrize(
    ("line", "is_reached"),
    [
        ("first(map(rows, r => r.text))", True),
        ("text(find(rows, r => true))", True),
        ("first(keys(group_by(rows, text)))", True),
        ("join(map(zip(rows, rows), (a, b) => b.text))", True),
        ("join(map(rows, r => 'mine'))", False),
        ("string(count(rows, r => r.text == 'a'))", False),
    ],
)
def test_explain_follows_a_models_text_through_functions(wf, line, is_reached):
    flow = f"""
        allow: [ledger]
        define: {{rows: "${{{{ steps.ask.output }}}}", text: "${{{{ r => r.text }}}}"}}
        steps:
          - id: ask
            llm: Rows?
            returns: {{type: array, items: {{type: object}}}}
          - {{tool: ledger, with: {{line: "${{{{ {line} }}}}"}}}}
        """
    report = wf("explain", wf.workflow(flow), "--json", code=None).json
    (argument,) = report["tools"][0]["uses"][0]["args"]
    assert (argument["freedom"] == "free_text") == is_reached


def test_a_toolspec_cannot_reach_inputs_through_a_definition(wf):
    (error,) = errors(wf, TOOL.replace("tag: old", "tag: ${{ inputs.t }}") + "inputs: {t: string}")
    assert error[1] == "in label: a toolspec cannot read the workflow's inputs"


def test_a_file_of_toolspecs_has_its_own_definitions(wf):
    wf.write(
        "tools.yaml",
        """
        define: {word: theirs}
        tools: [{name: say, risk: read, command: [echo, "${{ word }}"]}]
        """,
    )
    flow = """
        import: [tools.yaml]
        define: {word: ours}
        steps: [{id: say, tool: say}]
        outputs: {both: "${{ [word, steps.say.output] }}"}
        """
    assert wf.flow(flow, "--json").json["outputs"] == {"both": ["ours", "theirs"]}


def test_a_command_step_is_known_by_the_definitions_that_it_uses(wf):
    flow = """
        define: {tag: old, word: "${{ n => tag + string(n) }}"}
        steps:
          - id: note
            risk: read
            command: [sh, -c, 'echo "$0" >> ledger.txt', "${{ join(map([1], word)) }}"]
          - {tool: ledger.read, with: {line: last}, needs: [note]}
        """
    wf.write("last.fail")
    wf.flow(flow, code=1)
    wf("resume", "--edited", code=1)
    wf.edit("flow.yaml", "tag: old", "tag: new")
    wf("resume", "--edited", code=1)
    assert wf.ledger == ["old1", "last", "last", "new1", "last"]


def test_an_interrupt_ends_a_long_expression(wf):
    flow = wf.workflow("""
        steps:
          - {id: first, tool: ledger.read, with: {line: begun}}
          - id: long
            needs: [first]
            set: ${{ count(range(99999), a => any(range(99999), b => a + b < 0)) }}
    """)
    process = wf.start(flow)
    wf.wait_until(lambda: "first" in process.stderr and "Done" in process.stderr)
    time.sleep(0.1)
    process.signal(signal.SIGINT)
    process.wait(130)
    report = wf.show()
    assert report["status"] == "interrupted"
    assert "failed" not in [step["status"] for step in report["steps"]]
