"""The methods of `Chain`, by topic. They check arguments and name states; the mathematics is in `markov.analysis`."""
