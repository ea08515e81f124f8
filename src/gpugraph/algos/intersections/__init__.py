"""Common neighbours, and what follows from them: triangles, similarities and SCAN."""
