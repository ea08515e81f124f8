"""Which columns of a table hold the ends and the weights, judged from its names and first rows."""

from __future__ import annotations

import numbers
import re
from dataclasses import dataclass, field
from typing import Any

from gpugraph.graph.caller import warn
from gpugraph.graph.convert.listing import Listing
from gpugraph.graph.convert.numbers import is_number

Column = str | int | None  # by name or by position
Sample = list[list[str]]  # rows, each as wide as the names

SAMPLE_LINES = 100  # from which a table is judged
MAX_NAMED_COLUMNS = 4  # in one message

_TAIL = "source|src|from|tail|start|origin"
_HEAD = "target|dst|dest|destination|to|head|end"
_TAIL_NAME = re.compile(rf"({_TAIL})(node)?(id)?")
_HEAD_NAME = re.compile(rf"({_HEAD})(node)?(id)?")
_NOT_A_PLACE = re.compile(r"time|date|year|lat|lon|lng|type|port$|^(at|x|y)$")
_NO_PLACE_WORD = re.compile(r"time|date|year|lat|lon|lng|type|[xy]\d?")
_ROW_NUMBERS = re.compile(r"|unnamed0|(row|edge|link)?(id|idx|index|n|no|nr|num|number)?")
WEIGHT = re.compile(r"(?i)\W*(edge[\W_]?)?weights?(\W*|[^\w(]*\(.*\))")
_NEVER_WEIGHTS = re.compile(r"unnamed\d+|(edge)?(id|key|index|label|name|type)|osmid")
MISSING = re.compile(r"(?i)|#?n/?a|nan|null|none|unknown|\\N|[-?.]+|#.*!")
_AMOUNT = re.compile(r"[$€£¥] ?\d[\d.,]*|\d[\d.,]*( ?[$€£¥%]| [a-z]{1,4})")  # with a unit
_DATES = re.compile(
    r".*(timestamp|datetime|unix|epoch).*|(start|end)?(date|year)|ts|(creat|updat)ed.*"
)
# Seconds since 1970, from 1985 to 2049, perhaps to the nanosecond; or a date as 20241231.
_TIMESTAMP = re.compile(
    r"([5-9]\d{8}|(1\d|2[0-4])\d{8})(\d{3}){0,3}(\.\d*)?|1\.\d+e\+09"
    r"|(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d"
)
_YEAR = re.compile(r"(19|20)\d\d")
SAY_WEIGHT = "name their column with weight= (--weight-column), or pass weight=None (--no-weights)"
SAY_ENDS = "name the ends with source= and target= (--source-column, --target-column)"


@dataclass(kw_only=True)
class ColumnChoice:
    """The columns that the user named, and the doubts that arise in choosing the others."""

    source: Column = None
    target: Column = None
    weight: Column = True  # True to look for one, None for no weights
    doubts: list[str] = field(default_factory=list, init=False)

    def __post_init__(self) -> None:
        self.weight = None if self.weight is False else self.weight
        for name in ("source", "target") if self.weight is True else ("source", "target", "weight"):
            value = getattr(self, name)
            if isinstance(value, bool) or not isinstance(value, str | numbers.Integral | None):
                raise TypeError(f"{name}={value!r} must be a column's name, or its position from 0")

    def warn(self, origin: str = "") -> None:
        for doubt in self.doubts:
            warn(origin + doubt)


def normalise_name(name: str) -> str:
    """The name in lower case, with only its letters and digits."""
    return re.sub(r"[\W_]", "", name.lower())


def is_name(cell: str) -> bool:
    """Whether a cell holds text, and neither a number nor a mark for a missing value."""
    return not is_number(cell) and not MISSING.fullmatch(cell)


def named_ends(names: list[str]) -> list[tuple[int, int]]:
    """The pairs of columns named like Source and Target, or else like from_stop and to_stop."""
    words = list(map(normalise_name, names))
    tails = [at for at, word in enumerate(words) if _TAIL_NAME.fullmatch(word)]
    heads = [at for at, word in enumerate(words) if _HEAD_NAME.fullmatch(word)]
    if tails and heads:
        return [(tails[0], heads[0])]
    tail_of = _qualified_names(names, _TAIL)
    head_of = _qualified_names(names, _HEAD)
    return [(at, head_of[noun]) for noun, at in tail_of.items() if noun in head_of]


def end_columns(names: list[str]) -> list[tuple[int, int]]:
    """As `named_ends`, or else OSMnx's u and v, which say too little to mark a header."""
    words = list(map(normalise_name, names))
    return named_ends(names) or (
        [(words.index("u"), words.index("v"))] if {"u", "v"} <= {*words} else []
    )


def find_ends(names: list[str], sample: Sample, choice: ColumnChoice) -> tuple[int, int]:
    """The columns of the tails and of the heads. `names` are blank if there is no header."""
    chosen = [pick(names, "source", choice.source), pick(names, "target", choice.target)]
    if chosen[0] is not None and chosen[0] == chosen[1]:
        raise ValueError(f"source= and target= both name {title(names, chosen[0])}")
    pairs = end_columns(names)
    if len(pairs) > 1 and None in chosen:
        choice.doubts.append(
            f"the ends were taken from {' and '.join(title(names, at) for at in pairs[0])}, but "
            f"others could hold them; {SAY_ENDS}"
        )
    taken = {*chosen, None if choice.weight is True else pick(names, "weight", choice.weight)}
    if has_row_numbers(names, sample):
        taken.add(0)
    taken |= {  # empty columns, as in a spreadsheet's margin
        at
        for at in range(len(names) - 2)
        if sample and not any(row[at] for row in sample) and not names[at]
    }
    free = [at for at, name in enumerate(names) if at not in taken and not WEIGHT.fullmatch(name)]
    for side in (0, 1):
        if chosen[side] is None:
            options = [pair[side] for pair in pairs] + free
            chosen[side] = next((at for at in options if at not in chosen), None)
    if chosen[0] is None or chosen[1] is None:
        raise ValueError(f"an edge needs two columns of ids, but the columns are {names}")
    return chosen[0], chosen[1]


def has_row_numbers(names: list[str], sample: Sample) -> bool:
    """Whether the first column numbers the rows. pandas and R save one, without a name."""
    if len(names) < 3:
        return False
    if names[1] and normalise_name(names[0]) in ("", "unnamed0"):
        return True
    return _share_names(sample, 1, 2) and is_named_count(names, sample)


def find_weight(
    names: list[str], ends: tuple[int, int], sample: Sample, choice: ColumnChoice
) -> int | None:
    """The column of the weights, if any: as asked, else by its name, else after the ends."""
    if choice.weight is not True:
        return pick(names, "weight", choice.weight)
    is_skipped_count = 0 not in ends and min(ends) == 1 and counts_up([row[0] for row in sample])
    first = 1 if is_skipped_count or has_row_numbers(names, sample) else 0
    others = [at for at in range(first, len(names)) if at not in ends]
    if named := [at for at in others if WEIGHT.fullmatch(names[at])]:
        if len(named) > 1:
            choice.doubts.append(f"{_read_instead_of(names, named)}; {SAY_WEIGHT}")
        return named[0]
    numeric = [
        at
        for at in others
        if could_be_weights(names[at]) and any(is_number(row[at]) for row in sample)
    ]
    if not numeric:
        return None
    dated = [
        at for at in numeric if _holds_dates(normalise_name(names[at]), [row[at] for row in sample])
    ]
    at = numeric[0]
    follows_ends = at == others[0] and at > max(ends)
    column = [row[at] for row in sample]
    word = normalise_name(names[at])
    what = title(names, at)
    if at in dated:
        doubt = f"{what} looks like timestamps, so it was not read as weights"
    elif not follows_ends:
        doubt = f"{what} holds numbers, but was not read as weights"
        doubt += "".join(f", nor was {title(names, one)}" for one in numeric[1:MAX_NAMED_COLUMNS])
    elif not word and len(column) > 1 and all(map(_YEAR.fullmatch, column)):
        doubt = f"{what} could hold years, but was read as weights"
    elif len(rivals := [one for one in numeric if one not in dated]) > 1:
        doubt = _read_instead_of(names, rivals)
    else:
        return at
    choice.doubts.append(f"{doubt}; {SAY_WEIGHT}")
    return at if follows_ends and at not in dated else None


def could_be_weights(name: str) -> bool:
    """Whether a column or an attribute of this name could hold weights, and not ids or kinds."""
    return not _NEVER_WEIGHTS.fullmatch(normalise_name(name)) and _words(name)[-1] != "id"


def with_unread_amounts(
    listing: Listing, names: list[str], ends: tuple[int, int], sample: Sample, choice: ColumnChoice
) -> Listing:
    """The listing, noting any columns of amounts such as $5 or 12 km if it has no weights."""
    if choice.weight is not True or listing.weights is not None or not sample:
        return listing
    unread = [
        name or f"position {at}"
        for at, name in enumerate(names)
        if at not in ends and could_be_weights(name)
        if all(_AMOUNT.fullmatch(row[at]) for row in sample)
    ]
    return listing._replace(unread_weights=tuple(unread))


def described(
    listing: Listing, names: list[str], ends: tuple[int, int], weight: int | None
) -> Listing:
    """The listing, with the columns that it came from."""
    return listing._replace(
        columns=tuple(name or "(unnamed)" for name in names),
        ends_from=" and ".join(title(names, at) for at in ends),
        weights_from="" if weight is None else title(names, weight),
    )


def find_direction(names: list[str], sample: Sample) -> int | None:
    """Gephi's column that says of each edge whether it is directed."""
    at = next((at for at, name in enumerate(names) if normalise_name(name) == "type"), None)
    values = set() if at is None else {row[at].lower() for row in sample} - {""}
    return at if values and values <= {"directed", "undirected"} else None


def pick(names: list[str], option: str, wanted: Any) -> int | None:
    """The column with that name, in any letter case, or else at that position."""
    if wanted is None:
        return None
    if isinstance(wanted, str) and (found := matching(names, wanted)):
        if len(found) > 1:
            raise ValueError(f"{option}={wanted!r} names {len(found)} columns; give a position")
        return found[0]
    if str(wanted).isdecimal() and int(wanted) < len(names):
        return int(wanted)
    present = ", ".join(map(repr, names)) if any(names) else "unnamed"
    raise ValueError(
        f"{option}={wanted!r} is not among the columns, which are {present}, at positions 0 to "
        f"{len(names) - 1}"
    )


def matching(names: list[str], wanted: str) -> list[int]:
    """The columns with exactly this name, or else with it in another letter case."""
    alike = [at for at, name in enumerate(names) if name.casefold() == wanted.strip().casefold()]
    return [at for at in alike if names[at] == wanted] or alike


def title(names: list[str], at: int) -> str:
    """What messages call a column."""
    return f"column {names[at]!r}" if names[at] else f"the column at position {at}"


def option_for(names: list[str], at: int) -> str | int:
    """What picks this column: its name if that will do, and else its position."""
    return names[at] if names[at] and matching(names, names[at]) == [at] else at


def is_no_place(name: str) -> bool:
    """Whether the name is that of a time, a coordinate or a kind, and so not of an edge's end."""
    return any(map(_NO_PLACE_WORD.fullmatch, _words(name)))


def is_count(cell: str) -> bool:
    """Whether a cell holds only digits, and few enough for an int64."""
    return cell.isdecimal() and len(cell) < 19


def counts_up(column: list[str]) -> bool:
    """Whether these are two or more whole numbers, each one more than the last."""
    if len(column) < 2 or not is_count(column[0]):
        return False
    return column == [str(int(column[0]) + k) for k in range(len(column))]


def is_named_count(names: list[str], sample: Sample) -> bool:
    """Whether the first column counts up from 0 or 1, under a name that suits row numbers."""
    counts = counts_up([row[0] for row in sample]) and sample[0][0] in ("0", "1")
    return counts and bool(_ROW_NUMBERS.fullmatch(normalise_name(names[0])))


def _read_instead_of(names: list[str], rivals: list[int]) -> str:
    taken, other = (title(names, at) for at in rivals[:2])
    return f"{taken} was read as weights, but {other} holds numbers too"


def _words(name: str) -> list[str]:
    """The words of a name such as from_stop or stopFrom, in lower case."""
    return re.split(r"[\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def _qualified_names(names: list[str], role: str) -> dict[str, int]:
    """For each name such as from_stop or stopFrom, its noun ("stop") and its column."""
    found: dict[str, int] = {}
    for at, name in enumerate(names):
        words = _words(name)
        noun = [word for word in words if not re.fullmatch(role, word)]
        if len(noun) == len(words) - 1 and not _NOT_A_PLACE.search(" ".join(noun)):
            found.setdefault("".join(noun), at)
    return found


def _holds_dates(word: str, column: list[str]) -> bool:
    """Whether a column holds dates, by its normalised name and its first values."""
    is_vague = re.fullmatch(r"\d*|t|when|.*time", word)  # "time" is as often a journey's
    return bool(_DATES.fullmatch(word) or (is_vague and all(map(_TIMESTAMP.fullmatch, column))))


def _share_names(sample: Sample, first: int, second: int) -> bool:
    """Whether two columns share names, as the ends do, but an end and its kind do not."""
    ones, others = ({row[at] for row in sample} - {""} for at in (first, second))
    return bool(ones & others) and not all(map(is_number, ones | others))
