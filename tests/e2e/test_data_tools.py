"""What each data.* tool computes."""

import csv
import json
import random
import statistics
import subprocess
from collections import defaultdict
from datetime import date, timedelta
from decimal import Decimal

import pytest
from places import BUILD, SANITIZED, public_data
from tool_calls import call, failure


def column(rows, field):
    return [row[field] for row in rows]


def read_csv(wf, path):
    with open(wf.dir / path, encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize("name", ["online_retail_sample.csv", "sales_data_sample.csv"])
def test_real_exports(wf, name):
    want = json.loads(public_data("sales/expected.json").read_text())[name]
    file = {"path": public_data(f"sales/{name}"), "encoding": want["encoding"]}
    guess = call(wf, "data.inspect", **file)["suggested"]
    assert guess["date"] == want["date_column"]
    assert guess["amount"] == (want["amount_column"] or " * ".join(want["amount_is_product_of"]))
    got = call(
        wf, "data.aggregate", **file, value=guess["amount"], date=guess["date"], period="week"
    )
    assert Decimal(got["totals"]["sum_text"]) == Decimal(want["sum"])
    assert {row["period"]: (Decimal(str(row["sum"])), row["count"]) for row in got["rows"]} == {
        week: (Decimal(each["sum"]), each["rows"]) for week, each in want["weeks"].items()
    }
    cleaned = call(wf, "data.clean", **file, dedupe=True)
    assert (cleaned["rows_in"], cleaned["duplicates"]) == (
        want["rows"],
        want["exact_duplicate_rows"],
    )


def test_inspect_describes_columns_and_reports_a_doubt(wf):
    wf.write(
        "t.csv",
        """
        订单号,发货日期,下单日期,数量,单价（元）,地区
        1,2024-03-01,01/02/2024,2,¥3.50,NA
        C2,2024-03-02,03/02/2024,n/a,¥4,
        3,2024-03-02,03/02/2024,1,free,华东
        """,
    )
    output = call(wf, "data.inspect", path="t.csv")
    assert column(output["columns"], "type") == ["text", "date", "date", "number", "number", "text"]
    assert column(output["columns"], "missing") == [0, 0, 0, 1, 0, 1]
    assert column(output["columns"], "invalid") == [0, 0, 0, 0, 1, 0]
    assert output["columns"][4]["currency"] == "¥"
    assert output["ambiguous_dates"] == ["下单日期"]
    assert output["amounts"] == ["数量 * 单价（元）"]
    assert [output["suggested"][role] for role in ("date", "order", "category")] == [
        "下单日期",
        "订单号",
        "地区",
    ]


def test_aggregate_compares_calendar_periods_within_each_group(wf):
    wf.write(
        "t.csv",
        """
        day,shop,order,amount
        2025-12-31,a,1,100
        2026-01-05,a,2,100
        2026-01-06,a,2,50
        2026-01-06,b,3,-10
        2026-01-13,b,4,10
        2026-01-14,b,5,
        2026-01-19,a,6,70
        """,
    )
    arguments = {"path": "t.csv", "value": "amount", "date": "day", "period": "week"}
    output = call(wf, "data.aggregate", **arguments, by="shop", distinct="order")
    fields = (
        "period",
        "group",
        "count",
        "distinct",
        "sum",
        "mean",
        "per_distinct",
        "change_pct",
        "partial",
        "comparable",
    )
    assert [tuple(row[field] for field in fields) for row in output["rows"]] == [
        ("2026-W01", "a", 1, 1, 100, 100, 100, None, True, False),
        ("2026-W02", "a", 2, 1, 150, 75, 150, 50, False, False),
        ("2026-W02", "b", 1, 1, -10, -10, -10, None, False, False),
        ("2026-W03", "b", 2, 2, 10, 10, 5, 200, False, True),
        ("2026-W04", "a", 1, 1, 70, 70, 70, None, True, False),
    ]
    assert [output["totals"][field] for field in ("sum", "distinct", "missing")] == [320, 6, 1]
    filled = call(wf, "data.aggregate", **arguments, by="shop", top=1, fill_gaps=True)["rows"]
    assert column(filled, "sum") == [100, 150, 0, 70]
    assert column(filled, "change_pct") == [None, 50, -100, None]


@pytest.mark.parametrize(
    "period, labels, partial",
    [
        ("month", ["2025-12", "2026-01", "2026-02", "2026-03"], [False] * 4),
        ("quarter", ["2025-Q4", "2026-Q1"], [True, False]),
        ("year", ["2025", "2026"], [True, True]),
    ],
)
def test_monthly_figures_cover_their_months(wf, period, labels, partial):
    wf.write("t.csv", "month\n2025-12\n2026-01\n2026-02\n2026-03\n")
    rows = call(wf, "data.aggregate", path="t.csv", date="month", period=period)["rows"]
    assert (column(rows, "period"), column(rows, "partial")) == (labels, partial)


def test_a_swing_marks_the_slump_and_not_the_recovery(wf):
    amounts = [100, 104, 98, 20, 102, 99, 101]
    wf.write("t.csv", "day,n\n" + "".join(f"2026-03-0{i},{n}\n" for i, n in enumerate(amounts, 1)))
    rows = call(wf, "data.aggregate", path="t.csv", value="n", date="day", period="day")["rows"]
    assert [rows[3][field] for field in ("typical", "swing", "swing_pct")] == [100.5, -80.5, -80.1]
    found = call(wf, "data.outliers", rows=rows, column="swing", label="period")["outliers"]
    assert column(found, "label") == ["2026-03-04"]


def test_sums_are_exact_past_what_a_double_holds(wf):
    wf.write("t.csv", "amount\n9007199254740993.01\n" + "0.1\n" * 10)
    totals = call(wf, "data.aggregate", path="t.csv", value="amount")["totals"]
    assert totals["sum_text"] == "9007199254740994.01"


def test_groups_that_look_alike(wf):
    wf.write("t.csv", "city,amount\nOrléans,$1\nOrle\u0301ans,€2\n Lyon ,4\nLYON,8\n")
    output = call(wf, "data.aggregate", path="t.csv", value="amount", by="city")
    assert [(row["group"], row["sum"]) for row in output["rows"]] == [
        ("LYON", 8),
        ("Lyon", 4),
        ("Orléans", 3),
    ]
    assert "mixes currencies" in output["notes"][0] and "'LYON' and 'Lyon'" in output["notes"][1]
    wf.write("t.csv", "city\nLe Mans\nLe\u00a0Mans\n")
    (note,) = call(wf, "data.aggregate", path="t.csv", by="city")["notes"]
    assert "no-break space" in note


def test_results_do_not_depend_on_threads_or_simd(wf):
    chance, want, orders, bad_lines, line = random.Random(1), defaultdict(Decimal), set(), [], 2
    text = ["day,note,shop,order,amount\r\n"]
    for i in range(30000):
        day, shop = date(2024, 1, 1) + timedelta(chance.randrange(700)), f"s{chance.randrange(40)}"
        note = chance.choice(['"a,\r\n""b"""', '5" nail', "", '"x\n\ny"', "plain"])
        amount, order = Decimal(chance.randrange(-999, 99999)) / 100, chance.randrange(9000)
        if i % 4001 == 4000:
            amount = "x"
            bad_lines.append(line)
        else:
            want[day.strftime("%G-W%V"), shop] += amount
            orders.add(order)
        text.append(f"{day},{note},{shop},{order},{amount}\r\n")
        line += text[-1].count("\n")
    arguments = {
        "path": wf.write("t.csv", "".join(text).encode()),
        "value": "amount",
        "date": "day",
        "period": "week",
        "skip_unreadable": True,
    }
    first, *others = (
        call(wf, "data.aggregate", env=env, **arguments, by="shop", distinct="order")
        for env in ({"WFKERNEL_THREADS": 1, "WFKERNEL_PORTABLE": 1}, {"WFKERNEL_THREADS": 5})
    )
    assert others == [first]
    assert {
        (row["period"], row["group"]): Decimal(str(row["sum"])) for row in first["rows"]
    } == want
    assert (first["totals"]["distinct"], first["unreadable"]) == (len(orders), len(bad_lines))
    assert column(first["problems"], "line") == bad_lines[:5]
    weekly = defaultdict(Decimal)
    for (week, _), amount in want.items():
        weekly[week] += amount
    for env in ({"WFKERNEL_THREADS": 3}, {"WFKERNEL_PORTABLE": 1}):
        rows = call(wf, "data.aggregate", env=env, **arguments)["rows"]
        assert {row["period"]: Decimal(str(row["sum"])) for row in rows} == weekly


@pytest.mark.skipif(SANITIZED, reason="sanitizers reserve more memory than the limit")
def test_duplicates_and_distinct_values_spill_to_disk(wf):
    wf.write("t.csv", ("id\n" + "".join(f"{i % 1_500_000}\n" for i in range(2_000_000))).encode())

    def limited(tool, **args):
        """The kernel alone, with less memory than a hash of each row would take."""
        argv = ["prlimit", f"--data={40 << 20}", BUILD / "wfkernel", tool]
        env = {**wf.env, "WFKERNEL_THREADS": "2"}
        text = json.dumps({"path": "t.csv", **args})
        return json.loads(subprocess.check_output(argv, input=text.encode(), cwd=wf.dir, env=env))

    assert limited("data.aggregate", distinct="id")["totals"]["distinct"] == 1_500_000
    assert limited("data.clean", dedupe=True)["rows_out"] == 1_500_000


UNTIDY = """
    id;day;amount;note
    1;31/01/2024;1.200,50;=1+1
    1;2024-01-31;1200,5;=1+1
    2;01/02/2024;;
    3;soon;5;b
    4;;10;c
    5;02/02/2024;20;d
    5;03/02/2024;NA;e
    """


def clean(wf, **options):
    output = call(
        wf,
        "data.clean",
        skip_unreadable=True,
        path=wf.write("t.csv", UNTIDY),
        dates=["day"],
        numbers=["amount"],
        **options,
    )
    return output, read_csv(wf, output["path"])[1:]


def test_clean_accounts_for_every_row(wf):
    output, rows = clean(
        wf, dedupe=True, required=["day"], missing={"amount": "zero", "note": "none given"}
    )
    assert rows == [
        ["1", "2024-01-31", "1200.50", "'=1+1"],
        ["2", "2024-02-01", "0", "none given"],
        ["5", "2024-02-02", "20", "d"],
        ["5", "2024-02-03", "0", "e"],
    ]
    counts = (
        "rows_in",
        "rows_out",
        "duplicates",
        "incomplete",
        "unreadable",
        "filled",
        "dropped_pct",
    )
    assert [output[name] for name in counts] == [7, 4, 1, 1, 1, 3, 42.86]
    assert [row[:2] for row in read_csv(wf, output["dropped_path"])[1:]] == [
        ["3", "it repeats line 2"],
        ["5", "'soon' is not a date in column 'day'"],
        ["6", "column 'day' has no value"],
    ]
    again = call(wf, "data.query", path=output["path"], sql="SELECT note FROM data LIMIT 1")
    assert again["rows"] == [{"note": "=1+1"}]


@pytest.mark.parametrize(
    "missing, amounts",
    [
        ("keep", ["1200.50", "", "10", "20"]),
        ("drop", ["1200.50", "20"]),
        ("median", ["1200.50", "20", "10", "20"]),
        ("mean", ["1200.50", "410.166667", "10", "20"]),
        (-1, ["1200.50", "-1", "10", "20"]),
    ],
)
def test_missing_rules_see_only_the_rows_that_stay(wf, missing, amounts):
    assert column(clean(wf, dedupe=["id"], missing=missing)[1], 2) == amounts


def test_cleaned_numbers_read_back_beside_decimal_commas(wf):
    wf.write("t.csv", "price;litres\n1,799;20,5\n1,849;31,25\n")
    cleaned = call(wf, "data.clean", path="t.csv", numbers=["price"])["path"]
    assert call(wf, "data.aggregate", path=cleaned, value="price")["totals"]["sum"] == 3.648


@pytest.mark.parametrize("step", [1, 20000], ids=["varied", "repeated"])
def test_analyze_matches_the_statistics_module(wf, step):
    chance = random.Random(2)
    values = [chance.randrange(-5000, 90000, step) / 100 for _ in range(202)]
    lines = (
        f"{value},{'aab'[i % 3]},{date(2024, 1, 1) + timedelta(i % 40)}\n"
        for i, value in enumerate(values)
    )
    wf.write("t.csv", "n,kind,day\n" + "".join(lines) + "oops,,\n")
    number, text, day = call(wf, "data.analyze", path="t.csv")["columns"]
    got = [number[name] for name in ("min", "q1", "median", "q3", "max", "mean", "stddev")]
    quartiles = statistics.quantiles(values, method="inclusive")
    assert got == pytest.approx(
        [min(values), *quartiles, max(values), statistics.mean(values), statistics.stdev(values)]
    )
    assert (number["count"], number["invalid"], number["distinct"]) == (202, 1, len(set(values)))
    assert text["top"] == [{"value": "a", "count": 135}, {"value": "b", "count": 67}]
    assert (day["first"], day["last"], day["distinct"], day["missing"]) == (
        "2024-01-01",
        "2024-02-09",
        40,
        1,
    )


@pytest.mark.parametrize(
    "values, found",
    [
        ([10, 12, 11, 900, 9, None, -50, 10], [(4, "high"), (7, "low")]),
        ([5] * 9 + [50], [(10, "high")]),
        ([5] * 9, []),
        ([1, 2, 900], []),
        ([], []),
    ],
)
def test_outliers_of_inline_rows(wf, values, found):
    rows = [{"n": value, "use": True} for value in values] + [{"n": 1e6, "use": False}] * bool(
        values
    )
    output = call(wf, "data.outliers", rows=rows, column="n", where={"use": True})
    assert [(each["line"], each["direction"]) for each in output["outliers"]] == found
    assert column(output["outliers"], "row") == [rows[line - 1] for line, _ in found]


def test_outliers_of_a_file_count_past_the_limit(wf):
    wf.write("t.csv", "who,n\na,10\nb,12\nc,500\nd,11\ne,9\nf,900\ng,10\n")
    output = call(wf, "data.outliers", path="t.csv", column="n", label="who", limit=1)
    assert (output["count"], output["median"], column(output["outliers"], "label")) == (
        2,
        11,
        ["f"],
    )
    assert output["outliers"][0]["score"] == round(889 / 1.4826, 2)


def test_query_joins_files_and_adds_exactly(wf):
    wf.write(
        "sales.csv",
        "Shop Id,day,qty,price\n" + "1,31/01/2024,3,$0.10\n" * 10 + "2,01/02/2024,1,5\n",
    )
    wf.write("shops.json", [{"Shop Id": 1, "city": "Oslo"}, {"Shop Id": 2, "city": "Rome"}, 7])
    sql = """SELECT city, sum(qty * price) AS total
             FROM data JOIN shops USING ("Shop Id") WHERE day < ?"""
    output = call(
        wf,
        "data.query",
        path="sales.csv",
        tables={"shops": "shops.json"},
        sql=sql,
        params=["2024-02-01"],
        skip_unreadable=True,
    )
    assert output["rows"] == [{"city": "Oslo", "total": 3}]
    assert output["unreadable"] == 1 and "table 'shops'" in output["problems"][0]["reason"]


def test_query_loads_every_row_in_order(wf):
    rows = [{"n": n, "name": f"r{n}"} for n in range(333)]
    wf.write("t.csv", "n,name\n" + "".join("{n},{name}\n".format(**row) for row in rows))
    assert call(wf, "data.query", path="t.csv", sql="SELECT * FROM data")["rows"] == rows


def test_query_minds_a_doubt_only_in_the_columns_it_reads(wf):
    wf.write("t.csv", "day,n\n01/02/2024,1\n03/02/2024,2\n")
    running = call(
        wf, "data.query", path="t.csv", sql="SELECT sum(n) OVER (ROWS 1 PRECEDING) AS s FROM data"
    )
    assert column(running["rows"], "s") == [1, 3]
    assert "date_order" in failure(wf, "data.query", path="t.csv", sql="SELECT max(day) FROM data")
    assert "data(day, n)" in failure(wf, "data.query", path="t.csv", sql="SELECT m FROM data")


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM data",
        "ATTACH 'made.db' AS x",
        "VACUUM INTO 'made.db'",
        "SELECT 1; DROP TABLE data",
    ],
)
def test_query_only_reads(wf, sql):
    failure(wf, "data.query", path=wf.write("t.csv", "n\n1\n"), sql=sql)
    assert not wf.exists("made.db")
