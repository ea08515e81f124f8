"""What Louvain and Leiden return. Pickles name this module."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from gpugraph.graph import html


@dataclass(frozen=True, eq=False, repr=False)
class Communities:
    """Each row's community, their modularity, and nested labellings that end with `labels`."""

    labels: np.ndarray
    modularity: float
    levels: list[np.ndarray]

    def __repr__(self) -> str:
        return (
            f"<gpugraph communities: {html.count_groups(self.labels)} among "
            f"{len(self.labels):,} vertices, modularity {self.modularity:.4g}>"
        )

    def _repr_html_(self) -> str:
        facts: dict[str, object] = {
            "communities": html.count_groups(self.labels),
            "vertices": f"{len(self.labels):,}",
            "largest": html.largest_groups(self.labels),
            "modularity": f"{self.modularity:.4g}",
            "levels": len(self.levels),
        }
        return html.card("gpugraph communities", facts)
