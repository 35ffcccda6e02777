"""No default cuts a result, and no parameter arrives cut."""

import gzip
import json
import os
import sqlite3
from contextlib import closing
from datetime import date, datetime, timedelta
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread

import pytest
from servers import Call
from tool_calls import call, failure

TEXT = "naïve café, a line of text\r\n" * 110_000 + "no end"
FORMS = {
    "plain": TEXT.encode(),
    "marked": TEXT.encode("utf-8-sig"),
    "utf-16le": ("\ufeff" + TEXT).encode("utf-16-le"),
    "utf-16be": ("\ufeff" + TEXT).encode("utf-16-be"),
    "cp1252": TEXT.encode("cp1252"),
}
COPY = """
allow: [file.write]
inputs: {encoding: {type: string, optional: true}}
steps:
  - {id: a, tool: file.read, with: {path: a.txt, encoding: "${{ inputs.encoding }}"}}
  - tool: file.write
    with: &back
      path: a.txt
      content: ${{ steps.a.output.content }}
      encoding: ${{ inputs.encoding }}
  - {tool: file.write, with: {<<: *back, path: b.txt, like: a.txt}}
"""
needs_permissions = pytest.mark.skipif(os.geteuid() == 0, reason="root can open any file")


@pytest.mark.parametrize("form", FORMS)
def test_a_large_file_is_written_back_byte_for_byte(wf, form):
    wf.write("a.txt", FORMS[form])
    wf.flow(COPY, *["encoding=cp1252"] * (form == "cp1252"))
    assert [(wf.dir / name).read_bytes() == FORMS[form] for name in ("a.txt", "b.txt")] == [
        True
    ] * 2


def test_a_write_follows_the_form_of_its_file(wf):
    path = wf.write("a.gz", gzip.compress("one\n".encode("utf-16")))
    call(wf, "file.write", path="a.gz", content="två\n")
    call(wf, "file.write", path="a.gz", content="tre\n", append=True)
    assert gzip.decompress(path.read_bytes()).decode("utf-16") == "två\ntre\n"
    path = wf.write("a.txt", b"\xef\xbb\xbfone")
    call(wf, "file.write", path="a.txt", content="\ufefftwo")
    assert "'日'" in failure(wf, "file.write", path="a.txt", content="a日", encoding="cp1252")
    assert "gone" in failure(wf, "file.write", path="a.txt", content="a", like="gone")
    assert path.read_bytes() == b"\xef\xbb\xbftwo"
    call(wf, "file.write", path="a.txt", content="three", encoding="utf-8")
    assert path.read_bytes() == b"three"


def test_a_file_past_the_limit_is_read_only_in_parts(wf):
    wf.write("a.gz", gzip.compress((b"x" * 1023 + b"\n") * 65_537, 1))
    for args in {}, {"limit": 70_000}:
        assert "limit of 64 MiB" in failure(wf, "file.read", path="a.gz", **args)
    assert call(wf, "file.read", path="a.gz", offset=65_535)["lines"] == 2


def test_an_agent_sees_only_the_summary_of_a_large_file(wf, model):
    wf.write("a.txt", FORMS["plain"])
    model.respond = lambda r: (
        Call("file_read", {"path": "a.txt"}) if len(model.requests) < 2 else "ok"
    )
    wf.flow("steps: [{agent: Read a.txt., tools: [file.read]}]")
    assert "110,001 lines" in model.requests[-1].text and len(model.requests[-1].body) < 10_000


def test_http_get_says_what_to_do_past_its_limit(wf):
    wf.write("large.txt", b"a" * (17 << 20))
    handler = partial(SimpleHTTPRequestHandler, directory=wf.dir)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.handle_request).start()
        message = failure(wf, "http.get", url=f"http://127.0.0.1:{server.server_port}/large.txt")
    assert "16 MiB" in message and "save_as" in message


def test_every_entry_is_listed(wf):
    for i in range(1500):
        wf.write(f"in/{i}.txt")
    out = call(wf, "file.list", path="in")
    assert (len(out["paths"]), out["truncated"]) == (1500, False)


@needs_permissions
@pytest.mark.parametrize("mode", [0o000, 0o400])
@pytest.mark.parametrize(
    ("tool", "args"), [("file.list", {"recursive": True}), ("log.analyze", {})]
)
def test_a_closed_folder_is_skipped_only_when_asked(wf, tool, args, mode):
    for name in "logs/a.log", "logs/closed/b.log":
        wf.write(name, "2026-03-01 09:00:00 ERROR down\n")
    (wf.dir / "logs/closed").chmod(mode)
    try:
        assert "`skip_unreadable`" in failure(wf, tool, path="logs", **args)
        call(wf, tool, path="logs", skip_unreadable=True, **args)
    finally:
        (wf.dir / "logs/closed").chmod(0o700)


def test_a_damaged_log_is_skipped_only_when_asked(wf):
    text = b"2026-03-01 09:00:00 ERROR down\n"
    wf.write("logs/a.log", text)
    wf.write("logs/b.log.gz", gzip.compress(text * 50)[:-12])
    assert "cut short" in failure(wf, "log.analyze", path="logs")
    assert call(wf, "log.analyze", path="logs", skip_unreadable=True)["errors"] == 1


def test_every_row_of_a_query(wf):
    rows = [{"n": n, "note": "x" * 4000} for n in range(2500)]
    with closing(sqlite3.connect(wf.dir / "a.db")) as db, db:
        db.execute("CREATE TABLE data(n, note)")
        db.executemany("INSERT INTO data VALUES (:n, :note)", rows)
    wf.write("a.json", rows)
    for tool, path in ("db.query", "a.db"), ("data.query", "a.json"):
        out = call(wf, tool, path=path, sql="SELECT * FROM data")
        assert out["rows"] == rows and not out["truncated"]


def test_a_repeated_header_never_takes_the_name_of_another(wf):
    wf.write("a.csv", "a,a,a_2\n1,2,3\n")
    out = call(wf, "data.query", path="a.csv", sql="SELECT * FROM data")
    assert out["rows"] == [{"a": 1, "a_3": 2, "a_2": 3}]


def test_every_outlier_and_all_of_its_cells(wf):
    long = "y" * 5000
    lines = [*(f"{i % 7},a" for i in range(5000)), *(f"{1000 + i},{long}" for i in range(1200))]
    wf.write("a.csv", "\n".join(["n,note", *lines]))
    found = call(wf, "data.outliers", path="a.csv", column="n")["outliers"]
    assert [each["value"] for each in found] == list(range(2199, 999, -1))
    assert found[0]["row"]["note"] == long
    assert call(wf, "data.outliers", path="a.csv", column="n", limit=7)["outliers"] == found[:7]
    assert call(wf, "data.analyze", path="a.csv")["columns"][1]["top"][1]["value"] == long


def test_every_code_and_anomaly_of_a_log(wf):
    lines = []
    for hour in range(200):
        time = datetime(2026, 3, 1) + timedelta(hours=hour)
        for _ in range(100 if hour % 10 == 5 else 1):
            lines.append(f"{time} ERROR code={len(lines) + 100} failed\n")
    wf.write("a.log", "".join(lines))
    out = call(wf, "log.analyze", path="a.log")
    assert out["codes"] == {str(i + 100): 1 for i in range(len(lines))}
    assert (len(out["anomalies"]), len(out["top_codes"])) == (20, 10)


def test_a_pattern_sees_all_of_a_long_line(wf):
    wf.write("a.log", f"short|INFO\n{'x' * 9000}|ERROR\n")
    out = call(wf, "log.analyze", path="a.log", pattern=r"^(?<message>\w+)\|(?<level>\w+)$")
    assert out["levels"] == {"ERROR": 1, "INFO": 1}


def test_every_row_of_a_report(wf):
    rows = [{"name": f"row-{i}"} for i in range(2500)]
    out = call(wf, "report.generate", title="t", tables=[{"rows": rows}])
    assert wf.read(out["path"]).count("row-") == 2500


def test_a_chart_places_times_by_their_instant(wf):
    def line(*times):
        rows = [
            {"x": f"2026-03-01T{time}", "y": y} for time, y in zip(times, (1, 9, 4), strict=True)
        ]
        svg = wf.read(call(wf, "chart.render", rows=rows, x="x", y="y")["path"])
        return [part.split('"')[0] for part in svg.split(' d="')[1:]]

    assert line("09:00Z", "15:30+05:30", "06:00-05:00") == line("09:00", "10:00", "11:00") != []


def test_sales_report_names_every_unusual_week(wf):
    days = [date(2024, 1, 1) + timedelta(days=i) for i in range(700)]
    sales = {day: 900 if i // 7 % 10 == 5 else 100 + i * 37 % 11 for i, day in enumerate(days)}
    wf.write("a.csv", "date,amount\n" + "".join(f"{d},{a}\n" for d, a in sales.items()))
    spikes = {f"{day:%G-W%V}" for day, amount in sales.items() if amount == 900}
    assert wf("sales-report", "file=a.csv").json["unusual_weeks"] == sorted(spikes)


@pytest.mark.parametrize(
    ("given", "written", "code"), [(1000, 1000, 0), (None, None, 0), (1000, None, 1)]
)
def test_a_test_names_the_limit_that_its_step_sets(wf, given, written, code):
    step = {"id": "a", "tool": "db.query", "with": {"path": "a.db", "sql": "S", "limit": given}}
    wf.write("flow.yaml", {"name": "flow", "steps": [step]})
    args = {"path": "a.db", "sql": "S", **({"limit": written} if written else {})}
    output = {"columns": [], "rows": [], "count": 0, "truncated": False, "summary": ""}
    calls = [{"step": "a", "tool": "db.query", "args": args, "output": output}]
    wf.write("flow.test.yaml", {"calls": calls})
    wf("test", "flow.test.yaml", code=code)


def shell(wf, args, code, **keys):
    wf.write("helper.sh", 'printf %s "$PARAM_p0" | wc -c | tee ran')
    tool = {"name": "t", "risk": "read", "params": dict.fromkeys(args, "string"), **keys}
    wf.write("tools.yaml", tool)
    wf.write("in.json", args)
    return wf("call", "t", "--import", "tools.yaml", "--inputs", "in.json", code=code)


MANY = {f"p{i}": "x" * 120_000 for i in range(os.sysconf("SC_ARG_MAX") // 120_000 + 1)}
UNFIT = {"large": {"p0": "x" * 200_000}, "nul": {"p0": "a\0b"}, "many": MANY}


@pytest.mark.parametrize("kind", UNFIT)
@pytest.mark.parametrize("keys", [{}, {"stdin": "${{ params.other }}"}])
def test_a_parameter_that_cannot_arrive_refuses_the_call(wf, kind, keys):
    result = shell(wf, {**UNFIT[kind], "other": "a"}, 1, shell="sh helper.sh", **keys)
    assert "stdin" in result.stderr and not wf.exists("ran")


@pytest.mark.parametrize("kind", UNFIT)
def test_stdin_carries_what_a_variable_cannot(wf, kind):
    shell(wf, UNFIT[kind], 0, shell="cat > got", stdin="${{ params }}")
    assert json.loads(wf.read("got")) == UNFIT[kind]
    script = "echo " + " ".join(f'"$PARAM_{name}"' for name in UNFIT[kind])
    assert "stdin" in shell(wf, UNFIT[kind], 1, shell=script, stdin="${{ params }}").stderr


@pytest.mark.parametrize("kind", UNFIT)
@pytest.mark.parametrize(
    "script", ["cat > got", "python3 -c 'print(open(0).read()) # stdin' > got"]
)
def test_a_script_that_starts_no_other_code_reads_it_from_stdin(wf, kind, script):
    shell(wf, UNFIT[kind], 0, shell=script)
    assert json.loads(wf.read("got")) == UNFIT[kind]


@pytest.mark.parametrize(
    "script",
    [
        "./helper.sh",
        ". helper.sh",
        "cat stdin; sh helper.sh",
        "make",
        "cat | $(echo sh) helper.sh",
        "printenv",
        "awk -f helper.sh",
    ],
)
def test_a_script_that_could_pass_it_on_is_refused(wf, script):
    assert "stdin:" in shell(wf, {"p0": "x" * 200_000}, 1, shell=script).stderr


def test_the_largest_variable_arrives_whole(wf):
    shell(wf, {"p0": "x" * (128 * 1024 - 256)}, 0, shell="sh helper.sh")
    assert int(wf.read("ran")) == 128 * 1024 - 256


def test_a_cell_that_is_not_utf8_fails_the_query(wf):
    with closing(sqlite3.connect(wf.dir / "old.db")) as db:
        db.execute("CREATE TABLE t AS SELECT CAST(x'636166e9' AS TEXT) AS name")
    said = failure(wf, "db.query", path="old.db", sql="SELECT name FROM t")
    assert "row 1: 'name' is not UTF-8" in said


@pytest.mark.parametrize(("length", "noted"), [(1_000_000, False), (3_000_000, True)])
def test_a_log_line_that_is_not_read_to_its_end_is_noted(wf, length, noted):
    line = "2026-03-01 09:00:00 ERROR full\n"
    wf.write("app.log", (line * 9000 + line[:-1] + " x" * (length // 2) + "\n" + line).encode())
    output = call(wf, "log.analyze", path="app.log")
    assert (output["errors"], "1 line of over 1 MiB" in output["summary"]) == (9002, noted)
