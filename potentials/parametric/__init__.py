"""Exact sets and functions of lambda, and the energies of a GA as such functions."""
