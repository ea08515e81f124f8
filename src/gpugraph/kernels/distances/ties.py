"""When two paths count as equally short. Compiled for both devices."""

TIE_TOL = 1e-10  # by default, path lengths tie if they differ by no more than this share


def is_tight(tail_distance: float, length: float, head_distance: float, tie_factor: float) -> bool:
    """Whether an edge lies on a shortest path. It does not if either distance is NaN."""
    return tail_distance + length <= head_distance * tie_factor
