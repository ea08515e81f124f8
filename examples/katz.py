"""Katz centrality: the walks that end at each vertex, where one of k edges counts alpha**k."""

import gpugraph as gg

KATZ = gg.VertexProgram(
    message=lambda value, weight: weight * value,
    reduce="sum",
    update=lambda incoming, alpha: alpha * incoming + 1,
    sums={"change": lambda value, old_value: abs(value - old_value), "total": lambda value: value},
    stop=lambda change, total: change < 1e-12 * total,
)


def katz(graph, alpha, **options):
    """`alpha` must be under 1 / the largest eigenvalue."""
    return gg.run(graph, KATZ, 0.0, parameters={"alpha": alpha}, **options).values


if __name__ == "__main__":
    print(katz(gg.Graph.from_edges([0, 1, 2, 3], [1, 2, 0, 2], directed=True), alpha=0.5))
