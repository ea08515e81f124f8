"""Moving arrays between the host and a GPU."""
