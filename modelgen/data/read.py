"""Read examples from files, folders and Python objects."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from modelgen.data.assemble import assemble
from modelgen.data.examples import Dataset
from modelgen.data.formats.challenge import read_challenge
from modelgen.data.formats.documents import Challenge
from modelgen.data.load import Opened, batches_of, open_inputs
from modelgen.data.options import ReadOptions
from modelgen.data.summary import summarise
from modelgen.ir.model import Model

__all__ = ["ReadOptions", "challenges", "read"]


def read(inputs: Any, options: ReadOptions | None = None) -> Dataset:
    """The examples in a path, an array, a dict of arrays, a data frame, or a list of those."""
    options = options or ReadOptions()
    opened = open_inputs(inputs, options)
    if dataset := challenges(opened):
        return replace(dataset, summary=summarise(dataset))
    batches = batches_of(opened, options)
    dataset = assemble(batches, options)
    return replace(dataset, summary=summarise(dataset, batches))


def challenges(
    opened: Sequence[Opened], model: Model | None = None, partial: bool = False
) -> Dataset | None:
    """The instances, if all that was opened is in the challenge's format."""
    if not all(isinstance(item.content, Challenge) for item in opened):
        return None
    documents = [(item.place, item.name, item.content.members) for item in opened]
    return read_challenge(documents, model, partial)
