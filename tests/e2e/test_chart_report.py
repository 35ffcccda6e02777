"""chart.render and report.generate."""

import base64
import math
import re
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pytest

HOSTILE = """<script>alert(1)</script> "'><img src=x onerror=alert(1)> & [a](javascript:x) | `"""


def call(wf, tool, code=0, **args):
    result = wf("call", tool, "--inputs", wf.write("args.json", args), code=code)
    return result.stderr if code else result.json


class Chart:
    def __init__(self, wf, rows, **args):
        self.path = call(wf, "chart.render", rows=rows, **{"x": "x", "y": "y", **args})["path"]
        self.root = ElementTree.parse(wf.dir / self.path).getroot()
        self.texts = [text.text for text in self.all("text")]

    def all(self, tag):
        return self.root.findall(f"{{*}}{tag}")

    def measures(self, name):
        return [float(bar.get(name)) for bar in self.all("rect")]

    @property
    def lines(self):
        return [
            [tuple(map(float, pair.split(","))) for pair in line.get("points").split()]
            for line in self.all("polyline")
        ]


class Page(HTMLParser):
    def __init__(self, wf, **args):
        super().__init__()
        self.tags, self.texts = [], []
        self.output = call(wf, "report.generate", **{"title": "Report", **args})
        self.markdown = wf.read(self.output["markdown_path"])
        self.feed(wf.read(self.output["path"]))

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        if data.strip():
            self.texts.append((self.lasttag, data))

    def inside(self, *tags):
        return [text for tag, text in self.texts if tag in tags]

    def attributes(self, name):
        return [attrs[name] for _, attrs in self.tags if name in attrs]


def points(values):
    return [{"x": x, "y": y} for x, y in values]


def test_bars_are_in_proportion_on_both_sides_of_zero(wf):
    chart = Chart(wf, points([("a", 1000), ("b", 3000), ("c", -2000), ("d", None)]), kind="bar")
    a, b, c = chart.measures("height")
    assert (b / a, c / a) == pytest.approx((3, 2), abs=0.01)
    assert chart.measures("y")[0] + a == pytest.approx(chart.measures("y")[2], abs=0.02)
    assert {"3,000", "-2,000", "d"} <= set(chart.texts)


def test_a_null_breaks_the_line(wf):
    chart = Chart(wf, points(zip("abcde", [1, 2, None, 4, "5.5"], strict=True)))
    assert [len(line) for line in chart.lines] == [2, 2]


def test_dates_are_sorted_and_spaced_by_time(wf):
    [line] = Chart(wf, points([("2027-W02", 3), ("2026-W52", 1), ("2026-W53", 2)])).lines
    (first, low), (second, _), (third, high) = line
    assert (third - second) / (second - first) == pytest.approx(2, abs=0.01)
    assert high < low


def test_thousands_of_points_keep_their_spike_and_few_labels(wf):
    rows = points((f"n{i}", 50 if i == 7777 else math.sin(i)) for i in range(20000))
    chart = Chart(wf, rows)
    heights = sorted(y for _, y in chart.lines[0])
    assert len(heights) < 2000 and heights[1] - heights[0] > 100
    assert len(chart.texts) < 25


def test_a_narrow_spike_leaves_no_slope(wf):
    values = [(0, 1), (5000, 1), (5000.1, 9), (5000.2, 0), (5000.3, 1), (10_000, 1)]
    [line] = Chart(wf, points(values)).lines
    assert line[0][1] == line[1][1] == line[-2][1] == line[-1][1]


def test_long_names_lay_the_bars_flat(wf):
    chart = Chart(wf, points([("数据库连接" * 30, 2), ("short", 1)]), kind="bar")
    long, short = chart.measures("width")
    assert long / short == pytest.approx(2, abs=0.01)
    assert re.fullmatch("数据库连接.{10,25}…", chart.texts[0])


def test_series_come_from_a_field_and_stack(wf):
    rows = [{"x": x, "g": g, "y": y} for x, g, y in [("a", "n", 1), ("a", "s", 2), ("b", "s", 4)]]
    chart = Chart(wf, rows, by="g", kind="bar", stacked=True, labels={"n": "North"})
    assert chart.texts[:2] == ["North", "s"]
    tops, heights = chart.measures("y"), chart.measures("height")
    assert tops[1] + heights[1] == pytest.approx(tops[0], abs=0.02)


def test_a_highlighted_point_shows_its_value(wf):
    rows = points([("a", 10), ("b", 1234), ("c", 10)])
    chart = Chart(wf, rows, highlight=["b"], highlight_label="Odd", prefix="$", name="swings")
    assert {"Odd", "$1,234"} <= set(chart.texts)
    assert Path(chart.path).name == "swings.svg"


def test_no_highlighted_dot_covers_a_value(wf):
    values = [{70: 369_000, 73: 395_000, 75: 316_000}.get(i, 50_000) for i in range(120)]
    chart = Chart(wf, points(enumerate(values)), highlight=[70, 73, 75])
    callouts = [text for text in chart.all("text") if "callout" in text.get("class")]
    assert len(callouts) == 3
    for text in callouts:
        x, y = float(text.get("x")), float(text.get("y")) - 4
        for dot in chart.all("circle"):
            assert abs(float(dot.get("cx")) - x) > 28 or abs(float(dot.get("cy")) - y) > 11


def test_a_highlighted_bar_shows_at_zero(wf):
    chart = Chart(wf, points([("a", 0), ("b", 0), ("c", 9)]), kind="bar", highlight=["b"])
    assert chart.measures("height")[:2] == [0, 3]


def test_codes_that_only_look_like_months_keep_their_order(wf):
    chart = Chart(wf, points([("5100-20", 1), ("1000-75", 2), ("3000-40", 3)]))
    assert chart.texts[-3:] == ["5100-20", "1000-75", "3000-40"]


@pytest.mark.parametrize("rows", [[], points([("a", None)])])
def test_no_data_is_said(wf, rows):
    assert Chart(wf, rows).texts == ["No data"]


def test_a_charts_text_stays_text(wf):
    chart = Chart(wf, points([("<a>\x00\x1b\uffff", 1)]), kind="bar", title=HOSTILE)
    assert chart.root.find("{*}title").text == HOSTILE
    assert not chart.root.findall(".//{*}script")


@pytest.mark.parametrize(
    ("args", "code", "message"),
    [
        ({"y": "total"}, 1, "the fields of the first row are 'x', 'y'"),
        ({"y": "x"}, 1, "row 1: 'x' is \"a\", which is not a number"),
        ({"by": "x"}, 1, "row 2: 'a' has a second value"),
        ({"name": "../chart"}, 2, "name"),
    ],
)
def test_a_wrong_chart_is_explained(wf, args, code, message):
    args = {"rows": points([("a", 1), ("a", 2)]), "x": "x", "y": "y", **args}
    assert message in call(wf, "chart.render", code, **args)


def test_a_report_holds_its_parts_in_order(wf):
    chart = Chart(wf, points([("a", 1)]), title="Trend").path
    rows = [{"order_id": 10107, "sum": 1234.5, "pct": 2}, {"order_id": 10108, "sum": 7}]
    columns = ["order_id", {"field": "sum", "prefix": "$", "decimals": 2}]
    page = Page(
        wf,
        markdown="# Report\n\nIt went **well**.",
        figures=[{"label": "Orders", "value": 12000}],
        sections=[
            {"title": "Weeks", "markdown": "# Detail", "images": [{"path": chart}]},
            {"title": "Hidden", "show": False},
            {"title": "Orders", "tables": [{"title": "All", "rows": rows, "columns": columns}]},
        ],
    )
    assert page.inside("h1", "h2") == ["Report", "Weeks", "Orders"]
    assert page.inside("h3") == ["Detail", "All"]
    assert page.inside("dd", "td") == ["12,000", "10107", "$1,234.50", "10108", "$7.00"]
    assert page.attributes("alt") == ["Trend"]
    drawings = page.attributes("srcset") + page.attributes("src")
    svgs = [ElementTree.fromstring(base64.b64decode(url.split(",")[1])) for url in drawings]
    assert [svg.get("width") for svg in svgs] == ["360", "800"]
    assert "| 10107 | \\$1,234.50 |" in page.markdown
    [link] = re.findall(r"!\[.*\]\((.*)\)", page.markdown)
    assert wf.read(Path(page.output["markdown_path"]).with_name(link)) == wf.read(chart)


def test_long_ordinary_markdown_is_within_the_limits(wf):
    table = "| a | b |\n|---|---|\n" + "| [x][1] | 2. |\n" * 2000
    text = f"{table}\n{'- ' * 80}\n\n" + "1. step\n" * 2000 + "\n[1]: https://example.com/\n"
    page = Page(wf, markdown=f"{text}\n```\n{'>' * 120}\n```\n")
    assert (len(page.attributes("href")), len(page.inside("li"))) == (2000, 2000)


def test_a_cut_table_says_so(wf):
    page = Page(wf, tables=[{"rows": [{"n": n} for n in range(5)], "max_rows": 2}, {"rows": []}])
    assert page.inside("td", "p") == ["0", "1", "The first 2 of 5 rows.", "No rows."]


def test_nothing_in_a_report_can_script_or_fetch(wf):
    wf.write("a.svg", '<svg xmlns="http://www.w3.org/2000/svg"><script>alert(1)</script></svg>')
    prose = (
        "<script>alert(1)</script>\n\nA <iframe src=x> [a](javascript:alert(1)) <JaVaScRiPt:x> "
        "[b](data:text/html,x) [c](&#106;avascript:x) ![d](https://example.com/d.png) "
        "[![e](//example.com/e.png)](https://example.com/ok)"
    )
    page = Page(
        wf,
        title=HOSTILE,
        subtitle=HOSTILE,
        markdown=prose,
        footnote=prose,
        figures=[{"label": HOSTILE, "value": HOSTILE, "note": HOSTILE}],
        images=[{"path": "a.svg", "caption": HOSTILE}],
        tables=[{"title": HOSTILE, "rows": [{HOSTILE: HOSTILE}]}],
    )
    assert page.inside("title", "h1", "dt", "dd", "h2", "th", "td") == [HOSTILE] * 8
    assert "<script>alert(1)</script>" in page.inside("p")
    assert not {"script", "iframe", "svg"} & {tag for tag, _ in page.tags}
    assert not page.attributes("onerror")
    assert set(page.attributes("href")) == {"https://example.com/ok"}
    assert [url[:19] for url in page.attributes("src")] == ["data:image/svg+xml;"]
    assert any(policy.startswith("default-src 'none'") for policy in page.attributes("content"))
    assert not re.search(r"(?<!\\)(<\w|\]\((?!https://example.com/ok|report-1.svg))", page.markdown)


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ({"images": ["args.json"]}, "is not an SVG, PNG"),
        ({"images": ["missing.svg"]}, "missing.svg"),
        ({"tables": [{"title": "T", "rows": [{"a": 1}], "columns": ["b"]}]}, "table 'T': no row"),
        ({"markdown": ">" * 500 + " deep"}, "nested more than 64"),
        ({"markdown": "".join(" " * 2 * i + "- a\n" for i in range(40))}, "nested more than 64"),
        ({"markdown": "- " * 100_000 + "a"}, "nested more than 64"),
        ({"markdown": "|a" * 900 + "\r\n" + "|-" * 900 + "\r\nx" * 9000}, "limit of 512 MiB"),
        ({"markdown": "![[]()" * 170_000}, "or 3 seconds"),
    ],
)
def test_a_wrong_report_is_explained(wf, args, message):
    assert message in call(wf, "report.generate", 1, title="Report", **args)


def test_a_long_log_and_a_long_numbered_list_are_whole(wf):
    log = "[12:00:01]: [INFO] started\n" * 21_000
    items = "".join(f"{n}. item {n}\n" for n in range(5, 20_005))
    page = Page(wf, markdown=f"```\n{log}```\n\n{items}")
    assert log in page.markdown.replace("    ", "")
    numbers = re.findall(r"^(\d+)\. +item (\d+)$", page.markdown, re.MULTILINE)
    assert numbers == [(str(n), str(n)) for n in range(5, 20_005)]
    assert [tag for tag, _ in page.tags].count("ol") == 1
