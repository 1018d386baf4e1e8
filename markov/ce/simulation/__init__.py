"""Seeded simulation, for sizes beyond exact reach."""
