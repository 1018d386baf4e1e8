"""The exact analyses: the laws up to a finite time, and the finite chain of densities."""
