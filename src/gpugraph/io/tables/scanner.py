"""Reading the plain lines of a large table on every core.

It never reports an error. A line that it is not sure of is marked odd, and left to `records.py`.
Every loop stops at a line feed, with which the text ends.
"""

from __future__ import annotations

from fractions import Fraction
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from gpugraph.runtime import cores
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import threaded, uncounted

if TYPE_CHECKING:
    from gpugraph.io.tables.table import Table

BLANK, EDGE, ODD = range(3)  # the states of a line
LENGTH_BITS = 16  # a name's key is its offset, and then its length in so many bits
_LF, _CR, _SPACE, _QUOTE, _HASH, _PLUS, _MINUS, _ZERO, _E = b'\n\r "#+-0e'
_ENDS_FIELD, _IS_BLANK, _STARTS_COMMENT = 1, 2, 4  # the roles of a byte, as bits
_EACH_BYTE = np.uint64(0x0101010101010101)
_TEN_TO_THE = 10 ** np.arange(9, dtype=np.uint64)
_MAX_POWER = 60  # of ten; a weight beyond it makes its line odd
# Each power of ten as the sum of two floats, which holds it to about 106 bits.
_POWERS = np.array(
    [
        (float(power), float(power - Fraction(float(power))))
        for power in (Fraction(10) ** k for k in range(-_MAX_POWER, _MAX_POWER + 1))
    ]
)


class _Syntax(NamedTuple):
    """A `Table` as compiled code takes it."""

    roles: Array  # of each byte value
    delimiter: int
    width: int
    tail: int  # a column, like the next two
    head: int
    weight: int  # or -1, which is no column
    decimal: int
    has_integer_ids: bool


class Scanned(NamedTuple):
    """What the scanner found, with an item for each line."""

    keys: Array  # two rows: the ids as integers, or where their names lie, or where an odd line is
    weights: Array
    states: Array


def scan(data: bytes, table: Table) -> Scanned:
    delimiter, comments = table.dialect
    blanks = b" \t" if delimiter == " " else b" "
    roles = np.zeros(256, np.uint8)
    roles[list(b"\n\r#" + (blanks if delimiter == " " else delimiter.encode()))] |= _ENDS_FIELD
    roles[list(blanks)] |= _IS_BLANK
    roles[list(comments.encode() + b"\t")] |= _STARTS_COMMENT  # a tab may indent one
    decimal = ord(table.decimal or ("," if "," in table.likely_decimals else "."))
    tail, head = table.ends
    weight = -1 if table.weight is None else table.weight
    syntax = _Syntax(
        roles, ord(delimiter), table.width, tail, head, weight, decimal, table.has_integer_ids
    )

    # Each thread takes a range of whole lines.
    parts = cores.count()
    text = np.frombuffer(data, np.uint8)
    guesses = np.linspace(table.start, len(data) - 1, parts + 1).astype(int)[1:]
    cuts = [table.start, *(data.index(b"\n", guess) + 1 for guess in guesses)]
    counts = cores.per_part(lambda part: _count_lines(text[cuts[part] : cuts[part + 1]]), parts)
    firsts = np.cumsum([0, *counts])
    count = sum(counts)
    weights = np.empty(0 if table.weight is None else count)
    found = Scanned(np.empty((2, count), np.int64), weights, np.empty(count, np.uint8))
    cores.per_part(
        lambda part: _scan(text, cuts[part], firsts[part], firsts[part + 1], syntax, found), parts
    )
    return found


@threaded
def _count_lines(text: Array) -> int:
    count = 0
    for at in range(len(text)):
        count += text[at] == _LF
    return count


@threaded
def _scan(text: Array, start: int, first: int, end: int, syntax: _Syntax, found: Scanned) -> None:
    """Scan the lines from `first` up to `end`, which begin at the byte `start`."""
    for line in range(first, end):
        state, at = _scan_line(text, start, syntax, line, found)
        while byte(text, at) != _LF:
            at += 1
        if state == ODD:
            found.keys[0, line], found.keys[1, line] = start, at
        found.states[line] = state
        start = at + 1


@uncounted
def byte(text: Array, at: int) -> Any:
    return np.int64(text[np.uint64(at)])


@uncounted
def _has_role(text: Array, at: int, syntax: _Syntax, role: int) -> bool:
    return syntax.roles[text[np.uint64(at)]] & role != 0


@uncounted
def _after_blanks(text: Array, at: int, syntax: _Syntax) -> int:
    while _has_role(text, at, syntax, _IS_BLANK):
        at += 1
    return at


@uncounted
def _scan_line(text: Array, at: int, syntax: _Syntax, line: int, found: Scanned) -> tuple[int, int]:
    """The line's state, and how far it was read."""
    at = _after_blanks(text, at, syntax)
    if byte(text, at) == _LF or (byte(text, at) == _CR and byte(text, at + 1) == _LF):
        return BLANK, at
    if _has_role(text, at, syntax, _STARTS_COMMENT):
        return ODD, at
    for column in range(syntax.width):
        is_quoted = byte(text, at) == _QUOTE
        is_id = (column == syntax.tail) | (column == syntax.head)
        start = at + is_quoted
        key = 0
        if is_id and syntax.has_integer_ids:
            key, at, is_plain = _integer(text, start)
        elif column == syntax.weight:
            decimal = syntax.decimal if is_quoted or syntax.decimal != syntax.delimiter else -1
            found.weights[line], at, is_plain = _float(text, start, decimal)
        else:
            at, is_plain = _name_end(text, start, is_quoted, syntax)
            key = start << LENGTH_BITS | (at - start)
            is_plain &= not is_id or 0 < at - start < 1 << LENGTH_BITS
        if not is_plain or (is_id and column == syntax.weight):
            return ODD, at
        if is_id:
            found.keys[np.uint64(column == syntax.head), np.uint64(line)] = key
        if is_quoted and byte(text, at) != _QUOTE:
            return ODD, at
        end = at + is_quoted
        at = _after_blanks(text, end, syntax)
        if column + 1 < syntax.width:
            if byte(text, at) == syntax.delimiter:
                at = _after_blanks(text, at + 1, syntax)
            elif syntax.delimiter != _SPACE or at == end or byte(text, at) <= _CR:
                return ODD, at
    while byte(text, at) == syntax.delimiter:
        at += 1
    while byte(text, at) == _CR:
        at += 1
    return EDGE if byte(text, at) == _LF else ODD, at


@uncounted
def _name_end(text: Array, at: int, is_quoted: bool, syntax: _Syntax) -> tuple[int, bool]:
    """Where the name that begins at `at` ends, and whether that is sure."""
    start = at
    while is_quoted:
        if byte(text, at) == _QUOTE or byte(text, at) <= _CR:
            return at, True
        at += 1
    while True:
        while not _has_role(text, at, syntax, _ENDS_FIELD):
            at += 1
        if byte(text, at) != _HASH:
            return at, True
        if at == start or byte(text, at - 1) <= _SPACE:  # perhaps a comment
            return at, False
        at += 1


@uncounted
def _digits(text: Array, at: int, value: Any) -> tuple[Any, int]:
    """`value` with the digits from `at` appended, and where those end."""
    while at + 8 <= len(text):  # eight at a time, in the bytes of one word
        word = np.uint64(0)
        for place in range(8):
            word |= np.uint64(text[np.uint64(at + place)]) << np.uint64(8 * place)
        word ^= _EACH_BYTE * np.uint64(_ZERO)
        # The top bit of each byte that is no digit.
        others = (word | (word + _EACH_BYTE * np.uint64(128 - 10))) & _EACH_BYTE * np.uint64(128)
        count = int(np.int64(trailing_zeros(others))) >> 3
        if count:
            value = value * _TEN_TO_THE[count] + _eight_digits(word << np.uint64(64 - 8 * count))
        if count < 8:
            return value, at + count
        at += 8
    while True:
        digit = np.uint64(byte(text, at) - _ZERO)
        if digit > np.uint64(9):
            return value, at
        value = value * np.uint64(10) + digit
        at += 1


@uncounted
def _eight_digits(word: Any) -> Any:
    """The number whose digits are the word's bytes, lowest first. Pairs join three times."""
    word = (word * np.uint64(10) + (word >> np.uint64(8))) & np.uint64(0x00FF00FF00FF00FF)
    word = (word * np.uint64(100) + (word >> np.uint64(16))) & np.uint64(0x0000FFFF0000FFFF)
    return (word * np.uint64(10_000) + (word >> np.uint64(32))) & np.uint64(0xFFFFFFFF)


@uncounted
def _integer(text: Array, start: int) -> tuple[Any, int, bool]:
    """An integer's value, its end, and whether Python would write it so: 007 is a name."""
    first = start + (byte(text, start) == _MINUS)
    digits, end = _digits(text, first, np.uint64(0))
    value = np.int64(digits)
    is_padded = (byte(text, first) == _ZERO) & (end > start + 1)
    is_plain = (end > first) & (end - first <= 19) & (value >= 0) & (not is_padded)
    return -value if first > start else value, end, is_plain


@uncounted
def _float(text: Array, start: int, decimal: int) -> tuple[float, int, bool]:
    """A weight's value, its end, and whether it is sure to be what Python would read."""
    first = at = start + (byte(text, start) == _MINUS)
    while byte(text, at) == _ZERO:
        at += 1
    digits, point = _digits(text, at, np.uint64(0))
    count = point - at  # of significant digits
    power = 0
    at = point
    if byte(text, at) == decimal:
        at += 1
        while count == 0 and byte(text, at) == _ZERO:
            at += 1
        digits, last = _digits(text, at, digits)
        count = count + last - at
        power = point + 1 - last
        at = last
    is_plain = (point > first or power < 0) and count <= 19
    if byte(text, at) | 32 == _E:  # in either case
        sign = byte(text, at + 1)
        after = at + 1 + ((sign == _PLUS) | (sign == _MINUS))
        exponent, at = _digits(text, after, np.uint64(0))
        is_plain &= 0 < at - after <= 3
        power += int(np.int64(exponent)) * (-1 if sign == _MINUS else 1)
    if not is_plain or abs(power) > _MAX_POWER:
        return 0.0, at, False
    value, is_plain = (np.float64(digits), True) if power == 0 else _scaled(digits, power)
    return -value if first > start else value, at, is_plain


@uncounted
def _scaled(digits: Any, power: int) -> tuple[float, bool]:
    """digits * 10**power by Dekker's exact product, and whether it is sure to be rounded right."""
    scale, scale_rest = _POWERS[power + _MAX_POWER, 0], _POWERS[power + _MAX_POWER, 1]
    high = np.float64(digits)
    low = np.float64(np.int64(digits - np.uint64(high)))
    a, a_rest = _split_float(high)
    b, b_rest = _split_float(scale)
    product = high * scale
    error = a * b - product + a * b_rest + a_rest * b + a_rest * b_rest
    error = error + (high * scale_rest + low * scale)
    margin = product * 2.0**-90
    return product + error, product + (error + margin) == product + (error - margin)


@uncounted
def _split_float(value: float) -> tuple[float, float]:
    """Two floats of half the precision, whose sum is the value."""
    spread = value * (2.0**27 + 1)
    high = spread - (spread - value)
    return high, value - high
