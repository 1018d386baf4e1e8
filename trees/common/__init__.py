"""The base that every package stands on. It is in `trees` because all may import from there."""
