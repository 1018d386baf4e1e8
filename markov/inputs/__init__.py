"""What users hand in, checked once: matrices and their entries, step functions, sets of states and other arguments."""
