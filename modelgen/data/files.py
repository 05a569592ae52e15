"""Find the input files, and get at their bytes and their text."""

from __future__ import annotations

import importlib
import io
import lzma
import os
import zlib
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from modelgen import limits
from modelgen.data.record import output_in
from modelgen.data.words import natural
from modelgen.errors import InputError

TEXT = (".csv", ".tsv", ".tab", ".txt", ".dat")
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
ARRAYS = (".npy", ".npz")
DOCUMENTS = (".json", ".jsonl", ".ndjson", ".dzn")
COMPRESSORS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}

_TRUSTED = 1 << 26
_ENCODINGS = {
    "ascii": -1e3,
    "utf_8": -1e3,
    "utf_16": -1e3,
    "cp1252": 0,
    "cp1250": 0.4,
    "cp1251": 0.3,
}
"""What counts against each encoding, beside the mess that it makes of the text."""


def suffix(path: Path) -> str:
    """The suffix that names the format: `.csv` for `A.CSV.gz`."""
    return _unpacked(path).suffix.lower()


def stem(path: Path) -> str:
    """The name without its suffixes, as text that any file can hold."""
    return os.fsencode(_unpacked(path).stem).decode(errors="replace")


def _unpacked(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in COMPRESSORS else path


def expand(path: Path) -> list[Path]:
    """A file itself, or the example files of a folder in natural order."""
    if not path.is_dir():
        return [path]
    known = TEXT + WORKBOOKS + ARRAYS + DOCUMENTS
    try:
        files = [p for p in path.iterdir() if suffix(p) in known and p.is_file()]
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; check the folder") from error
    # Hidden files, the lock files of office programs and our own output are no examples.
    output = output_in(path)
    files = [p for p in files if not p.name.startswith((".", "~$")) and p.name not in output]
    if not files:
        raise InputError(f"{path}: no example files in this folder; add {', '.join(known)} files")
    return sorted(files, key=lambda p: natural(p.name))


def read_bytes(path: Path) -> bytes:
    """The content of a file, decompressed."""
    module = COMPRESSORS.get(path.suffix.lower())
    try:
        if module is None and path.is_file():
            limits.require(path.stat().st_size, limits.UNPACKED, f"{path}: bytes")
            return path.read_bytes()
        opener = importlib.import_module(module).open if module else open
        with opener(path, "rb") as file:
            if module and path.is_file():
                content: bytes = file.read(_TRUSTED)
                if len(content) < _TRUSTED:
                    limits.require(len(content), limits.UNPACKED, f"{path}: unpacked bytes")
                    return content
                # Measure the rest before keeping it, so that a refusal costs no memory.
                deque(_chunks(file, path, len(content)), maxlen=0)
                file.seek(0)
            return b"".join(_chunks(file, path, 0))
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or str(error)
        raise InputError(f"{path}: {reason}; check the name and the file") from error


def _chunks(file: IO[bytes], path: Path, size: int) -> Iterator[bytes]:
    while chunk := file.read(1 << 20):
        size += len(chunk)
        limits.require(size, limits.UNPACKED, f"{path}: unpacked bytes")
        yield chunk


def decode(content: bytes, place: str) -> str:
    """Text in Unicode, or in a Windows code page for the Latin or Cyrillic alphabet."""
    from charset_normalizer import from_bytes

    # Tables are full of punctuation, so no reading is refused for looking messy.
    readings = from_bytes(
        content, cp_isolation=list(_ENCODINGS), threshold=100, preemptive_behaviour=False
    )
    if not readings:
        raise InputError(f"{place}: not text in a known encoding; save it as UTF-8")
    # Bytes that are valid Unicode are never so by chance.
    return str(
        min(readings, key=lambda r: min(_ENCODINGS[e] for e in r.could_be_from_charset) + r.chaos)
    )


def require_small_archive(content: bytes, place: str) -> None:
    """Refuse a zip file, as workbooks and .npz files are, that unpacks to too much."""
    import zipfile

    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        size = sum(member.file_size for member in archive.infolist())
    limits.require(size, limits.UNPACKED, f"{place}: unpacked bytes")
