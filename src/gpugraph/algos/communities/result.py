"""What Louvain and Leiden return. Pickles name this module."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from gpugraph.graph import html


@dataclass(frozen=True, eq=False, repr=False)
class Communities:
    """Each row's community, their modularity, and nested labellings that end with `labels`.

    `quality` is the value of the objective that was sought.
    """

    labels: np.ndarray
    modularity: float
    levels: list[np.ndarray]
    quality: float

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        vars(self).setdefault("quality", self.modularity)  # which old pickles lack

    def __repr__(self) -> str:
        quality = "" if self.quality == self.modularity else f", quality {self.quality:.6g}"
        return (
            f"<gpugraph communities: {html.count_groups(self.labels)} among "
            f"{len(self.labels):,} vertices, modularity {self.modularity:.4g}{quality}>"
        )

    def _repr_html_(self) -> str:
        facts: dict[str, object] = {
            "communities": html.count_groups(self.labels),
            "vertices": f"{len(self.labels):,}",
            "largest": html.largest_groups(self.labels),
            "modularity": f"{self.modularity:.4g}",
            "levels": len(self.levels),
        }
        if self.quality != self.modularity:
            facts["quality"] = f"{self.quality:.6g}"
        return html.card("gpugraph communities", facts)
