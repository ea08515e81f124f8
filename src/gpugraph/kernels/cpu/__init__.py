"""Private. Multicore counterparts of the CUDA kernels."""
