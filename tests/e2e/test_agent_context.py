"""Long tasks: compaction, and the size of the state."""

import json
import re
import sqlite3
from contextlib import closing

import pytest
from places import SANITIZED
from servers import Call, completion, error

WINDOW = 2000
PAGES = 120
FLOW = f"""
models: {{small: {{model: openai/scripted, context_tokens: {WINDOW}}}}}
tools:
  - name: page
    risk: read
    params: {{number: {{type: integer}}}}
    shell: |
      echo "$PARAM_number" >> pages.txt
      echo "page $PARAM_number is worth $((PARAM_number * 7)). $(seq -s ' filler ' 70)"
steps:
  - id: work
    agent: Add up what the pages are worth.
    tools: [page, ledger.read]
    model: small
    max_steps: 500
outputs: {{answer: "${{{{ steps.work.output.answer }}}}"}}
"""


class Reader:
    """A model that knows only what its request says, behind a server that is strict about the
    window and about each call having its result."""

    def __init__(self, window=WINDOW, pages=PAGES):
        self.window, self.pages, self.refused = window, pages, []

    def __call__(self, request):
        asked = [c["id"] for m in request.messages for c in m.get("tool_calls", [])]
        answered = [m["tool_call_id"] for m in request.messages if m["role"] == "tool"]
        if asked != answered:
            self.refused.append("unpaired")
            return error(400, "each tool call needs its result")
        if len(request.body) / 4 > self.window:
            self.refused.append("long")
            return error(400, "too long", "context_length_exceeded")
        noted = re.search(r"pages 1 to (\d+) come to (\d+)", request.text)
        last, total = map(int, noted.groups()) if noted else (0, 0)
        worth = dict(re.findall(r"page (\d+) is worth (\d+)\.", request.text))
        while str(last + 1) in worth:
            last += 1
            total += int(worth[str(last)])
        if not request.tools:
            story = f"pages 1 to {last} come to {total}"
            return {"story": story, "problems": [], "todo": ["the rest"], "risks": ["typos"]}
        return str(total) if last == self.pages else Call("page", {"number": last + 1})


def test_a_task_ten_times_the_window_finishes(wf, model):
    model.respond = reader = Reader()
    result = wf.flow(FLOW, "--id", "r1")
    assert result.json == {"answer": str(7 * PAGES * (PAGES + 1) // 2)}
    assert (reader.refused, len(wf.lines("pages.txt"))) == ([], PAGES)
    seen = {m["content"] for r in model.requests for m in r.messages if m["role"] == "tool"}
    assert PAGES * min(map(len, seen)) / 4 > 10 * WINDOW
    assert "Compacted" in result.stderr
    fresh = [r for r in model.requests[1:] if r.tools and len(r.messages) == 2]
    assert fresh and all(
        part in request.text
        for request in fresh
        for part in ("Add up what", "The story so far", "To do:\n- the rest", "Risks:\n- typos")
    )


def test_a_window_smaller_than_configured_is_learnt(wf, model):
    model.respond = reader = Reader(window=1100, pages=30)
    assert wf.flow(FLOW).json == {"answer": str(7 * 465)}
    assert 1 <= len(reader.refused) <= 2 and "unpaired" not in reader.refused


@pytest.mark.parametrize("moment", ["while it takes notes", "just after"])
def test_a_crash_in_a_compaction(wf, model, moment):
    reader, stalled = Reader(pages=14), []

    def stall_once(request):
        notes = [r for r in model.requests if not r.tools]
        if notes and not stalled and bool(request.tools) == (moment == "just after"):
            stalled.append(request)
            return completion("never seen", delay=60)
        return reader(request)

    model.respond = stall_once
    process = wf.start(wf.workflow(FLOW), "--id", "r1")
    wf.wait_until(lambda: stalled)
    process.kill()
    asked = len(model.requests)
    assert wf("resume", "r1").json == {"answer": str(7 * 105)}
    assert model.requests[asked].body == stalled[0].body
    assert (reader.refused, len(wf.lines("pages.txt"))) == ([], 14)


def test_a_fresh_conversation_has_two_errors_and_all_that_is_open(wf, model):
    for name in "abcd":
        wf.write(f"{name}.fail")
    model.script(*(Call("ledger.read", {"line": name}) for name in "abcd"), completion(""))
    wf.flow(FLOW.replace("max_steps: 500", "must_call: [page]"), code=1)
    fresh = model.requests[5].text
    assert fresh.count("told to fail") == 2
    assert "Open problems:\n- the last call of ledger.read failed" in fresh
    assert "To do:\n- call page" in fresh


def test_the_state_grows_with_the_turns_and_gc_gives_it_back(wf, model):
    flow = wf.workflow("""
        models: {large: {model: openai/scripted, context_tokens: 1000000}}
        steps: [{agent: count, tools: [echo], model: large, max_steps: 500}]
    """)

    def size(state):
        """Without the write-ahead log, whose length depends on when it was last emptied."""
        with closing(sqlite3.connect(wf.dir / state / "state.db")) as database:
            database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        return sum(path.stat().st_size for path in (wf.dir / state).rglob("*") if path.is_file())

    few, sizes = 50 if SANITIZED else 200, {}
    for turns in (0, few, 2 * few):
        model.script(*(Call("echo", {"value": f"{i} {'x' * 200}"}) for i in range(turns)), "done")
        wf(flow, "--state", f"state{turns}", "--quiet")
        sizes[turns] = size(f"state{turns}")
        assert len(json.loads(model.requests[-1].body)["messages"]) == 2 + 2 * turns
        model.requests.clear()
    empty = sizes[0]
    assert 1.5 < (sizes[2 * few] - empty) / (sizes[few] - empty) < 2.5, "its square would be 4"
    wf("gc", "--state", f"state{turns}", "--older-than", "0s")
    assert size(f"state{turns}") <= empty
