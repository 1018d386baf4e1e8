"""Markov chains and their solvers."""
