"""Judging a text table from its first lines: its title, delimiter and header."""

from __future__ import annotations

import re
from collections import Counter
from typing import NamedTuple

from gpugraph.graph.convert import columns
from gpugraph.graph.convert.columns import (
    MAX_ROW_LIKE_TITLE_LINES,
    MAX_TITLE_LINES,
    SAMPLE_LINES,
    Sample,
    normalise_name,
)
from gpugraph.graph.convert.numbers import is_number
from gpugraph.io.reading import Reading
from gpugraph.io.tables.records import SPACES, is_comment, split

SAY_HOW_MANY = "say how many lines stand above the table with skip_rows= (--skip-rows)"
SAY_HEADER = "say which with header= (--header or --no-header)"
_BODY_LINES = 5  # the last of the first lines, from which the look of a row is judged
_LINE = re.compile(rb"([^\r\n]*+)(?:\r\n?|\n)")
_SPACED_NUMBERS = re.compile(r"[-\d.]+[ \t]+[-\d.]+($|[ \t]+[-\d.])")
_SPACED_WITH_COMMA = re.compile(r"([^\s,;]+) +([^\s,;]+) +-?\d+(,\d+)?")  # a decimal one
_NUMBERED_PAIR = re.compile(r"(\D+)(?:1 \1[2]|a \1b)")
_VERTEX = "node|vertex|id|nodeid|user|gene|protein"
# What people call the ends of an edge, and seldom call a vertex.
_ROLE = re.compile(
    rf"({_VERTEX}|name|person|friend|actor|author|coauthor|character|city|station|page|link|paper"
    r"|team|player|word|item|account|company|country|ego|alter|parent|child|employee|manager|boss"
    r"|sender|recipient|receiver|follower|followee|followed|following|citing|cited|caller|callee"
    r"|winner|loser|buyer|seller|supplier|customer|predator|prey|neighbou?r|contact)(s|id|name)?"
)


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


class _Body(NamedTuple):
    """What the rows look like, judged from the last of the first lines."""

    rows: Sample
    is_spaced: bool  # whether runs of spaces separate the fields
    width: int
    numeric: list[int]  # the columns that hold numbers

    @classmethod
    def of(cls, head: list[Line], reading: Reading) -> _Body:
        votes = Counter(delimiter_of([line]) for line in head[::-1][:_BODY_LINES])
        delimiter = reading.delimiter or votes.most_common(1)[0][0]
        is_spaced = delimiter == SPACES
        rows = [
            fields_of(one, "\t" if is_spaced and "\t" in one.text else delimiter) for one in head
        ]
        width = Counter(map(len, rows[::-1][:_BODY_LINES])).most_common(1)[0][0]
        later = rows[max(len(rows) // 2, len(rows) - _BODY_LINES) :]
        later = [row for row in later if len(row) == width and not names_its_ends(row, reading)]
        numeric = [at for at in range(width) if later and all(is_number(row[at]) for row in later)]
        return cls(rows, is_spaced, width, numeric)

    def could_hold(self, row: list[str]) -> bool:
        """Whether this row looks like one of the table's."""
        is_wide = sum(map(bool, row)) > 1 and (not self.is_spaced or len(row) == self.width)
        has_number = any(is_number(row[at]) for at in self.numeric if at < len(row))
        return is_wide and (has_number or not self.numeric)


def title_length(head: list[Line], reading: Reading) -> int:
    """How many of these lines stand above the table."""
    body = _Body.of(head, reading)
    candidates = list(enumerate(body.rows[: MAX_TITLE_LINES + 1]))
    for at, row in candidates:
        is_usual = 0 in body.numeric and _has_usual_names(row[:2], body.rows[at + 1 :])
        if len(row) <= body.width + 1 and (is_usual or names_its_ends(row, reading)):
            return _above_named_header(at, head, body, reading) if at else 0
    start = next((at for at, row in candidates if body.could_hold(row)), 0)
    return _above_first_edge(start, head, body, reading) if start else 0


def _above_named_header(start: int, head: list[Line], body: _Body, reading: Reading) -> int:
    """The title's length, where the line `start` has names such as a header has."""
    alike = [row for row in body.rows[:start] if body.could_hold(row)]
    if not alike or _follows_a_gap(start, head):
        return start
    ids = {field for row in body.rows[start + 1 :] for field in row[:2]}
    are_edges = len(alike) > MAX_ROW_LIKE_TITLE_LINES or any(ids & {*row[:2]} for row in alike)
    verdict = (
        "could be a header but was read as an edge" if are_edges else "was taken for the header"
    )
    reading.doubts.append(f"line {head[start].number} {verdict}; {SAY_HOW_MANY}")
    return 0 if are_edges else start


def _above_first_edge(start: int, head: list[Line], body: _Body, reading: Reading) -> int:
    """The title's length, where the line `start` is the first that looks like a row.

    A line that may be a broken row is no title, and is left to be reported.
    """
    rows = body.rows
    has_header = len(rows[start - 1]) == body.width and any(rows[start - 1][1:2])
    is_sure = (
        has_header or 0 in body.numeric or _has_usual_names(rows[start][:2], rows[start + 1 :])
    )
    start -= has_header
    ids = {field for row in rows[start:] for field in row[:2] if not is_number(field)} - {""}
    for line, row in zip(head[:start], rows, strict=False):
        word = re.split(r"[\s,;|]", line.text.strip())[0]
        if is_number(word) or {word, *row[:2]} & ids or (not is_sure and any(row[1:])):
            return 0
    is_like_a_row = any(len(row) == body.width and any(row[1:]) for row in rows[:start])
    if is_like_a_row and body.numeric in ([0], [1]):  # some ids are numbers, and some are not
        return 0
    if start and not _follows_a_gap(start, head) and (is_like_a_row or not is_sure):
        reading.doubts.append(
            f"all above line {head[start].number} was taken for a title; {SAY_HOW_MANY}"
        )
    return start


def _follows_a_gap(start: int, head: list[Line]) -> bool:
    """Whether a blank line or a comment stands just above this line."""
    return head[start].number > head[start - 1].number + 1


def is_header(first: list[str], rest: Sample, reading: Reading) -> bool:
    """Whether the first row names the columns, judged against the rows below it."""
    wanted = reading.source, reading.target, reading.weight
    if any(isinstance(name, str) and not name.isdecimal() for name in wanted):
        return True
    if rest and rest[0][0] and columns.has_row_numbers(first, rest) and first[1]:
        return True
    pairs = columns.named_ends(first)
    if pairs and pairs[0] != (0, 1):
        return True
    ends = [at for at, word in enumerate(first) if word][:2]
    words = [first[at] for at in ends]
    rest = [row for row in rest if row != first]
    if len(words) < 2 or is_number(words[0]):
        return False
    later = [{row[at] for row in rest} for at in ends]
    recurs = any(word in ids for word in words for ids in later)
    below = list(zip(first, rest[0], strict=True))[ends[1] + 1 :] if rest else []
    for word, value in below:
        if is_number(value) and columns.is_name(word):
            return True
    if recurs or is_number(words[1]):
        return False
    return _has_usual_names(words, rest) or any(ids and all(map(is_number, ids)) for ids in later)


def names_its_ends(row: list[str], reading: Reading) -> bool:
    """Whether the row has the names of an edge's ends: those asked for, or usual ones."""
    wanted = [name for name in (reading.source, reading.target) if isinstance(name, str)]
    is_wanted = bool(wanted) and all(columns.matching(row, name) for name in wanted)
    return reading.header is not False and (is_wanted or bool(columns.named_ends(row)))


def _has_usual_names(words: list[str], rest: Sample) -> bool:
    """Whether these two words are what people call the ends of an edge, rather than ids."""
    if len(words) < 2:
        return False
    pair = " ".join(map(normalise_name, words))
    if columns.named_ends(words) or pair == "u v":
        return True
    if numbered := _NUMBERED_PAIR.fullmatch(pair):  # user1 and user2 are data, above user3
        alike = re.compile(rf"{numbered[1]}(\d+|\w)")
        is_data = any(alike.fullmatch(normalise_name(field)) for row in rest for field in row[:2])
        return not is_data and bool(_ROLE.fullmatch(numbered[1]) or (rest and pair[-1] == "2"))
    return len(rest) > 1 and all(_ROLE.fullmatch(normalise_name(word)) for word in words)
