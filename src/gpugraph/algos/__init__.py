"""Private. One driver per algorithm, over both sets of kernels."""
