"""Tables as people save them give the clean file's result, or a message that names the cause."""

import csv
import gzip
import json
from datetime import date

import pytest
from places import public_data
from tool_calls import call, failure
from workbooks import Raw, workbook

HEADER = ["date", "item", "amount"]
ROWS = [
    [date(2024, 1, 31), "tea", 1200.1],
    [date(2024, 2, 1), "jam", 0.2],
    [date(2024, 2, 3), "tea", -5],
]
PLAIN = "date,item,amount\n2024-01-31,tea,1200.10\n2024-02-01,jam,0.20\n2024-02-03,tea,-5\n"
RECORDS = [{"date": str(day), "item": item, "amount": amount} for day, item, amount in ROWS]
MONTHS = {"2024-01": 1200.1, "2024-02": -4.8}


def spelt(dates=("2024-01-31", "2024-02-01", "2024-02-03"), amounts=("1200.1", "0.2", "-5")):
    return "date;item;amount\n" + "".join(
        f"{d};x;{a}\n" for d, a in zip(dates, amounts, strict=True)
    )


SAVED = {
    "bom": "\ufeff" + PLAIN,
    "utf-16": PLAIN.replace(",", "\t").encode("utf-16"),
    "crlf": PLAIN.replace("\n", "\r\n"),
    "cr": PLAIN.replace("\n", "\r"),
    "no last line end": PLAIN.strip(),
    "gzip": gzip.compress(PLAIN.encode()),
    "bars": PLAIN.replace(",", "|"),
    "sep line": "sep=^\n" + PLAIN.replace(",", "^"),
    "spaces": PLAIN.replace(",", " , ").replace("jam", '"a, b"'),
    "trailing separator": PLAIN.replace("\n", ",\n"),
    "inch mark": PLAIN.replace("jam", '27" screen'),
    "quoted line break": PLAIN.replace("jam", '"a\n2024-03-01,b,9"'),
    "title": "Sales, all shops\nExported:,2024-03-01,\n\n" + PLAIN,
    "group header": "When,What,\n" + PLAIN,
    "narrow with details": "Shop,North\nYear,2024\n\n"
    + PLAIN.replace(",tea", "").replace(",jam", "").replace(",item", ""),
    "empty rows": PLAIN.replace("0.20\n", "0.20\n\n  \n,,\n"),
    "totals": PLAIN.replace("1200.10\n", "1200.10\nSubtotal,,1200.10\n") + "合计,3,1195.30\n,,\n",
    "totals with no label": PLAIN + ",,1195.30\n",
    "totals above many empty rows": PLAIN + ',,"$1,195.30"\n\n' + ",,\n" * 50_000,
    "joined files": PLAIN.replace("0.20\n", "0.20\ndate,item,amount\n"),
    "header case": PLAIN.replace("date,item,amount", " Date ,Item,AMOUNT"),
    "currency": spelt(amounts=("$1,200.10", "$0.20", "($5.00)")),
    "decimal comma": spelt(amounts=("1.200,10 €", "0,2", "5-")),
    "day first": spelt(dates=("31/01/2024", "01.02.2024", "3 Feb 2024")),
    "month first": spelt(dates=("1/31/24 0:00", "02-01-2024", "2024年2月3日")),
    "serials": spelt(dates=("45322", "45323.5", "45325")),
    "json": json.dumps(RECORDS, indent=1),
    "json wrapped": json.dumps({"count": 3, "tags": ["a"], "data": RECORDS}),
    "json lists": json.dumps([HEADER, *ROWS], default=str),
    "json lines": "".join(json.dumps(record) + "\r\n" for record in RECORDS),
    "json stream": "\n".join(json.dumps(record, indent=1) for record in RECORDS),
    "xlsx": workbook({"Sales": [HEADER, *ROWS]}),
    "xlsx totals with no label": workbook({"Sales": [HEADER, *ROWS, [None, None, 1195.3]]}),
    "xlsx 1904": workbook({"Sales": [HEADER, *ROWS]}, from_1904=True),
    "xlsx laid out": workbook(
        {
            "Cover": [["Our sales"]],
            "Sales": [
                [None, *row] for row in [["Sales"], [], HEADER, *ROWS, ["Total", None, 1195.3]]
            ],
        }
    ),
}


def by_month(wf, content, run=call, **options):
    return run(
        wf,
        "data.aggregate",
        path=wf.write("t.dat", content),
        value="amount",
        date="date",
        **options,
    )


def sums(output):
    return {row["period"]: row["sum"] for row in output["rows"]}


def rows_of(wf, content, **options):
    return call(
        wf, "data.query", path=wf.write("t.dat", content), sql="SELECT * FROM data", **options
    )


@pytest.mark.parametrize("name", SAVED)
def test_every_way_of_saving_gives_the_same_sums(wf, name):
    output = by_month(wf, SAVED[name])
    assert (sums(output), output["totals"]["count"], output["problems"]) == (MONTHS, 3, [])


def test_the_public_csv_cases(wf):
    for expected in public_data("csv").glob("*.json"):
        cleaned = call(wf, "data.clean", path=expected.with_suffix(".csv"))["path"]
        with open(wf.dir / cleaned, encoding="utf-8-sig", newline="") as file:
            assert list(csv.DictReader(file)) == json.loads(expected.read_text()), expected.name


@pytest.mark.parametrize(
    "content, told, options",
    [
        (
            spelt(dates=("2024-01-31", "01/02/2024", "03/02/2024")),
            "line 3: '01/02/2024'",
            {"date_order": "dmy"},
        ),
        (
            spelt(dates=("24/01/31", "24/02/01", "24/02/03")),
            "start or end with its year",
            {"date_order": "ymd"},
        ),
        (
            spelt(amounts=("1200,1", "0.2", "-5,000")),
            "has both '0.2' (line 3)",
            {"decimal": "comma"},
        ),
        (PLAIN.replace("jam", "café").encode("cp1252"), "line 3", {"encoding": "cp1252"}),
        (PLAIN.replace("jam", "果酱").encode("gb18030"), "not UTF-8", {"encoding": "gb18030"}),
        (json.dumps({"a": [{"x": 1}], "b": RECORDS}), '["a","b"]', {"sheet": "b"}),
        (workbook({"A": [["x", "y"], [1, 2]], "B": [HEADER, *ROWS]}), "x, y", {"sheet": 2}),
        (PLAIN.replace(",", "~"), "the only column", {"delimiter": "~"}),
    ],
    ids=[
        "day or month",
        "year first",
        "both marks",
        "cp1252",
        "gb18030",
        "lists",
        "sheets",
        "tilde",
    ],
)
def test_a_doubt_names_the_parameter_that_settles_it(wf, content, told, options):
    message = by_month(wf, content, failure)
    assert told in message and f"`{next(iter(options))}`" in message
    assert sums(by_month(wf, content, **options)) == MONTHS


def test_dates_that_disagree_are_refused(wf):
    message = by_month(wf, spelt(dates=("31/01/2024", "02/01/2024", "02/13/2024")), failure)
    assert "both '31/01/2024' (line 2) and '02/13/2024' (line 4)" in message


def test_the_last_row_of_a_long_file_settles_dates_and_numbers(wf):
    content = "date;amount\n" + "01/02/2024;1.000\n" * 30000 + "01/13/2024;0,5\n"
    assert sums(by_month(wf, content)) == {"2024-01": 30_000_000.5}


@pytest.mark.parametrize(
    "content, values",
    [
        ("n,price\n1.234,2.5\n", [1.234]),
        ('n,item\n"1,234",a\n', [1234]),
        ("n;price\n1.234;2,5\n", [1234]),
        ("n\n1,5\n2,25\n", [1.5, 2.25]),
        ('[{"n": 1.234}, {"n": "2,5"}]', [1.234, 2.5]),
        ("n,x\n007,a\n12,b\n", ["007", "12"]),
        ("n\nwell, fine\ngood\nbad\n", ["well, fine", "good", "bad"]),
        ("n,2023,2024\nnorth,1,2\nsouth,3,4\n", ["north", "south"]),
        ("n,litres\nShell,1\nTotal,2\nBP,3\n", ["Shell", "Total", "BP"]),
    ],
)
def test_values_that_could_be_misread(wf, content, values):
    assert [row["n"] for row in rows_of(wf, content)["rows"]] == values


FIVE = "shop,note,n,price\n" + "".join(f"s{n},x,{n},0.25\n" for n in range(1, 6))
LEFT_OUT, DOUBTED = "holds the sums of the rows above it and was left out", "may be a totals row"


@pytest.mark.parametrize(
    "content, total, told",
    [
        (FIVE + ",,15,1.25\n", 15, f"line 7 {LEFT_OUT}"),
        (FIVE + ",,15,0.25\n", 15, LEFT_OUT),
        (FIVE + ",,,1.26\n", 15, LEFT_OUT),
        (FIVE + "All shops,,15,1.25\n", 15, LEFT_OUT),
        (FIVE + ",,15,1.25\n,,,\nExported on Monday,,,\n", 15, LEFT_OUT),
        (FIVE + "s6,x,1,0\n" * 40_000 + ",,40015,1.25\n", 40_015, LEFT_OUT),
        ("shop;n\na;1.000\nb;2,3\n;1.002,3\n", 1002.3, LEFT_OUT),
        ("shop,orders,n\na,7,4\nb,8,5\n,2,9\n", 18, f"line 4 {DOUBTED}"),
        ("shop,n\na,4\n,4\n", 8, DOUBTED),
        ("shop,n\na,1\nb,1\n,2\n", 4, DOUBTED),
        ("team,n,remark\na,2,x\nb,-1,x\nc,3,x\nd,-2,x\ne,1,x\nf,3,\n", 6, DOUBTED),
        ("item,n,remark\n" + "a,9.99,x\n" * 5 + "b,49.95,\n", 99.9, DOUBTED),
        ("day,bill,n\n" + "2024-01-01,x,10.25\n" * 9 + "2024-02-01,,92.25\n", 184.5, DOUBTED),
        ("shop,n,remark\na,1,NA\nb,1,NA\nc,2,NA\n", 4, None),
        ("t,n,volume\n" + "7,0.02,5\n7,-0.01,5\n" * 3 + "7,0.01,\n", 0.04, None),
        (FIVE + ",,14,1.50\n", 29, None),
        (FIVE + ",,15,1.25\ns6,x,1,0\n", 31, None),
        ("n,name\n1,a\n2,b\n3,\n", 6, None),
        ("a,n,remark\n1,2,\n3,3,\n4,5,\n", 10, None),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_a_last_row_is_judged_by_its_sums(wf, content, total, told):
    output = call(wf, "data.aggregate", path=wf.write("t.csv", content), value="n")
    notes = [note for note in output["notes"] if note.startswith("line")]
    assert output["totals"]["sum"] == total
    assert [(told or "") in note for note in notes] == ([True] if told else [])


def test_totals_above_remarks_wherever_a_chunk_ends(wf):
    remarks = '"Figures are provisional, and may change.",\n' * 40
    for rows in range(16_000, 16_500, 50):  # of 8 bytes, so around 128 KiB
        path = wf.write("t.csv", "shop,n\n" + "ab,1.25\n" * rows + f",{rows * 1.25}\n" + remarks)
        assert call(wf, "data.aggregate", path=path, value="n")["totals"]["sum"] == rows * 1.25


def test_a_row_of_units_is_pointed_out(wf):
    def notes(row):
        content = PLAIN.replace("amount\n", f"amount\n{row}\n")
        return call(wf, "data.inspect", path=wf.write("t.csv", content))["notes"]

    (note,) = notes(",-,$")
    assert note.startswith("line 2 has no numbers and may be a row of units")
    assert notes(",tea,NA") == []


def test_the_first_problems_are_listed_whatever_their_kinds(wf):
    content = PLAIN + "2024-02-01,x,lots\n" + "1,2,3,4\n" * 6 + "2024-02-01,x,0\n" * 40
    problems = by_month(wf, content, skip_unreadable=True)["problems"]
    assert [each["line"] for each in problems] == [5, 6, 7, 8, 9]


def test_a_table_without_a_header_keeps_its_first_row(wf):
    output = rows_of(wf, PLAIN.partition("\n")[2])
    assert (output["count"], output["columns"][0]) == (3, "column_1")
    assert "header_row" in output["notes"][0]
    assert rows_of(wf, "a,b\nc,d\ne,f\n", header_row=2)["rows"] == [{"c": "e", "d": "f"}]


def test_names_are_made_unique(wf):
    assert rows_of(wf, ',a,A,"two\nlines"\n1,2,3,4\n')["columns"] == [
        "column_1",
        "a",
        "A_2",
        "two lines",
    ]


def test_unreadable_rows_are_counted_with_their_lines(wf):
    bad = '2024/13/1,"a\nb",1\n2024-02-01,x,lots\n2024-02-01,x,1,2\n'
    bad += '2024-02-01,"open,1\n2024-02-01,x,1\n'
    output = by_month(wf, PLAIN + "2024-02-01,x,0\n" * 2 + bad, skip_unreadable=True)
    assert (sums(output), output["unreadable"]) == (MONTHS, 5)
    assert [f"{p['line']}: {p['reason']}" for p in output["problems"]] == [
        "7: '2024/13/1' is not a date in column 'date'",
        "9: 'lots' is not a number in column 'amount'",
        "10: it has 4 cells where the header has 3",
        "11: a quote is not closed, and takes in everything up to line 12",
    ]
    assert "Left out 5 rows" in output["summary"]


@pytest.mark.parametrize(
    ("tool", "args"),
    [
        ("data.aggregate", {"value": "amount"}),
        ("data.analyze", {}),
        ("data.clean", {}),
        ("data.outliers", {"column": "amount"}),
        ("data.query", {"sql": "SELECT sum(amount) FROM data"}),
        ("data.query", {"path": "good.csv", "tables": {"t": "t.csv"}, "sql": "SELECT * FROM t"}),
    ],
)
def test_no_row_is_left_out_unasked(wf, tool, args):
    wf.write("good.csv", PLAIN)
    args = {
        "path": wf.write("t.csv", PLAIN + "2024-02-04,piano,9,500.00\n" + "2024-02-05,x,1\n" * 9),
        **args,
    }
    said = failure(wf, tool, **args)
    assert "line 5: it has 4 cells" in said and "`skip_unreadable`" in said
    assert call(wf, tool, **args, skip_unreadable=True)["unreadable"] == 1


def test_a_remark_under_the_table_is_no_broken_row(wf):
    rows = PLAIN + "2024-02-05,x,0\n" * 9
    output = by_month(wf, rows + "\nExported by the till\n")
    assert sums(output) == MONTHS and "line 15 is a remark" in output["notes"][0]
    for cut_short in ("2024-02-0", "5 Feb 2024", "Mon 5 Feb;green tea;4"):
        assert "line 14: it has 1 cell" in by_month(wf, rows + cut_short, run=failure)


def test_a_broken_json_line_costs_only_itself(wf):
    output = rows_of(wf, '{"a": {"b": 1}}\n{"a": \n7\n{"c": [1, 2]}\n', skip_unreadable=True)
    assert output["rows"] == [{"a.b": 1, "c": None}, {"a.b": None, "c": "[1,2]"}]
    assert [problem["line"] for problem in output["problems"]] == [2, 3]


def test_kinds_of_workbook_cell(wf):
    cells = [
        Raw('t="inlineStr"><is><t>a_x000A_b</t></is>'),
        Raw('t="b"><v>1</v>'),
        0.1 + 0.2,
        Raw("><f>1+1</f><v>2</v>"),
        Raw("><f>1+1</f>"),
        Raw('s="1"><v>45322.75</v>'),
    ]
    output = rows_of(wf, workbook({"S": [list("abcdef"), cells]}))
    assert list(output["rows"][0].values()) == ["a\nb", "TRUE", 0.3, 2, None, "2024-01-31 18:00:00"]
    assert "no saved result" in output["notes"][0]


REFUSED = {
    "is empty": "",
    "the JSON ends": json.dumps(RECORDS)[:-30],
    "old .xls": b"\xd0\xcf\x11\xe0" + bytes(100),
    "damaged workbook: its list": SAVED["xlsx"][:300],
    "damaged workbook: xl/s0.xml": workbook(
        {"S": [HEADER]}, prolog='<!DOCTYPE a [<!ENTITY b "c">]>'
    ),
    "cut short": SAVED["gzip"][:-9],
    "did you mean 'amounts'": PLAIN.replace("amount", "amounts"),
    "line 2: '12 kg' is not a number": spelt(amounts=("12 kg", "3 kg", "1")),
    "line 5 starts a row of more than 8 MiB": PLAIN.encode() + b'"' + b"x,y\n" * 2_600_000,
}


@pytest.mark.parametrize("told", REFUSED)
def test_refusals_name_their_cause(wf, told):
    assert told in by_month(wf, REFUSED[told], failure)
