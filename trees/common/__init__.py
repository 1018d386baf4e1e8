"""What all four packages share: errors, limits, progress, threads, arrays, reading numbers and showing results.

It stands in `trees` because every other package may import from here.
"""
