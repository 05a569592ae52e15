"""Break the long lines of a model."""

from __future__ import annotations

import re
from itertools import pairwise
from typing import NamedTuple

WIDTH = 100
_COMPARISONS = r" (?=(?:[<>]|[<>!=]?=) )"
_OPERATORS = r" (?=(?:[-+<>]|[<>!=]?=|\+\+|div) )"

_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")


class Layout(NamedTuple):
    """How a language breaks its lines."""

    step: str
    """One level of indentation."""
    breaks: str
    """A pattern for the words that may start a new line in a comprehension."""
    connectives: tuple[str, ...]
    """The loosest first."""
    block: tuple[str, str] = ("", "")
    """The brackets that an expression on several lines needs."""


def wrap_enclosed(line: str, indent: str, layout: Layout) -> str:
    """Like `wrap`, for a line within brackets. It is broken before an operator, if that will do."""
    if len(indent + line) <= WIDTH:
        return indent + line
    for sign in layout.connectives:
        if cuts := _outermost(line, f" (?={re.escape(sign)} )"):
            return "\n".join(wrap_enclosed(part, indent, layout) for part in _split(line, cuts))
    cuts = _outermost(line, "(?<=,) ") or _outermost(line, _OPERATORS)
    parts = _fill(_split(line, cuts), WIDTH - len(indent))
    sides = _split(line, _outermost(line, _COMPARISONS))
    if len(sides) == 2 and all(len(indent + side) <= WIDTH for side in sides):
        parts = sides
    if all(len(indent + part) <= WIDTH for part in parts):
        return "\n".join(indent + part for part in parts)
    if fits(whole := wrap(line, indent, layout)) or len(parts) == 1:
        return whole
    return "\n".join(wrap_enclosed(part, indent, layout) for part in parts)


def fits(text: str) -> bool:
    """Whether no line is too wide."""
    return all(len(line) <= WIDTH for line in text.split("\n"))


def statement(head: str, body: str, tail: str, indent: str, layout: Layout) -> str:
    """`head body tail`. The body gets lines of its own unless one bracket holds most of it."""
    whole = wrap(f"{head} {body}{tail}", indent, layout)
    lines = whole.split("\n")
    outside = len(lines[0]) + len(lines[-1]) - len(head) - 2 * len(indent)
    if fits(whole) and (len(lines) == 1 or outside <= WIDTH // 2):
        return whole
    opening, closing = layout.block
    inner = wrap_enclosed(body + tail * (not closing), indent + layout.step, layout)
    return f"{indent}{head}{opening}\n{inner}" + f"\n{indent}{closing}{tail}" * bool(closing)


def wrap(line: str, indent: str, layout: Layout) -> str:
    """`line` after `indent`, broken inside its longest bracket if it is too wide."""
    brackets = _outermost(line, r"[(\[{]|[)\]}]") if len(indent + line) > WIDTH else []
    groups = zip(brackets[::2], brackets[1::2], strict=True)
    start, stop = max(groups, key=lambda group: group[1] - group[0], default=(0, 0))
    if stop - start < WIDTH // 4:
        return indent + line
    # `f([...])` opens both brackets on one line.
    if line[start + 1] == "[" and _outermost(line[start + 1 : stop], r"\]")[0] == stop - start - 2:
        start, stop = start + 1, stop - 1
    inner, deeper = line[start + 1 : stop], indent + layout.step
    if len(deeper + inner) <= WIDTH:
        parts = [inner]
    elif cuts := _outermost(inner, layout.breaks):
        parts = _split(inner, cuts)
    else:
        parts = _fill(_split(inner, _outermost(inner, "(?<=,) ")), WIDTH - len(deeper))
    body = [wrap_enclosed(part, deeper, layout) for part in parts]
    return "\n".join([indent + line[: start + 1], *body, indent + line[stop:]])


def _outermost(text: str, pattern: str) -> list[int]:
    """Where `pattern` matches outside quotes and brackets. Outer brackets count as outside."""
    wanted, places, depth = re.compile(pattern), [], 0
    text = _QUOTED.sub(lambda found: "_" * len(found[0]), text)
    for found in re.finditer(rf"[(\[{{)\]}}]|{pattern}", text):
        depth -= found[0] in ")]}"
        if depth == 0 and wanted.match(text, found.start()):
            places.append(found.start())
        depth += found[0] in "([{"
    return places


def _split(text: str, cuts: list[int]) -> list[str]:
    return [text[a:b].strip() for a, b in pairwise([0, *cuts, len(text)])]


def _fill(parts: list[str], width: int) -> list[str]:
    lines = parts[:1]
    for part in parts[1:]:
        if len(lines[-1]) + 1 + len(part) <= width:
            lines[-1] += " " + part
        else:
            lines.append(part)
    return lines
