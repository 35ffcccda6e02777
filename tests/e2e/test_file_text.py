"""file.text: the text of PDFs and HTML pages."""

import pytest
from documents import SCAN, locked_pdf, pdf, placed, png

PAGE = """<!doctype html><title> Rechnung </title><style>p {color: red}</style>
<script>document.write("<p>no")</script><!-- no -->
<h1>Invoice  <b>7</b></h1><p>Müller &amp; Co<br>Köln<span hidden>no</span>
<div style="display: none">no</div>
<table><tr><td><table>
<tr><th>Item<th>Size<th>Price
<tr><td rowspan=2><p>Tea<p>green<td>1 m<sup>2</sup><td><del>9</del> 8 €
<tr><td><td>5 €
<tr><td colspan=2>Total<td>13 €
</table></table>
<ol start=3><li><p>Pay<li>Smile</ol><pre>a
  b</pre><input type=checkbox checked>Paid <img alt=Logo>"""
SHOWN = """# Invoice 7

Müller & Co
Köln

Item | Size | Price
Tea; green | 1 m^2 | ~~9~~ 8 €
| | 5 €
Total | | 13 €

3. Pay

4. Smile

a
  b

[x] Paid [Logo]"""


def text_of(wf, name, content, *args, code=0):
    wf.write(name, content)
    result = wf("call", "file.text", f"path={name}", *args, code=code)
    return result.stderr if code else result.json


def test_the_rows_of_a_table_stay_whole(wf):
    columns = [(50, ["Item", "Tee für zwei", "Cups"]), (300, ["Count", "2", "12"])]
    columns.append((450, ["Price", "9.50", "48.00"]))
    page = placed(
        *((x, 700 - 14 * i, cell) for x, cells in columns for i, cell in enumerate(cells))
    )
    found = text_of(wf, "scan-0001", pdf(page, b"", "Thanks"))
    first, blank, last = found["content"].split("\f")
    assert [" ".join(line.split()) for line in first.splitlines()] == [
        "Item Count Price",
        "Tee für zwei 2 9.50",
        "Cups 12 48.00",
    ]
    assert (blank, last.strip(), found["pages"], found["kind"]) == ("", "Thanks", 3, "pdf")


def test_pages_can_be_chosen_and_scans_skipped(wf):
    found = text_of(wf, "a.pdf", pdf("one", "two", SCAN), "first_page=2", "skip_scans=true")
    assert (found["content"].split(), found["skipped_pages"]) == (["two"], [3])
    logo = SCAN.replace(b"500 0 0 700", b"90 0 0 90") + b" " + placed((50, 700, "Thanks"))
    assert text_of(wf, "a.pdf", pdf(logo))["content"] == "Thanks\n"
    assert "no page 2" in text_of(wf, "a.pdf", pdf("one"), "first_page=2", code=1)


def test_a_page_gives_what_a_reader_sees_in_any_encoding(wf):
    for name, content in {
        "a.html": PAGE.encode(),
        "download": PAGE.replace("\n", "\r\n").encode("utf-16"),
        "b.HTM": f'<meta charset="ISO-8859-1">{PAGE}'.encode("cp1252"),
    }.items():
        found = text_of(wf, name, content)
        assert (found["content"], found["title"], found["kind"]) == (SHOWN, "Rechnung", "html")


def test_odd_pages_and_what_is_no_page(wf):
    japanese = "<script charset=utf-8></script><meta charset=iso-2022-jp><p>請求書"
    for name, content, shown in [
        ("a.html", japanese.encode("iso2022_jp"), "請求書"),
        ("b.html", '<?xml version="1.0" encoding="latin1"?><p>Köln'.encode("cp1252"), "Köln"),
        (
            "c.html",
            '<b style="display : none">1</b><b style="text-decoration: line-through">9</b> 7',
            "~~9~~ 7",
        ),
        ("d.html", "<svg><text>1</text><text>2</text></svg><ol><li value=7>a", "1 2\n7. a"),
        ("a.txt", "1 < 2", None),
        ("a.md", "<p>Logo</p>\n\n- if a <b\n- c", None),
        ("a.xml", "<Invoice><Body><Net>5</Net><Tax>1</Tax></Body></Invoice>", None),
    ]:
        assert text_of(wf, name, content)["content"] == (shown or content)


APART = {
    "<table><tr><td><h3>Tea</h3><td>5<tr><td><h3>Total</h3><td>5": "Tea | 5\nTotal | 5",
    "<table><tr><td><p>Tea<br>Cups</p><td><br>2<br>100<br><td>a|b": "Tea; Cups | 2; 100 | a\\|b",
    '<table><tr><td>A<td>B<tr><td style="visibility: hidden">0<td>5': "A | B\n| 5",
    '<div style="display:flex"><span>Tea</span><span>2</span><span>15.00</span>': "Tea 2 15.00",
    '<div class="flex gap-2"><b>Total</b><b>€9</b>': "Total €9",
    "<p class=line><span>2</span><span><b>15.00</b></span>": "2 15.00",
    '<p><span style="display: inline-block">3</span>10.00': "3 10.00",
    "<p><span lang=en>20</span><span lang=de>27</span> <b>W</b>ord": "2027 Word",
    "<p>Rech&shy;nung 2026-&#8203;118": "Rechnung 2026-118",
    "<p>H<sub>2</sub>O, 10<sub>2</sub>": "H2O, 10_2",
}


def test_what_stands_apart_on_a_page_is_not_run_together(wf):
    page = "".join(f"<section>{html}</table></div></section>" for html in APART)
    assert text_of(wf, "a.html", page)["content"].split("\n\n") == list(APART.values())


REFUSED = {
    "is encrypted": ("a.pdf", locked_pdf()),
    "it is scanned": ("a.pdf", pdf(SCAN)),
    "only a picture on page 2": ("a.pdf", pdf("one", SCAN)),
    "a picture on page 1": ("a.pdf", pdf(SCAN + b" " + placed((50, 20, "Scanned by Acme")))),
    "blank, or only drawn": ("a.pdf", pdf(b"")),
    "its end is missing": ("a.pdf", pdf("one")[:-200]),
    "damaged PDF": ("a.pdf", b"stream\nXX".join(pdf("one", "two").rsplit(b"stream\nx\x9c", 1))),
    "named like one": ("a.pdf", b"<html>Please sign in</html>"),
    "neither a PDF nor text": ("a.png", png()),
    "set `encoding`": ("a.html", PAGE.encode("cp1252")),
    "shows no text": ("a.html", b"<script>draw()</script>"),
    "nest deeper": ("a.html", b"<div>" * 513),
    "the limit of 512": ("a.html", b"<div>x" * 200_000),  # to parse it all would take hours
}


@pytest.mark.parametrize("said", REFUSED)
def test_what_cannot_be_read_whole_is_refused(wf, said):
    assert said in text_of(wf, *REFUSED[said], code=1)
