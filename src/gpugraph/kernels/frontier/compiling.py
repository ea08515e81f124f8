"""An algorithm's rules, compiled for one kind of thread."""

from collections.abc import Callable
from types import ModuleType
from typing import Any, cast

from gpugraph.kernels.frontier import operations
from gpugraph.kernels.frontier.types import Rules
from gpugraph.runtime.jit.cache import digest
from gpugraph.runtime.jit.closures import KeyedByName
from gpugraph.runtime.jit.shared import compiled


class CompiledRules(KeyedByName, ModuleType):
    """A kernel closes over this module, so Numba inlines the rules into it."""

    def __init__(self, rules: Rules, jit: Callable[..., Any], its_operations: ModuleType) -> None:
        copy = compiled(cast(ModuleType, rules), jit, {operations.__name__: its_operations})
        vars(self).update(vars(copy))
        self.source = rules.__name__
        # The name keys the disk caches, which know nothing of the module that has the rules.
        self.__name__ = f"{self.source.rpartition('.')[2]}_{digest(self.source):08x}"
