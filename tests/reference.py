"""The reference cases, and the comparison that probabilities need."""

import json
from fractions import Fraction
from pathlib import Path


def cases(name):
    return json.loads((Path(__file__).parent / "cases" / f"{name}.json").read_text())


def published(identifier):
    return next(case for case in cases("published")["cases"] if case["id"] == identifier)


def assert_close(value, expected, tolerance=1e-12):
    """The relative error is within `tolerance`, however small `expected` is."""
    value, expected = Fraction(str(value)), Fraction(str(expected))
    assert abs(value - expected) <= Fraction(tolerance) * abs(expected), f"{float(value)} is not {float(expected)}"
