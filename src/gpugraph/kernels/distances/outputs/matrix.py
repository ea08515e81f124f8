"""A row of distances for each source."""

from typing import NamedTuple

from gpugraph.kernels.distances.operations import share
from gpugraph.kernels.distances.reading import Found, distance_to
from gpugraph.kernels.primitives.types import Integer
from gpugraph.runtime.arrays import Array


class Matrix(NamedTuple):
    targets: Array  # by column: the row
    cells: Array  # by job and column, flat


def collect(matrix: Matrix, found: Found, job: Integer) -> None:
    first_cell = job * len(matrix.targets)
    for column in share(found, 0, len(matrix.targets)):
        matrix.cells[first_cell + column] = distance_to(found, matrix.targets[column])
