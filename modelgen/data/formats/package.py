"""The zip archive of XML parts that .xlsx, .xlsm and .ods files are."""

from __future__ import annotations

import copy
import io
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from lxml import etree

Element: TypeAlias = Any
"""An element of lxml, which has no type hints."""
Cell: TypeAlias = tuple[int, int]
"""A row and a column, from 0."""
Area: TypeAlias = tuple[Cell, Cell]
"""The first and the last cell of a range."""

NO_VALUE = "#NO VALUE!"
"""The word for a formula whose result the file does not hold."""


@dataclass
class Extras:
    """What a sheet's XML says and python-calamine does not report."""

    words: list[tuple[Area, str]] = field(default_factory=list)
    """Ranges, each with the word that all its cells stand for."""
    merged: list[Area] = field(default_factory=list)


class Package:
    """An archive whose parts are read, edited or removed. The others are saved as they came."""

    def __init__(self, content: bytes) -> None:
        self._archive = zipfile.ZipFile(io.BytesIO(content))
        # Part names are the same in any letter case.
        self._members = {member.filename.lower(): member for member in self._archive.infolist()}
        self._edited: dict[str, Element] = {}

    def __contains__(self, part: str) -> bool:
        return part.lower() in self._members

    def raw(self, part: str) -> bytes:
        """The bytes of a part, as it came."""
        return self._archive.read(self._members[part.lower()])

    def read(self, part: str) -> Element:
        """The root of a part, as it came."""
        return etree.fromstring(self.raw(part), etree.XMLParser(resolve_entities=False))

    def stream(self, part: str, tag: str) -> Iterator[Element]:
        """Each element with this tag. It is forgotten afterwards, so that memory stays small."""
        with self._archive.open(self._members[part.lower()]) as file:
            for _, element in etree.iterparse(file, tag=tag, resolve_entities=False):
                yield element
                element.clear()
                while element.getprevious() is not None:
                    del element.getparent()[0]

    def edit(self, part: str) -> Element:
        """The root of a part, whose changes will be saved."""
        if part.lower() not in self._edited:
            self._edited[part.lower()] = self.read(part)
        return self._edited[part.lower()]

    def remove(self, part: str) -> None:
        """Leave a part out of the saved archive."""
        self._members.pop(part.lower(), None)

    def save(self) -> bytes:
        """The archive, with its members in their order and compressed as they were."""
        out = io.BytesIO()
        with zipfile.ZipFile(out, "w") as archive:
            archive.comment = self._archive.comment
            for part, member in self._members.items():
                if part in self._edited:
                    tree = self._edited[part].getroottree()
                    content = etree.tostring(tree, encoding="UTF-8", standalone=True)
                else:
                    content = self.raw(part)
                archive.writestr(copy.copy(member), content)
        return out.getvalue()
