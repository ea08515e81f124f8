"""NumPy's common operations on CuPy's arrays, by a few kernels of our own.

CuPy compiles a kernel for each operation and each mix of dtypes, and a layout takes dozens, which
would cost a new user seconds. These kernels take the operation and the dtypes as arguments, so they
can be shipped. Memory, sorting and prefix sums are still CuPy's, and so is whatever they lack.

`kernels` has the kernels, `ndarray` the operators and methods, and `xp` the functions.
"""
