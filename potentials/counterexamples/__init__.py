"""Searching a space of GAs for one that breaks a claim."""
