"""Personalised ranks, similarities and walks by their definitions, and checks against them."""

import math
from collections import Counter, defaultdict
from itertools import pairwise

import numpy as np
import scipy.sparse as sp
from numpy.testing import assert_allclose
from scipy import stats

import gpugraph as gg
from tests.reference import neighbour_sets

MEASURES = ["jaccard", "cosine", "overlap", "scan", "common", "adamic_adar", "resource_allocation"]


def restart_ranks(matrix, seeds, iterations, alpha=0.85, weighted=True):
    """A dense row for each seed, after so many iterations from that seed."""
    matrix = sp.csr_array(matrix, dtype=float, copy=True)
    matrix.data = matrix.data if weighted else np.ones(matrix.nnz)
    out = matrix.sum(axis=1)
    ranks = restart = np.arange(len(out)) == np.asarray(seeds)[:, None]
    for _ in range(iterations):
        lost = ranks[:, out == 0].sum(axis=1, keepdims=True)
        followed = (ranks / np.where(out > 0, out, 1)) @ matrix
        ranks = alpha * (followed + lost * restart) + (1 - alpha) * restart
    return ranks.astype(float)


def assert_highest(found, expected, top, atol=1e-6):
    """Each row has the highest of its dense `expected` row. Near ties may go either way."""
    assert (type(found), found.dtype, found.shape) == (sp.csr_array, float, expected.shape)
    assert found.has_canonical_format
    assert (found.data > 0).all()
    assert (np.diff(found.indptr) <= top).all()
    assert_allclose(found.data, expected[found.tocoo().coords], 0, atol)
    highest = (np.sort(rows)[:, ::-1][:, :top] for rows in (found.toarray(), expected))
    assert_allclose(*highest, 0, atol)


def score(near, u, v, measure):
    common, a, b = near[u] & near[v], len(near[u]), len(near[v])
    if measure == "scan":
        return len((near[u] | {u}) & (near[v] | {v})) / math.sqrt((a + 1) * (b + 1))
    if measure == "adamic_adar":
        return math.fsum(1 / math.log(len(near[w])) for w in common if len(near[w]) > 1)
    if measure == "resource_allocation":
        return math.fsum(1 / len(near[w]) for w in common)
    c = len(common)
    divisor = {"jaccard": a + b - c, "cosine": math.sqrt(a * b), "overlap": min(a, b), "common": 1}
    return c and c / divisor[measure]


def assert_pair_scores(graph, u, v, measure):
    near = neighbour_sets(graph.to_scipy())
    expected = np.array([score(near, *pair, measure) for pair in zip(u, v, strict=True)], float)
    assert_allclose(gg.pair_similarity(graph, u, v, measure), expected, 1e-12, strict=True)


def assert_partners(graph, top=10, measure="jaccard", sources=None, neighbors=False):
    near = neighbour_sets(graph.to_scipy())
    found = gg.most_similar(graph, top=top, measure=measure, sources=sources, neighbors=neighbors)
    sources = range(len(near)) if sources is None else sources
    assert (type(found), found.shape) == (sp.csr_array, (len(sources), len(near)))
    for source, (start, end) in zip(sources, pairwise(found.indptr), strict=True):
        others = near[source].union(*(near[middle] for middle in near[source])) - {source}
        others -= set() if neighbors else near[source]
        scores = {other: score(near, source, other, measure) for other in others}
        ranked = sorted(others, key=lambda other: (-float(f"{scores[other]:.11g}"), other))
        best = sorted(other for other in ranked[:top] if scores[other] > 0)
        assert found.indices[start:end].tolist() == best, source
        assert_allclose(found.data[start:end], [scores[other] for other in best], 1e-12)


def odds_of_steps(matrix, previous, current, p, q, weighted):
    """node2vec's odds of each next vertex."""

    def row(vertex):
        entries = slice(*matrix.indptr[vertex : vertex + 2])
        return dict(zip(matrix.indices[entries].tolist(), matrix.data[entries], strict=True))

    near = None if previous < 0 else row(previous)
    odds = {}
    for vertex, weight in row(current).items():
        divisor = 1 if near is None else p if vertex == previous else 1 if vertex in near else q
        if weight or not weighted:
            odds[vertex] = (float(weight) if weighted else 1) / divisor
    return odds or {-1: 1}


def assert_transitions(matrix, walks, p=1, q=1, weighted=True):
    """One chi-squared test over the steps from every pair of previous and current vertex."""
    padded = np.pad(walks, ((0, 0), (1, 0)), constant_values=-1)
    triples = np.lib.stride_tricks.sliding_window_view(padded, 3, axis=1).reshape(-1, 3)
    taken = defaultdict(Counter)
    for (previous, current, following), count in Counter(map(tuple, triples.tolist())).items():
        taken[previous, current][following] = count
    statistic = freedom = 0
    for (previous, current), counts in taken.items():
        odds = odds_of_steps(matrix, previous, current, p, q, weighted) if current >= 0 else {-1: 1}
        assert set(counts) <= set(odds), (previous, current)
        order = sorted(odds, key=odds.get)
        expected = np.array([odds[one] for one in order]) / sum(odds.values()) * counts.total()
        observed = np.array([counts[one] for one in order])
        # The rarest are pooled with the next, until every cell expects five.
        pooled = max(np.count_nonzero(expected < 5), np.count_nonzero(expected.cumsum() < 5) + 1)
        expected, observed = (
            np.r_[one[:pooled].sum(), one[pooled:]] for one in (expected, observed)
        )
        statistic += ((observed - expected) ** 2 / expected).sum()
        freedom += len(expected) - 1
    assert not freedom or stats.chi2.sf(statistic, freedom) > 1e-4
    return freedom
