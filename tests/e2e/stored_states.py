"""States that released versions wrote. Run this file to store one of today's format."""

import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from driver import Wfrun
from plans import call, plan, ref
from servers import Call, ModelServer

STATES = Path(__file__).with_name("states")
FOLDER = "{working folder}"

FLOW = """
allow: [ledger]
inputs: {id: integer}
steps:
  - {id: read, for_each: [a, a, b], tool: ledger.read, with: {line: "read ${{ item }}"}}
  - {id: mood, llm: "Mood of ${{ steps.read.output }}?", returns: {enum: [calm, wild]}}
  - id: sent
    tool: ledger
    fill: [line]
    prompt: Write a line.
    undo: {tool: ledger, with: {line: "unsend ${{ output }}"}}
  - {id: name, ask: "Your name?"}
  - {id: put, tool: ledger.put, with: {line: "${{ steps.name.output }} ${{ inputs.id }}"}}
finally:
  - {tool: ledger, with: {line: bye}}
outputs:
  all: ${{ [steps.read.output, steps.mood.output, steps.sent.output, steps.put.output] }}
"""
ID = 3544790567247868102

# Each step in which wfrun words a prompt itself.
PROMPTED_FLOW = """
allow: [ledger]
steps:
  - {id: mood, llm: "Mood?", returns: {enum: [calm, wild]}, check: [{judge: It is kind.}]}
  - {id: pick, route: Note the weather., tools: [ledger, echo]}
  - {id: work, agent: Refund the order., tools: [ledger, echo], memory: [shop]}
  - {id: job, plan: Keep the books., tools: [ledger, echo]}
  - {id: last, ask: "Is that all?"}
outputs:
  all: ${{ [steps.pick.output.output, steps.work.output.answer, steps.job.output.answer] }}
"""


# Runs that stopped in the middle of a step, by their ids.
MIDWAY_FLOWS = {
    "fill": "steps: [{id: a, tool: ledger, fill: [line], prompt: Write a line.}]",
    "agent": """
        allow: [ledger]
        steps: [{id: a, agent: Refund and say so., tools: [ledger, ledger.put]}]
    """,
    "loop": """
        allow: [ledger]
        steps:
          - for_each: [a, b, c]
            max_parallel: 1
            steps:
              - {id: word, llm: "Spell ${{ item }}."}
              - {tool: ledger, with: {line: "${{ steps.word.output }}"}}
    """,
    "long": """
        models: {small: {model: openai/scripted, context_tokens: 1200}}
        steps: [{id: a, agent: Read on., tools: [echo, ledger], model: small}]
    """,
    "retried": """
        steps:
          - id: group
            retry: {max_attempts: 2, backoff: 1ms}
            steps: [{llm: Guess., returns: integer}]
            check: [{that: "${{ output > 1 }}"}]
          - id: spent
            tool: ledger.read
            fill: {line: {enum: [x, y]}}
            fallback: {line: x}
            max_repairs: 0
          - {id: last, ask: Well}
        outputs: {all: "${{ [steps.group.output, steps.spent.output] }}"}
    """,
    "offline": """
        steps:
          - {id: spare, tool: ledger.read, fill: [line], fallback: {line: spare}}
          - {id: last, ask: Well}
        outputs: {all: "${{ steps.spare.output }}"}
    """,
}


# Plans that were built on the results of earlier ones.
PLANNED_FLOW = """
allow: [ledger]
steps:
  - {id: job, plan: Keep the books., tools: [ledger]}
  - {id: last, ask: Well}
"""

# 0.1 took a `retry` on `ask`, and later versions refuse it. Only its state is stored.
REFUSED_FLOW = PROMPTED_FLOW.replace(
    '"Is that all?"', '"Is that all?", retry: {max_attempts: 2}'
).replace(
    "  - {id: last",
    """  - {id: plain, llm: "Sum up. Be brief.", system: Be kind.}
  - id: sent
    tool: ledger
    fill: [line]
    prompt: Write a line.
    undo: {tool: ledger, with: {line: "unsend ${{ output }}"}}
  - {id: last""",
)

# What outlives a run, and what a run can wait for.
STANDING_FLOW = """
inputs: {customer: string, message: string}
allow: [ledger]
state: {count: {type: integer, default: 0}}
save: {count: "${{ state.count + 1 }}"}
rules: [{tool: ledger, require: "${{ len(calls('ledger')) < 3 }}"}]
steps:
  - {id: talk, llm: "${{ inputs.message }}", conversation: "${{ inputs.customer }}"}
  - {id: greet, tool: ledger, with: {line: welcome}, once: "${{ inputs.customer }}"}
  - {id: note, tool: ledger, with: {line: draft}, approval: {edit: [line]}}
  - {id: paid, wait: {event: paid, key: "${{ inputs.customer }}"}, timeout: 36500d}
outputs: {all: "${{ [state.count, steps.greet.output, steps.note.output, steps.paid.output] }}"}
"""


def restore(wf, dump):
    (wf.dir / ".wfrun").mkdir()
    with closing(sqlite3.connect(wf.dir / ".wfrun/state.db")) as db:
        db.executescript(dump.read_text().replace(FOLDER, str(wf.dir)))


def make_runs(wf, model):
    flow = (wf.workflow(FLOW), f"id={ID}")
    for name in ("succeeded", "waiting"):
        model.script("calm", {"line": "hello"})
        wf(*flow, "--id", name, code=3)
        wf("answer", f"{name}.1", "Ann")
        wf("resume", name, code=3)
    wf("approve", "succeeded.2")
    wf("resume", "succeeded")
    model.script("calm", {"line": "hello"})
    wf.crash_at("hello", *flow, "--id", "killed")
    wf("memory", "add", "Refunds need an order number", "--tag", "shop")


def make_prompted_run(wf, model, flow=PROMPTED_FLOW, *more_replies):
    wf("memory", "add", "Refunds need an order number", "--tag", "shop")
    model.script("odd", "calm", {"reason": "It is.", "pass": True})
    model.script({"tool": "ledger"}, {"line": "rain"})
    long = Call("echo", {"value": [i / 8 for i in range(300)]})
    model.script([long, Call("echo", {"vale": 1}), Call("absent")])
    model.script(Call("ledger", {"line": "refund"}), "Refunded.", {"lessons": []})
    steps = call("a", "echo", value=["book"]), call("b", "ledger", line=ref("a.output.value[0]"))
    model.script(plan(call("a", "absent")), plan(*steps), "Booked.")
    model.script(*more_replies)
    wf(wf.workflow(flow), "--id", "prompted", code=3)


def make_refused_run(wf, model):
    make_prompted_run(wf, model, REFUSED_FLOW, "Fine.", {"line": "hello"})


def make_midway_runs(wf, model):
    def flow(name):
        return wf.workflow(MIDWAY_FLOWS[name], f"{name}.yaml"), "--id", name

    model.script({"line": "filled"})
    wf(*flow("fill"), code=3)
    model.script(Call("ledger", {"line": "refund"}), Call("ledger.put", {"line": "tell"}))
    wf(*flow("agent"), code=3)
    model.script("A", "B")
    wf.crash_at("B", *flow("loop"))
    turns = iter([*(Call("echo", {"value": f"{n} " * 200}) for n in range(6)), None])
    notes = {"story": "Half is read.", "problems": [], "todo": [], "risks": []}
    model.respond = lambda r: (
        (next(turns) or Call("ledger", {"line": "read"})) if r.tools else notes
    )
    wf(*flow("long"), code=3)
    assert any("Half is read." in request.text for request in model.requests)
    model.script(1, 2, {"line": "z"})
    wf(*flow("retried"), "--jobs", "1", code=3)
    wf(*flow("offline"), env={"WFRUN_MODEL": None}, code=3)


def make_planned_run(wf, model):
    wf.write("bad.fail")
    model.script(plan(call("a", "ledger", line="a"), call("b", "ledger", line="bad")))
    model.script(plan(call("c", "ledger", line="c"), {"id": "s", "stage": "The rest"}))
    model.script(plan(call("d", "ledger", line="d")), "Booked.")
    wf(wf.workflow(PLANNED_FLOW), "--id", "planned", code=3)


def make_standing_runs(wf, model):
    """The first has ended. The second has an edited approval and an event that it has not seen."""
    flow = wf.workflow(STANDING_FLOW), "customer=acme"
    for name in ("first", "second"):
        model.script(f"Noted {name}.")
        wf(*flow, f"message=My {name} message", "--id", name, code=3)
        wf("approve", f"{name}.1", f"line={name} edit")
        wf("signal", "paid", "acme", f'"{name} payment"')
        if name == "first":
            wf("resume", name)


def store(make, folder):
    with tempfile.TemporaryDirectory() as root, ModelServer() as model:
        wf = Wfrun(Path(root))
        wf.env.update(model.env)
        make(wf, model)
        wf.close()
        with closing(sqlite3.connect(wf.dir / ".wfrun/state.db")) as db:
            names = ("application_id", "user_version")
            stamps = {name: db.execute(f"PRAGMA {name}").fetchone()[0] for name in names}
            lines = [f"PRAGMA {name} = {value};" for name, value in stamps.items()]
            lines += dump(db)
    path = folder / f"{stamps['user_version']}.sql"
    if not path.exists():  # a released one never changes
        folder.mkdir(exist_ok=True)
        path.write_text("\n".join(lines).replace(str(wf.dir), FOLDER) + "\n")


def dump(db):
    """A virtual table makes the tables behind it, so those only get their rows replaced."""
    kinds = {row[1]: row[2] for row in db.execute("PRAGMA table_list")}
    entries = db.execute("SELECT name, type, sql FROM sqlite_master WHERE sql NOT NULL").fetchall()
    made = [entry for entry in entries if kinds.get(entry[0]) != "shadow"]
    for name, kind, sql in made:
        if kind != "trigger" and name != "sqlite_sequence":
            yield f"{sql};"
    for name, kind, _ in entries:
        if kind == "table" and kinds[name] != "virtual":
            columns = [f'quote("{row[1]}")' for row in db.execute(f"PRAGMA table_info({name})")]
            yield f"DELETE FROM {name};"
            for row in db.execute(f"SELECT {', '.join(columns)} FROM {name}"):
                yield f"INSERT INTO {name} VALUES ({', '.join(row)});"
    yield from (f"{sql};" for _, kind, sql in made if kind == "trigger")


if __name__ == "__main__":
    store(make_runs, STATES)
    store(make_prompted_run, STATES / "prompted")
    store(make_midway_runs, STATES / "midway")
    store(make_planned_run, STATES / "planned")
    store(make_standing_runs, STATES / "standing")
