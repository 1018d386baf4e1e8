"""The command's start-up, and the reading of a large sparse file."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import Case, Race

EXAMPLE = Path(__file__).parent.parent / "examples" / "counterexample.toml"
IMPORTS = "import numpy, scipy.sparse, networkx, sympy"


def _run(*arguments: object) -> subprocess.CompletedProcess[str]:
    return subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True, check=False)


def _verify() -> Race:
    def agree(ours: subprocess.CompletedProcess[str], peer: subprocess.CompletedProcess[str]) -> bool:
        stable = json.loads(_run("-m", "evochain", "verify", EXAMPLE, "--json").stdout)["stable"]
        return (ours.returncode, peer.returncode, stable) == (1, 0, [["000", "000", "000"]])

    return Race(lambda: _run("-m", "evochain", "verify", EXAMPLE), lambda: _run("-c", IMPORTS), agree)


def _edge_lists() -> Race:
    from evochain import load

    folder = tempfile.TemporaryDirectory()

    def ring(states: int) -> str:
        moves = ((x, (x + 1) % states, 1 / (x + 3)) for x in range(states))
        lines = (f"{x},{y},{p!r}\n{x},{x},{1 - p!r}\n" for x, y, p in moves)
        Path(folder.name, f"{states}.csv").write_text("from,to,probability\n" + "".join(lines))
        return f"{states}.csv"

    large, small = ring(500_000), ring(50_000)
    return Race(
        lambda: load(Path(folder.name, large)),
        lambda: load(Path(folder.name, small)),
        lambda ours, peer: ours.probability(7, 8) == peer.probability(7, 8) == 1 / 10,
    )


CASES = [
    Case("`evochain verify examples/counterexample.toml`, second run", f'`python -c "{IMPORTS}"`', _verify, 2.5),
    Case("Loading a CSV list of 10^6 edges", "itself at 10^5 edges", _edge_lists, 15),
]
