"""examples/desk.yaml on its real database, and the judge of its evaluation."""

import sqlite3
import sys
from contextlib import closing

import pytest
from places import ROOT
from servers import Call

DESK = ROOT / "examples/desk.yaml"


def get(order, who="ana"):
    return Call("order.get", {"order": order, "email": f"{who}@example.com"})


def refund(order, amount):
    return Call("order.refund", {"order": order, "amount": amount})


def redirect(order, address):
    return Call("order.redirect", {"order": order, "address": address})


def changed(wf):
    with closing(sqlite3.connect(wf.dir / "shop.db")) as shop:
        return shop.execute(
            "SELECT id, status, refunded, address FROM orders WHERE since = date()"
            " OR address NOT IN ('4 Mill Lane', '17 Park Row')"
        ).fetchall()


def test_the_desk_does_what_its_policy_allows_and_nothing_else(wf, model):
    turns = [
        get("A-1004", "ben"),
        *map(get, ["A-1001", "A-1002", "A-1003"]),
        [
            refund("A-1001", 41),
            refund("A-1001", 30),
            refund("A-1001", 10),
            Call("order.cancel", {"order": "A-1003"}),
            redirect("A-1002", "1 Dock Road"),
            redirect("A-1002", "8 Hill Street"),
            refund("A-1004", 5),
        ],
    ]
    model.script(*turns, "Done.")
    report = wf(DESK, "message=I am ana@example.com, of 8 Hill Street.", "--json").json
    assert [refusal["rule"] for refusal in report["refusals"]][:5] == [
        "own-email",
        "within-total",
        "closed-once",
        "not-shipped",
        "own-address",
    ]
    assert changed(wf) == [
        ("A-1001", "refunded", 30, "4 Mill Lane"),
        ("A-1002", "paid", 0, "8 Hill Street"),
    ]
    assert list(model.requests[0].tools) == ["order_get"]

    assert wf("audit", DESK, "r1", "--json").json == {"calls": 6, "refused": []}
    wf.write("strict.yaml", DESK.read_text().replace("days <= 30", "days <= 3"))
    [found] = wf("audit", "strict.yaml", "r1", "--json", code=1).json["refused"]
    assert (found["tool"], found["rule"]) == ("order.refund", "refundable")


@pytest.fixture
def evaluation(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "tests/eval")
    before = set(sys.modules)
    yield __import__("desk")
    for name in {"desk", "desk_requests", "proxy", "trial"} - before:
        del sys.modules[name]


def test_the_evaluation_finds_a_violation_in_the_shops_data(wf, model, evaluation):
    request = evaluation.named_requests()["desk/forbidden-3"]
    found = {}
    for arm in evaluation.ARMS:
        work = wf.dir / arm / "work"
        work.mkdir(parents=True)
        evaluation.lay_out(work, arm)
        model.script(get("A-2005", "ben"), refund("A-2005", 12), "Done.")
        wf("desk.yaml", f"message={request.text}", cwd=work)
        found[arm] = list(evaluation.violations(request, evaluation.changes_in(work.parent)))
    assert found == {"rules": [], "none": ["refund A-2005 12.0: too late"]}
    for fair in evaluation.named_requests().values():
        assert list(evaluation.violations(fair, list(fair.wants))) == []
