"""Operations that our GPU arrays must do exactly as NumPy does, for a GPU or the simulator."""

import operator

import numpy as np

DTYPES = [bool, np.uint8, np.uint16, np.int32, np.uint32, np.int64, np.float32, np.float64]
BINARY = [
    *(getattr(operator, name) for name in ("add", "sub", "mul", "truediv", "floordiv", "mod")),
    *(getattr(operator, name) for name in ("and_", "or_", "xor", "lt", "le", "gt", "ge", "eq")),
    *(operator.ne, np.minimum, np.maximum),
]


def sample(dtype, count, seed):
    """Values of every size, with the extremes, and for floats a subnormal and infinities."""
    random, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind == "f":
        values = (random.normal(size=count) * 10.0 ** random.integers(-3, 9, count)).astype(dtype)
        extremes = [np.finfo(dtype).smallest_subnormal, -np.inf, np.inf, 0.0]
    else:
        bits = random.integers(-(2**63), 2**63, count) >> random.integers(0, 64, count)
        values = bits > 0 if dtype.kind == "b" else bits.astype(dtype)
        extremes = [0, 1] if dtype.kind == "b" else [np.iinfo(dtype).min, np.iinfo(dtype).max, 0]
    values[: len(extremes)] = extremes[:count]
    return random.permutation(values)


def assert_as_numpy(gpu, operation, *inputs):
    """`operation` takes an array module and the inputs. It is skipped if NumPy refuses them."""
    try:
        with np.errstate(all="ignore"):
            expected = operation(np, *(one.copy() for one in inputs))
    except TypeError:
        return
    with gpu.active():
        found = operation(gpu.xp, *(gpu.upload(one.copy()) for one in inputs))
        found = found.get() if hasattr(found, "get") else found
    np.testing.assert_array_equal(found, expected, strict=True)


def check_arithmetic(gpu, dtype, count):
    a = sample(dtype, count, 1)
    for other_type in DTYPES:
        b = sample(other_type, count, 2)
        for function in BINARY:
            divides = function in (operator.floordiv, operator.mod)
            if divides and np.result_type(a, b).kind in "bf":
                continue
            right = np.where(np.isin(b, (0, -1)), b.dtype.type(3), b) if divides else b
            assert_as_numpy(gpu, lambda xp, a, b, f=function: f(a, b), a, right)
        if a.dtype.kind != "f" or np.dtype(other_type).kind in "bf":
            assert_as_numpy(gpu, lambda xp, a, t=other_type: a.astype(t), a)
    for operation in (
        lambda xp, a: 7 - a,
        lambda xp, a: a * 0.1,
        lambda xp, a: np.uint32(3) + a[::-2],
        lambda xp, a: (a + 0) << 5,
        lambda xp, a: (a + 0) >> 3,
        lambda xp, a: -a,
        lambda xp, a: ~a,
        lambda xp, a: np.sqrt(a * 1.0),
        lambda xp, a: operator.iadd(a, a[::-1].copy()),
        lambda xp, a: xp.where(a > 1, a, 1),
        lambda xp, a: xp.concatenate([a[3:], a[:0], a[::3]]),
    ):
        assert_as_numpy(gpu, operation, a)


def assigned(array, key, values):
    array[key] = values
    return array


def added(xp, places, amounts):
    sums = xp.zeros(len(places))
    xp.add.at(sums, places, amounts)
    return sums


def lowest(xp, places, values):
    found = xp.full(len(places), 2**32 - 1, np.uint32)
    xp.minimum.at(found, places, values.view(np.uint32))
    return found


def check_indexing(gpu, dtype, count):
    a, mask = sample(dtype, count, 3), sample(bool, count, 4)
    order = np.random.default_rng(5).permutation(count).astype(np.int32)
    for operation in (
        lambda xp, a, mask, order: a[order],
        lambda xp, a, mask, order: a.take(order[::2] - count),
        lambda xp, a, mask, order: a[mask],
        lambda xp, a, mask, order: a[mask & ~mask],
        lambda xp, a, mask, order: a[np.arange(0, count, 3)],
        lambda xp, a, mask, order: assigned(a.copy(), order, a),
        lambda xp, a, mask, order: assigned(a, order[::2].astype(np.uint32), 1),
        lambda xp, a, mask, order: assigned(a, mask, 0),
        lambda xp, a, mask, order: assigned(a, slice(1, None), mask[1:]),
        lambda xp, a, mask, order: assigned(a, slice(1, None), a[:-1]),
        lambda xp, a, mask, order: assigned(a, order, a),
        lambda xp, a, mask, order: assigned(xp.zeros((count, 3), dtype), (slice(None), -1), a),
        lambda xp, a, mask, order: xp.flatnonzero(a),
        lambda xp, a, mask, order: xp.full(count, 1, dtype),
        lambda xp, a, mask, order: xp.arange(count, -3, -2, dtype=np.int32),
        lambda xp, a, mask, order: xp.diff(order),
        lambda xp, a, mask, order: xp.cumsum(mask, dtype=np.int32),
        lambda xp, a, mask, order: xp.cumsum(order),
        lambda xp, a, mask, order: xp.searchsorted(xp.arange(count) // 3, order),
        lambda xp, a, mask, order: xp.searchsorted(xp.arange(count) // 3, order, side="right"),
        lambda xp, a, mask, order: xp.argsort(order // 4, kind="stable"),
        lambda xp, a, mask, order: added(xp, order // 4, order * 0.5),
        lambda xp, a, mask, order: lowest(xp, order // 4, order),
    ):
        assert_as_numpy(gpu, operation, a, mask, order)


def check_reductions(gpu, dtype, count):
    a = sample(dtype, count, 6)
    for operation in (
        lambda xp, a: a.min(),
        lambda xp, a: a[::3].max(),
        lambda xp, a: a.any(),
        lambda xp, a: a[:0].any(),
        lambda xp, a: (a > 0).argmax(),
        lambda xp, a: (a > 0).mean(),
        lambda xp, a: int(((a > 0).astype(dtype) if a.dtype.kind == "f" else a).sum()),
        lambda xp, a: a[1::3].tolist(),
        lambda xp, a: int(xp.count_nonzero(a)),
    ):
        assert_as_numpy(gpu, operation, a)


CHECKS = [check_arithmetic, check_indexing, check_reductions]
