"""Private. CUDA kernels and their launchers, one file per job."""
