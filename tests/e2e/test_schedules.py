"""`on` as it is checked, `wfrun triggers` against an oracle, and firing by hand and in a test."""

import random
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from itertools import product
from zoneinfo import ZoneInfo

import pytest

STEPS = [{"set": 1}]
# Changes at 02:00, at midnight and by half an hour, in both hemispheres, and an odd offset.
ZONES = [
    "Europe/Berlin",
    "America/New_York",
    "America/Santiago",
    "Australia/Lord_Howe",
    "Asia/Kathmandu",
]
YEAR = datetime(2027, 1, 1, tzinfo=UTC)
QUARTER = timedelta(minutes=15)


def listed(wf, triggers, *flags):
    wf.write("flows/flow.yaml", {"name": "flow", "on": triggers, "steps": STEPS})
    return [entry["next"] for entry in wf("triggers", "flows", "--json", *flags).json]


def clock_of(zone):
    """Walks the year by quarters of an hour. Gives (instant, time on the wall) by hour and minute:
    for each time that the wall shows, and for each that it first reaches or jumps past."""
    shown, passed = defaultdict(list), defaultdict(list)
    reached = YEAR.astimezone(zone).replace(tzinfo=None)
    for index in range(1, 365 * 96):
        instant = YEAR + index * QUARTER
        wall = instant.astimezone(zone).replace(tzinfo=None)
        shown[wall.hour, wall.minute].append((instant, wall))
        while reached < wall:
            reached += QUARTER
            passed[reached.hour, reached.minute].append((instant, reached))
    return shown, passed


def oracle(fields, shown, passed):
    minutes, hours, days, months, weekdays = (values for _, values in fields)
    starred = [text.startswith("*") for text, _ in fields]
    combine = all if starred[2] or starred[4] else any
    times = {
        instant
        for at in product(hours, minutes)
        for instant, wall in (shown if starred[0] or starred[1] else passed)[at]
        if wall.month in months and combine([wall.day in days, wall.isoweekday() % 7 in weekdays])
    }
    return [time.isoformat().replace("+00:00", "Z") for time in sorted(times)]


def spelt(least, most):
    return ("*", set(range(least, most + 1)))


MINUTES = [("0", {0}), ("30", {30}), ("15,45", {15, 45}), ("*/30", {0, 30})]
HOURS = [(str(hour), {hour}) for hour in (0, 1, 2, 23)]
HOURS += [("1-3", {1, 2, 3}), ("*/6", {0, 6, 12, 18}), ("2/11", {2, 13})]
DAYS = [spelt(1, 31), ("31", {31}), ("1-7", set(range(1, 8))), ("*/2", set(range(1, 32, 2)))]
MONTHS = [spelt(1, 12), ("MAR-apr,9-November", {3, 4, 9, 10, 11})]
WEEKDAYS = [spelt(0, 6), ("7", {0}), ("mon-fri", {1, 2, 3, 4, 5}), ("sat-sun", {6, 0})]


@pytest.mark.parametrize("zone", ZONES)
def test_a_year_of_schedules_agrees_with_zoneinfo(wf, zone):
    chance, daily = random.Random(zone), [DAYS[0], MONTHS[0], WEEKDAYS[0]]
    lines = [[MINUTES[i % 3], hour, *daily] for i, hour in enumerate(HOURS[:5])]
    lines += [[MINUTES[1], spelt(0, 23), DAYS[0], MONTHS[0], WEEKDAYS[1]]]
    lines += [[MINUTES[3], ("0-2,23", {0, 1, 2, 23}), DAYS[0], MONTHS[0], WEEKDAYS[3]]]
    lines += [list(map(chance.choice, (MINUTES, HOURS, DAYS, MONTHS, WEEKDAYS))) for _ in range(6)]
    by_text = {" ".join(text for text, _ in line): line for line in lines}
    clock = clock_of(ZoneInfo(zone))
    expected = [oracle(line, *clock) for line in by_text.values()]
    triggers = [{"schedule": text, "timezone": zone} for text in by_text]
    for trigger, wanted in zip(triggers, expected, strict=True):
        (times,) = listed(wf, [trigger], "--from=2027-01-01", f"--next={len(wanted) + 1}")
        assert times[:-1] == wanted and times[-1] > "2028", trigger


def test_the_days_of_clock_changes_rare_days_and_intervals(wf):
    berlin = {"schedule": "30 2 28,31 3,10 *", "timezone": "Europe/Berlin"}
    others = [{"schedule": "0 0 29 2 */7"}, {"schedule": "@monthly"}, {"every": "90m"}]
    assert listed(wf, [berlin, *others], "--from=2027-03-28T00:59:59Z", "--next=4") == [
        [f"2027-{t}:00Z" for t in ("03-28T01:00", "03-31T00:30", "10-28T00:30", "10-31T00:30")],
        [f"{year}-02-29T00:00:00Z" for year in (2032, 2060, 2088, 2128)],
        [f"2027-0{month}-01T00:00:00Z" for month in (4, 5, 6, 7)],
        [f"2027-03-28T0{time}:00Z" for time in ("1:30", "3:00", "4:30", "6:00")],
    ]
    assert (
        "2027-03-28T01:00:00Z  (Sun 03:00 CEST)"
        in wf("triggers", "flows", "--from=2027-03-01").stdout
    )


def test_days_that_are_named_by_their_place_in_the_month(wf):
    expected = {  # 1 May 2027 is a Saturday, and 1 August and 31 October are Sundays
        "L 2,4 ?": "02-28 04-30",
        "lw 7,10 *": "07-30 10-29",
        "1W 5,8 *": "05-03 08-02",
        "15W 5,8 *": "05-14 08-16",
        "31W 4,10,12 *": "10-29 12-31",
        "? * MON#1": "01-04 02-01",
        "* * 7#5": "01-31 05-30",
        "? * friL": "01-29 02-26",
    }
    times = listed(wf, [{"schedule": f"0 9 {days}"} for days in expected], "--from=2027-01-01")
    assert [f"{a[5:10]} {b[5:10]}" for a, b, _ in times] == list(expected.values())


def test_a_line_from_another_scheduler_is_told_how_it_is_written_here(wf):
    told = {
        "0 15 10 ? * MON-FRI 2027": 'Quartz, write "15 10 ? * MON-FRI"',
        "0 0 7 * * *": 'Quartz, write "0 7 * * *"',
        "*/30 * * * * *": "every: 30s",
        "cron(0 12 * * ? *)": 'AWS, write "0 12 * * ?"',
        "0 7 * * * /usr/bin/backup": 'weekday, write "0 7 * * *"',
        "CRON_TZ=Asia/Tokyo 0 7 * * *": "under 'timezone'",
        "@every 5m": "every: 5m",
        "0 9, 17 * * *": "without spaces",
        "0 9 1-7 * mon": "mon#1",
    }
    on = [{"schedule": line} for line in told] + [{"schedule": "@daily", "timezone": "GMT+2"}]
    files = [
        wf.write(f"{i}.yaml", {"name": "a", "on": one, "steps": STEPS}).name
        for i, one in enumerate(on)
    ]
    found = wf("check", "--json", *files, code=2).json["diagnostics"]
    hints = {one["file"]: one["hint"] for one in found}
    for file, words in zip(files, [*told.values(), "Etc/GMT-2"], strict=True):
        assert words in hints[file]


# A trigger, the text at which its one error points, and some of that error's words.
HOOK = "webhook: a, verify"
FAULTS = [
    ("schedule: '0 24 * * *'", "24", "is no hour"),
    ("schedule: '0 7 * * mon,fry'", "fry", "is no weekday"),
    ("schedule: '0 22-2 * * *'", "22-2", "runs backwards"),
    ("schedule: '*/90 * * * *'", "*/90", "steps of 90"),
    ("schedule: '0 0 30 feb *'", "30", "never fires"),
    ("schedule: '0 0 */31 * mon#2'", "*/31", "never fires"),
    ("schedule: '0 0 7 * * *'", "0 0 7", "5 fields"),
    ("schedule: '0 9 ? * 2-6'", "2-6", "may mean Sunday"),
    ("schedule: '0 9 * * mon#6'", "mon#6", "is no weekday"),
    ("schedule: [cron: '@daily']", "[cron", "one line"),
    ("schedule: '@daily', timezone: EST", "EST", "no summer time"),
    ("files: in\\*.pdf", "in\\", "backslash"),
    ("schedule: '@daily', timezone: Europe/Berlim", "Europe", "Berlim"),
    ("schedule: '${{ env.A }}'", "'$", "cannot be an expression"),
    ("cron: '@daily'", "cron", "unknown key"),
    ("every: 1ms", "1ms", "at least"),
    ("every: 1h, timezone: UTC", "timezone", "cannot have 'timezone'"),
    ("event: a, missed: all", "missed", "cannot have 'missed'"),
    ("event: a, tenant: ../b", "../b", "name of a tenant"),
    ("event: a, when: '${{ trigger.path == 1 }}'", "path", "has no field"),
    ("event: a, when: '${{ trigger.key }}'", "trigger", "true or false"),
    ("event: a, when: '${{ inputs.n > 1 }}'", "inputs.n", "cannot be read here"),
    ("event: a, when: '${{ secrets.S == 1 }}'", "secrets", "secret cannot be used"),
    ("event: a, inputs: {m: 1}", "m: 1", "unknown input"),
    ("event: a, inputs: {n: '${{ trigger.key }}'}", "trigger", "must be"),
    ("webhook: a", "webhook", "needs 'verify'"),
    ("webhook: a/b, verify: none", "a/b", "name of a webhook"),
    (f"{HOOK}: github", "github", "needs a 'secret'"),
    (f"{HOOK}: {{scheme: github, secret: hunter2}}", "hunter2", "must come from 'secrets'"),
    (f"{HOOK}: {{scheme: none, secret: '${{{{ secrets.S }}}}'}}", "'$", "checks no secret"),
    (f"{HOOK}: none}}, {{verify: none, webhook: a", "{verify", "repeats the webhook"),
    ("files: /tmp/*.pdf", "/tmp", "must stay inside"),
    ("files: in/../../*", "in/", "must stay inside"),
    ("files: inbox/", "inbox", "matches no file"),
]


def test_a_wrong_trigger_is_one_error_with_its_place_and_a_hint(wf):
    rest = "name: a\nsecrets: [S]\ninputs: {n: {type: integer, default: 1}}\nsteps: [set: 1]\n"
    lines = [f"on: [{{{trigger}}}]" for trigger, _, _ in FAULTS]
    files = [wf.write(f"{i}.yaml", f"{line}\n{rest}").name for i, line in enumerate(lines)]
    found = wf("check", "--json", *files, code=2).json["diagnostics"]
    for file, line, (_, place, words) in zip(files, lines, FAULTS, strict=True):
        (error,) = [error for error in found if error["file"] == file]
        assert words in error["message"] and error["line"] == 1, (line, error)
        assert error["hint"] or words in ("must be", "has no field"), (line, error)
        assert line[error["col"] - 1 :].startswith(place), (line, error)
    wf.write("a.yaml", "name: a\non: {every: 1h}\ninputs: {n: integer}\nsteps: [set: 1]")
    assert "does not give the input 'n'" in wf("check", "a.yaml", code=2).stderr
    assert "a.yaml:2:" in wf("triggers", "a.yaml", code=2).stderr


SEVERAL = """
    secrets: [HOOK]
    on:
      - schedule: 0 0 * * *
        timezone: Asia/Tokyo
        inputs: {said: "${{ trigger.date }} ${{ trigger.time }}"}
      - webhook: issues
        verify: {scheme: github, secret: "${{ secrets.HOOK }}"}
        when: ${{ trigger.body.action == 'opened' }}
        inputs: {said: "${{ trigger.body.title }} ${{ trigger.headers['x-kind'] ?? '-' }}"}
      - {files: "*.txt", inputs: {said: "${{ trigger.name }} ${{ trigger.bytes }}"}}
      - {event: paid, inputs: {said: "paid ${{ trigger.key }}"}}
      - {event: sent, inputs: {said: sent}}
    inputs: {said: string}
    steps: [set: 1]
    outputs: {said: "${{ inputs.said }}"}
"""


def test_a_trigger_is_fired_by_hand_with_no_server_and_no_secret(wf):
    flow = wf.workflow(SEVERAL)
    wf.write("opened.json", {"action": "opened", "title": "Hi"})
    wf.write("in.txt", "abc")
    assert wf("trigger", flow, "--body=opened.json", "--header=X-Kind: a").json == {"said": "Hi a"}
    assert wf("trigger", flow, "--path=in.txt").json == {"said": "in.txt 3"}
    said = wf("trigger", flow, "--time=2027-01-01T15:00Z").json["said"]
    assert said == "2027-01-02 2027-01-01T15:00:00Z"
    assert "Triggered by webhook: issues, by hand" in wf("show", "r1").stdout
    closed = wf("trigger", flow, "--body=-", "--json", stdin='{"action": "closed"}')
    assert closed.json == {"run": None, "status": "filtered"}
    assert "2 (webhook: issues)" in wf("trigger", flow, "--key=7", code=2).stderr
    assert wf("trigger", flow, "paid", "--key=7").json == {"said": "paid 7"}
    assert "brings no body" in wf("trigger", flow, "1", "--body=opened.json", code=2).stderr
    assert "is not JSON" in wf("trigger", flow, "--body=in.txt", code=2).stderr
    assert len(wf("runs", "--json").json) == 4
    kinds = [trigger["kind"] for trigger in wf("explain", flow, "--json").json["triggers"]]
    assert kinds == ["schedule", "webhook", "files", "event", "event"]
    assert "webhook issues" in wf("graph", flow).stdout


def test_what_a_trigger_brings_is_untrusted_and_its_secrets_stay_hidden(wf):
    flow = wf.workflow("""
        on: {event: e, inputs: {path: "${{ trigger.key }}", a: "${{ trigger.value.access_token }}"}}
        inputs: {path: string, a: string}
        steps: [{tool: file.read, with: {path: "${{ inputs.path }}"}}]
    """)
    (wf.outside / "x").write_text("x")
    wf.write("body.json", {"access_token": "q8Zr2mVx91LkTw"})
    fired = wf("trigger", flow, "--body=body.json", f"--key={wf.outside}/x", "--json", code=1)
    assert fired.json["error"]["kind"] == "guard"
    assert fired.json["inputs"]["a"] == "[secret]"


def test_a_test_gives_a_delivery(wf):
    wf.workflow(SEVERAL)
    wf.write(
        "flow.test.yaml",
        """
        cases:
          - name: opened
            trigger: {body: {action: opened, title: Hi}}
            expect: {outputs: {said: Hi -}}
          - {name: closed, trigger: {body: {action: closed}}, expect: {status: filtered}}
          - name: due
            trigger: {which: schedule}
            expect: {outputs: {said: "2026-01-01 2026-01-01T00:00:00Z"}}
        """,
    )
    wf("test", "flow.test.yaml")
    wf.edit("flow.yaml", "== 'opened'", "== 'closed'")
    assert "filtered" in wf("test", "flow.test.yaml", "--json", code=1).stdout
