"""Private. The drivers for a graph that is streamed from the host, or split among ranks."""
