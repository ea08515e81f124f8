"""Heat diffusion: in each step, heat flows along every edge in proportion to the difference."""

import gpugraph as gg

HEAT = gg.VertexProgram(
    message=lambda value, weight: (weight * value, weight),
    reduce="sum",
    update=lambda value, incoming, step: value + step * (incoming[0] - incoming[1] * value),
)


def diffuse(graph, temperatures, step, steps, **options):
    parameters = {"step": step}
    return gg.run(
        graph, HEAT, temperatures, parameters=parameters, max_iter=steps, **options
    ).values


if __name__ == "__main__":
    rod = gg.Graph.from_edges(range(5), range(1, 6))
    print(diffuse(rod, [100.0, 0, 0, 0, 0, 0], step=0.1, steps=50).round(1))
