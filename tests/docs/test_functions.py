"""The manual's table of functions agrees with the package's public names and with the catalog."""

import re

import pytest

import gpugraph as gg
from gpugraph.algos import catalog
from gpugraph.cli.results import header_of
from tests.paths import ROOT

pytestmark = pytest.mark.quick


def read_table():
    """Each row's cells by their headings, under the name of its function."""
    page = (ROOT / "docs/functions.md").read_text(encoding="utf-8")
    headings, _, *lines = (
        [cell.strip(" `") for cell in line.split("|")]
        for line in re.findall(r"(?m)^\|(.*)\|$", page)
    )
    return [
        (re.match(r"\[`(?:Graph\.)?(\w+)`\]", cells[0])[1], dict(zip(headings, cells, strict=True)))
        for cells in lines
    ]


ROWS = read_table()


def test_it_lists_every_public_name_once():
    in_catalog = {algorithm.function.__name__ for algorithm in catalog.ALGORITHMS}
    assert sorted(name for name, _ in ROWS) == sorted({*gg.__all__, *in_catalog})


@pytest.mark.parametrize("algorithm", catalog.ALGORITHMS, ids=lambda one: one.function.__name__)
def test_a_row_says_what_the_catalog_does(algorithm):
    row = dict(ROWS)[algorithm.function.__name__]
    assert "device" in algorithm.parameters
    assert row["Devices"] == "CPU, GPU"

    streams, split = (row[heading].rstrip("¹²") for heading in ("Streams", "Ranks split"))
    assert streams == ("Yes" if algorithm.streams else "No")
    assert row["Streams"].endswith("¹") == algorithm.streams_if_plain
    # Only a function that can do without the whole graph can split its edges.
    assert split in ("Nothing", *(("Edges", "Counting") if algorithm.streams else ("Sources",)))

    command = algorithm.command
    expected = (command.name, ",".join(header_of(command))) if command else ("", "")
    assert (row["Subcommand"], row["Columns"]) == expected
