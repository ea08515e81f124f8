"""The four forms of a message, as in Gluon (Dathathri et al., PLDI 2018). For both devices.

Two ranks list the vertices that they share in one order, so a message names none. It is uint32
words: a record for each vertex that it holds, with the vertex's value in each field, and then what
tells which vertices those are. The number of changes, which travels beside it, gives its form.
"""

from gpugraph.kernels.primitives.types import Integer

NOTHING = 0
ALL = 1  # every shared vertex's record, changed or not
BITSET = 2  # the changed ones' records, then a bit for each shared vertex
OFFSETS = 3  # the changed ones' records, then their places among the shared vertices


def bitset_words(n_shared: Integer) -> Integer:
    return (n_shared + 31) >> 5


def smallest_form(n_changed: Integer, n_shared: Integer, width: Integer) -> tuple[int, Integer]:
    """The form, and its length in words, if a record has `width` of them."""
    if not n_changed:
        return NOTHING, 0
    indexed = n_changed * width + min(bitset_words(n_shared), n_changed)
    if n_shared * width <= indexed:
        return ALL, n_shared * width
    return (BITSET if bitset_words(n_shared) <= n_changed else OFFSETS), indexed
