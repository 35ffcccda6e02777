"""examples/reconcile.yaml, against PostgreSQL, an SMTP server, and an API whose tokens run out."""

import html
import re
import shutil
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from http_apis import OAuthApi, stored_bytes
from places import ROOT
from servers import Response
from test_email_send import MailServer
from test_triggers import deliveries, query

PAYMENTS = [
    {"order": "A-1", "amount": 0.1},
    {"order": "A-2", "amount": 100},
    {"order": "A-1", "amount": 0.2},
    {"order": "A-4", "amount": 19.9},
    {"order": "A-9", "amount": 5},
    {"order": "A-4", "amount": 19.9},
    {"order": "A-5", "amount": 7},
]
DIFFERENCES = [
    ["A-2", "Ruiz & <b>Söhne</b>", "1,120.50", "100.00"],
    ["A-3", "Okafor", "8.00", "0.00"],
    ["A-4", "Lee", "19.90", "39.80"],
]


def week_ago():
    today = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    return today - timedelta(days=7)


def page(sent):
    assert datetime.fromisoformat(sent.query["since"]) == week_ago()
    start = int(sent.query.get("cursor", 0))
    more = {"next": str(start + 2)} if start + 2 < len(PAYMENTS) else {}
    return {"data": PAYMENTS[start : start + 2], **more}


@pytest.fixture
def oauth(wf, api, pg):
    shutil.copy(ROOT / "examples/reconcile.yaml", wf.dir)
    pg.run(f"""
        CREATE TABLE orders(id text, customer text, total numeric(10, 2), placed timestamptz);
        INSERT INTO orders SELECT id, name, total, timestamptz '{week_ago()}' + after::interval
        FROM (VALUES ('A-0', 'Too early', 1, '-1 second'), ('A-1', 'Exact', 0.30, '0'),
                     ('A-2', 'Ruiz & <b>Söhne</b>', 1120.5, '24 hours'),
                     ('A-3', 'Okafor', 8, '48 hours'), ('A-4', 'Lee', 19.90, '72 hours'),
                     ('A-5', 'Exact', 7, '167:59:59'), ('A-9', 'Too late', 1, '168 hours'))
             AS written(id, name, total, after)
    """)
    served = OAuthApi(api, page, uses=2)
    wf.env |= {"PAY_URL": api.url, "PAY_SECRET": served.client[1]}
    return served


@pytest.fixture
def smtp(wf):
    server = MailServer()
    wf.env |= {"SMTP_URL": f"smtp://127.0.0.1:{server.port}", "SMTP_FROM": "bot@example.com"}
    yield server
    server.close()


def mailed_rows(server):
    text = server.message().get_body("html").get_content()
    assert "3 of 5 orders differ" in text and "<b>" not in text
    cells = [html.unescape(cell) for cell in re.findall(r"<td[^>]*>(.*?)</td>", text)]
    return [cells[at : at + 4] for at in range(0, len(cells), 4)]


def test_it_is_short_and_runs_no_program():
    text = (ROOT / "examples/reconcile.yaml").read_text()
    assert len(text.splitlines()) <= 60 and not re.search(r"\b(shell|command):", text)


def test_it_mails_the_differences_though_the_token_runs_out(wf, oauth, smtp):
    outputs = wf("reconcile.yaml", "to=books@example.com").json
    assert [list(row.values()) for row in outputs["differences"]] == DIFFERENCES
    assert mailed_rows(smtp) == DIFFERENCES
    assert smtp.envelopes[0].rcpt_tos == ["books@example.com"]
    assert (len(oauth.tokens), oauth.refused) == (2, 1)
    assert not any(text.encode() in stored_bytes(wf) for text in [*oauth.tokens, "0192837465"])


def test_after_a_kill_it_goes_on_at_the_page_that_was_missing(wf, oauth, smtp):
    cursors = []

    def stall_once(sent):
        cursors.append(sent.query.get("cursor"))
        return Response(delay=30) if len(cursors) == 3 else page(sent)

    oauth.serve = stall_once
    process = wf.start("reconcile.yaml", "to=books@example.com")
    wf.wait_until(lambda: len(cursors) == 3)
    process.kill()
    wf("resume")
    assert cursors == [None, "2", "4", "4", "6"]
    assert mailed_rows(smtp) == DIFFERENCES


def test_its_schedule_reports_and_only_a_report_moves_its_cursor(wf, oauth, smtp, service):
    shutil.copy(wf.dir / "reconcile.yaml", wf.dir / "flows")
    wf.env["REPORT_TO"] = "books@example.com"
    client = service.start()
    asked = []

    def fire(serve, status):
        """As if the server had been down for a week."""
        oauth.serve = lambda sent: asked.append(sent.query["since"]) or serve(sent)
        count = len(deliveries(client, ""))
        query(wf, "UPDATE triggers SET position = position - 7 * 86400000")
        client.post("/v1/events", {"name": "wake", "key": "1"}, status=None)
        wf.wait_until(lambda: len(deliveries(client, "")) > count)
        fired = deliveries(client, "")[0]
        due = datetime.fromisoformat(fired["delivery"]).astimezone(ZoneInfo("Europe/Berlin"))
        assert due.hour == 7 and due.weekday() < 5
        client.settled(fired["run"], status)
        return datetime.fromisoformat(asked[-1])

    assert fire(lambda sent: Response(status=400), "failed") == week_ago()
    assert fire(page, "succeeded") == week_ago()
    assert mailed_rows(smtp) == DIFFERENCES
    assert fire(lambda sent: {"data": []}, "succeeded") == week_ago() + timedelta(days=7)
