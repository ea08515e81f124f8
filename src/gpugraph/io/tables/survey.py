"""Judging a text table from its first lines: its title, delimiter and header."""

from __future__ import annotations

import re
from collections import Counter
from typing import NamedTuple

from gpugraph.graph.convert import columns as _columns
from gpugraph.graph.convert.columns import (
    MAX_ROW_LIKE_TITLE_LINES,
    MAX_TITLE_LINES,
    SAMPLE_LINES,
    Sample,
    plain,
)
from gpugraph.graph.convert.numbers import is_number
from gpugraph.io.reading import Reading
from gpugraph.io.tables.records import SPACES, is_comment, split

SAY_HOW_MANY = "say how many lines stand above the table with skip_rows= (--skip-rows)"
_MISSING = re.compile(r"(?i)|#?n/?a|null|none|unknown|[-?.]+|#.*!")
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
    number: int
    start: int
    text: str


def first_lines(data: bytes, reading: Reading) -> tuple[list[Line], list[Line]]:
    """The first that hold something, and the comments among them."""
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
    is_spaced: bool
    width: int
    numeric: list[int]  # columns

    @classmethod
    def of(cls, head: list[Line], reading: Reading) -> _Body:
        votes = Counter(delimiter_of([line]) for line in head[:-6:-1])
        delimiter = reading.delimiter or votes.most_common(1)[0][0]
        is_spaced = delimiter == SPACES
        rows = [
            fields_of(one, "\t" if is_spaced and "\t" in one.text else delimiter) for one in head
        ]
        width = Counter(map(len, rows[:-6:-1])).most_common(1)[0][0]
        later = [row for row in rows[max(len(rows) // 2, len(rows) - 5) :] if len(row) == width]
        later = [row for row in later if not names_its_ends(row, reading)]
        numeric = [at for at in range(width) if later and all(is_number(row[at]) for row in later)]
        return cls(rows, is_spaced, width, numeric)

    def could_hold(self, row: list[str]) -> bool:
        is_wide = sum(map(bool, row)) > 1 and (not self.is_spaced or len(row) == self.width)
        has_number = any(is_number(row[at]) for at in self.numeric if at < len(row))
        return is_wide and (has_number or not self.numeric)


def title_length(head: list[Line], reading: Reading) -> int:
    """How many of these lines stand above the table."""
    body = _Body.of(head, reading)
    tops = list(enumerate(body.rows[: MAX_TITLE_LINES + 1]))
    for at, row in tops:
        is_usual = 0 in body.numeric and _has_usual_names(row[:2], body.rows[at + 1 :])
        if len(row) <= body.width + 1 and (is_usual or names_its_ends(row, reading)):
            return at and _above_named_header(at, head, body, reading)
    top = next((at for at, row in tops if body.could_hold(row)), 0)
    return top and _above_first_edge(top, head, body, reading)


def _above_named_header(top: int, head: list[Line], body: _Body, reading: Reading) -> int:
    alike = [row for row in body.rows[:top] if body.could_hold(row)]
    if not alike or _is_set_off(top, head):
        return top
    ids = {field for row in body.rows[top + 1 :] for field in row[:2]}
    are_edges = len(alike) > MAX_ROW_LIKE_TITLE_LINES or any(ids & {*row[:2]} for row in alike)
    verdict = (
        "could be a header but was read as an edge" if are_edges else "was taken for the header"
    )
    reading.doubts.append(f"line {head[top].number} {verdict}; {SAY_HOW_MANY}")
    return 0 if are_edges else top


def _above_first_edge(top: int, head: list[Line], body: _Body, reading: Reading) -> int:
    """A line that may be a broken row is no title, and is left to be reported."""
    rows = body.rows
    has_header = len(rows[top - 1]) == body.width and any(rows[top - 1][1:2])
    is_sure = has_header or 0 in body.numeric or _has_usual_names(rows[top][:2], rows[top + 1 :])
    top -= has_header
    ids = {field for row in rows[top:] for field in row[:2] if not is_number(field)} - {""}
    for line, row in zip(head[:top], rows, strict=False):
        word = re.split(r"[\s,;|]", line.text.strip())[0]
        if is_number(word) or {word, *row[:2]} & ids or (not is_sure and any(row[1:])):
            return 0
    is_like_a_row = any(len(row) == body.width and any(row[1:]) for row in rows[:top])
    if is_like_a_row and body.numeric in ([0], [1]):  # some ids are numbers, and some are not
        return 0
    if top and not _is_set_off(top, head) and (is_like_a_row or not is_sure):
        reading.doubts.append(
            f"all above line {head[top].number} was taken for a title; {SAY_HOW_MANY}"
        )
    return top


def _is_set_off(top: int, head: list[Line]) -> bool:
    return head[top].number > head[top - 1].number + 1


def is_header(first: list[str], rest: Sample, reading: Reading) -> bool:
    wanted = reading.source, reading.target, reading.weight
    if any(isinstance(name, str) and not name.isdecimal() for name in wanted):
        return True
    if rest and rest[0][0] and _columns.has_row_numbers(first, rest) and first[1]:
        return True
    pairs = _columns.named_ends(first)
    if pairs and pairs[0] != (0, 1):
        return True
    ends = [at for at, word in enumerate(first) if word][:2]
    words, rest = [first[at] for at in ends], [row for row in rest if row != first]
    if len(words) < 2 or is_number(words[0]):
        return False
    later = [{row[at] for row in rest} for at in ends]
    recurs = any(word in ids for word in words for ids in later)
    below = list(zip(first, rest[0], strict=True))[ends[1] + 1 :] if rest else []
    if any(is_number(value) and not (is_number(w) or _MISSING.fullmatch(w)) for w, value in below):
        return True
    if recurs or is_number(words[1]):
        return False
    return _has_usual_names(words, rest) or any(ids and all(map(is_number, ids)) for ids in later)


def names_its_ends(row: list[str], reading: Reading) -> bool:
    wanted = [name for name in (reading.source, reading.target) if isinstance(name, str)]
    is_wanted = bool(wanted) and all(_columns.matching(row, name) for name in wanted)
    return reading.header is not False and (is_wanted or bool(_columns.named_ends(row)))


def _has_usual_names(words: list[str], rest: Sample) -> bool:
    if len(words) < 2:
        return False
    pair = " ".join(map(plain, words))
    if _columns.named_ends(words) or pair == "u v":
        return True
    if numbered := _NUMBERED_PAIR.fullmatch(pair):  # user1 and user2 are data, above user3
        alike = re.compile(rf"{numbered[1]}(\d+|\w)")
        is_data = any(alike.fullmatch(plain(field)) for row in rest for field in row[:2])
        return not is_data and bool(_ROLE.fullmatch(numbered[1]) or (rest and pair[-1] == "2"))
    return len(rest) > 1 and all(_ROLE.fullmatch(plain(word)) for word in words)
