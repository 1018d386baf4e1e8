"""The algorithm as it is defined: its parameters, and the law of one step."""
