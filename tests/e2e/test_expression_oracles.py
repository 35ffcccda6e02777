"""Dates, decimals and loops, against Python's own."""

import calendar
import random
import zoneinfo
from datetime import UTC, datetime, timedelta
from decimal import Decimal

ODD_ZONES = ["Europe/Dublin", "Australia/Lord_Howe", "America/Nuuk", "Africa/Casablanca"]


def compute(wf, rows, body):
    flow = {
        "name": "oracle",
        "inputs": {"rows": "array"},
        "steps": [{"id": "all", "set": f"${{{{ map(inputs.rows, r => {body}) }}}}"}],
        "outputs": {"all": "${{ steps.all.output }}"},
    }
    inputs = wf.write("inputs.json", {"rows": rows})
    return wf(wf.write("flow.yaml", flow), "--inputs", inputs, "--json").json["outputs"]["all"]


def near_a_change(rng, zone):
    """An instant within two days of a clock change, if the year that is drawn has one."""
    low = datetime(rng.randrange(1972, 2060), rng.choice([1, 7]), 1, tzinfo=UTC)
    high = low + timedelta(days=183)
    while high - low > timedelta(hours=1):
        middle = low + (high - low) / 2
        same = middle.astimezone(zone).utcoffset() == low.astimezone(zone).utcoffset()
        low, high = (middle, high) if same else (low, middle)
    days, minutes = rng.randrange(-1, 2), rng.randrange(-120, 120)
    return (low + timedelta(days=days, minutes=minutes)).replace(microsecond=0)


def test_every_zone_agrees_with_zoneinfo(wf):
    rng = random.Random(1)
    names = sorted(n for n in zoneinfo.available_timezones() if n[0].isupper())
    rows, want = [], []
    for name in names * 4 + ODD_ZONES * 100:
        zone = zoneinfo.ZoneInfo(name)
        instant = near_a_change(rng, zone)
        local = instant.astimezone(zone)
        year, month = divmod(local.year * 12 + local.month, 12)
        day = min(local.day, calendar.monthrange(year, month + 1)[1])
        moved = [
            local + timedelta(days=1),
            local.replace(year=year, month=month + 1, day=day, fold=0),
            instant + timedelta(hours=5),
            local.replace(hour=0, minute=0, second=0, fold=0),
        ]
        rows.append({"t": instant.isoformat(), "z": name})
        want.append(
            [t.astimezone(UTC).astimezone(zone).isoformat().replace("+00:00", "Z") for t in moved]
            + [local.strftime("%F %T %Z %a %j %G-%V")]
        )
    body = """[date_add(r.t, '1d', r.z), date_add(r.t, '1mo', r.z), date_add(r.t, '5h', r.z),
        date_trunc(r.t, 'day', r.z), format_date(r.t, '%F %T %Z %a %j %G-%V', r.z)]"""
    for row, got, wanted in zip(rows, compute(wf, rows, body), want, strict=True):
        assert got == wanted, row


def test_decimals_agree_with_decimal(wf):
    rng = random.Random(2)
    sizes = [(rng.randrange(1, 13), rng.randrange(0, 7)) for _ in range(6000)]
    numbers = [Decimal(rng.randrange(-(10**n), 10**n)).scaleb(-places) for n, places in sizes]
    rows = [numbers[i : i + 3] for i in range(0, len(numbers), 3)]
    body = "[r[0] + r[1], r[0] - r[1], r[0] * r[1], sum(r)]"
    assert compute(wf, [[float(n) for n in row] for row in rows], body) == [
        [float(n) for n in (a + b, a - b, a * b, a + b + c)] for a, b, c in rows
    ]


def number(rng, names, depth):
    """An integer, as wfrun and as Python write it."""
    if not depth or rng.random() < 0.2:
        return (rng.choice(names) if names and rng.random() < 0.8 else str(rng.randrange(9)),) * 2
    (a, pa), (b, pb) = number(rng, names, depth - 1), number(rng, names, 0)
    x = f"v{len(names)}"
    (items, pitems), (body, pbody) = numbers(rng, names), number(rng, [*names, x], depth - 1)
    test = f"{x} % 7 == {b}" if rng.random() < 0.5 else f"{x} > 3 && {b} == {x} - {a}"
    ptest = f"{x} % 7 == {pb}" if "&&" not in test else f"{x} > 3 and {pb} == {x} - {pa}"
    found = f"[{x} for {x} in {pitems} if {ptest}]"
    return rng.choice(
        [
            (f"({a} + {b})", f"({pa} + {pb})"),
            (f"mix({a}, {b})", f"sum(({pa}) * k % 5 for k in range({pb} % 4))"),
            (f"if({a} in {items}, 1, 0)", f"int({pa} in {pitems})"),
            (f"sum(map({items}, {x} => {body}))", f"sum([{pbody} for {x} in {pitems}])"),
            (f"count({items}, {x} => {test})", f"len({found})"),
            (f"(find_last({items}, {x} => {test}) ?? 0)", f"([0] + {found})[-1]"),
        ]
    )


def numbers(rng, names):
    start = number(rng, names, 0)[0]
    return (rng.choice(["range(17)", f"range({start}, {start} + 17)"]),) * 2


def test_kept_values_and_indexes_change_no_result(wf):
    rng = random.Random(3)
    cases = [number(rng, ["n"], 3) for _ in range(150)]
    flow = {
        "name": "loops",
        "define": {"mix": "${{ (a, b) => sum(map(range(b % 4), k => a * k % 5)) }}"},
        "steps": [{"set": 1}],
        "outputs": {"all": [f"${{{{ map(range(10), n => {own}) }}}}" for own, _ in cases]},
    }
    results = wf(wf.write("flow.yaml", flow), "--json").json["outputs"]["all"]
    for (own, python), got in zip(cases, results, strict=True):
        assert got == eval(f"[{python} for n in range(10)]"), own
