"""An algorithm's rules, compiled for one kind of thread."""

from collections.abc import Callable
from types import ModuleType
from typing import Any, TypeVar, cast

from gpugraph.kernels.frontier import operations
from gpugraph.kernels.frontier.types import Rules
from gpugraph.runtime.jit.cache import digest
from gpugraph.runtime.jit.shared import compiled

Body = TypeVar("Body", bound=Callable[..., Any])


class CompiledRules(ModuleType):
    """A kernel closes over this module, so Numba inlines the rules into it."""

    def __init__(self, rules: Rules, jit: Callable[..., Any], its_operations: ModuleType) -> None:
        copy = compiled(cast(ModuleType, rules), jit, {operations.__name__: its_operations})
        vars(self).update(vars(copy))
        self.source = rules.__name__
        # The name keys the disk caches, which know nothing of the module that has the rules.
        self.__name__ = f"{self.source.rpartition('.')[2]}_{digest(self.source):08x}"

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (self.__name__,)  # Numba pickles a kernel's closure to key its disk cache

    def named(self, body: Body) -> Body:
        """Rename the body of such a kernel after the rules, so that it has its own cache file."""
        body.__name__ = f"{body.__name__}_{self.__name__}"
        return body
