"""Dates and decimals, against Python's own."""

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
