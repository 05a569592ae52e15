"""Times of day and durations as text, such as `9:30` and `36:00:15`."""

from __future__ import annotations

import datetime
import re

_CLOCK = re.compile(r"([0-9]{1,4}):([0-5][0-9])(?::([0-5][0-9]))?")


def clock_text(value: datetime.time | datetime.timedelta) -> str:
    """Hours and minutes, and the seconds unless they round to zero."""
    if isinstance(value, datetime.time):
        value = datetime.datetime.combine(datetime.date.min, value) - datetime.datetime.min
    total = round(value.total_seconds())
    minutes, seconds = divmod(abs(total), 60)
    hours, minutes = divmod(minutes, 60)
    text = f"{'-' if total < 0 else ''}{hours}:{minutes:02}"
    return f"{text}:{seconds:02}" if seconds else text


def clock_value(word: str) -> datetime.timedelta | None:
    """The time since midnight that a word spells, if it spells one."""
    match = _CLOCK.fullmatch(word)
    if match is None:
        return None
    hours, minutes, seconds = map(int, match.groups("0"))
    return datetime.timedelta(hours=hours, minutes=minutes, seconds=seconds)
