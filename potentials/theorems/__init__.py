"""What the papers claim of a GA, which GAs they claim it of, and whether it is true."""
