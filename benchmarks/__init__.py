"""Speed, as ratios to a peer on the same input in the same run. `python -m benchmarks [WORD...]` runs them."""
