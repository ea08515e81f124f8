"""A text table's first lines, and the delimiter that they suggest."""

from __future__ import annotations

import re
from typing import NamedTuple

from gpugraph.graph.convert.columns import SAMPLE_LINES
from gpugraph.io.reading import Reading
from gpugraph.io.tables.records import SPACES, is_comment, split

SAY_HOW_MANY = "say how many lines stand above the table with skip_rows= (--skip-rows)"
SAY_HEADER = "say which with header= (--header or --no-header)"
_LINE = re.compile(rb"([^\r\n]*+)(?:\r\n?|\n)")
_SPACED_NUMBERS = re.compile(r"[-\d.]+[ \t]+[-\d.]+($|[ \t]+[-\d.])")
_SPACED_WITH_COMMA = re.compile(r"([^\s,;]+) +([^\s,;]+) +-?\d+(,\d+)?")  # a decimal one


class Line(NamedTuple):
    number: int  # from 1
    start: int  # its first byte
    text: str


def first_lines(data: bytes, reading: Reading) -> tuple[list[Line], list[Line]]:
    """The first lines that hold something, and the comments among them."""
    head: list[Line] = []
    comments: list[Line] = []
    for number, match in enumerate(_LINE.finditer(data), 1):
        line = Line(number, match.start(), match[1].decode())
        if number <= (reading.skip_rows or 0):
            continue
        if number == 1 and (hint := re.fullmatch(r'"?sep=([\t -~])"?', line.text)):  # Excel's
            reading.delimiter = reading.delimiter or hint[1]
        elif is_comment(line.text, reading.comments):
            comments.append(line)
        elif set(line.text.strip()) - set(' \t"') not in (set(), {","}, {";"}, {"|"}):
            head.append(line)
        if len(head) == SAMPLE_LINES:
            break
    return head, comments


def delimiter_of(lines: list[Line]) -> str:
    """The first of tab, semicolon, comma and bar that the first line has, and most others too."""
    texts = [re.sub(r'"[^"]*"', "x", line.text).strip() for line in lines]
    first = re.sub(r"([,;])\t", r"\1", texts[0])
    # Numeric ids hold no spaces, so there any mix of tabs and spaces separates them.
    has_words = "\t" in first and any(re.search(r"[^\W\deE]", text) for text in texts)
    if _SPACED_NUMBERS.match(first) and not (has_words and " " not in first.split("\t")[0]):
        return SPACES
    rows = [row for text in texts if (row := _SPACED_WITH_COMMA.fullmatch(text))]
    if len(rows) == len(texts) and {row[1] for row in rows} & {row[2] for row in rows}:
        return SPACES
    present = [mark for mark in "\t;,|" if mark in first] or [SPACES]
    common = [mark for mark in present if 2 * sum(mark in text for text in texts) > len(texts)]
    mark = (common or present)[0]
    is_mixed = mark == "\t" and any(re.fullmatch(r"\S+ +\S+", text) for text in texts)
    return SPACES if is_mixed else mark


def fields_of(line: Line, delimiter: str) -> list[str]:
    return [field.strip() for field in split(line.text + "\n", delimiter, line.number)]
