"""Results, and their tables as text, HTML, CSV and LaTeX."""
