"""Compiling ahead of time. `launches` lists the GPU's kernels, and `rehearsal` calls the CPU's."""
