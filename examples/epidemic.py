"""An SIR epidemic: each day, the infected pass it to each neighbour by chance, and may recover."""

import numpy as np

import gpugraph as gg

SUSCEPTIBLE, INFECTED, RECOVERED = range(3)


def next_state(value, incoming, random, recovery):
    if value == INFECTED:
        return RECOVERED if random < recovery else INFECTED
    return INFECTED if incoming and value == SUSCEPTIBLE else value


SIR = gg.VertexProgram(
    message=lambda value, random, contagion: value == INFECTED and random < contagion,
    reduce="or",
    update=next_state,
    changed=lambda value, old_value: INFECTED in (value, old_value),  # so the infected stay active
    sums={"infected": lambda value: value == INFECTED},
    stop=lambda infected: infected == 0,
    active=True,
)


def epidemic(graph, first_cases, contagion, recovery, **options):
    """Each vertex's last state, and how many were infected after each day."""
    states = np.isin(np.arange(graph.n_vertices), first_cases) * INFECTED
    chances = {"contagion": contagion, "recovery": recovery}
    result = gg.run(graph, SIR, states, parameters=chances, sources=first_cases, **options)
    return result.values, result.history["infected"]


if __name__ == "__main__":
    town = gg.Graph.from_edges(*np.random.default_rng(0).integers(1000, size=(2, 4000)))
    print(epidemic(town, [0], contagion=0.2, recovery=0.5, seed=1)[1])
