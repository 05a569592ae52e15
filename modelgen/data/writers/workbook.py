"""Write Excel and OpenDocument workbooks. A text is always a text there, never a formula."""

from __future__ import annotations

import datetime
import io
import re
from collections.abc import Iterator, Sequence
from typing import Any

from modelgen.data.table import Sheet
from modelgen.errors import InputError

_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_ROWS, _COLUMNS = 1_048_576, 16_384


def _typed(word: str) -> int | float | datetime.date | str:
    """A word as the kind of cell that shows it unchanged."""
    if re.fullmatch(r"0|-?[1-9][0-9]{0,14}", word):
        return int(word)
    if re.fullmatch(r"-?(0|[1-9][0-9]{0,8})\.[0-9]{0,4}[1-9]", word):
        return float(word)
    if re.fullmatch(r"(19|2[0-9])[0-9]{2}-[0-9]{2}-[0-9]{2}", word):
        try:
            return datetime.date.fromisoformat(word)
        except ValueError:
            return word
    return _CONTROL.sub("\ufffd", word)


def _titled(sheets: Sequence[Sheet]) -> Iterator[tuple[str, Sheet]]:
    """Each sheet under a name that spreadsheet programs accept."""
    taken: set[str] = set()
    for number, sheet in enumerate(sheets, 1):
        if len(sheet.rows) > _ROWS or max(map(len, sheet.rows), default=0) > _COLUMNS:
            raise InputError("the solutions are too large for a sheet; write a .csv file")
        title = re.sub(r"[\[\]:*?/\\'\x00-\x1f]", "_", sheet.name)[:31] or "sheet"
        title = f"{title[:24]} {number}" if title.casefold() in taken else title
        taken.add(title.casefold())
        yield title, sheet


def xlsx_bytes(sheets: Sequence[Sheet], original: bytes | None = None) -> bytes:
    """A workbook of these sheets, or the `original` with their changes and its own formatting."""
    import openpyxl

    if original is None:
        book = openpyxl.Workbook()
        book.remove(book.worksheets[0])
        for title, sheet in _titled(sheets):
            page = book.create_sheet(title)
            for row, words in enumerate(sheet.rows):
                for column, word in enumerate(words):
                    _set(page, row, column, word)
    else:
        book = openpyxl.load_workbook(io.BytesIO(original))
        for sheet in sheets:
            for row, column in sheet.changed or ():
                _set(book[sheet.name], row, column, sheet.get(row, column))
    out = io.BytesIO()
    book.save(out)
    return out.getvalue()


def _set(page: Any, row: int, column: int, word: str) -> None:
    for merged in list(page.merged_cells.ranges):
        if (
            merged.min_row <= row + 1 <= merged.max_row
            and merged.min_col <= column + 1 <= merged.max_col
        ):
            page.unmerge_cells(str(merged))
    cell = page.cell(row + 1, column + 1)
    cell.value = value = _typed(word) if word else None
    if isinstance(value, str):
        cell.data_type = "s"


def ods_bytes(sheets: Sequence[Sheet]) -> bytes:
    """An OpenDocument spreadsheet of these sheets."""
    from odf.opendocument import OpenDocumentSpreadsheet
    from odf.table import Table, TableCell, TableColumn, TableRow
    from odf.text import P

    book = OpenDocumentSpreadsheet()
    for title, sheet in _titled(sheets):
        table = Table(name=title)
        table.addElement(TableColumn(numbercolumnsrepeated=max([1, *map(len, sheet.rows)])))
        for words in sheet.rows:
            row = TableRow()
            for word in words or [""]:
                value = _typed(word)
                if isinstance(value, int | float):
                    cell = TableCell(valuetype="float", value=word)
                else:
                    cell = TableCell(valuetype="string") if word else TableCell()
                if word:
                    cell.addElement(P(text=str(value)))
                row.addElement(cell)
            table.addElement(row)
        book.spreadsheet.addElement(table)
    out = io.BytesIO()
    book.write(out)
    return out.getvalue()
