"""Deciding a claim for every real fitness function. docs/proofs/every-fitness.md gives the argument."""
