"""What the machine gives: memory, cores, compiled kernels, a terminal and safe writes."""
