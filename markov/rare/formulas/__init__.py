"""Families whose entries are formulas. This package loads sympy, so it is imported only when one is made."""
