"""What SCAN returns, and making it from the vertices' roles."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from gpugraph.algos.labels import numbered
from gpugraph.graph import html
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.device import Device


class Roles(NamedTuple):
    """What SCAN finds for each vertex."""

    clusters: Array  # the first row of its cluster, or -1
    is_core: Array
    is_hub: Array


class Summary(NamedTuple):
    """One clustering's figures in a `Sweep`."""

    n_clusters: int
    n_hubs: int
    n_outliers: int
    modularity: float


@dataclass(frozen=True, eq=False, repr=False)
class Clusters:
    """The result of `scan`: each row's cluster or -1, and masks of three of the roles."""

    labels: np.ndarray
    cores: np.ndarray
    hubs: np.ndarray
    outliers: np.ndarray

    def __repr__(self) -> str:
        cores, hubs, outliers = (int(mask.sum()) for mask in (self.cores, self.hubs, self.outliers))
        return (
            f"<gpugraph SCAN result: {html.count_groups(self.labels)} clusters, "
            f"{cores:,} cores, {hubs:,} hubs, {outliers:,} outliers>"
        )

    def _repr_html_(self) -> str:
        facts: dict[str, object] = {
            "clusters": html.count_groups(self.labels),
            "largest": html.largest_groups(self.labels),
        }
        for role in ("cores", "hubs", "outliers"):
            facts[role] = f"{int(getattr(self, role).sum()):,}"
        return html.card("gpugraph SCAN result", facts)


@dataclass(frozen=True, eq=False, repr=False)
class Sweep:
    """The result of `ScanIndex.sweep`: the figures of the clustering at each `eps`."""

    eps: np.ndarray
    n_clusters: np.ndarray
    n_hubs: np.ndarray
    n_outliers: np.ndarray
    modularity: np.ndarray

    def __repr__(self) -> str:
        text = f"{len(self.eps):,} values of eps"
        if len(self.eps):
            text += f", highest modularity {self._describe_best()}"
        return f"<gpugraph SCAN sweep: {text}>"

    def _repr_html_(self) -> str:
        facts: dict[str, object] = {"values of eps": f"{len(self.eps):,}"}
        if len(self.eps):
            facts["highest modularity"] = self._describe_best()
            best = int(self.modularity.argmax())
            for name in ("clusters", "hubs", "outliers"):
                facts[f"{name} there"] = f"{int(getattr(self, f'n_{name}')[best]):,}"
        return html.card("gpugraph SCAN sweep", facts)

    def _describe_best(self) -> str:
        best = int(self.modularity.argmax())
        return f"{float(self.modularity[best]):.4g} at {float(self.eps[best]):.9g}"


def from_roles(device: Device, roles: Roles) -> Clusters:
    """The result for the rows' roles, with the clusters numbered from 0."""
    is_outlier = (roles.clusters < 0) ^ roles.is_hub
    return Clusters(numbered(device, roles.clusters), roles.is_core, roles.is_hub, is_outlier)


def from_summaries(eps_values: list[float], summaries: list[Summary]) -> Sweep:
    return Sweep(
        eps=np.array(eps_values, np.float64),
        n_clusters=np.array([one.n_clusters for one in summaries], np.int64),
        n_hubs=np.array([one.n_hubs for one in summaries], np.int64),
        n_outliers=np.array([one.n_outliers for one in summaries], np.int64),
        modularity=np.array([one.modularity for one in summaries], np.float64),
    )


def summarise(
    xp: Any, clusters: Array, is_hub: Array, row: Array, degree: Array, loops: Array, n_cut: int
) -> Summary:
    """The figures of a clustering, in which `n_cut` edges are not within a cluster.

    The arrays have a value for each vertex, in any one order. `degree` leaves out the `loops`. As
    in NetworkX, a loop is one edge, and adds 2 to the degree that modularity takes.
    """
    n_clusters = int((clusters == row).sum())
    n_hubs = int(is_hub.sum())
    n_outside = int((clusters < 0).sum())
    n_edges = int(degree.sum()) // 2 + int(loops.sum())
    modularity = 0.0
    if n_edges:
        volumes = xp.zeros(len(row))
        xp.add.at(volumes, xp.where(clusters < 0, row, clusters), degree + 2.0 * loops)
        modularity = 1 - n_cut / n_edges - float((volumes * volumes).sum()) / (2 * n_edges) ** 2
    return Summary(n_clusters, n_hubs, n_outside - n_hubs, modularity)
