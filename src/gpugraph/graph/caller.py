"""Warnings that point to the user's own line."""

import inspect
import warnings


def warn(message: str) -> None:
    """Warn at the nearest line outside this package."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_back and frame.f_globals.get("__name__", "").startswith("gpugraph."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, stacklevel=level)
