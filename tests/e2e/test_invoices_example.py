"""examples/invoices.yaml under a server, against PostgreSQL and a stand-in for the bank."""

import shutil
from datetime import date, timedelta

import pytest
from documents import pdf, placed
from places import ROOT
from servers import Response

PAID, SOONER, DUE = (str(date.today() + timedelta(days)) for days in (6, 7, 14))
ROWS = [
    ("Example Paper Mill", ""),
    (f"Invoice 2026-118, payable by {DUE}", ""),
    ("Copy paper, 40 reams", "159.60"),
    ("Delivery", "12.10"),
    ("VAT 19%", "32.62"),
    ("Total EUR", "204.32"),
]
LINES = [{"text": text, "amount": float(amount)} for text, amount in ROWS[2:5]]
READ = {
    "supplier": "Example Paper Mill",
    "number": "2026-118",
    "due": DUE,
    "currency": "EUR",
    "total": 204.32,
}


def invoice(top=700):
    cells = [((50, top - 20 * i, a), (400, top - 20 * i, b)) for i, (a, b) in enumerate(ROWS)]
    return pdf(placed(*(cell for row in cells for cell in row)))


@pytest.fixture
def orders(wf, api, pg, service):
    """What the bank has been told to pay."""
    shutil.copy(ROOT / "examples/invoices.yaml", wf.dir / "flows")
    pg.run("""
        CREATE TABLE invoices(supplier text, number text, due date, currency text,
                              total numeric(10, 2), paid date)
    """)
    taken = []

    def bank(sent):
        if sent.headers["authorization"] != "Bearer bank-token-1":
            return Response(status=401)
        taken.append(sent.json)
        return sent.json | {"id": f"P-{len(taken)}"}

    api.respond = bank
    wf.env |= {"BANK_URL": api.url, "BANK_TOKEN": "bank-token-1"}
    return taken


def restart(service):
    service.process.kill()
    return service.start()


def waiting_for(wf, client, run, kind):
    def pending():
        report = client.get(f"/v1/runs/{run}", status=None).json
        assert report.get("status") != "failed", report
        return [each for each in report.get("pending", []) if each["kind"] == kind]

    wf.wait_until(pending)
    return pending()[0]


def test_an_invoice_is_paid_and_booked_once_through_kills(wf, service, model, pg, orders):
    model.script(READ | {"lines": LINES[:2]}, *[READ | {"lines": LINES}] * 2)
    client = service.start()
    wf.write(service.path("inbox/scan 1.pdf"), invoice())
    request = waiting_for(wf, client, "r1", "approval")
    assert request["about"].startswith("Pay 204.32 EUR to Example Paper Mill")
    assert "159.60" in str(model.requests[0].json)
    assert "The lines add up to 171.7, and the total is 204.32" in str(model.requests[1].json)

    client = restart(service)
    client.decide(request, "approve", status=400, args={"total": 1})
    client.decide(request, "approve", args={"due": SOONER})
    waiting_for(wf, client, "r1", "event")
    assert orders == [READ | {"due": SOONER}] and not pg.rows("SELECT * FROM invoices")

    # The same invoice, scanned again while the server is down.
    service.process.kill()
    wf.write(service.path("inbox/scan 2.PDF"), invoice(top=690))
    client = service.start()
    wf.wait_until(lambda: len(model.requests) == 3)
    event = {"name": "payment.confirmed", "key": "P-1", "value": {"paid": PAID}}
    client.post("/v1/events", event)
    wf.wait_until(lambda: pg.rows("SELECT * FROM invoices"))
    client = restart(service)
    for run in ("r1", "r2"):
        assert client.settled(run)["outputs"] == {"payment": "P-1"}
    assert pg.rows("SELECT * FROM invoices") == [READ | {"due": SOONER, "paid": PAID}]
    assert len(orders) == 1 and len(client.pages("runs")) == 2
