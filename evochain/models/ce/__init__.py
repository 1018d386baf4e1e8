"""The cross-entropy method and ant colonies: two kinds of study file, and one kind of study."""
