"""Certificates: their writer, and a checker that imports nothing of evochain."""
