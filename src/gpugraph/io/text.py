"""From a file's bytes to UTF-8 text in lines."""

import re

# A tuple of numbers or strings, as NetworkX writes an id in a grid.
_TUPLE = rb"\((?:[-\w.' ]++,|\([-\w.', ]*+\),)(?:[-\w.', ]|\([-\w.', ]*+\))*+\)"
_TUPLE_FIELD = re.compile(rb"(?<![^\s,;])" + _TUPLE + rb"(?![^\s,;])")
_STARTS_WITH_TUPLE = re.compile(rb"(?m)^(?:\S++ )?" + _TUPLE + rb"[ ,;]\S|^\S++ " + _TUPLE)
_FIRST_BYTES = 4096  # in which tuples are looked for


def as_utf8(data: bytes, encoding: str | None) -> bytes:
    """The text in UTF-8, without a byte-order mark, and with a line feed at its end."""
    if encoding or not data.isascii():
        try:
            data = data.decode(encoding or "utf-8").removeprefix("\ufeff").encode()
        except UnicodeError as error:
            raise _not_text(data, getattr(error, "start", 0), encoding) from None
    if b"\0" in data:
        raise _not_text(data, data.index(b"\0"), encoding)
    return data if data.endswith(b"\n") else data + b"\n"


def with_line_feeds(data: bytes) -> bytes:
    """The text with a line feed for each CRLF or CR."""
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def quoted_tuples(data: bytes) -> bytes:
    """The text with quotes round each id such as (0, 1), if it has such ids and they need them."""
    start = data[:_FIRST_BYTES]
    if b'"' in start or b"\t" in start or not _STARTS_WITH_TUPLE.search(start):
        return data
    return _TUPLE_FIELD.sub(rb'"\g<0>"', data)


def line_at(data: bytes, offset: int) -> int:
    """The number, from 1, of the line that holds this byte."""
    return data.count(b"\n", 0, offset) + 1


def _not_text(data: bytes, offset: int, encoding: str | None) -> ValueError:
    return ValueError(
        f"line {line_at(data, offset)} is not {encoding or 'UTF-8'} text, as it holds the byte "
        f"{data[offset : offset + 1]!r}; give the file's encoding= (--encoding), such as 'cp1252' "
        "for Excel's CSV or 'utf-16' for its Unicode Text. A compressed file needs its suffix"
    )
