"""What SCAN returns, and making it from the vertices' roles."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from gpugraph.algos.labels import numbered
from gpugraph.graph import html as html
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.device import Device

Summary = tuple[int, int, int, float]  # clusters, hubs, outliers and modularity


@dataclass(frozen=True, eq=False, repr=False)
class Clusters:
    labels: np.ndarray
    cores: np.ndarray
    hubs: np.ndarray
    outliers: np.ndarray

    def __repr__(self) -> str:
        cores, hubs, outliers = map(np.count_nonzero, (self.cores, self.hubs, self.outliers))
        return (
            f"<gpugraph SCAN result: {self.labels.max(initial=-1) + 1:,} clusters, "
            f"{cores:,} cores, {hubs:,} hubs, {outliers:,} outliers>"
        )

    def _repr_html_(self) -> str:
        facts: dict[str, object] = {
            "clusters": f"{self.labels.max(initial=-1) + 1:,}",
            "largest": html.largest_groups(self.labels),
        }
        for role in ("cores", "hubs", "outliers"):
            facts[role] = f"{np.count_nonzero(getattr(self, role)):,}"
        return html.card("gpugraph SCAN result", facts)


@dataclass(frozen=True, eq=False, repr=False)
class Sweep:
    eps: np.ndarray
    n_clusters: np.ndarray
    n_hubs: np.ndarray
    n_outliers: np.ndarray
    modularity: np.ndarray

    def __repr__(self) -> str:
        text = f"{len(self.eps):,} values of eps"
        if len(self.eps):
            best = self.modularity.argmax()
            text += f", highest modularity {self.modularity[best]:.4g} at {self.eps[best]:.9g}"
        return f"<gpugraph SCAN sweep: {text}>"

    def _repr_html_(self) -> str:
        facts: dict[str, object] = {"values of eps": f"{len(self.eps):,}"}
        for best in np.argsort(-self.modularity, kind="stable")[:1]:
            facts["highest modularity"] = f"{self.modularity[best]:.4g} at {self.eps[best]:.9g}"
            for name in ("clusters", "hubs", "outliers"):
                facts[f"{name} there"] = f"{getattr(self, f'n_{name}')[best]:,}"
        return html.card("gpugraph SCAN sweep", facts)


def from_roles(device: Device, clusters: Array, cores: Array, hubs: Array) -> Clusters:
    """`clusters` holds the first row of each row's cluster, or -1."""
    is_outside = clusters < 0
    labels = device.xp.where(is_outside, clusters, numbered(device.xp, clusters))
    return Clusters(labels, cores, hubs, is_outside ^ hubs)


def summarised(
    xp: Any, clusters: Array, hubs: Array, row: Array, degree: Array, loops: Array, cut: int
) -> Summary:
    """Modularity is unweighted. As in NetworkX, a loop is one edge and adds 2 to a degree."""
    n_clusters, n_hubs, outside = (
        int(mask.sum()) for mask in (clusters == row, hubs, clusters < 0)
    )
    modularity = 0.0
    if edges := int(degree.sum()) // 2 + int(loops.sum()):
        volumes = xp.bincount(xp.where(clusters < 0, row, clusters), degree + 2.0 * loops)
        modularity = 1 - cut / edges - float((volumes * volumes).sum()) / (2 * edges) ** 2
    return n_clusters, n_hubs, outside - n_hubs, modularity
