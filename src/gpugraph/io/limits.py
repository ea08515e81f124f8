"""The most vertices that a file may declare."""

from __future__ import annotations

from gpugraph.graph.convert.matrices import MAX_VERTICES

# A few bytes can declare any number of vertices, and each takes memory. These allow for real files.
ALWAYS_ALLOWED_VERTICES = 2**24
VERTICES_PER_ENTRY = 100  # beyond those


def check_declared_vertices(n: int, entries: int, always: int = ALWAYS_ALLOWED_VERTICES) -> None:
    limit = min(always + VERTICES_PER_ENTRY * entries, MAX_VERTICES)
    if n > limit:
        raise ValueError(
            f"it declares {n:,} vertices, but the limit for a file of {entries:,} entries is "
            f"{limit:,}; correct the count, or build the matrix yourself and pass it to Graph"
        )
