"""Sums by period over files of many chunks, where most rows are skimmed and some are not."""

import random
from collections import defaultdict
from datetime import date, timedelta
from decimal import Decimal

import pytest
from tool_calls import call

ROWS = 24_000
HEADER = ["id", "day", "note", "amount", "shop"]


def amount_of(chance):
    odd = ["-12.50", "", "99999999", "0", "123456789.25", "7.1234567", " 5.5"]
    return chance.choice(odd) if chance.random() < 0.02 else f"{chance.randrange(10**6) / 100:.2f}"


@pytest.mark.parametrize(
    ("spelling", "end", "quote", "longest_note", "days", "in_order"),
    [
        ("%Y-%m-%d", "\n", "", 8, 60, False),
        ("%d.%m.%Y", "\r\n", "", 30, 400, False),
        ("%Y-%m-%d", "\r\n", '"', 150, 30, True),
        ("%-d %b %Y", "\r", "", 8, 60, False),
        ("%Y%m%d", "\n", '"', 4, 20, True),
        ("%Y-%m-%dT10:11:12Z", "\n", "", 4, 60, False),
    ],
)
def test_a_skim_gives_what_reading_each_row_gives(
    wf, spelling, end, quote, longest_note, days, in_order
):
    chance = random.Random(days + longest_note)
    dates = [date(1999, 12, 14) + timedelta(chance.randrange(days)) for _ in range(ROWS)]
    lines, bad_lines, values = [",".join(HEADER)], [], defaultdict(list)
    for number, day in enumerate(sorted(dates) if in_order else dates):
        note = "x" * chance.randrange(longest_note)
        cells = [str(number), day.strftime(spelling), note, amount_of(chance), "north"]
        fault = chance.randrange(2000) if number > 2000 else None
        if fault == 0:
            cells.append("stray")
        elif fault == 1:
            cells[3] = "12x"
        elif fault == 2:
            lines += ["", ",,,,", ",".join(HEADER)]
        cells = [f"{quote}{cell}{quote}" for cell in cells]
        cells[2] = '"a, ""b"""' if number % 7 == 0 else cells[2]
        lines.append(",".join(cells))
        if fault in (0, 1):
            bad_lines.append(len(lines))
        else:
            values[day.strftime("%G-W%V")].append(cells[3].strip('" '))
    path = wf.write("t.csv", (end.join(lines) + end).encode())

    for arguments in ({"date": "day", "period": "week"}, {}):
        arguments |= {"path": path, "value": "amount", "skip_unreadable": True}
        skimmed, read = (
            call(wf, "data.aggregate", env=env, **arguments)
            for env in ({"WFKERNEL_THREADS": 2}, {"WFKERNEL_PORTABLE": 1})
        )
        assert skimmed == read
        assert [problem["line"] for problem in skimmed["problems"]] == bad_lines[:5]
        weeks = values if "date" in arguments else {None: sum(values.values(), [])}
        assert len(skimmed["rows"]) == len(weeks)
        for row in skimmed["rows"]:
            numbers = [Decimal(text) for text in weeks[row.get("period")] if text]
            got = [Decimal(str(row[key])) for key in ("sum", "min", "max")]
            assert got == pytest.approx(
                [sum(numbers), min(numbers), max(numbers)], rel=Decimal("1e-15")
            )


@pytest.mark.parametrize("day", ["2026-03-29T", "2026-03-29 ", "3/29/2026 "])
def test_a_known_day_does_not_vouch_for_its_time(wf, day):
    good = ["23:59:59", "0:05", "10:11:12.345Z", "10:11:12 -0500", "1:02 PM", "23:59:60"]
    bad = ["24:00:00", "10:60", "10:11:61", "10:11:12 x", "10:1x:12", "10:11:12+01:00:00:00"]
    rows = [f"{day}{time},1\n" for time in good] * 4000
    rows[12_000:12_000] = [f"{day}{time},1\n" for time in bad]
    path = wf.write("t.csv", "date,amount\n" + "".join(rows))
    arguments = {"value": "amount", "date": "date", "period": "day", "skip_unreadable": True}
    output = call(wf, "data.aggregate", path=path, **arguments)
    assert [(row["period"], row["sum"]) for row in output["rows"]] == [("2026-03-29", 24_000)]
    assert output["unreadable"] == len(bad)


def test_a_skimmed_sum_passes_64_bits(wf):
    path = wf.write("t.csv", b"id,amount\n" + b"1,99999999\n" * 100_000)
    [row] = call(wf, "data.aggregate", path=path, value="amount")["rows"]
    assert (row["sum"], row["count"]) == (99999999 * 100_000, 100_000)


@pytest.mark.parametrize("mark", [b"", b"\xef\xbb\xbf"])
def test_a_large_file_is_summed_whole_past_long_and_empty_rows(wf, mark):
    plain, long = b"1,2.50,x\n" * 350_000, b'2,1.25,"' + b"y\n" * 200_000 + b'"\n'
    empty, total = b",,\n" * 100_000, b"Total,1750001.25,\n"
    text = mark + b"id,amount,note\n" + plain + long + empty + plain + total + empty
    # A mapping ends with the file's last page.
    path = wf.write("t.csv", text + b"\n" * (-len(text) % 4096))
    [row] = call(wf, "data.aggregate", path=path, value="amount")["rows"]
    assert (row["sum"], row["count"]) == (1750001.25, 700_001)
