"""Matrices and results on disk. Each reader gives `Entries`, and `meaning` turns those into a chain or a family."""
