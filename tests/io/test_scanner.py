"""Random tables: against what was written, and large files' reader against small files'."""

import csv
import io
import random
import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gpugraph as gg
from tests.reference import edges

NAMES = ["007", "7", "NA", "Zoë", "a b", 'say "x"', "x,y", "p;q", "C#", "a long name of 24 letters"]
NAMES += ["a long name of 24 lettres", "-0", "=1+1"]
PIECES = [*"0127", *'-+.,; \t"#%e\r\n', "\n", "\n", "a", "é", "\xa0", "12", "1.5", '""', "9" * 19]


@pytest.mark.filterwarnings("error")
@given(
    st.sampled_from([NAMES, range(5), range(-(10**15), 10**15, 10**14)]).flatmap(
        lambda ids: st.dictionaries(
            st.tuples(st.sampled_from(ids), st.sampled_from(ids)),
            st.floats(allow_nan=False),
            min_size=1,
        )
    ),
    st.sampled_from(",;\t "),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["", "\ufeff", "My graph\n\n", "# note\n"]),
)
def test_what_a_spreadsheet_writes_comes_back(read, weights, delimiter, ending, quoting, start):
    text, mark = io.StringIO(), "," if delimiter == ";" else "."
    writer = csv.writer(text, delimiter=delimiter, lineterminator=ending, quoting=quoting)
    writer.writerow(["Target", "source", "WEIGHT"])
    writer.writerows((v, u, repr(w).replace(".", mark)) for (u, v), w in weights.items())
    found = edges(read(start + text.getvalue(), directed=True))
    assert {(str(u), str(v)): w for (u, v), w in found.items()} == {
        (str(u), str(v)): w for (u, v), w in weights.items()
    }


def outcome(text):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            graph = gg.read(io.BytesIO(text.encode()), directed=True, device="cpu")
        except ValueError:
            return "refused"
    return graph.ids.tolist(), edges(graph), len(caught)


@settings(max_examples=400)
@given(
    st.sampled_from(["1_2", "1_2_0.5", "a_b", "a_b_1_x", '1_2_"0,5"']),
    st.sampled_from(",;\t "),
    st.lists(st.lists(st.sampled_from(PIECES), max_size=3).map("".join), max_size=4),
)
def test_the_scanner_agrees_with_the_definition(tune, row, delimiter, fields):
    text = (
        f"{row}\n".replace("_", delimiter) * 7
        + delimiter.join(fields)
        + f"\n{row}".replace("_", delimiter)
    )
    tune("io.tables.survey.SAMPLE_LINES", 5)
    tune("io.tables.rows.SCAN_BYTES", 10**9)
    expected = outcome(text)
    tune("io.tables.rows.SCAN_BYTES", 0)
    assert outcome(text) == expected


def test_weights_are_rounded_as_python_rounds_them(read):
    draw = random.Random(0)
    values = [draw.random() * 10.0 ** draw.randint(-70, 70) for _ in range(3000)]
    texts = [form % value for value in values for form in ("%r", "%.18e", "%.6f", "%.25g")]
    texts += ["9007199254740993", "9007199254740993.0", "4503599627370496.5", "1e23", "-.5", "5."]
    graph = read("".join(f"0,{at},{text}\n" for at, text in enumerate(texts)), directed=True)
    assert graph.to_scipy().data.tolist() == list(map(float, texts))


@pytest.mark.parametrize(
    "name", [str, "n{}".format, "{:x} and a long ending".format, "{}000000007".format]
)
def test_many_ids_find_their_rows(read, name):
    pairs = np.random.default_rng(0).integers(1, 3000, (6000, 2)).tolist()
    graph = read("u,v\n" + "".join(f"{name(u)},{name(v)}\n" for u, v in pairs), directed=True)
    assert graph.ids.tolist() == sorted(set(graph.ids.tolist()))
    assert {tuple(map(str, ends)) for ends in edges(graph)} == {
        (name(u), name(v)) for u, v in pairs
    }


@pytest.mark.parametrize("rule", [None, "min", "max", "sum"])
@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize(("n", "kinds"), [(1, 3), (40, 1), (40, 3), (70_000, 3)])
def test_many_edges_merge_by_the_rule(tune, n, kinds, directed, rule, device):
    tune("runtime.tuning.CPU_MIN_BUCKET_SORT_EDGES", 1)
    draw, repeats = np.random.default_rng(n), {}
    tails, heads = (n * draw.random((2, 3000)) ** 4).astype(int).tolist()
    weights = (draw.integers(0, kinds, 3000) + 0.1).tolist()
    for u, v, weight in zip(tails, heads, weights, strict=True):
        repeats.setdefault((u, v) if directed or u < v else (v, u), []).append(weight)
    options = {"directed": directed, "duplicates": rule, "ids": np.arange(n), "device": device}
    graph = gg.Graph.from_edges(tails, heads, weights, **options)
    merge = {"max": max, "sum": lambda values: np.cumsum(values)[-1]}.get(rule, min)
    assert edges(graph) == {ends: merge(values) for ends, values in repeats.items()}
    differing = sorted(ends for ends, values in repeats.items() if len(set(values)) > 1)
    assert (f"edge {differing[0]}" if differing and not rule else "edges, on") in repr(graph)
    merged = len(tails) - len({*zip(tails, heads, strict=True)})
    assert (f"; {merged:,} repeated rows merged" in repr(graph)) == (not rule)


def test_integers_of_every_length(read):
    ids = [int(sign + "1234567890987654321"[:size]) for sign in "+-" for size in range(1, 20)]
    graph = read("".join(f"{one},{one}\n" for one in ids))
    assert edges(graph) == {(one, one): 1 for one in ids}
