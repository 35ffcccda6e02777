"""Each limit that the pages of the built-in tools state, just below and above."""

import sqlite3
from contextlib import closing
from datetime import date, datetime, timedelta

import pytest
from caps import CAPS, MIB, assert_refused
from test_email_send import MailServer

LIMITS = {}


def limit(tool, below, above, said):
    """Registers a function that gives the arguments for a size. `said` is part of the refusal."""

    def register(build):
        LIMITS[build.__name__] = (tool, build, below, above, said)
        return build

    return register


def attempt(wf, tool, args, code=None):
    inputs = wf.write("arguments.json", args)
    peak = ["time", "-qf%M", "-opeak"]
    flags = ["--inputs", inputs, "--allow", tool]
    return wf("call", tool, *flags, prefix=[*CAPS, *peak], code=code, timeout=300)


def peak_mb(wf):
    return int(wf.read("peak")) * 1024 / 1e6


def write(wf, name, lines):
    return wf.write(name, "".join(f"{line}\n" for line in lines).encode()).name


def table_of_width(wf, n):
    return write(wf, "t.csv", [",".join(f"c{i}" for i in range(n)), *[",".join(["1"] * n)] * 3])


def table_of_groups(wf, n):
    return write(wf, "t.csv", ["group,n", *(f"g{i},1" for i in range(n))])


def log_of_minutes(wf, minutes):
    times = (datetime(2026, 1, 1) + timedelta(minutes=minute) for minute in minutes)
    return {"path": write(wf, "a.log", (f"{t} INFO up" for t in times)), "bucket": "minute"}


def database(wf):
    with closing(sqlite3.connect(wf.dir / "a.db")) as connection:
        connection.execute("CREATE TABLE t(x)")
    return "a.db"


def points(n):
    return [{"x": i, "y": i % 97} for i in range(n)]


@limit("data.inspect", 16_384, 16_385, "16384")
def columns(wf, n):
    return {"path": table_of_width(wf, n)}


@limit("data.query", 2000, 2001, "2000")
def columns_of_a_query(wf, n):
    return {"path": table_of_width(wf, n), "sql": "SELECT c1 FROM data"}


# Rows are measured as they are read, a piece at a time: the size above lies past the edge.
@limit("data.aggregate", 8 * MIB, 10 * MIB, "8 MiB")
def bytes_of_a_row(wf, n):
    rows = ["n,note", *["1,a"] * 100_000, "1," + "x" * (n - 3), *["1,a"] * 100_000]
    return {"path": write(wf, "t.csv", rows), "value": "n"}


@limit("data.aggregate", 100_000, 100_001, "100000")
def periods(wf, n):
    rows = (f"{date(1700, 1, 1) + timedelta(i)},{i // 1000}" for i in range(n))
    path = write(wf, "t.csv", ["day,group", *rows])
    return {"path": path, "date": "day", "period": "day", "by": "group", "top": 1}


@limit("data.aggregate", 20_000, 20_001, "20000")
def groups_returned(wf, n):
    return {"path": table_of_groups(wf, n), "value": "n", "by": "group"}


@limit("log.analyze", 45_000, 45_001, "bucket")
def buckets_with_entries(wf, n):
    return log_of_minutes(wf, range(n))


@limit("text.sentiment", MIB, MIB + 1, "1 MiB")
def bytes_of_a_text(wf, n):
    return {
        "path": write(
            wf, "t.csv", ["id,text", "1,fine", "2," + "good " * (n // 5) + "x" * (n % 5)]
        ),
        "column": "text",
    }


def with_lexicon(wf, text):
    path = write(wf, "t.csv", ["id,text", "1,fine"])
    return {"path": path, "column": "text", "lexicon": wf.write("words.csv", text.encode()).name}


@limit("text.sentiment", 4 * MIB, 4 * MIB + 1, "4 MiB")
def bytes_of_a_lexicon(wf, n):
    return with_lexicon(wf, "".join(f"w{i:028},1\n" for i in range(n // 32)) + "\n" * (n % 32))


# The built-in words count too.
@limit("text.sentiment", 230_000, 250_000, "250000")
def words_of_a_lexicon(wf, n):
    return with_lexicon(wf, "".join(f"w{i},1\n" for i in range(n)))


@limit("chart.render", 200_000, 200_001, "200000")
def rows_of_a_line(wf, n):
    return {"rows": points(n), "x": "x", "y": "y"}


@limit("chart.render", 10_000, 10_001, "10000")
def bars(wf, n):
    return {"rows": points(n), "x": "x", "y": "y", "kind": "bar"}


@limit("chart.render", 10, 11, "10")
def series(wf, n):
    return {
        "rows": [{"x": 1, "y": i, "s": f"s{i}"} for i in range(n)],
        "x": "x",
        "y": "y",
        "by": "s",
    }


@limit("report.generate", MIB, MIB + 1, "1 MiB")
def bytes_of_markdown(wf, n):
    return {"title": "t", "markdown": ("|a|b|\n|-|-|\n" + "|1|2|\n" * n)[:n]}


@limit("report.generate", 62, 63, "64 levels")
def quotes_around_a_paragraph(wf, n):
    return {"title": "t", "markdown": ">" * n + " deep"}


@limit("report.generate", 32 * MIB, 32 * MIB + 1, "32 MiB")
def bytes_of_images(wf, n):
    sizes = {"a.png": n // 2, "b.png": n - n // 2}
    for name, size in sizes.items():
        wf.write(name, b"\x89PNG\r\n\x1a\n".ljust(size, b"\0"))
    return {"title": "t", "images": list(sizes)}


@limit("report.generate", 200, 201, "200")
def columns_of_a_report(wf, n):
    return {"title": "t", "tables": [{"rows": [{f"c{i}": i for i in range(n)}] * 1000}]}


@limit("file.read", 64 * MIB, 64 * MIB + 1, "64 MiB")
def bytes_read(wf, n):
    return {"path": wf.write("a.txt", b"a" * n).name}


@limit("file.edit", 64 * MIB, 64 * MIB + 1, "64 MiB")
def bytes_edited(wf, n):
    return {"path": wf.write("a.txt", b"a" * n).name, "old": "a", "new": "b", "all": True}


@limit("file.list", 100_000, 100_001, "100000")
def entries(wf, n):
    for i in range(n):
        (wf.outside / f"report-{i:06}.csv").touch()
    return {"path": str(wf.outside), "pattern": "*.csv"}


@limit("db.query", 64 * MIB, 64 * MIB + 1, "too big")
def bytes_of_a_value(wf, n):
    return {"path": database(wf), "sql": f"SELECT length(randomblob({n})) AS n"}


@limit("db.query", 1_000_000, 1_000_001, "1,000,000")
def rows_of_a_query(wf, n):
    sql = "WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c) SELECT i FROM c"
    return {"path": database(wf), "sql": f"{sql} LIMIT {n}"}


@limit("db.query", 63, 64, "64 MiB")
def mebibytes_of_rows(wf, n):
    count = f"SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < {n}"
    sql = f"WITH RECURSIVE c(i) AS ({count}) SELECT printf('%.*c', {MIB}, 'x') AS t FROM c"
    return {"path": database(wf), "sql": sql}


@limit("data.aggregate", 7 * MIB, 9 * MIB, "8 MiB")
def bytes_of_a_json_row(wf, n):
    rows = ['{"n":1}', f'{{"n":1,"t":"{"x" * n}"}}', '{"n":1}']
    return {"path": write(wf, "t.jsonl", rows), "value": "n"}


@limit("data.outliers", 100_000, 100_001, "100000")
def outliers(wf, n):
    values = [*(i % 7 for i in range(3 * n)), *[1000] * n]
    return {"path": write(wf, "t.csv", ["n", *values]), "column": "n"}


@limit("log.analyze", 100_000, 100_001, "100000")
def buckets_of_a_trend(wf, n):
    return log_of_minutes(wf, [0, n - 1])


@limit("log.analyze", 50_000, 50_001, "50000")
def codes(wf, n):
    return {"path": write(wf, "a.log", (f"10:00:00 ERROR code={i} failed" for i in range(n)))}


@limit("report.generate", 100_000, 100_001, "100000")
def rows_of_a_report(wf, n):
    return {"title": "t", "tables": [{"rows": points(n)}]}


@limit("email.send", 25 * MIB, 25 * MIB + 1, "25 MiB")
def bytes_attached(wf, n):
    files = [wf.write("a.bin", b"a" * MIB).name, wf.write("b.bin", b"b" * (n - MIB)).name]
    return {"to": "a@example.com", "subject": "s", "body": "b", "attachments": files}


@limit("email.send", 100, 101, "100")
def recipients(wf, n):
    return {"to": [f"a{i}@example.com" for i in range(n)], "subject": "s", "body": "b"}


@pytest.fixture(autouse=True)
def smtp(wf):
    server = MailServer()
    server.options["data_size_limit"] = None
    wf.env |= {"SMTP_URL": f"smtp://127.0.0.1:{server.port}", "SMTP_FROM": "bot@example.com"}
    yield
    server.close()


@pytest.mark.parametrize("name", LIMITS)
def test_below(wf, name):
    tool, build, below, _, _ = LIMITS[name]
    attempt(wf, tool, build(wf, below), 0)


@pytest.mark.parametrize("name", LIMITS)
def test_above(wf, name):
    tool, build, _, above, said = LIMITS[name]
    assert_refused(attempt(wf, tool, build(wf, above)), said)


def word(number):
    """Digits would be masked in a pattern, and passed over as a keyword."""
    return "q" + "".join("bcdfghjklm"[int(digit)] for digit in str(number))


def test_a_log_past_its_patterns_and_its_longest_line_keeps_its_levels(wf):
    lines = [f"2026-01-01 10:00:00 ERROR {word(i)} failed" for i in range(500_000)]
    lines[1000] += " " + "x" * (20 * MIB)
    output = attempt(wf, "log.analyze", {"path": write(wf, "a.log", lines)}, 0).json
    assert output["levels"] == {"ERROR": 500_000} and peak_mb(wf) < 64
    assert any("lower bound" in note for note in output["notes"])


@pytest.mark.parametrize("different", [80_000, 2_000_000])
def test_a_table_past_its_commonest_values_is_still_counted(wf, different):
    path = write(wf, "t.csv", ["name,n", *(f"{word(i)},{i}" for i in range(different))])
    name, n = attempt(wf, "data.analyze", {"path": path}, 0).json["columns"]
    assert name["distinct"] == different and n["median"] == (different - 1) / 2
    assert bool(name.get("top")) == (different < 90_000) and peak_mb(wf) < 64


def test_keywords_past_their_different_words_are_exact(wf):
    rows = (f"{i},{word(i)} {'kettle' * (i % 100 == 0)}" for i in range(1_000_000))
    args = {"path": write(wf, "t.csv", ["id,text", *rows]), "column": "text", "top": 1}
    (first,) = attempt(wf, "text.keywords", args, 0).json["keywords"]
    assert (first["word"], first["count"]) == ("kettle", 10_000) and peak_mb(wf) < 64
