"""The tokens of a MiniZinc text, one at a time."""

from __future__ import annotations

import re

from modelgen.errors import InputError

NAME = r"[^\W\d]\w*|'[^'\n]*'"
NUMBER = r"0x[0-9a-fA-F]+|0o[0-7]+|[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?"

_PLAIN_STRING = r'"(?:[^"\\\n]|\\.)*+"'
# A string may hold `\(...)`, with more strings inside.
_STRING = rf'"(?:[^"\\\n]|\\\((?:[^()"\n]|{_PLAIN_STRING}|\([^()\n]*\))*+\)|\\.)*+"'
_SIGN = r"<->|<\.\.<|\.\.<|<\.\.|\.\.|<>|\+\+|::|->|<-|[<>=!]=|/\\|\\/"
_BLANK = r"(?:\s+|%[^\n]*|/\*(?s:.*?)(?:\*/|\Z))*+"
_TOKEN = re.compile(rf"{_BLANK}({NAME}|{NUMBER}|{_STRING}|{_SIGN}|\S|\Z)")
_SHOWN = 30
"""Characters of a token that a message quotes."""

is_name = re.compile(NAME).fullmatch


def unquoted(token: str) -> str:
    """The name that a token spells."""
    return token[1:-1] if token[0] == "'" else token


class Scanner:
    """`token` is the next token, or the empty text at the end. It lies at `start` to `end`."""

    def __init__(self, text: str, file: str, line: int = 1) -> None:
        self.text, self.file = text, file
        self._line, self._counted = line, 0
        self.jump(0)

    def jump(self, position: int) -> None:
        """Go on from this position of the text."""
        found = _TOKEN.match(self.text, position)
        assert found is not None
        self.token: str = found[1]
        self.start, self.end = found.span(1)

    def take(self) -> str:
        """Pass the next token, and return it."""
        token = self.token
        self.jump(self.end)
        return token

    def skip(self, token: str) -> bool:
        """Pass the next token if it is this one."""
        if self.token != token:
            return False
        self.jump(self.end)
        return True

    def expect(self, token: str) -> None:
        """Pass the next token, which must be this one."""
        if not self.skip(token):
            raise self.error(repr(token))

    def name(self) -> str:
        """Pass the next token, which must be a name."""
        if not is_name(self.token):
            raise self.error("a name")
        return unquoted(self.take())

    @property
    def place(self) -> str:
        """The file and the line of the next token."""
        position = self.start if self.token else len(self.text.rstrip())
        self._line += self.text.count("\n", self._counted, position)
        self._line -= self.text.count("\n", position, self._counted)
        self._counted = position
        return f"{self.file}, line {self._line}"

    def error(self, wanted: str) -> InputError:
        """The error for a next token that is not what was wanted."""
        found = repr(self.token[:_SHOWN]) if self.token else "the end"
        return InputError(f"{self.place}: expected {wanted}, found {found}; correct the file there")
