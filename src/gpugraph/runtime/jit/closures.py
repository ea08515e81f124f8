"""Naming kernels that close over a module, such as a program's steps or an algorithm's rules."""

from collections.abc import Callable
from typing import Any, TypeVar

Body = TypeVar("Body", bound=Callable[..., Any])


class KeyedByName:
    """A module whose `__name__` stands for all its code in the disk caches."""

    __name__: str

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (self.__name__,)  # Numba pickles a kernel's closure to key its disk cache

    def named(self, body: Body) -> Body:
        """Rename the body of a kernel after this module, so that it has its own cache file."""
        body.__name__ = f"{body.__name__}_{self.__name__}"
        return body
