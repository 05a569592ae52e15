"""Excel and OpenDocument workbooks."""

from __future__ import annotations

import io
import re
import zipfile
from itertools import chain
from pathlib import Path

from modelgen import limits
from modelgen.data import files
from modelgen.data.table import Table, column_number
from modelgen.data.words import Vocabulary, fold
from modelgen.errors import InputError, ModelgenError


def read_workbook(content: bytes, path: Path, sheet: str | None) -> list[Table]:
    """The sheet that was asked for, or else every visible sheet that is not empty."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    place, name, suffix = str(path), files.stem(path), files.suffix(path)
    try:
        if zipfile.is_zipfile(io.BytesIO(content)):
            files.require_small_archive(content, place)
            _require_small_sheets(content, place)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = [s for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
        titles = [s.name for s in sheets if s.visible == SheetVisibleEnum.Visible]
        if sheet is not None:
            titles = [_chosen([s.name for s in sheets], sheet, place)]
        merges = suffix != ".ods"  # The library reads no merged ranges from OpenDocument.
        pages = {t: book.get_sheet_by_name(t, load_merged_cells=merges) for t in titles}
        found = {title: page.to_python(skip_empty_area=False) for title, page in pages.items()}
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
        merged = (pages[title].merged_cell_ranges if merges else None) or ()
        tables.append(
            Table(
                f"{place}, sheet {title!r}",
                called,
                codes,
                vocabulary.words,
                sheet=title,
                merged=merged,
            )
        )
    return tables


def _chosen(titles: list[str], sheet: str, place: str) -> str:
    spellings = {str(number): title for number, title in enumerate(titles, 1)}
    spellings |= {fold(title.strip()): title for title in titles}
    if fold(sheet.strip()) not in spellings:
        raise InputError(f"{place}: no sheet {sheet!r}; give --sheet one of: {', '.join(titles)}")
    return spellings[fold(sheet.strip())]


def _require_small_sheets(content: bytes, place: str) -> None:
    """Refuse a small file that stands for a vast sheet, all of which the library would allocate."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        for member in archive.namelist():
            if member == "content.xml" or re.fullmatch(r"xl/worksheets/[^/]*\.xml", member):
                extent = _ods_extent if member == "content.xml" else _xlsx_extent
                cells = extent(archive.read(member))
                limits.require(cells, limits.SHEET, f"{place}: cells in one sheet")


def _xlsx_extent(xml: bytes) -> int:
    filled = re.findall(rb'c r="([A-Z]{1,3})([0-9]{1,9})"[^>/]*>', xml)
    width = max((column_number(c.decode()) + 1 for c in {c for c, _ in filled}), default=0)
    return width * max(map(int, {row for _, row in filled}), default=0)


def _ods_extent(xml: bytes) -> int:
    most = height = width = row = column = 0
    for kind, attributes in re.findall(
        rb"<table:(?:covered-)?(table(?:-row|-cell)?)(\s[^>]*|/?)>", xml
    ):
        repeated = re.search(rb'-repeated="([0-9]{1,18})"', attributes)
        count = int(repeated[1]) if repeated else 1
        if kind == b"table":
            height = width = row = 0
        elif kind == b"table-row":
            row, column = row + count, 0
        else:
            column += count
            if b"value-type" in attributes:
                height, width = row, max(width, column)
                most = max(most, height * width)
    return most
