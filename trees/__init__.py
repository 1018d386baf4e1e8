"""Costs on a directed graph."""
