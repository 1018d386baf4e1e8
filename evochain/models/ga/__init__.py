"""Genetic algorithms: `keys` reads and writes their study files, and `study` answers for them."""
