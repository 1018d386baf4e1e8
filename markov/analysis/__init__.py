"""One module for each quantity that a `Chain` computes. They take checked matrices and positions, not state names."""
