"""The methods of `Chain`, by topic. They turn states into positions and back; `markov.analysis` computes."""
