"""Private. A folder for each family of kernels.

A family's `__init__.py` declares its launchers in a Protocol, and has a function that returns them
for a device: the package `cpu` or `cuda` beside it. Those are imported at first use, because they
import Numba. `types.py` has the named tuples that launchers take, and the other files beside it
hold scalar logic that is compiled for both devices.
"""
