"""The kinds of array, mapping and sequence that every package passes around."""
