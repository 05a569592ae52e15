"""JSON files: one value, one a line, or MiniZinc's stream of solutions."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import msgspec

from modelgen.data.files import decode
from modelgen.data.formats import minizinc
from modelgen.errors import InputError


@dataclass(frozen=True)
class Challenge:
    """An instance in the challenge's format. Each member is still to be decoded."""

    members: Mapping[str, msgspec.Raw]


def read_json(content: bytes, place: str) -> Any:
    """A `Challenge`, or the plain value. Several values come as a list."""
    try:
        return _read(content, place)
    except (msgspec.MsgspecError, UnicodeError, RecursionError) as error:
        reason = "nested too deeply" if isinstance(error, RecursionError) else str(error)
        if byte := re.search(r"\(byte (\d+)\)", reason):
            line = content.count(b"\n", 0, int(byte[1])) + 1
            place = f"{place}, line {line}"
        raise InputError(f"{place}: {reason}; correct the JSON there") from error


def _read(content: bytes, place: str) -> Any:
    if not content.isascii() or b"\0" in content[:4]:
        content = decode(content, place).encode()
    if not content.strip():
        raise InputError(f"{place}: the file is empty; add examples to it")
    if b'"formatTemplate"' in content and content.lstrip()[:1] == b"{":
        members = msgspec.json.decode(content, type=dict[str, msgspec.Raw])
        if "formatTemplate" in members:
            return Challenge(members)
    if re.search(rb"^-{10}\s*$", content, re.MULTILINE):
        text = re.sub(r"(?m)^%.*", "", content.decode())
        values = [msgspec.json.decode(part) for _, part in minizinc.solution_texts(text)]
    else:
        try:
            values = [msgspec.json.decode(content)]
        except msgspec.DecodeError as error:
            if "trailing characters" not in str(error):
                raise
            values = msgspec.json.Decoder().decode_lines(content)
    messages = [v for v in values if isinstance(v, dict) and v.get("type") == "solution"]
    if printed := [v["output"] for v in messages if isinstance(v.get("output"), dict)]:
        return [example for output in printed for example in _printed(output, place)]
    value = values[0] if len(values) == 1 else values
    return minizinc.plain(value) if b'"e"' in content and _has_enums(content) else value


def _has_enums(content: bytes) -> bool:
    return re.search(rb'[\[:,]\s*\{\s*"e"\s*:\s*"', content) is not None


def _printed(output: dict[str, Any], place: str) -> list[Any]:
    """The solution in one message of `minizinc --json-stream`."""
    if "json" in output:
        return [minizinc.plain(output["json"])]
    return minizinc.read_dzn(str(output.get("dzn") or output.get("default") or ""), place)
