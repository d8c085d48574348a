"""Text as people save it: any of Unicode's encodings, any line ending."""

from __future__ import annotations

import codecs
import re
from dataclasses import dataclass
from pathlib import Path

from atenbind.runtime.support.problems import InputError, Location, Problem

MAX_FILE_SIZE = 32 * 2**20

# UTF-32's little-endian mark begins with UTF-16's, so it comes first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (codecs.BOM_UTF8, "utf-8"),
)
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]")
_CONFLICT = re.compile(r"^<{7} ", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Text:
    """`content` ends its lines with LF. The rest says how the file was saved, so that it can be saved so again."""

    content: str
    encoding: str = "utf-8"
    mark: bytes = b""
    newline: str = "\n"

    def encode(self) -> bytes:
        return self.mark + self.content.replace("\n", self.newline).encode(self.encoding)


def read_text(path: Path) -> Text:
    try:
        with path.open("rb") as stream:
            data = stream.read(MAX_FILE_SIZE + 1)
    except OSError as fault:
        raise InputError(Problem(f"cannot read it: {fault.strerror}", Location(str(path)))) from None
    if len(data) > MAX_FILE_SIZE:
        raise InputError(Problem(f"the file is over the limit of {MAX_FILE_SIZE >> 20} MiB", Location(str(path))))
    return decode(data, str(path))


def decode(data: bytes, file: str) -> Text:
    mark, encoding = next(((m, e) for m, e in _MARKS if data.startswith(m)), (b"", _unmarked_encoding(data)))
    hint = "expected text saved as UTF-8 or UTF-16"
    try:
        raw = data[len(mark) :].decode(encoding)
    except UnicodeDecodeError as fault:
        line = fault.object[: fault.start].decode(encoding).count("\n") + 1
        raise InputError(Problem(f"this is not {encoding.upper()} text", Location(file, line), hint)) from None
    content = raw.replace("\r\n", "\n").replace("\r", "\n").replace("\f", " ").replace("\n\ufeff", "\n")
    content = content.removesuffix("\x1a")  # What DOS's `copy` leaves.
    if found := _CONTROL.search(content):
        raise InputError(
            Problem(f"control character U+{ord(found[0]):04X}", locate(content, found.start(), file), hint)
        )
    if found := _CONFLICT.search(content):
        where = locate(content, found.start(), file)
        raise InputError(Problem("an unresolved merge conflict", where, "resolve it and remove the markers"))
    return Text(content, encoding, mark, "\r\n" if 2 * raw.count("\r\n") > raw.count("\n") else "\n")


def locate(text: str, offset: int, file: str) -> Location:
    return Location(file, text.count("\n", 0, offset) + 1)


def _unmarked_encoding(data: bytes) -> str:
    if len(data) < 2 or (data[0] == 0) == (data[1] == 0):
        return "utf-8"
    return "utf-16-be" if data[0] == 0 else "utf-16-le"
