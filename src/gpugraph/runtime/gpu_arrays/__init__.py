"""NumPy's common operations on CuPy's arrays, by a few kernels of our own.

CuPy compiles a kernel for each operation and each mix of dtypes, and a layout takes dozens, which
would cost a new user seconds. These kernels take the operation and the dtypes as arguments, so they
can be shipped. Sorting, prefix sums and reductions are those that CuPy has precompiled, from Thrust
and CUB. Whatever all these lack is left to CuPy.

`kernels` has the kernels, `ndarray` the operators and methods, and `xp` the functions.
"""
