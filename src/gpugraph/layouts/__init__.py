"""Private. Ways to arrange a graph in memory, built alike on every device."""
