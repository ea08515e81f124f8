"""Naming kernels that close over a module, such as a program's steps or an algorithm's rules."""

from collections.abc import Callable, Mapping
from types import ModuleType
from typing import Any, TypeVar

from gpugraph.runtime.jit.cache import digest
from gpugraph.runtime.jit.shared import compiled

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


class CompiledModule(KeyedByName, ModuleType):
    """Scalar logic, as from `compiled`. A kernel closes over it, so Numba inlines its functions."""

    def __init__(
        self, module: Any, jit: Callable[..., Any], replacing: Mapping[str, ModuleType]
    ) -> None:
        vars(self).update(vars(compiled(module, jit, replacing)))
        self.source = module.__name__
        # The name keys the disk caches, which know nothing of the module that has the logic.
        self.__name__ = f"{self.source.rpartition('.')[2]}_{digest(self.source):08x}"
