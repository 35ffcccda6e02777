import gzip
import json
import os
import random
from collections import Counter
from datetime import datetime, timedelta

import pytest
from log_samples import SAMPLES
from places import public_data
from tool_calls import call, failure

CLEAN = "2026-03-01 09:30:00 INFO café is open\n2026-03-01 09:32:00 ERROR E42 café 7 is shut\n"


def analyze(wf, content, **args):
    wf.write("app.log", content.encode() if isinstance(content, str) else content)
    return call(wf, "log.analyze", path="app.log", **args)


def refusal(wf, content, **args):
    wf.write("app.log", content.encode() if isinstance(content, str) else content)
    return failure(wf, "log.analyze", path="app.log", **args)


@pytest.mark.parametrize("name", SAMPLES)
def test_layout(wf, name):
    sample = SAMPLES[name]
    out = analyze(wf, sample.text)
    assert (out["format"], out["levels"], out["unparsed"]) == (sample.format, sample.levels, 0)
    assert out["lines"] == sample.text.count("\n")
    assert out["patterns"][0]["pattern"] == sample.pattern
    assert out["codes"] == sample.codes
    assert {row["name"]: row["count"] for row in out["exceptions"]} == sample.exceptions
    if sample.first_time:
        assert out["first_time"].endswith(sample.first_time)
        assert sum(row["lines"] for row in out["trend"]) == out["entries"]
    else:
        assert (out["first_time"], out["trend"]) == (None, [])


@pytest.mark.parametrize(
    "line",
    [
        '[01/Mar/2026 09:30:00] "GET /a HTTP/1.1" {} 404',
        '[2026-03-01T09:30:00.310Z] "GET /a HTTP/2" {} - 154 0 226',
        '[GIN] 2026/03/01 - 09:30:00 | {} |  1.2ms | 10.0.0.1 | GET      "/a"',
        'h2 2026-03-01T09:30:00Z lb 10.0.0.1:200 - -1 -1 -1 {} - 404 200 "GET /a HTTP/2.0" "x"',
        '2026-03-01T09:30:00Z lb haproxy[7]: in be/s1 0/0/1/2/404 {} 200 "GET /a HTTP/1.1"',
        "1772357400.120    404 10.0.0.1 TCP_MISS/{} 411 GET /a - DIRECT/10.0.0.2",
    ],
)
def test_requests_in_any_order_of_fields(wf, line):
    out = analyze(wf, "".join(line.format(status) + "\n" for status in (200, 503, 200, 403)))
    assert (out["errors"], out["warnings"]) == (1, 1)
    assert out["codes"] == {"200": 2, "503": 1, "403": 1}
    assert (out["patterns"][0]["pattern"], out["first_time"]) == (
        "503 GET /a",
        "2026-03-01 09:30:00",
    )


def test_a_level_outranks_the_status_of_a_request(wf):
    out = analyze(wf, "2026-03-01 09:30:00 info GET /a 500\n2026-03-01 09:30:01 error GET /b 200\n")
    assert (out["format"], out["levels"]) == ("text", {"INFO": 1, "ERROR": 1})
    assert "/b" in out["patterns"][0]["example"]


@pytest.mark.parametrize(
    "line, routine, error",
    [
        ('"2026-03-01 09:30:00","shop","{}","done"', "Information", "Error"),
        ("01-Mar-2026 09:30:00.120 {} [main] a.B.start done", "정보", "심각"),
        ("01-Mar-2026 09:30:00.120 {} [main] a.B.start done", "INFORMACIÓN", "GRAVE"),
        ("[    12.345] ({}) screen 0", "II", "EE"),
        ('{{"level":"\\u001b[31m{}\\u001b[39m","message":"x"}}', "info", "error"),
        ('{{"record":{{"level":{{"name":"{}"}},"message":"x"}}}}', "INFO", "ERROR"),
        ('{{"severity":"{}","textPayload":"x"}}', "DEFAULT", "ERROR"),
    ],
)
def test_levels_as_other_programs_write_them(wf, line, routine, error):
    out = analyze(wf, "".join(line.format(level) + "\n" for level in (routine, error, routine)))
    assert (out["entries"], out["errors"], out["unread"]) == (3, 1, 0)


def test_a_time_on_the_line_above_its_entry(wf):
    levels = ["INFO", "SEVERE", "INFO", "WARNING"]
    text = "".join(f"Mar 01, 2026 9:3{i}:00 AM a.B run\n{x}: done\n" for i, x in enumerate(levels))
    out = analyze(wf, text + "Mar 01, 2026 9:35:00 AM heads nothing\n")
    assert (out["lines"], out["entries"], out["unread"], out["errors"]) == (9, 4, 1, 1)
    assert out["peak"]["time"] == "2026-03-01 09:31"


def test_public_logs(wf):
    for name, expected in json.loads(public_data("logs/expected.json").read_text()).items():
        out = call(wf, "log.analyze", path=public_data(f"logs/{name}"), bucket="day")
        assert (out["lines"], out["unparsed"]) == (expected["lines"], 0), name
        if "levels" in expected:
            assert out["levels"] == {k.upper(): v for k, v in expected["levels"].items()}, name
        else:
            assert out["codes"] == expected["status"]
            assert {row["time"]: row["lines"] for row in out["trend"]} == expected["lines_per_day"]


def test_every_way_of_saving_gives_the_clean_result(wf):
    clean = analyze(wf, CLEAN)
    assert [(row["time"][-5:], row["lines"], row["errors"]) for row in clean["trend"]] == [
        ("09:30", 1, 0),
        ("09:31", 0, 0),
        ("09:32", 1, 1),
    ]
    first, second = CLEAN.encode().splitlines(keepends=True)
    for content in (
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n  \n"),
        CLEAN.rstrip(),
        CLEAN.replace(" ", "\N{NO-BREAK SPACE}"),
        CLEAN.replace("INFO", "info").replace("ERROR", "Error"),
        b"\0" * 500 + first + b"\xef\xbb\xbf" + second,
        b"\0" * 1_700_000 + first + b"\0" * 1_700_000 + second,
        gzip.compress(first) + gzip.compress(second),
        gzip.compress(CLEAN.encode("utf-16")),
    ):
        assert analyze(wf, content) == clean, content
    assert analyze(wf, CLEAN.encode("cp1252"), encoding="windows-1252") == clean


def test_bytes_that_do_not_decode_name_encoding(wf):
    out = analyze(wf, CLEAN.encode("cp1252"))
    assert out["errors"] == 1 and "`encoding`" in out["summary"]
    assert "`encoding`" in refusal(wf, CLEAN.encode("utf-16-le"))
    assert "cut short" in refusal(wf, gzip.compress(CLEAN.encode())[:-12])


@pytest.mark.parametrize(
    "text",
    [
        "Dear team,\nError handling is on the agenda.\nInfo follows.\nBest,\nAna\n",
        "date,amount\n2026-03-01 09:30:00,12\n2026-03-01 09:31:00,14\n",
        '{"id": 1, "level": 3}\n{"id": 2, "level": 4}\n',
        "[db]\nlevel=high\nname=shop\n",
    ],
)
def test_what_is_no_log_is_refused(wf, text):
    message = refusal(wf, text)
    assert "not a log in a known layout" in message and "`pattern`" in message


def test_a_json_document_is_named_as_one(wf):
    entry = {"time": "2026-03-01 09:30:00", "level": " error ", "msg": "x"}
    assert "is a JSON document" in refusal(wf, json.dumps({"events": [entry] * 3}, indent=2))
    assert "is a JSON document" in refusal(wf, json.dumps([{"id": 1}, {"id": 2}]))
    assert analyze(wf, f"{json.dumps(entry)}\n {json.dumps(entry)}\n")["levels"] == {"ERROR": 2}


def test_json_entries_over_several_lines_or_in_a_list(wf):
    levels = ["info", "error", "warn"] * 4000  # more than one chunk
    entries = [{"a": [{"b": '}"{'}], "level": x, "time": "2026-03-01 09:30:00"} for x in levels]
    spread = "".join(json.dumps(entry, indent=2) + "\n" for entry in entries)
    cut = '{\n  "a": "cut sh\n' + spread
    for text in (spread, "> node app.js\n" + spread, cut, json.dumps(entries)):
        assert analyze(wf, text)["levels"] == {"INFO": 4000, "ERROR": 4000, "WARN": 4000}


def test_a_key_of_json_is_no_level(wf):
    lines = json.dumps({"level": "error", "message": "x"}, indent=2).splitlines() * 3
    assert "`pattern`" in refusal(wf, "".join(f"api-1 | {line}\n" for line in lines))


@pytest.mark.parametrize("tag", ["", "[4f2a] "])
def test_a_rails_request_is_one_entry(wf, tag):
    lines = """Started GET "/a" for ::1 at 2026-03-01 09:30:00 +0000
Processing by A#show as HTML
  Parameters: {"error"=>"1"}
Completed 200 OK in 5ms
Started POST "/b" for ::1 at 2026-03-01 09:31:00 +0000
Completed 500 Internal Server Error in 5ms
NoMethodError (undefined method):
app/models/b.rb:4:in `save'
Started GET "/c" for ::1 at 2026-03-01 09:32:00 +0000
ActionController::RoutingError (No route matches [GET] "/c"):"""
    out = analyze(wf, "".join(f"{tag}{line}\n" for line in lines.splitlines()))
    assert (out["codes"], out["unparsed"]) == ({"200": 1, "500": 1, "404": 1}, 0)
    assert (out["patterns"][0]["pattern"], out["peak"]["time"][-5:]) == ("500 POST /b", "09:31")


@pytest.mark.parametrize(
    "line",
    [
        'INFO:     10.0.0.1:500 - "GET /a HTTP/1.1" {} X',
        "2026-03-01 09:30:00 INFO GET /a {} took 500 ms",
        '{{"level":"info","res":{{"statusCode":{}}},"bytes":503,"msg":"done"}}',
    ],
)
def test_failed_requests_that_are_logged_as_routine_are_told(wf, line):
    out = analyze(wf, "".join(line.format(status) + "\n" for status in (200, 503, 404, 500)))
    assert (out["levels"], out["routine_failures"]) == ({"INFO": 4}, 2)
    assert "2 requests ended with a 5xx" in out["summary"]


@pytest.mark.parametrize(
    "line",
    [
        "<14>1 2026-03-01T09:30:00Z host app 41 - - {} done",
        "<27>Mar  1 09:30:00 host app[41]: 2026-03-01 09:30:00 {} done",
        '{{"level":"info","time":"2026-03-01T09:30:00Z","log":"2026-03-01 09:30:00 {} done"}}',
        'web-7d9f8 app {{"level":"{}","msg":"done"}}',
    ],
)
def test_the_level_inside_a_wrapper_counts(wf, line):
    out = analyze(wf, "".join(line.format(level) + "\n" for level in ("INFO", "ERROR", "INFO")))
    assert out["levels"] == {"INFO": 2, "ERROR": 1}


def test_a_crash_with_no_level_is_not_zero_errors(wf):
    crash = 'Traceback (most recent call last):\n  File "a.py", line 1\nKeyError: 1\n'
    out = analyze(wf, "2026-03-01 09:30:00 INFO started\n" + crash)
    assert (out["errors"], out["unread"]) == (None, 1)


def test_words_of_a_message_are_no_levels(wf):
    out = analyze(
        wf,
        "2026-03-01 09:30:00 connection error from a peer\n2026-03-01 09:30:01 saw ERROR page\n"
        "2026-03-01 09:30:02 error budget is fine\n2026-03-01 09:30:03 started\n",
    )
    assert (out["levels"], out["entries"]) == ({}, 4)
    assert "No level was found in 4 entries" in out["summary"] and "0 errors" not in out["summary"]


def test_lines_that_fit_no_layout_are_reported(wf):
    out = analyze(wf, "Shop server, build 7\n" + CLEAN)
    assert (out["lines"], out["entries"], out["unparsed"]) == (3, 2, 1)
    assert "Shop server, build 7" in out["summary"]
    assert analyze(wf, "")["summary"] == "The log is empty."


@pytest.mark.parametrize(
    ("others", "errors", "said"),
    [
        (["09:31:00 job ended"], 3, ": 3 errors"),
        (["09:31:00 job failed"], 3, ": at least 3 errors"),
        (["Retry failed", "Then it failed again"], 3, ": 3 errors"),
        (["09:31:00 INFO ok", "Retry failed", "Login failed"], None, "a failure is mentioned in 2"),
        (["09:31:00 job ended"] * 8, None, "no level is known for 8 of 15 entries. The rest has 3"),
    ],
)
def test_a_count_that_unread_lines_could_change_is_withheld(wf, others, errors, said):
    lines = ["09:30:00 INFO ok"] * 4 + ["09:30:01 ERROR lost"] * 3 + others
    out = analyze(wf, "\n".join(lines))
    assert (out["errors"], out["errors_found"]) == (errors, 3) and said in out["summary"]
    assert (out["warnings"] is None) == (out["error_pct"] is None) == (errors is None)


def test_numbers_need_a_scale(wf):
    def log(numbers, key="level", **more):
        rows = ({"time": "2026-03-01 09:30:00", key: n, "message": "x", **more} for n in numbers)
        return "\n".join(map(json.dumps, rows))

    for numbers in ([0, 1, 1, 2, 3, 4], [20, 20, 30, 40], [200, 300, 400]):
        out = analyze(wf, log(numbers))
        assert out["errors"] is None and "numbers on an unknown scale" in out["summary"]
    names = {"0": "debug", "1": "info", "2": "warn", "3": "error", "4": "fatal"}
    out = analyze(wf, log([0, 1, 1, 2, 3, 4]), level_names=names)
    assert (out["errors"], out["warnings"], out["notes"]) == (2, 1, [])
    assert analyze(wf, log([6, 6, 3]))["levels"] == {"INFO": 2, "ERROR": 1}
    assert analyze(wf, log([20, 40], "levelno"))["levels"] == {"INFO": 1, "ERROR": 1}
    assert analyze(wf, log([9, 18], "severityNumber"))["levels"] == {"INFO": 1, "ERROR": 1}
    assert "no known level" in refusal(wf, log([1]), level_names={"1": "bad"})


def test_level_names_for_words(wf):
    text = "09:30:00 INFO offen\n09:30:01 INFO offen\n09:30:02 Fehler zu\n"
    assert analyze(wf, text, level_names={"FEHLER": "error"})["levels"] == {"INFO": 2, "ERROR": 1}


def test_a_line_is_read_the_same_whatever_comes_above_it(wf):
    out = analyze(wf, "09:30:00 INFO a\n09:30:01 INFO b\n09:30 ERROR c\n")
    assert (out["errors"], out["peak"]) == (1, None)  # 09:30 is no time


def test_pattern(wf):
    text = "job=a#B#2026-03-01#X1#ran out\njob=b#warn#2026-03-02##slow by 4s\nnoise\n"
    pattern = r"^\S+?#(?<level>\w+)#(?<time>[^#]+)#(?P<code>\w*)#(?<message>.*)$"
    out = analyze(wf, text, pattern=pattern, bucket="day")
    assert (out["levels"], out["codes"], out["unparsed"]) == ({"WARN": 1, "B": 1}, {"X1": 1}, 1)
    assert [row["time"] for row in out["trend"]] == ["2026-03-01", "2026-03-02"]
    assert "no group named" in refusal(wf, text, pattern="ERROR")
    assert "not a regular expression" in refusal(wf, text, pattern="(?<level>")
    assert "matches no line" in refusal(wf, text, pattern="^(?<level>NEVER)")
    assert "too many steps" in refusal(wf, "a" * 60 + "!\n", pattern=r"^(?<level>(a|aa)+)+$")


def test_dates_that_can_be_read_two_ways(wf):
    def span(first, last, **args):
        out = analyze(wf, f"{first} 10:00:00 INFO a\n{last} 10:00:00 INFO b\n", **args)
        return out["first_time"][:10], out["last_time"][:10], "`date_order`" in out["summary"]

    assert span("12/03/2026", "13/03/2026") == ("2026-03-12", "2026-03-13", False)
    assert span("03/12/2026", "03/13/2026") == ("2026-03-12", "2026-03-13", False)
    assert span("04/03/2026", "05/03/2026") == ("2026-03-04", "2026-03-05", True)
    assert span("04/03/2026", "05/03/2026", date_order="mdy") == ("2026-04-03", "2026-05-03", False)
    assert span("04.03.2026", "05.03.2026") == ("2026-03-04", "2026-03-05", False)
    assert span("30/03/26", "31/03/26") == ("2026-03-30", "2026-03-31", True)


def test_times_are_in_the_first_zone(wf):
    out = analyze(wf, "2026-03-29T01:59:00+01:00 INFO a\n2026-03-29T03:00:00+02:00 INFO b\n")
    assert (out["time_zone"], out["last_time"]) == ("UTC+01:00", "2026-03-29 02:00:00")


def test_a_zone_that_comes_later_moves_no_time(wf):
    out = analyze(wf, "2026-03-01 09:00:00 INFO a\n2026-03-01T09:00:05+08:00 INFO b\n")
    assert (out["time_zone"], out["last_time"]) == ("UTC+08:00", "2026-03-01 09:00:05")


@pytest.mark.parametrize(
    ("times", "first", "left_out"),
    [
        (["08:00:00", "2026-03-01 09:00:00"], "2026-03-01 09:00:00", "1 entry with no date"),
        (["2026-03-01 09:00:00", "08:00:00"], "2026-03-01 09:00:00", "1 entry with no date"),
        (["2026-03-01 09:00:00"] * 2 + ["08:00:00"] * 3, "08:00:00", "2 entries with a date"),
    ],
)
def test_times_of_day_are_never_placed_among_dates(wf, times, first, left_out):
    lines = [f"{time} INFO a\n" for time in times]
    for i, line in enumerate(lines):
        wf.write(f"logs/{i}.log", line)
    for out in analyze(wf, "".join(lines)), call(wf, "log.analyze", path="logs"):
        assert (out["first_time"], out["last_time"], len(out["trend"])) == (first, first, 1)
        assert out["entries"] == len(times) and left_out in out["summary"]


def test_a_trend_has_every_bucket_or_fails(wf):
    out = analyze(wf, "1970-01-01 00:00:00 INFO boot\n" + CLEAN)
    assert (len(out["trend"]), out["notes"]) == (20_514, [])
    assert [row["lines"] for row in out["trend"]] == [1, *[0] * 20_512, 2]
    wf.write("old.log", "1970-01-01 00:00:00 INFO boot\n" + CLEAN)
    message = failure(wf, "log.analyze", path="old.log", bucket="hour")
    assert "100000" in message and "longer `bucket`" in message
    out = analyze(wf, "0001-01-01 00:00:00 INFO boot\n" + CLEAN)
    assert (
        out["first_time"].startswith("2026") and "1 entry with no readable time" in out["summary"]
    )


def test_a_silence_is_found_in_a_long_trend(wf):
    start = datetime(2026, 3, 1)
    hours = (start + timedelta(hours=h) for h in range(20_100) if not 24 <= h < 48)
    text = "".join(f"{hour:%y%m%d %H%M%S} INFO\n" * 27 for hour in hours)
    (anomaly,) = analyze(wf, text, bucket="hour")["anomalies"]
    assert (anomaly["time"], anomaly["until"]) == ("2026-03-02 00:00", "2026-03-02 23:00")


def test_a_common_message_is_counted_after_many_rare_ones(wf):
    rng = random.Random(4)
    messages = ["".join(rng.choices("ghijklmnop", k=8)) for _ in range(1100)] + ["disk full"] * 500
    out = analyze(wf, "".join(f"2026-03-01 09:00:00 ERROR {text}\n" for text in messages))
    assert (
        out["patterns"][0]["pattern"] == "disk full" and 490 <= out["patterns"][0]["count"] <= 500
    )


def test_colors_that_begin_after_the_sample(wf):
    text = "2026-03-01 09:00:00 INFO a\n" * 5000 + "2026-03-01 09:00:01 \x1b[31mERROR\x1b[0m b\n"
    out = analyze(wf, text + "\x1b[0m\n")
    assert (out["lines"], out["levels"]) == (5001, {"ERROR": 1, "INFO": 5000})


def test_a_log_without_years_crosses_new_year(wf):
    path = wf.write("app.log", "Dec 31 23:59:00 h a[1]: x\nJan  1 00:01:00 h a[1]: y\n")
    os.utime(path, (0, datetime(2024, 1, 5).timestamp()))
    out = call(wf, "log.analyze", path="app.log")
    assert (out["first_time"], out["last_time"]) == ("2023-12-31 23:59:00", "2024-01-01 00:01:00")


def test_folder(wf):
    wf.write("logs/app.log", CLEAN)
    wf.write("logs/old/app.log.1.gz", gzip.compress(CLEAN.encode()))
    wf.write("logs/empty.log")
    wf.write("logs/old/EXPORT.CSV", CLEAN)
    wf.write("logs/README", "These are the logs.\n")
    (wf.outside / "other.log").write_text(CLEAN)
    (wf.dir / "logs/link.log").symlink_to(wf.outside / "other.log")
    out = call(wf, "log.analyze", path="logs")
    assert (out["files"], out["errors"]) == (["logs/app.log", "logs/old/app.log.1.gz"], 2)
    assert "README, link.log" in out["summary"]
    wf.write("notes/README", "Nothing here.\n")
    assert "holds no log" in failure(wf, "log.analyze", path="notes")


def test_anomalies(wf):
    rng, lines = random.Random(1), []
    for minute in range(60):
        errors = 60 if minute in (20, 21) else rng.randint(0, 4)
        routine = {40: 0, 50: 400}.get(minute, rng.randint(90, 110))
        for level, count in (("ERROR", errors if routine else 0), ("INFO", routine)):
            lines += [f"2026-03-01 09:{minute:02}:00 {level} x\n"] * count
    out = analyze(wf, "".join(lines))
    found = [(row["kind"], row["time"][-2:], row["until"][-2:]) for row in out["anomalies"]]
    assert found == [("errors", "20", "21"), ("volume", "50", "50"), ("quiet", "40", "40")]
    assert out["peak"] == {"time": "2026-03-01 09:20", "errors": 60}


def test_a_fault_that_lasts_is_an_anomaly(wf):
    minutes = [f"2026-03-01 09:{m:02}:00 {'INFO' if m < 6 else 'ERROR'} x\n" for m in range(20)]
    (anomaly,) = analyze(wf, "".join(line * 30 for line in minutes))["anomalies"]
    assert (anomaly["time"][-2:], anomaly["until"][-2:], anomaly["typical"]) == ("06", "19", 0)


@pytest.mark.parametrize(
    "header",
    [
        "%Y-%m-%d %H:%M:%S,%f {} ",
        "[%a %b %d %H:%M:%S %Y] [{}] ",
        "%Y-%m-%dT%H:%M:%S+01:00 - {}:",
        "%m/%d/%Y %I:%M:%S %p|{}|",
        "%y%m%d %H%M%S {}\t",
    ],
)
def test_the_vector_path_reads_damaged_lines_as_the_portable_one_does(wf, header):
    rng, lines = random.Random(3), []
    for i in range(4000):
        time = datetime(2026, 3, 14, 11, 50) + timedelta(seconds=i / 3)
        level = rng.choice(["INFO", "WARN", "WARNING", "error", "ERROR", "ERRORS", "INF"])
        text = rng.choice(["job {} of  the day", "[a] E10{} at 9", "code {}x1", "Http{}Error: x"])
        line = list(time.strftime(header).format(level) + text.format(i % 7))
        if i > 500 and rng.random() < 0.3:
            line[rng.randrange(len(line))] = rng.choice(["", *"069:x ]\n"])
        lines.append("".join(line) + rng.choice(["\n", "\r\n"]))
    out = analyze(wf, "".join(lines), top=1000)
    assert out["errors_found"] > 900
    assert analyze(wf, "".join(lines), top=1000, env={"WFKERNEL_PORTABLE": 1}) == out


def test_a_large_log_counts_the_same_on_any_path(wf):
    """Many chunks, more distinct messages than are kept, and a line longer than a chunk."""
    rng, lines, levels, hours = random.Random(2), [], Counter(), Counter()
    for i in range(60_000):
        time = str(datetime(2026, 3, 1) + timedelta(seconds=i))
        level = rng.choice(["INFO", "WARN", "ERROR"])
        word = "".join(rng.choices("ghijklmnop", k=8)) if i % 3 else "E100 common"
        lines.append(f"{time} {level} {word} {'x' * (2_000_000 if i == 999 else i % 150)}\n")
        levels[level] += 1
        hours[time[:13] + ":00"] += 1
    text = "".join(lines).encode()
    out = analyze(wf, text, env={"WFKERNEL_THREADS": 1, "WFKERNEL_PORTABLE": 1})
    assert (out["lines"], out["levels"]) == (60_000, levels)
    assert {row["time"]: row["lines"] for row in out["trend"]} == hours
    assert out["codes"] == {"E100": text.count(b"WARN E100") + text.count(b"ERROR E100")}
    assert "lower bounds" in out["summary"]
    assert analyze(wf, text, env={"WFKERNEL_THREADS": 5}) == out
    assert analyze(wf, gzip.compress(text, 1), env={"WFKERNEL_THREADS": 3}) == out


def test_remembered_patterns_and_codes_count_as_fresh_ones_do(wf):
    """Over several chunks, with codes that differ only in an early or in a late digit."""
    rng, lines = random.Random(5), []
    for i in range(30_000):
        code = rng.choice(["E10{} lost", "code ABCDEFGH{}", "[t{}] ORA-009{} no table", "slow {}"])
        text = code.format(rng.randrange(10, 40), rng.randrange(10, 20))
        time = datetime(2026, 3, 1) + timedelta(seconds=i // 9)
        lines.append(
            f"{time} {rng.choice(['WARN', 'ERROR', 'FATAL'])} {text} {'y' * (i % 3 * 40)}\n"
        )
    out = analyze(wf, "".join(lines), top=1000)
    assert sum(row["count"] for row in out["patterns"]) == 30_000 and len(out["codes"]) == 70
    assert analyze(wf, "".join(lines), top=1000, env={"WFKERNEL_PORTABLE": 1}) == out
