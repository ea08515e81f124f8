"""What all the pictures share: their axes, and how scores are checked and scaled."""

from __future__ import annotations

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize, PowerNorm

from gpugraph.runtime.arrays import to_host

SKEW = 30  # the highest score over the median, from which a linear scale shows one bar or colour


def axes(ax: Axes | None, figsize: tuple[float, float] = (6.4, 4.0)) -> Axes:
    """The given axes, or else those of a new figure."""
    return ax or plt.subplots(figsize=figsize, layout="constrained")[1]


def as_scores(scores: Any) -> np.ndarray:
    values = np.asarray(to_host(scores))
    if values.ndim != 1 or values.dtype.kind not in "biuf":
        raise TypeError(f"scores must be 1-D numbers, not {values.ndim}-D {values.dtype}")
    return values.astype(float)


def is_skewed(values: np.ndarray) -> bool:
    """Whether a few values dwarf the rest, and none is negative."""
    positive = values[values > 0]
    return bool(len(positive) and values.min() >= 0 and values.max() > SKEW * np.median(positive))


def colour_scale(scores: np.ndarray) -> Normalize:
    """From scores to shades from 0 to 1. It spreads out the low ones if a few dwarf the rest."""
    known = scores[np.isfinite(scores)]
    span = (known.min(), known.max()) if len(known) else (0, 1)
    return PowerNorm(0.4, *span) if is_skewed(known) else Normalize(*span)
