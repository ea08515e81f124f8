"""What `run` returns. Pickles name this module."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from gpugraph.graph import html


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """The last `values` (an array, or a dict of them), after so many `sweeps`."""

    values: Any
    sweeps: int
    converged: bool

    def __repr__(self) -> str:
        ending = "converged" if self.converged else "not converged"
        return f"<gpugraph result: values, {ending} after {self.sweeps:,} sweeps>"

    def _repr_html_(self) -> str:
        fields = self.values if isinstance(self.values, dict) else {"values": self.values}
        facts: dict[str, object] = {"sweeps": f"{self.sweeps:,}", "converged": self.converged}
        facts |= {f"{name}[:]": html.first_few(values) for name, values in fields.items()}
        return html.card("gpugraph result", facts)
