"""The matrix in a table: a square of entries, with or without names, or a list of edges. `choice` tells which."""
