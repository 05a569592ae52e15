"""Read examples from files, folders and Python objects."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import msgspec

from modelgen.data import files
from modelgen.data.challenge import read_challenge
from modelgen.data.examples import Dataset
from modelgen.data.options import ReadOptions

__all__ = ["ReadOptions", "read"]


def read(inputs: Any, options: ReadOptions | None = None) -> Dataset:
    """The examples in `inputs`: a path or a list of paths."""
    paths = [inputs] if isinstance(inputs, str | Path) else inputs
    documents = [
        (
            str(p),
            files.stem(p),
            msgspec.json.decode(files.read_bytes(p), type=dict[str, msgspec.Raw]),
        )
        for path in paths
        for p in files.expand(Path(path))
    ]
    return read_challenge(documents, {})
