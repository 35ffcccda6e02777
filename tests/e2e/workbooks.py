"""Small .xlsx files, laid out as spreadsheet programs do."""

import datetime
import io
import zipfile
from xml.sax.saxutils import escape

RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
STYLES = """<styleSheet><numFmts>
<numFmt numFmtId="164" formatCode="yyyy&quot;年&quot;m&quot;月&quot;d"/>
<numFmt numFmtId="165" formatCode="0.00&quot; days&quot;;[Red]0.00"/></numFmts>
<cellStyleXfs><xf numFmtId="14"/></cellStyleXfs>
<cellXfs><xf numFmtId="165"/><xf numFmtId="14"/><xf numFmtId="164"/></cellXfs></styleSheet>"""


class Raw(str):
    """A cell's XML after its `r` attribute."""


def workbook(sheets, from_1904=False, prolog=""):
    """The bytes of a workbook with these {name: rows}. None is a cell that is left out."""
    strings = []
    epoch = datetime.date(1904, 1, 1) if from_1904 else datetime.date(1899, 12, 30)

    def cell(value):
        if isinstance(value, Raw):
            return value
        if isinstance(value, datetime.date):
            return f's="{1 + value.day % 2}"><v>{(value - epoch).days}</v>'
        if isinstance(value, str):
            strings.append(f"<si><r><t>{escape(value)}</t></r><rPh><t>よみ</t></rPh></si>")
            return f't="s"><v>{len(strings) - 1}</v>'
        return f"><v>{value:.17g}</v>"

    def row(line, values):
        filled = [(chr(65 + i), value) for i, value in enumerate(values) if value is not None]
        cells = "".join(f'<c r="{letter}{line}" {cell(value)}</c>' for letter, value in filled)
        return f'<row r="{line}">{cells}</row>'

    parts, listed = {"styles.xml": STYLES}, ""
    targets = [("styles", "styles"), ("sharedStrings", "sharedStrings")]
    for number, (name, rows) in enumerate(sheets.items()):
        data = "".join(row(line, values) for line, values in enumerate(rows, 1))
        parts[f"s{number}.xml"] = f"{prolog}<worksheet><sheetData>{data}</sheetData></worksheet>"
        listed += f'<sheet name="{name}" r:id="s{number}"/>'
        targets.append(("worksheet", f"s{number}"))
    links = "".join(
        f'<Relationship Id="{part}" Type="{RELATIONSHIPS}/{kind}" Target="{part}.xml"/>'
        for kind, part in targets
    )
    parts["sharedStrings.xml"] = f"<sst>{''.join(strings)}</sst>"
    parts["_rels/workbook.xml.rels"] = f"<Relationships>{links}</Relationships>"
    parts["workbook.xml"] = (
        f'<workbook xmlns:r="{RELATIONSHIPS}"><workbookPr date1904="{int(from_1904)}"/>'
        f"<sheets>{listed}</sheets></workbook>"
    )
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as package:
        for name, text in parts.items():
            package.writestr(f"xl/{name}", text)
    return file.getvalue()
