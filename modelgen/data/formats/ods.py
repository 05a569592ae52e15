"""Find the rows and cells in the XML of an OpenDocument spreadsheet (ODF 1.3, part 3, 9.1)."""

from __future__ import annotations

import datetime
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from modelgen import limits
from modelgen.data.formats.clock import clock_text
from modelgen.data.formats.package import NO_VALUE, Area, Cell, Element, Extras, Package

CONTENT = "content.xml"

OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"
CALC = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}"

SHEET, NAME = f"{TABLE}table", f"{TABLE}name"
ROW, ROWS_REPEATED = f"{TABLE}table-row", f"{TABLE}number-rows-repeated"
CELL, COLUMNS_REPEATED = f"{TABLE}table-cell", f"{TABLE}number-columns-repeated"
COVERED_CELL = f"{TABLE}covered-table-cell"
PARAGRAPH = f"{TEXT}p"
FORMULA, VALUE_TYPE = f"{TABLE}formula", f"{OFFICE}value-type"
MERGE_SPANS = (f"{TABLE}number-rows-spanned", f"{TABLE}number-columns-spanned")
ARRAY_SPANS = (f"{TABLE}number-matrix-rows-spanned", f"{TABLE}number-matrix-columns-spanned")

_ERROR = re.compile(r"#(N/A|NULL!|DIV/0!|VALUE!|REF!|NAME\?|NUM!|SPILL!|CALC!)")
_OTHER_ERROR = "#VALUE!"
"""Stands for LibreOffice's numbered and translated errors, such as `Err:502`."""
_DURATION = re.compile(r"(-?)P(?:(\d+)D)?T?(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?")


def runs(elements: Iterable[Element], repeated: str) -> Iterator[tuple[range, Element]]:
    """Rows or cells, each with the numbers from 0 of all those for which it stands."""
    start = 0
    for element in elements:
        stop = start + int(element.get(repeated, 1))
        yield range(start, stop), element
        start = stop


def cell_runs(row: Element) -> Iterator[tuple[range, Element]]:
    """The cells of a row, each with its columns."""
    return runs(row.iterchildren(CELL, COVERED_CELL), COLUMNS_REPEATED)


def spanned(cell: Element, at: Cell, spans: tuple[str, str]) -> Area:
    """The range of the merge or the array formula that starts in a cell."""
    height, width = (int(cell.get(span, 1)) for span in spans)
    return at, (at[0] + height - 1, at[1] + width - 1)


def extras(package: Package, place: str) -> dict[str, Extras]:
    """The errors, times and merged ranges of each sheet. Refuses a sheet that is too large."""
    found: dict[str, Extras] = defaultdict(Extras)
    heights: dict[str, int] = defaultdict(int)
    widths: dict[str, int] = defaultdict(int)
    for row in package.stream(CONTENT, ROW):
        title = next(row.iterancestors(SHEET)).get(NAME)
        top = heights[title]
        heights[title] += int(row.get(ROWS_REPEATED, 1))
        width = 0
        for columns, cell in cell_runs(row):
            kind, first = cell.get(VALUE_TYPE), (top, columns.start)
            if cell.get(MERGE_SPANS[0]) or cell.get(MERGE_SPANS[1]):
                area = spanned(cell, first, MERGE_SPANS)
                if area[1] != first:
                    found[title].merged.append(area)
            if kind is None and not len(cell) and cell.get(FORMULA) is None:
                continue
            width = columns.stop
            if word := _word(cell, kind):
                area = (first, (heights[title] - 1, columns.stop - 1))
                if word == NO_VALUE:
                    area = max(area, spanned(cell, first, ARRAY_SPANS))
                found[title].words.append((area, word))
        if width:
            widths[title] = max(widths[title], width)
            cells = heights[title] * widths[title]
            limits.require(cells, limits.SHEET, f"{place}: cells in one sheet")
    return found


def _word(cell: Element, kind: str | None) -> str | None:
    """The word of a cell that python-calamine would misread."""
    if kind == "time" and (match := _DURATION.fullmatch(cell.get(f"{OFFICE}time-value", ""))):
        days, hours, minutes, seconds = (float(part or 0) for part in match.groups()[1:])
        length = datetime.timedelta(days, seconds, minutes=minutes, hours=hours)
        return clock_text(-length if match[1] else length)
    failed = "error" in (kind, cell.get(f"{CALC}value-type"))
    if not failed and cell.get(FORMULA) is None:
        return None
    paragraphs = cell.findall(PARAGRAPH)
    shown = " ".join("".join(paragraph.itertext()) for paragraph in paragraphs)
    if _ERROR.fullmatch(shown):
        return shown
    if failed:
        return _OTHER_ERROR
    if kind is None:  # LibreOffice stores the empty text as an empty paragraph with no type.
        return shown if paragraphs else NO_VALUE
    return None
