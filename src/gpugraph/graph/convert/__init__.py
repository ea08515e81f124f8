"""From matrices, tables and NetworkX graphs to checked edges."""
