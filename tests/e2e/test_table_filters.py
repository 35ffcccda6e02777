"""Answering a question about a table in one call: `where`, the range, the summary and `values`."""

import random
from decimal import Decimal, localcontext

import pytest
from tool_calls import call, failure

SALES = """\
day,region,paid,units,amount,code
2026-01-05,North,cash,1,10.50,007
2026-01-20, north ,Card,2.0,1200,007
2026-02-03,South,CASH,2,-3.25,7
2026-03-01,Île,cash,5,$40,A1
2026-03-31 18:30:00,South,card,,7,A1
2025-03-09,East,,3,,A1
"""


@pytest.fixture
def sales(wf):
    wf.write("sales.csv", SALES)
    return {"path": "sales.csv", "value": "amount"}


@pytest.mark.parametrize(
    ("where", "count", "total"),
    [
        ({}, 6, 1254.25),
        ({"paid": " Cash"}, 3, 47.25),
        ({"Region": ["NORTH", "south"], "paid": "card"}, 2, 1207),
        ({"region": "i\u0302LE"}, 1, 40),
        ({"paid": ""}, 1, 0),
        ({"units": 2}, 2, 1196.75),
        ({"units": ["2.00", 5.0]}, 3, 1236.75),
        ({"amount": 40}, 1, 40),
        ({"code": "007"}, 2, 1210.5),
        ({"code": 7}, 1, -3.25),
        ({"day": "2026-03"}, 2, 47),
        ({"day": "2026-03-01"}, 1, 40),
        ({"day": "31 March 2026"}, 1, 7),
        ({"day": "2026-03-31 18:30"}, 1, 7),
        ({"day": 2025}, 1, 0),
        ({"day": ["2026-W02", "2026-02"]}, 2, 7.25),
        ({"day": "2026-q1"}, 5, 1254.25),
        ({"region": "East", "paid": "cash"}, 0, 0),
    ],
)
def test_where(wf, sales, where, count, total):
    got = call(wf, "data.aggregate", **sales, where=where)
    assert (got["totals"]["count"], got["totals"]["sum"]) == (count, total)
    assert len(got["rows"]) == min(count, 1)


@pytest.mark.parametrize(
    ("where", "words"),
    [
        ({"region": "Suoth"}, "did you mean 'South'? its values are 'South', 'East', 'North'"),
        ({"region": ["North", "West"]}, "no row has 'West' in column 'region'"),
        ({"region": "East", "paid": "cheque"}, "no row has 'cheque' in column 'paid'"),
        ({"units": "> 2"}, "no row has '> 2' in column 'units'"),
        ({"day": "March"}, "a month (YYYY-MM) or a year from 2025-03-09 to 2026-03-31"),
        ({"day": "03/01/2026"}, "may be day first or month first"),
        ({"payment": "cash"}, "there is no column 'payment'"),
    ],
)
def test_a_value_that_no_row_has_is_never_a_zero(wf, sales, where, words):
    assert words in failure(wf, "data.aggregate", **sales, where=where)


def test_unwanted_rows_still_show_how_a_column_is_written(wf):
    rows = ["a;01/02/2026;1.234"] * 40000 + ["b;02/25/2026;2,5"]
    wf.write("t.csv", "kind;day;amount\n" + "\n".join(rows) + "\n")
    ask = {"path": "t.csv", "value": "amount"}
    got = call(wf, "data.aggregate", **ask, date="day", where={"kind": "a"})
    assert [(row["period"], row["max"]) for row in got["rows"]] == [("2026-01", 1234)]
    assert call(wf, "data.aggregate", **ask, where={"day": "2026-01"})["totals"]["count"] == 40000


def test_only_rows_that_may_be_wanted_are_unreadable(wf):
    rows = ["a,2026-01-01,1 EUR", "a,soon,2 EUR", "b,2026-01-01,lots", "b,later,$4"]
    wf.write("t.csv", "kind,day,amount\n" + "\n".join(rows + ["c,2026-01-02,$1"] * 5) + "\n")
    ask = {"path": "t.csv", "value": "amount"}
    got = call(wf, "data.aggregate", **ask, where={"kind": "a", "day": 2026}, skip_unreadable=True)
    assert (got["totals"]["sum"], got["notes"]) == (1, [])
    assert [problem["line"] for problem in got["problems"]] == [3]
    assert "not a number" in failure(
        wf, "data.aggregate", path="t.csv", value="kind", where={"kind": "a"}
    )


def test_a_period_is_partial_by_the_table_and_not_by_the_group(wf):
    days = [f"2026-{month:02}-{day:02},a" for month in (1, 2, 3) for day in range(1, 29)]
    wf.write("t.csv", "day,kind\n" + "\n".join([*days, "2026-02-10,b"]) + "\n")
    ask = {"path": "t.csv", "date": "day"}
    rows = call(wf, "data.aggregate", **ask, where={"kind": "b"}, fill_gaps=True)["rows"]
    assert [(row["count"], row["partial"]) for row in rows] == [(0, False), (1, False), (0, True)]
    rows = call(wf, "data.aggregate", **ask, where={"day": "2026-02"}, period="year")["rows"]
    assert [row["partial"] for row in rows] == [True]


@pytest.mark.parametrize("extra", [{}, {"by": "kind"}, {"where": {"kind": "a"}}])
@pytest.mark.parametrize("value", [["x"], ["x", "y"]])
def test_the_range_and_the_sum_are_exact_for_every_size_of_number(wf, value, extra):
    rng = random.Random(5)

    def number(plain):
        if plain:
            return Decimal(rng.randrange(1, 10**6)).scaleb(-rng.choice([0, 1, 2]))
        return Decimal(rng.randrange(-(10**11), 10**11)).scaleb(-rng.choice([0, 2, 7, 9]))

    rows = [
        (i % 4 + 1, rng.choice("ab"), number(i % 4 or i % 7), number(True)) for i in range(3000)
    ]
    lines = [f"2026-0{month}-01,{kind},{x:f},{y:f}" for month, kind, x, y in rows]
    wf.write("t.csv", "day,kind,x,y\n" + "\n".join(lines) + "\n")
    got = call(wf, "data.aggregate", path="t.csv", value=value, date="day", **extra)
    for row in [*got["rows"], got["totals"]]:
        wanted = row.get("group") or extra.get("where", {}).get("kind")
        values = [
            x * y if "y" in value else x
            for month, kind, x, y in rows
            if row.get("period") in (None, f"2026-0{month}") and wanted in (None, kind)
        ]
        assert (row["min"], row["max"]) == pytest.approx(
            (float(min(values)), float(max(values))), rel=1e-15
        )
    with localcontext(prec=40):
        assert Decimal(got["totals"]["sum_text"]) == sum(values)


def test_the_summary_holds_the_answer(wf, sales):
    assert call(wf, "data.aggregate", **sales, where={"paid": "card", "day": 2026})["summary"] == (
        "2 rows where paid is card and day is in 2026: the sum of amount is 1,207,"
        " the mean 603.5, the smallest 7 and the largest 1,200."
    )
    got = call(wf, "data.aggregate", **sales, by="code", top=1)
    assert got["summary"].endswith(
        "(no value in 1 row). Of 3 groups by code, 007 has the highest sum (1,210.50), and 7 has"
        " the lowest sum (-3.25). 007: 2 rows, sum 1,210.50, mean 605.25;"
        " A1: 3 rows, sum 47.00, mean 23.50; 7: 1 row, sum -3.25, mean -3.25."
    )
    got = call(wf, "data.aggregate", path="sales.csv", date="day")
    assert "Of 4 months, 2026-01 and 2026-03 share the highest count (2)" in got["summary"]
    assert (got["totals"]["min"], got["totals"]["max"]) == (None, None)


def test_inspect_lists_the_values_of_a_column_that_has_few(wf):
    def row(i):
        word = "late" if i == 29999 else ["é", "e\u0301", " b", ""][i % 4]
        return f"{word},v{i % 30},v{i % 30 if i < 29999 else 30},{i % 3},{'x' * (61 if i else 1)}"

    wf.write("t.csv", "word,thirty,more,number,long\n" + "\n".join(map(row, range(30000))) + "\n")
    values = [column["values"] for column in call(wf, "data.inspect", path="t.csv")["columns"]]
    assert values == [["é", "b", "late"], sorted(f"v{i}" for i in range(30)), None, None, None]


@pytest.mark.parametrize(
    ("bounds", "count", "phrase"),
    [
        ({"above": 1000}, 1, "n is above 1000: the sum of n is 1,200.5"),
        ({"at_least": 1000}, 2, "n is at least 1000"),
        ({"above": -5, "at_most": 0.1}, 1, "n is above -5 and at most 0.1"),
        ({"below": -5}, 0, "n is below -5"),
    ],
)
def test_the_value_can_be_held_to_a_range(wf, bounds, count, phrase):
    wf.write("n.csv", "k,n\na,-5\nb,0.10\nc,1000\nd,1200.5\ne,\n")
    got = call(wf, "data.aggregate", path="n.csv", value="n", **bounds)
    assert got["totals"]["count"] == count
    assert phrase in got["summary"]
    assert "needs `value`" in failure(wf, "data.aggregate", path="n.csv", **bounds)
