"""PageRank, Katz centrality, and the rankings that are eigenvectors."""
