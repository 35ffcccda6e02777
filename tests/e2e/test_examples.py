"""Each example does what its opening comment says."""

import json
import shutil
import subprocess
import sys
from urllib.request import ProxyHandler, build_opener

import pytest
from manual import blocks
from places import ROOT
from servers import Call


@pytest.fixture(autouse=True)
def examples(wf):
    shutil.copytree(ROOT / "examples", wf.dir / "examples")


def errors_in(wf, name):
    return sum(" ERROR " in line for line in wf.lines(f"examples/data/{name}"))


def tickets(wf):
    return [line.split("\t")[:4] for line in wf.lines("tickets.tsv")]


def test_every_example_passes_check_without_a_warning(wf):
    files = sorted(wf.dir.glob("examples/*.yaml"))
    assert wf("check", "--json", "--start-servers", *files).json["diagnostics"] == []


def test_triage_runs_on_its_fallbacks_and_waits_before_it_files(wf):
    errors = errors_in(wf, "shop.log")
    assert wf("examples/triage.yaml", code=3).stderr.count("Fallback") == 2
    assert tickets(wf) == []
    wf("approve", "r1.1")
    outputs = wf("resume").json
    assert (outputs["ticket"], outputs["levels"]["ERROR"]) == ("T-1", errors)
    assert tickets(wf) == [["T-1", "infra", str(errors), f"{errors} errors in the log need triage"]]


def test_triage_files_what_the_model_chose(wf, model):
    model.script("ticket", {"title": "- Database timeouts", "team": "db"}, "ignore")
    wf("examples/triage.yaml", "--allow", "ticket.create")
    assert wf("examples/triage.yaml", "log=examples/data/mailer.log").json["ticket"] is None
    assert tickets(wf) == [["T-1", "db", str(errors_in(wf, "shop.log")), "- Database timeouts"]]


def test_the_ticket_script_answers_its_probe(wf):
    def script(key, *args):
        env = {**wf.env, "WFRUN_IDEMPOTENCY_KEY": key}
        done = subprocess.run(
            ["examples/file-ticket", *args], cwd=wf.dir, env=env, stdout=subprocess.PIPE
        )
        return done.returncode, done.stdout

    assert script("k1", "--probe") == (10, b"")
    assert script("k1", "--team=db", "--errors=1", "--", "Title") == (0, b"T-1\n")
    assert script("k1", "--probe") == (0, b"T-1\n")
    assert script("k2", "--probe") == (10, b"")


@pytest.fixture
def refunded(wf):
    """Starts the pretend shop; gives a function that lists the cents of its refunds."""
    argv = [sys.executable, ROOT / "examples/shop-api"]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, text=True) as shop:
        url = wf.env["SHOP_URL"] = shop.stdout.readline().strip()
        fetch = build_opener(ProxyHandler({})).open
        yield lambda: sorted(refund["cents"] for refund in json.load(fetch(f"{url}/refunds")))
        shop.kill()


def test_the_page_on_apis_refunds_the_small_claims(wf, refunded):
    [block] = [block for block in blocks(ROOT / "docs/apis.md") if block.language == "yaml"]
    wf.write("examples/small-refunds.yaml", block.text)
    assert (
        len(wf("examples/small-refunds.yaml", env={"SHOP_TOKEN": "anything"}).json["refunds"]) == 6
    )
    assert refunded() == [450, 799, 1299, 1850, 3500, 5000]


def test_refunds_pays_the_small_claims_asks_about_the_large_and_rolls_back(wf, refunded):
    [request] = wf("examples/refunds.yaml", "--json", code=3).json["pending"]
    assert request["args"] == {"order": "A-1050", "cents": 24900}
    assert refunded() == [450, 799, 1299, 1850, 3500, 5000]
    wf("approve", request["id"])
    assert wf("resume").json == {"pages": 3, "refunded": 7, "cents": sum(refunded())}
    wf("rollback", "r1", "--allow", "shop.cancel_refund")
    assert refunded() == []


def test_draft_is_revised_with_the_judges_advice(wf, model):
    good = {"score": 5, "advice": "None."}
    model.script("Take a voucher.", "Sorry.", {"score": 2, "advice": "Name the kettle."})
    model.script("Sorry about the kettle.", good)
    outputs = wf("examples/draft.yaml").json
    assert outputs == {"reply": "Sorry about the kettle.", "review": good, "rounds": 2}
    assert "Promise no" in model.requests[1].text and "Name the kettle." in model.requests[3].text


def test_draft_runs_without_a_model(wf):
    assert wf("examples/draft.yaml").json["rounds"] == 1


def test_nightly_writes_its_digest_once_and_always_cleans_up(wf):
    command = ["examples/nightly.yaml", "--allow", "file.delete"]
    result = wf(*command, "--id", "monday")
    assert result.json["errors"] == errors_in(wf, "shop.log") + errors_in(wf, "mailer.log")
    assert "of shop.log is errors" in result.stderr and "shop.log" in wf.read("nightly/digest.md")
    wf(*command, "--id", "monday")
    assert "no logs" in wf(*command, "--id", "tuesday", "logs=nightly", code=1).stderr
    assert wf.lines("nightly/history.txt") == ["monday succeeded", "tuesday failed"]
    assert not wf.exists("nightly/in-progress")


def test_route_runs_the_tool_that_the_model_picks_or_else_its_fallback(wf, model):
    model.script({"tool": "sales.count"}, {"channel": "Web"})
    sales = sum(",Web," in line for line in wf.lines("examples/data/sales.csv"))
    assert wf("examples/route.yaml").json == {"tool": "sales.count", "count": sales}
    alone = wf("examples/route.yaml", env={"WFRUN_MODEL": None})
    assert alone.json == {"tool": "log.count", "count": errors_in(wf, "shop.log")}


def test_agent_charts_the_log_and_waits_before_it_files(wf, model):
    ticket = {"title": "Timeouts", "team": "db", "errors": {"$from": "c1_0.output.errors"}}
    chart = Call("chart.render", {"rows": {"$from": "c1_0.output.trend"}})
    model.script(Call("log.analyze"), [chart, Call("ticket.create", ticket)], "Filed T-1.")
    wf("examples/agent.yaml", "--out", "out", code=3)
    wf("approve", "r1.1")
    assert wf("resume").json == {"answer": "Filed T-1.", "files": [str(wf.dir / "out/chart.svg")]}
    assert tickets(wf) == [["T-1", "db", str(errors_in(wf, "shop.log")), "Timeouts"]]


def test_restock_holds_the_model_to_its_guard_and_waits_before_it_orders(wf, model):
    model.script({"item": "teapot", "count": 500}, {"item": "teapot", "count": 20})
    wf("examples/restock.yaml", code=3)
    assert not wf.exists("orders.tsv")
    wf("approve", "r1.1")
    assert wf("resume").json == {"receipt": "Ordered 20 x teapot"}
    assert wf.lines("orders.tsv") == ["teapot\t20"]


def test_triage_says_what_to_do_with_a_log_that_has_no_levels(wf):
    log = wf.write("auth.log", "Mar 13 10:00:11 host sshd[3]: Failed password for root\n" * 5)
    failed = wf(str(ROOT / "examples" / "triage.yaml"), f"log={log}", code=1)
    assert "Give log.analyze a `pattern` or `level_names`" in failed.stderr
