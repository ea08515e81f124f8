"""From a vertex program's Python functions to steps that kernels can call, on either device."""
