"""What `run` returns. Pickles name this module."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from gpugraph.graph import html


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """The last `values` (an array, or a dict of them), after so many `sweeps`.

    `history` has an array for each of the program's sums, with its value after each sweep.
    """

    values: Any
    sweeps: int
    converged: bool
    history: dict[str, Any] = field(default_factory=dict)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({"history": {}} | state)  # which older pickles lack

    def __repr__(self) -> str:
        ending = "converged" if self.converged else "not converged"
        return f"<gpugraph result: values, {ending} after {self.sweeps:,} sweeps>"

    def _repr_html_(self) -> str:
        fields = self.values if isinstance(self.values, dict) else {"values": self.values}
        facts: dict[str, object] = {"sweeps": f"{self.sweeps:,}", "converged": self.converged}
        facts |= {f"{name}[:]": html.first_few(values) for name, values in fields.items()}
        facts |= {f"history[{name!r}]": html.first_few(one) for name, one in self.history.items()}
        return html.card("gpugraph result", facts)
