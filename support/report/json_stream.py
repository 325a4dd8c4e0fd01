"""Reads a JSON object whose long arrays do not fit in memory as text."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TextIO

CHUNK = 1 << 20
_SPACE = re.compile(r"[ \t\n\r]*")
_LONGEST_TOKEN = 16  # Other than a string. A mistake this near the end of a chunk may be only where it was cut.


def read_object(file: TextIO, converters: Mapping[str, Callable[[int, Any], Any]]) -> Any:
    """Return the file's JSON value. Raises ValueError if it is not valid.

    Each item of an array under a key of `converters` is passed through that, with its index, as soon as it is read.
    """
    reader = _Reader(file)
    found = dict(reader.members(converters)) if reader.peek() == "{" else reader.value()
    if reader.peek():
        raise reader.mistake("Extra data")
    return found


class _Reader:
    def __init__(self, file: TextIO) -> None:
        self._file, self._decoder = file, json.JSONDecoder()
        self._text, self._at, self._lines_before = "", 0, 0

    def members(self, converters: Mapping[str, Callable[[int, Any], Any]]) -> Iterator[tuple[str, Any]]:
        for _ in self._entries("{", "}"):
            if self.peek() != '"':
                raise self.mistake("Expecting property name enclosed in double quotes")
            key = self.value()
            self._expect(":")
            if key in converters and self.peek() == "[":
                yield key, [converters[key](index, self.value()) for index in self._entries("[", "]")]
            else:
                yield key, self.value()

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = self._decoder.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                is_cut = error.msg.startswith("Unterminated") or self._is_near_the_end(error.pos)
                if not (is_cut and self._read_more()):
                    self._at = error.pos
                    raise self.mistake(error.msg.removesuffix(" at")) from None
            else:
                if not (self._is_near_the_end(end) and self._read_more()):  # A number may go on in the next chunk.
                    self._at = end
                    return value

    def peek(self) -> str:
        """Skip white space, and return the next character, or "" at the end of the file."""
        while True:
            self._at = _SPACE.match(self._text, self._at).end()  # type: ignore[union-attr]
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def mistake(self, text: str) -> ValueError:
        line = self._lines_before + self._text.count("\n", 0, self._at) + 1
        return ValueError(f"{text}: line {line}")

    def _entries(self, opening: str, closing: str) -> Iterator[int]:
        """Yield the index of each entry of an array or object, for the caller to read."""
        self._expect(opening)
        index = 0
        while self.peek() != closing:
            if index:
                self._expect(",")
            yield index
            index += 1
        self._at += 1

    def _expect(self, mark: str) -> None:
        if self.peek() != mark:
            raise self.mistake(f"Expecting {mark!r} delimiter")
        self._at += 1

    def _is_near_the_end(self, position: int) -> bool:
        return len(self._text) - position < _LONGEST_TOKEN

    def _read_more(self) -> bool:
        """Drop what has been read and add a chunk. A long value doubles it, so that it is not parsed often."""
        more = self._file.read(max(CHUNK, len(self._text) - self._at))
        if more:
            self._lines_before += self._text.count("\n", 0, self._at)
            self._text, self._at = self._text[self._at :] + more, 0
        return bool(more)
