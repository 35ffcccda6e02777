"""The shipped sales-report skill."""

import csv
import json
from decimal import Decimal

import pytest
from places import ROOT, public_data

SAMPLE = ROOT / "examples" / "data" / "sales.csv"
SMALL = "booked,shipped,net,gross\n2024-01-08,2024-02-05,10.5,20\n2024-01-16,2024-02-06,30,40\n"


def report_of(wf, outputs):
    return wf.read(outputs["report"])


@pytest.mark.parametrize("dedupe", [False, True])
def test_the_sample_with_no_model(wf, dedupe):
    with open(SAMPLE, newline="") as file:
        written = [tuple(row) for row in list(csv.reader(file))[1:]]
    rows = set(written) if dedupe else written
    total, revenue = (
        sum(int(r[5]) * Decimal(r[6][1:] or 0) for r in each) for each in (written, rows)
    )
    outputs = wf("sales-report", f"file={SAMPLE}", *["dedupe=true"] * dedupe).json
    assert Decimal(str(outputs["revenue"])) == revenue
    assert (outputs["orders"], outputs["rows_out"]) == (len({row[0] for row in rows}), len(rows))
    assert outputs["unusual_weeks"] == ["2026-W12"]
    report = report_of(wf, outputs)
    assert (
        f"${revenue:,}" in report
        and f"${total:,}" in report
        and "without a language model" in report
    )
    assert ("Duplicates, left out" if dedupe else "dedupe=true gives") in report
    assert len(wf.lines(outputs["cleaned"])) == len(rows) + 1


@pytest.mark.parametrize("name", ["online_retail_sample.csv", "sales_data_sample.csv"])
def test_real_exports(wf, name):
    want = json.loads(public_data("sales/expected.json").read_text())[name]
    file = public_data(f"sales/{name}")
    outputs = wf(
        "sales-report", f"file={file}", f"encoding={want['encoding']}", "cancelled=keep"
    ).json
    assert (Decimal(str(outputs["revenue"])), outputs["rows_out"]) == (
        Decimal(want["sum"]),
        want["rows"],
    )
    report = report_of(wf, outputs)
    assert all(f"{Decimal(week['sum']):,.2f}" in report for week in want["weeks"].values())


def test_a_person_picks_the_columns_and_the_model_may_not_invent_figures(wf, model):
    wf.write("t.csv", SMALL)
    text = "Revenue came to 60.00 across the period, from 2 orders."
    model.script(
        "Revenue came to 60.00 across the period, up 17% on last year.",
        text,
    )
    answer(wf, wf("sales-report", "file=t.csv", "--json", code=3), "gross")
    answer(wf, wf("resume", "--json", code=3), "shipped")
    outputs = wf("resume").json
    assert outputs["columns"] == {"date": "shipped", "amount": "gross", "order": "none"}
    assert "17" in model.requests[1].messages[-1]["content"]
    assert (outputs["revenue"], outputs["weeks"], outputs["summary"]) == (60, 1, text)
    assert "A language model wrote" in report_of(wf, outputs)


def test_an_overview_with_made_up_units_gives_way_to_the_computed_one(wf, model):
    wf.write("t.csv", "date,amount\n2024-01-08,60\n")
    wrong = ["60.00 million", "$60.00", "60.00 USD"]
    model.script(*(f"Revenue was {amount} over the whole of the period." for amount in wrong))
    outputs = wf("sales-report", "file=t.csv").json
    assert len(model.requests) == 3 and outputs["summary"].startswith("From 2024-01-08")
    assert "without a language model" in report_of(wf, outputs)


def test_a_name_from_the_file_is_no_markdown(wf):
    name = "*A* [pay here](https://example.com/) \\[b] `c`"
    wf.write("t.csv", f"date,shop,amount\n2024-01-08,{name},60\n2024-01-09,web,5\n")
    report = report_of(wf, wf("sales-report", "file=t.csv", "by=shop").json)
    assert f"{name} brought in the most" in report and "<a " not in report


def test_it_asks_for_an_ambiguous_date_order(wf):
    wf.write("t.csv", "date,amount\n01/02/2024,5\n02/02/2024,7\n")
    [question] = wf("sales-report", "file=t.csv", "--json", code=3).json["pending"]
    wf("answer", question["id"], "mdy")
    assert wf("resume").json["weeks"] == 5


def answer(wf, waiting, value):
    [question] = waiting.json["pending"]
    wf("answer", question["id"], value)


def test_each_question_has_the_figures_that_the_answers_before_it_leave(wf):
    rows = ["1,2024-01-08,paid,5,EUR"] * 2 + ["2,2024-01-09,cancelled,70,EUR", "3,,paid,100,EUR"]
    wf.write(
        "t.csv", "\n".join(["order,date,status,amount,in", *rows, "4,2024-01-10,paid,900,JPY"])
    )
    waiting = wf("sales-report", "file=t.csv", "--json", code=3)
    for figures, value in [("180 110", "drop"), ("110 105", "true"), ("105 5", "keep")]:
        assert all(f"EUR {figure}.00" in waiting.stdout for figure in figures.split())
        answer(wf, waiting, value)
        waiting = wf("resume", "--json", code=3)
    answer(wf, waiting, "EUR")
    outputs = wf("resume").json
    assert [line["amount"] for line in outputs["reconciliation"]] == [180, -70, -5, 105]
    assert [each["revenue"] for each in outputs["currencies"]] == [105, 900]
    assert "EUR 100.00 of the revenue has no date" in report_of(wf, outputs)
    ahead = ["cancelled=drop", "dedupe=true", "undated=keep", "only_currency=eur"]
    assert wf("sales-report", "file=t.csv", *ahead).json["revenue"] == 105


def test_with_no_model_a_person_chooses_between_amounts(wf):
    wf.write("t.csv", SMALL)
    waiting = wf("sales-report", "file=t.csv", "date=booked", "--json", code=3)
    assert "net: revenue 40.50" in waiting.stdout and "gross: revenue 60.00" in waiting.stdout
    answer(wf, waiting, "gross")
    assert wf("resume").json["revenue"] == 60


def test_an_unreadable_row_is_a_line_of_the_reconciliation(wf):
    wf.write(
        "t.csv", "date,amount\n2024-01-08,5\n2024-01-09,1,200.00\n2024-01-10,7\n2024-01-11,9\n"
    )
    assert "line 3" in wf("sales-report", "file=t.csv", "--json", code=3).stdout
    assert "line 3" in wf("sales-report", "file=t.csv", "skip_unreadable=false", code=1).stderr
    lines = wf("sales-report", "file=t.csv", "skip_unreadable=true").json["reconciliation"]
    assert [(line["rows"], line["amount"]) for line in lines] == [(4, 21), (1, None), (3, 21)]


def test_it_asks_when_more_is_left_out_than_was_allowed(wf):
    wf.write("t.csv", "date,amount\n" + "2024-01-08,5\n" * 3 + "2024-01-09,7\n")
    waiting = wf(
        "sales-report", "file=t.csv", "dedupe=true", "max_dropped_pct=10", "--json", code=3
    )
    assert "of the rows were left out" in waiting.stdout
    wf("approve", waiting.json["pending"][0]["id"])
    assert wf("resume").json["revenue"] == 12


def test_a_table_without_dates_is_told_so(wf):
    wf.write("t.csv", "item,amount\ntea,5\n")
    assert "date=COLUMN" in wf("sales-report", "file=t.csv", code=1).stderr


def test_most_rows_may_lack_a_date(wf):
    wf.write("t.csv", "date,item,amount\n2024-01-08,a,5\n,b,7\n,c,11\n,d,19\n2024-01-09,e,2\n")
    outputs = wf("sales-report", "file=t.csv", "undated=keep").json
    assert (outputs["revenue"], outputs["orders"], outputs["weeks"]) == (44, 5, 1)
    assert "37.00 of the revenue has no date" in report_of(wf, outputs)
