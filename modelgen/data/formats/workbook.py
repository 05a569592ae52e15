"""Excel and OpenDocument workbooks."""

from __future__ import annotations

import io
import re
import zipfile
from itertools import chain

import numpy as np

from modelgen import limits
from modelgen.data.files import require_small_archive
from modelgen.data.table import Table, column_number
from modelgen.data.words import Vocabulary, fold
from modelgen.errors import InputError, ModelgenError


def read_workbook(content: bytes, place: str, name: str, sheet: str | None) -> list[Table]:
    """The sheet that was asked for, or else every visible sheet that is not empty."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        if zipfile.is_zipfile(io.BytesIO(content)):
            require_small_archive(content, place)
            _require_small_sheets(content, place)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = [s for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
        titles = [s.name for s in sheets if s.visible == SheetVisibleEnum.Visible]
        if sheet is not None:
            titles = [_chosen([s.name for s in sheets], sheet, place)]
        found = {t: book.get_sheet_by_name(t).to_python(skip_empty_area=False) for t in titles}
    except (ModelgenError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A damaged file can make the Rust library panic.
        reason = " ".join(str(error).split())
        raise InputError(f"{place}: not a readable workbook ({reason}); save it again") from error
    found = {title: rows for title, rows in found.items() if rows}
    if not found:
        raise InputError(f"{place}: no sheet with any content; add examples, or check --sheet")
    tables = []
    for title, rows in found.items():
        vocabulary = Vocabulary()
        codes = vocabulary.encode(chain.from_iterable(rows)).reshape(len(rows), -1)
        called = title if len(found) > 1 or sheet is not None else name
        tables.append(
            Table(f"{place}, sheet {title!r}", called, codes, vocabulary.words, sheet=title)
        )
    return tables


def _chosen(titles: list[str], sheet: str, place: str) -> str:
    spellings = {str(number): title for number, title in enumerate(titles, 1)}
    spellings |= {fold(title.strip()): title for title in titles}
    if fold(sheet.strip()) not in spellings:
        raise InputError(f"{place}: no sheet {sheet!r}; give --sheet one of: {', '.join(titles)}")
    return spellings[fold(sheet.strip())]


def _require_small_sheets(content: bytes, place: str) -> None:
    """Refuse a sheet with a cell far from A1: the library would allocate all that lies between."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        for member in archive.namelist():
            if member.startswith("xl/worksheets/") and member.endswith(".xml"):
                filled = re.findall(rb'c r="([A-Z]{1,3})([0-9]{1,9})"[^>/]*>', archive.read(member))
                if filled:
                    letters, numbers = zip(*filled, strict=True)
                    width = max(column_number(text.decode()) for text in set(letters)) + 1
                    height = int(np.array(list(set(numbers))).astype(np.int64).max())
                    limits.require(width * height, limits.SHEET, f"{place}: cells in one sheet")
