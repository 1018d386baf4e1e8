"""Reading what users give as numbers: numerals, formulas, floats and parameters."""
