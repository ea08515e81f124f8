"""Warnings that point to the user's own line."""

import inspect
import warnings
from collections.abc import Callable, Iterator
from types import FrameType


def warn(message: str) -> None:
    """Warn at the nearest line outside this package."""
    level, _ = users_frame()
    warnings.warn(message, stacklevel=level)


def users_frame(is_library: Callable[[FrameType], bool] = lambda _: False) -> tuple[int, FrameType]:
    """The caller's `stacklevel` for the nearest frame outside this package, and that frame.

    Frames that `is_library` picks out are passed over too.
    """
    for level, frame in enumerate(stack()):
        if package_of(frame) != "gpugraph" and not is_library(frame):
            return level, frame
    return level, frame  # the outermost, as in a thread whose target is a library's function


def stack() -> Iterator[FrameType]:
    """The caller's frame, and then each one further out."""
    frame = inspect.currentframe()
    while frame and (frame := frame.f_back):
        yield frame


def package_of(frame: FrameType) -> str:
    return frame.f_globals.get("__name__", "").partition(".")[0]
