"""Potentials and the theorems on genetic algorithms."""
