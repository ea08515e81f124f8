"""Edge lists and CSV: two columns of ids, and perhaps weights, a header and comments."""

from __future__ import annotations

import re
import warnings
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from gpugraph.io._listing import Listing, is_number, to_numbers
from gpugraph.io._table import WHITESPACE, read_numbers, read_table

_SAMPLE_ROWS = 100
_COMMENT = re.compile(r"(?m)^[ \t]*[#%].*")
# Lines of one field each, which are a title if the next line is plainly a CSV header.
# The group is atomic because early releases of Python 3.11 get a possessive one wrong.
_TITLE = re.compile(r"((?>(?:[^,;\n]*+[,;]*+\n){1,20}))(.*[,;].*)")
_DECLARES_DIRECTED = re.compile(r"(?i)\s*(#\s*directed\b|%\s*asym\b)")  # SNAP, KONECT
_TAIL_NAMES = re.compile(r"(source|src|from|tail|start|origin)(node)?(id)?")
_HEAD_NAMES = re.compile(r"(target|dst|dest|destination|to|head|end)(node)?(id)?")
_NUMBERED_NAMES = re.compile(r"(node|vertex|id|nodeid|user|gene|protein)(1 \1[2]|a \1b)|u v")
# An integer, perhaps as a spreadsheet or numpy.savetxt writes one; not "007".
_WHOLE_NUMBER = re.compile(r"(0|-?[1-9][0-9]{0,18})(\.0+)?|-?[0-9]\.[0-9]{15,}e\+[01][0-9]")


def parse(text: str, header: bool | None) -> Listing:
    last_comment = text.index("\n", max(text.rfind("#"), text.rfind("%"), 0))
    comments = _COMMENT.findall(text, 0, last_comment)
    text, delimiter = _tidy(_COMMENT.sub("", text[:last_comment]) + text[last_comment:])
    first_line = re.match(r"\s*.*", text)[0]  # type: ignore[index]
    if not first_line.strip():
        raise ValueError("it lists no edges")
    sample = read_table(text, delimiter, rows=_SAMPLE_ROWS)
    names = [name.strip() for name in sample.to_numpy()[:1].ravel()]
    if len(names) < 2:
        raise ValueError(
            f"line {first_line.count(chr(10)) + 1} has one field, but an edge needs two ids, "
            "separated by spaces, tabs, commas or semicolons"
        )
    ends, weight, named = _columns(names if header is not False else [""] * len(names))
    declared = any(map(_DECLARES_DIRECTED.match, comments))

    def listing(has_header: bool, *columns: Any) -> Listing:
        description = f"an edge list {'with' if has_header else 'without'} a header"
        return Listing(description, "arcs" if declared else "edges", *columns)

    # Most large files are all numbers, which pandas reads several times as fast as text.
    if len(sample) > 1 and all(map(str.isdigit, sample.iloc[1:, ends].to_numpy().ravel())):
        skip = _has_header(sample, ends, weight, named) if header is None else header
        first = sample.index[int(skip)]
        if numbers := read_numbers(text, delimiter, first, len(names), ends, weight):
            return listing(skip, *numbers)

    table = read_table(text, delimiter)
    if header is None:
        header = _has_header(table, ends, weight, named)
    table = table.iloc[1:] if header else table
    if table.empty:
        raise ValueError("it lists no edges")
    is_named = header and weight is not None and names[weight].lower() == "weight"
    weights = None if weight is None else _weights(table[weight], delimiter, is_named)
    return listing(header, *_ids(table, ends, comments), weights)


def _tidy(text: str) -> tuple[str, str]:
    """The text without trailing clutter, its lines where they were, and its delimiter."""
    text = re.sub(r"\Asep=.\n", "\n", text)  # Excel's hint
    if "}\n" in text:  # networkx.write_edgelist ends each line with a dictionary
        text = re.sub(r"(?m)(?<=[ \t,])\{(?:'.*)?\}$", _weight_in_dictionary, text)
    if "#" in text:  # a comment may follow numbers, but "Route # 5" is an id
        text = re.sub(r"(?m)^([-+\d.eE,;\t ]*\d)[ \t]++#(?: .*)?$", r"\1", text)
    if (titled := _TITLE.match(text)) and _columns(re.split("[,;]", titled[2]))[2]:
        text = "\n" * titled[1].count("\n") + text[titled.end(1) :]
    line = re.sub(r'"[^"]*"', "x", re.match(r"\s*(.*)", text)[1]).rstrip()  # type: ignore[index]
    delimiter = next((mark for mark in "\t;,|" if mark in line), WHITESPACE)
    # Numeric ids hold no spaces, so there any mix of tabs and spaces separates them.
    if re.match(r"[-\d.]+[ \t]+[-\d.]+($|[ \t]+[-\d.])", line) or (
        delimiter == "\t" and re.search(r"(?m)^\S+ +\S+$", text)
    ):
        delimiter = WHITESPACE
    if delimiter == WHITESPACE:
        text = re.sub(r'(?m)[ \t]# [^"\n]*$', "", text) if "#" in text else text
    elif any(f"{mark}\n" in text for mark in (delimiter, " ", "\t")):
        text = "\n".join(line.rstrip(f"{delimiter} \t") for line in text.split("\n"))
    return text, delimiter


def _weight_in_dictionary(dictionary: re.Match[str]) -> str:
    weight = re.search(r"'weight': (?:np\.\w+\()?([^,})]+)", dictionary[0])
    return weight[1] if weight else "1"


def _columns(names: list[str]) -> tuple[list[int], int | None, bool]:
    """Where the two ends and the weight are, and whether the names look like a header's."""
    plain = [re.sub(r"[\W_]", "", name.lower()) for name in names]
    # pandas and R save their row numbers as a first column without a name.
    columns = list(range(1 if not names[0] and len(names) > 2 and names[1] else 0, len(names)))
    tail = next((at for at in columns if _TAIL_NAMES.fullmatch(plain[at])), None)
    head = next((at for at in columns if _HEAD_NAMES.fullmatch(plain[at])), None)
    ends = columns[:2] if tail is None or head is None else [tail, head]
    named = (
        ends == [tail, head]
        or columns[0] == 1
        or bool(_NUMBERED_NAMES.fullmatch(" ".join(plain[at] for at in ends)))
    )
    others = [at for at in columns if at not in ends]
    weight = [at for at in others if plain[at] == "weight"] or [
        at for at in others[:1] if at > max(ends)
    ]
    return ends, weight[0] if weight else None, named


def _has_header(table: pd.DataFrame, ends: list[int], weight: int | None, named: bool) -> bool:
    first, rest = table.iloc[0], table.iloc[1:]
    if named and ends != [0, 1]:
        return True
    if weight is not None and first[weight] and not is_number(first[ends[0]]):
        numeric = [is_number(field.replace(",", ".")) for field in table[weight].iloc[:2]]
        if numeric == [False, True]:
            return True
    words = [first[column].strip() for column in ends]
    if any(map(is_number, words)) or not all(words):
        return False
    later = [{one.strip() for one in rest[column].unique()} for column in ends]
    recurs = any(word in ids for word in words for ids in later)
    if not recurs and (named or any(ids and all(map(is_number, ids)) for ids in later)):
        return True
    if len(rest) and (named or not recurs):
        warnings.warn(
            f"line {table.index[0]} ({', '.join(words)}) could be a header but was read as an "
            "edge; say which with header= (--header or --no-header)",
            stacklevel=6,
        )
    return False


def _ids(table: pd.DataFrame, ends: list[int], comments: list[str]) -> list[np.ndarray]:
    """Each end's ids: integers if all are, else text."""
    codes, spellings = zip(*(pd.factorize(table[end].to_numpy()) for end in ends), strict=True)
    names = [[name.strip() for name in distinct] for distinct in spellings]
    for distinct, code in zip(names, codes, strict=True):
        if "" in distinct:
            line = table.index[np.argmax(code == distinct.index(""))]
            raise ValueError(f"line {line} lacks an id; an edge needs two, with the same separator")
    marked = next((name for name in names[1] if name[0] in "#%"), None)
    if marked and any(re.match(r"\s*[#%]\w", comment) for comment in comments):
        raise ValueError(
            f"ids such as {marked!r} make it unclear which lines are comments; put the ids in "
            "double quotes"
        )
    integers = [_as_integers(distinct) for distinct in names]
    if integers[0] is not None and integers[1] is not None:
        return [integers[0][codes[0]], integers[1][codes[1]]]
    return [np.array(distinct, object)[code] for distinct, code in zip(names, codes, strict=True)]


def _as_integers(names: list[str]) -> np.ndarray | None:
    if not all(map(_WHOLE_NUMBER.fullmatch, names)):
        return None
    exact = [Decimal(name) if "." in name else int(name) for name in names]
    if any(number != int(number) or abs(int(number)) >= 2**63 for number in exact):
        return None
    return np.array([int(number) for number in exact], np.int64)


def _weights(column: pd.Series, delimiter: str, is_named: bool) -> np.ndarray | None:
    """None if the column holds no numbers at all: it is a label of some kind."""
    if delimiter == ";":  # where commas are decimal points
        column = column.str.replace(",", ".")
    fields = column.to_numpy(object)
    if not is_named and not any(is_number(field.replace(",", ".")) for field in fields):
        return None
    return to_numbers(fields, column.index.to_numpy(), "the weight")
