from pathlib import Path

EXAMPLES = Path(__file__).parents[2] / "examples"
FROZEN = Path(__file__).parent / "frozen"
