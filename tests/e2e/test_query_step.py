"""data.query as a step of a pipeline, and the table tools past what they hold in memory."""

import csv
import json
import random
import statistics
import zipfile
from collections import Counter

import pytest
from tool_calls import call, failure


def query(wf, text, sql, **args):
    return call(wf, "data.query", path=wf.write("t.csv", text), sql=sql, **args)


def values(output):
    return [tuple(row.values()) for row in output["rows"]]


TEXTS = ["=1+1", "007", 'say "a, b"', "two\nlines", "2024-01-31", "_x0041_", "<r>x</r>", "北京"]


@pytest.mark.parametrize("name", ["out.csv", "out.jsonl", "Out.XLSX", "csv"])
def test_a_saved_result_is_whole_and_reads_back(wf, name):
    rows = [{"n": n, "half": n / 8, "note": TEXTS[n % 8] if n % 9 else None} for n in range(40)]
    saved = call(
        wf, "data.query", path=wf.write("t.json", rows), sql="SELECT * FROM data", save_as=name
    )
    assert saved["path"].endswith(name) and saved["summary"].startswith("Saved 40 rows as")
    assert (saved["count"], saved["rows"], saved["truncated"]) == (40, rows[:10], True)
    assert call(wf, "data.query", path=saved["path"], sql="SELECT * FROM data")["rows"] == rows


def test_saved_text_stays_text_in_a_spreadsheet(wf):
    sql = "SELECT '=1+1' AS \"=a\", '007' AS b, 1234567890123456789 AS c, -2.5 AS d"
    with zipfile.ZipFile(wf.dir / query(wf, "n\n1\n", sql, save_as="a.xlsx")["path"]) as book:
        sheet = book.read("xl/worksheets/sheet1.xml").decode()
    assert "<f>" not in sheet and "<v>-2.5</v>" in sheet
    assert all(f"<t>{text}</t>" in sheet for text in ("=1+1", "007", "1234567890123456789"))
    text = (wf.dir / query(wf, "n\n1\n", sql, save_as="a.csv")["path"]).read_text("utf-8-sig")
    assert text == "'=a,b,c,d\n'=1+1,007,1234567890123456789,-2.5\n"


def test_saving_keeps_a_header_and_rows_of_null(wf):
    for sql, want in ("SELECT n FROM data WHERE 0", []), ("SELECT NULL AS n FROM data", [[""]]):
        path = wf.dir / query(wf, "n\n1\n", sql, save_as="a.csv")["path"]
        assert list(csv.reader(path.read_text("utf-8-sig").splitlines())) == [["n"], *want]


def test_what_cannot_be_saved(wf):
    args = {"path": wf.write("t.csv", "n\n1\n"), "sql": "SELECT hex(zeroblob(20000)) AS long"}
    assert ".csv, .jsonl or .xlsx" in failure(wf, "data.query", **args, save_as="a.parquet")
    assert "row 1 has a text longer" in failure(wf, "data.query", **args, save_as="a.xlsx")


def test_a_folder_is_one_table(wf):
    wf.write("in/m2.csv", "Order ID,day,amount\n1,31/01/2024,1.50\nTotal,,1.50\n")
    wf.write("in/m10.csv", "\ufeffamount;order_id;Day;tip\r\n2,25;2;01/02/2024;7\r\n;;;;x\r\n")
    wf.write("in/m11.jsonl", json.dumps({"order id": 3, "day": "2024-03-01", "amount": 4}))
    for other in "in/readme.md", "in/.hidden.csv", "in/~$m2.csv", "in/old/m1.csv":
        wf.write(other, "Order ID,day,amount\n9,2020-01-01,9\n")
    (wf.dir / "in/link.csv").symlink_to(wf.write("elsewhere.csv", "Order ID,day\n9,2020-01-01\n"))
    args = {"path": "in", "skip_unreadable": True}
    assert "line 3: in 'm10.csv'" in failure(wf, "data.query", path="in", sql="SELECT 1 FROM data")
    output = call(wf, "data.query", **args, sql="SELECT * FROM data")
    assert output["columns"] == ["Order ID", "day", "amount", "tip", "source_file"]
    assert values(output) == [
        (1, "2024-01-31", 1.5, None, "m2.csv"),
        (2, "2024-02-01", 2.25, 7, "m10.csv"),
        (3, "2024-03-01", 4, None, "m11.jsonl"),
    ]
    assert output["problems"][0]["line"] == 3 and "m10.csv" in output["problems"][0]["reason"]
    notes = "\n".join(output["notes"])
    assert "'link.csv' and 2 more" in notes and "'m11.jsonl' has no column 'tip'" in notes
    totals = call(wf, "data.aggregate", **args, pattern="*.CSV", value="amount")["totals"]
    assert totals["sum"] == 3.75


def test_a_folder_that_is_no_one_table(wf):
    wf.write("in/orders.csv", "id,day,amount\n1,2024-01-01,2\n")
    wf.write("in/people.csv", "id,name\n1,Ann\n")
    args = {"path": "in", "sql": "SELECT sum(amount) FROM data"}
    assert "other columns than 'orders.csv'" in failure(wf, "data.query", **args)
    assert "no file that fits" in failure(wf, "data.query", **args, pattern="x*")
    wf.write("in/people.csv", "id;day;amount\n2;2024-01-02;1.234\n")
    assert "`decimal`" in failure(wf, "data.query", **args)


def test_a_stray_word_is_null_and_counted(wf):
    text = "price,day\n20,2024-01-02\nTBD,2024-01-01\n100,soon\n9.5,2024-01-03\nn/a,2024-01-01\n"
    output = query(wf, text, "SELECT max(price), sum(price > 50), count(price), max(day) FROM data")
    assert values(output) == [(100, 1, 3, "2024-01-03")]
    assert output["strays"] == {"price": 1, "day": 1}
    assert "1 value that is no number in 'price'" in output["summary"]
    kept = query(wf, text, "SELECT price FROM data LIMIT 2", types={"Price": "text"})
    assert values(kept) == [("20",), ("TBD",)] and kept["strays"] == {}


@pytest.mark.parametrize(
    ("name", "codes"),
    [
        ("x", ["007", "7", "8"]),
        ("x", ["003", "3", "3.1"]),
        ("x", ["12E3", "12000", "5"]),
        ("x", ["+4420794600", "4420794600", "5550100"]),
        ("x", ["1", "2", "3", "4", "A1", "B1"]),
        ("x", ["10", "11", "12", "13", "10A", "10B"]),
        ("x", ["12345678901234567890", "12345678901234567891"]),
        ("version", ["1.1", "1.10", "2"]),
        ("item code", ["4.5", "4.50"]),
    ],
)
def test_different_codes_stay_apart(wf, name, codes):
    text = f"{name},note\n" + "".join(f"{code},a\n" for code in codes)
    assert values(query(wf, text, f'SELECT DISTINCT "{name}" FROM data')) == [(c,) for c in codes]


@pytest.mark.parametrize(
    ("name", "cells", "strays"),
    [
        ("x", ["9", "100", "20", "30", "5g", "10K"], 2),
        ("x", ["9", "100", "20", "ERR42"], 1),
        ("x", ["9.5", "1e2", "20.50"], 0),
        ("price", ["9", "100", "20", "30", "A1", "B2"], 2),
    ],
)
def test_untidy_numbers_are_no_codes(wf, name, cells, strays):
    text = f"{name},note\n" + "".join(f"{cell},a\n" for cell in cells)
    output = query(wf, text, f"SELECT max({name}) FROM data")
    assert values(output) == [(100,)] and output["strays"].get(name, 0) == strays


def test_types_override_a_column(wf):
    text = "zip,stamp,size\n007,20240131,1.5\n010,20240201,1.50\n"
    sql = "SELECT sum(zip), max(stamp), count(DISTINCT size) FROM data"
    types = {"zip": "number", "stamp": "date", "size": "text"}
    assert values(query(wf, text, sql, types=types)) == [(17, "2024-02-01", 2)]
    said = failure(wf, "data.query", path="t.csv", sql=sql, types={"zap": "text"})
    assert "did you mean 'zip'" in said


def test_statistics(wf):
    rand = random.Random(1)
    numbers = [1e9 + rand.randrange(10**6) / 100 for _ in range(70_000)]
    text = "g,x\n" + "".join(f"{int(i < 10)},{x:.2f}\n" for i, x in enumerate(numbers)) + "2,\n"
    sql = """SELECT median(x), percentile(x, 90), percentile_cont(x, 0.25), stddev(x), stddev_pop(x)
             FROM data GROUP BY g"""
    *groups, empty = values(query(wf, text, sql))
    for got, xs in zip(groups, (numbers[10:], numbers[:10]), strict=True):
        cuts = statistics.quantiles(xs, n=100, method="inclusive")
        assert got[:3] == pytest.approx((cuts[49], cuts[89], cuts[24]), rel=1e-14)
        assert got[3:] == pytest.approx((statistics.stdev(xs), statistics.pstdev(xs)), rel=1e-8)
    assert empty == (None,) * 5
    sql = "SELECT median(x) OVER w, stddev(x) OVER w FROM data WINDOW w AS (ROWS 1 PRECEDING)"
    got = values(query(wf, "x\n0.1\n0.2\n5\n5\n", sql))
    assert [median for median, _ in got] == [0.1, 0.15, 2.6, 5]
    assert got[0][1] is None and got[3][1] == pytest.approx(0, abs=1e-8)


def test_regexp_and_date_trunc(wf):
    units = "year", "Quarter", "month", "week", "day", "hour", "minute"
    sql = "SELECT " + ", ".join(f"date_trunc('{unit}', at)" for unit in units)
    text = "at,name\n2024-05-19 09:30:59,Émile\n2024-05-20,bob\n,\n"
    days = "2024-01-01", "2024-04-01", "2024-05-01", "2024-05-13", "2024-05-19"
    assert values(query(wf, text, sql + r" FROM data WHERE name REGEXP '(?i)^é\w+$'")) == [
        (*days, "2024-05-19 09:00:00", "2024-05-19 09:30:00")
    ]
    sql = "SELECT date_trunc('day', '01/02/2024'), date_trunc('day', NULL), NULL REGEXP 'a'"
    assert values(query(wf, text, sql)) == [(None, None, None)]


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("percentile(n, 0.9)", "percentile_cont(x, 0.9)"),
        ("percentile(n, 101)", "0 to 100"),
        ("n REGEXP '('", "not a regular expression"),
        ("date_trunc(n, 'month')", "'year', 'quarter'"),
    ],
)
def test_a_function_says_what_it_takes(wf, expression, message):
    path = wf.write("t.csv", "n\n1\n")
    assert message in failure(wf, "data.query", path=path, sql=f"SELECT {expression} FROM data")


def test_more_groups_than_memory_holds(wf):
    count, rand = 130_000, random.Random(2)
    rows = [(i % count, rand.randrange(1000), 1 + i % 3) for i in range(count + 30_000)]
    wf.write("t.csv", "k,n,day\n" + "".join(f"k{k},{n},2024-0{m}-01\n" for k, n, m in rows))
    sums, env = Counter(), {"WFKERNEL_THREADS": "8"}
    for k, n, _ in rows:
        sums[f"k{k}"] += n
    ranked = sorted(sums.items(), key=lambda item: (-item[1], item[0]))
    lowest = sorted(name for name, size in ranked if size == 0)

    args = {"path": "t.csv", "value": "n", "by": "k", "top": 3}
    got = call(wf, "data.aggregate", env, **args, distinct="day")
    assert [(row["group"], row["sum"]) for row in got["rows"]] == ranked[:3]
    assert [row["distinct"] for row in got["rows"]] == [2, 2, 2]
    assert (got["totals"]["groups"], got["totals"]["sum"]) == (count, sums.total())
    assert f"{' and '.join(lowest[:3])} and {len(lowest) - 3} more share the low" in got["summary"]
    assert f"Of {count} groups" in got["summary"] and f"and {count - 6} more." in got["summary"]
    months = [sum(n for _, n, m in rows if m == month) for month in (1, 2, 3)]
    dated = call(wf, "data.aggregate", env, **args, date="day")
    assert f"highest sum ({max(months):,})" in dated["summary"] and len(dated["rows"]) == 6

    sql = "SELECT k, sum(n) AS s FROM data GROUP BY k ORDER BY s DESC, k LIMIT 3"
    assert values(call(wf, "data.query", env, path="t.csv", sql=sql)) == ranked[:3]
    sql = "SELECT max(a), max(b) FROM (SELECT sum(n) OVER w AS a, rank() OVER w AS b FROM data"
    got = call(wf, "data.query", env, path="t.csv", sql=sql + " WINDOW w AS (ORDER BY day DESC))")
    assert values(got) == [(sums.total(), 1 + sum(m > 1 for *_, m in rows))]
