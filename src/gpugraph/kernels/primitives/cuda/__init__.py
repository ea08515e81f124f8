"""Building blocks of CUDA kernels."""
