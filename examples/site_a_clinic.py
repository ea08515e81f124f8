"""Choose where a made-up town should put another clinic, and see which streets its patients use."""

import numpy as np
import scipy.sparse as sp

import gpugraph as gg

SIDE = 40  # corners along each side of the town
WALK = 900  # seconds


def town():
    """A grid of streets with their walking times, and how many people live at each corner."""
    rng = np.random.default_rng(0)
    corners = np.arange(SIDE * SIDE).reshape(SIDE, SIDE)
    starts = np.append(corners[:, :-1], corners[:-1])
    ends = np.append(corners[:, 1:], corners[1:])
    graph = gg.Graph.from_edges(starts, ends, rng.uniform(40, 140, len(starts)))
    return graph, rng.poisson(30, corners.size)


def best_site(graph, residents, clinics):
    """The corner within a walk of the most people who have no clinic yet, and their number."""
    is_served = gg.sssp(graph, clinics, cutoff=WALK, direction="in") < np.inf
    gained = gg.accessibility(graph, residents * ~is_served, WALK, direction="in")
    return int(gained.argmax()), gained.max()


def patients_on_streets(graph, residents, clinics):
    """The trips on each street, if everyone walks to the nearest clinic."""
    nearest = np.take(clinics, gg.distances(graph, clinics, direction="in").argmin(axis=0))
    homes = np.arange(graph.n_vertices)
    return gg.flows(graph, sp.csr_array((residents, (homes, nearest)), shape=(len(homes),) * 2))


if __name__ == "__main__":
    graph, residents = town()
    clinics = [410, 1190]
    site, people = best_site(graph, residents, clinics)
    print(f"A clinic at corner {site} would bring {people:,.0f} more people within a walk of one.")
    trips = patients_on_streets(graph, residents, [*clinics, site])
    print(graph.to_frame(trips=trips).nlargest(5, "trips"))
