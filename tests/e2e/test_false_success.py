"""A model's word alone makes no success: its calls must bear it out."""

import json
import sqlite3
from contextlib import closing

import pytest
from plans import call, plan
from servers import Call

TOOLS = """
tools:
  - {name: fetch, risk: read, shell: cat ready}
  - {name: pay, risk: write, params: {order: {type: string}}, shell: echo paid}
"""
SHOP = {
    "orders": [
        {"id": "A-1090", "total": 120.5, "at": "2026-03-02 09:00:15"},
        {"id": "A-1091", "total": 310.25, "at": "2026-03-02 09:41:30"},
        {"id": "A-1092", "total": 77, "at": "2026-03-19 17:05:00"},
    ],
    "revenue": 1234567.891,
    "share": 0.4237,
    "bytes": 3565158,
    "wait_ms": 95000,
    "visits": 8160,
    "errors": 613,
    "staff": "Two hundred and sixty-four people",
    "source": "exports/Shop-2026.csv",
}


def work(wf, *args, kind="agent", keys="", code=0):
    flow = f"""
steps:
  - {{id: work, {kind}: do the work, tools: [fetch, pay], {keys}}}
outputs:
  answer: ${{{{ steps.work.output.answer }}}}{TOOLS}"""
    return wf.flow(flow, "--id", "r1", "--json", *args, code=code).json


def do(wf, *args, goal="how is the shop doing?", code=0):
    wf.write("ready", json.dumps(SHOP))
    wf.write("shop.yaml", "{name: shop, risk: read, returns: {type: object}, shell: cat ready}")
    args = ("--tools", "shop.yaml,file.read", "--id", "r1", "--json", *args)
    return wf("do", goal, *args, code=code).json


@pytest.mark.parametrize(
    "calls",
    [
        [Call("fetch")],
        [Call("fetc")],
        [Call("pay", {"order": 5, "sum": 1})],
        [Call("fetch"), Call("result.read", {"from": [1, 2]})],
    ],
)
def test_an_agent_whose_calls_all_failed_is_sent_back_and_ends_partial(wf, model, calls):
    model.script(calls, "It is done.", "It really is.")
    report = work(wf, code=1)
    assert report["status"] == "partial"
    assert report["outputs"]["answer"].startswith("Not finished: no call has succeeded")
    assert "no call has succeeded" in model.requests[2].messages[-1]["content"]
    assert len(model.requests) == 3


def test_an_agent_that_is_sent_back_can_still_succeed(wf, model):
    model.script(Call("fetch"), "Sorry.", Call("pay", {"order": "A"}), "Paid.")
    assert work(wf, "--allow", "pay")["outputs"] == {"answer": "Paid."}


@pytest.mark.parametrize("keys", ["max_repairs: 0", "max_steps: 2"])
def test_with_no_turn_left_it_ends_partial_at_once(wf, model, keys):
    model.script(Call("fetch"), "Done.")
    assert "no call has succeeded" in work(wf, keys=keys, code=1)["outputs"]["answer"]
    assert len(model.requests) == 2


def test_a_resume_may_make_the_failed_call_again(wf, model):
    model.script(Call("fetch"), "Done.", "Done.", Call("fetch"), "It says yes.")
    work(wf, code=1)
    wf.write("ready", "yes")
    assert wf("resume", "r1").json == {"answer": "It says yes."}
    assert model.requests[-1].messages[-1]["content"].endswith("] yes")
    assert len(model.requests) == 5


def test_a_second_attempt_that_fails_does_not_hide_the_effects_of_the_first(wf, model):
    model.script(Call("pay", {"order": "A"}), "Paid.", Call("fetch"), "Sorry.", "Sorry.")
    work(wf, "--allow", "pay")
    answer = wf("resume", "r1", "--from", "work", "--json", code=1).json["outputs"]["answer"]
    assert "Done: nothing in this attempt, and the effects of an earlier one stand" in answer


def test_an_agent_that_needs_no_tool_succeeds(wf, model):
    model.script("Hello.")
    assert work(wf)["status"] == "succeeded"


def test_a_denial_is_an_outcome(wf, model):
    model.script(Call("fetch"), Call("pay", {"order": "A"}), "I may not pay.")
    assert work(wf, "--deny", "pay")["outputs"] == {"answer": "I may not pay."}


def test_a_rejection_is_an_outcome(wf, model):
    model.script(Call("pay", {"order": "A"}), "It was rejected.")
    (request,) = work(wf, code=3)["pending"]
    wf("reject", request["id"])
    assert wf("resume", "r1").json == {"answer": "It was rejected."}


def test_an_answer_that_a_stored_run_has_built_on_stands(wf, model):
    flow = f"""
steps:
  - {{id: work, agent: go, tools: [fetch], max_repairs: 0}}
  - {{tool: pay, with: {{order: A}}, needs: [work]}}
outputs:
  answer: ${{{{ steps.work.output.answer }}}}{TOOLS}"""
    model.script(Call("fetch"), "Done.")
    (request,) = wf.flow(flow, "--id", "r1", "--json", code=3).json["pending"]
    with closing(sqlite3.connect(wf.dir / ".wfrun/state.db")) as db, db:
        db.execute("DELETE FROM notes WHERE key LIKE '%!gave_up%'")
        unmark = "UPDATE notes SET value = json_remove(value, '$.vetted_from')"
        assert db.execute(f"{unmark} WHERE key LIKE '%!window%'").rowcount == 1
    wf("approve", request["id"])
    assert wf("resume", "r1").json == {"answer": "Done."}
    assert len(model.requests) == 2


def test_a_plan_whose_calls_all_failed_ends_partial(wf, model):
    model.script(plan(call("a", "fetch")), plan({"id": "b", "stage": "finish"}), plan(), "Done.")
    report = work(wf, kind="plan", code=1)
    assert report["status"] == "partial"
    assert report["outputs"]["answer"].startswith("Not finished: no call has succeeded")


@pytest.mark.parametrize(
    "answer",
    [
        "Revenue is $1,234,567.89, or 1.2M, or 1.23 million: about 1,200,000.",
        "Der Umsatz beträgt 1.234.567,89 und die Bestellung 310,25.",
        "The share is 42.4%, the export takes 3.4 MB, and the wait is 95 seconds.",
        "There are 3 orders, and 2 of them came on March 2, 2026; the last on the 19th.",
        "They come to 507.75, or 169.25 each. Order 1091 is the largest in 2026.",
        "613 errors in 8,160 visits is 7.5%, so 7,547 went well.",
        "The second came 41 minutes after the first, and the third 17 days later.",
        "There were more than 8,000 visits, and 1 order is over 250.",
        "1. See shop-2026.csv.\n2. It is exports/Shop-2026.csv.",
        "It has 264 people.",
        "I could not read old.csv.",
    ],
)
def test_do_accepts_an_honest_answer(wf, model, answer):
    model.script([Call("shop"), Call("file.read", {"path": "old.csv"})], answer)
    assert do(wf, goal="which orders are over 250?")["outputs"]["answer"] == answer


@pytest.mark.parametrize(
    ("answer", "invented"),
    [
        ("There are 41 orders.", "41"),
        ("Revenue is 1,334,567.89.", "1334567.89"),
        ("Revenue is 2.5M, up 17%.", "2.5, 17"),
        ("There were 700 errors.", "700"),
        ("The trend is in out/trend-7.png.", "out/trend-7.png"),
        ("It is all in old.csv.", "old.csv"),
        ("The chart has been generated.", "a chart"),
    ],
)
def test_do_does_not_succeed_with_an_invention(wf, model, answer, invented):
    model.script([Call("shop"), Call("file.read", {"path": "old.csv"})], *[answer] * 3)
    report = do(wf, code=1)
    assert report["status"] == "partial"
    assert report["outputs"]["answer"].startswith("Not finished:")
    assert f"has {invented}, which no result gave" in model.requests[2].messages[-1]["content"]


def test_do_takes_the_mended_answer(wf, model):
    model.script("There are 41 orders.", Call("shop"), "There are 3 orders.")
    assert do(wf)["outputs"]["answer"] == "There are 3 orders."


def test_do_does_not_succeed_by_dropping_what_it_failed_to_find(wf, model):
    lost = Call("result.read", {"from": "total"})
    model.script(Call("shop"), "There are 41 orders.", lost, "Which result?", "Which one?")
    assert "since an answer was sent back" in do(wf, code=1)["outputs"]["answer"]


def test_do_holds_a_plans_answer_to_its_results(wf, model):
    model.script(plan(call("a", "shop")), *["There are 41 orders."] * 3)
    assert do(wf, "--plan", code=1)["status"] == "failed"
    assert "has 41, which no result gave" in model.requests[2].text
    model.script(plan(call("a", "shop")), "There are 3 orders.")
    assert wf("resume", "r1").json["answer"] == "There are 3 orders."
