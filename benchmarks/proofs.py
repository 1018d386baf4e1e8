"""CPU seconds of each proof and of its check: `python -m benchmarks.proofs [WORD...]`."""

import sys
import tempfile
import time
from pathlib import Path

from potentials import prove
from potentials.certificates.checker import check_file
from potentials.proofs.costs import costs_of

# L, M, the crossover, the rule for lambda, and whether the conclusion holds.
CASES = [
    *((3, M, kind, "> M*Delta", True) for M in (3, 4) for kind in ("one-point", "uniform")),
    *((3, M, kind, "> (M - 1/100)*Delta", False) for M in (3, 4) for kind in ("one-point", "uniform")),
    *((L, M, "none", "> suzuki", True) for L, M in [(3, 2), (3, 3), (3, 4), (3, 5), (4, 3)]),
]


def row(L: int, M: int, crossover: str, rule: str, holds: bool) -> str:
    costs_of.cache_clear()
    with tempfile.TemporaryDirectory() as folder:
        path, start = Path(folder, "proof.json"), time.process_time()
        proof = prove(L, M, crossover, lam=rule, claim="conclusion", workers=1)
        if proof.holds is not holds:
            raise SystemExit(f"the wrong answer: {proof}")
        proof.save(path)
        proved = time.process_time()
        check_file(str(path))
        return f"{proof.method or 'refuted'} | {proved - start:.1f} | {time.process_time() - proved:.1f} |"


if __name__ == "__main__":
    print("| GA | lambda | Method | Proof | Check |\n" + "|---" * 5 + "|")
    for case in CASES:
        name = "L = {}, M = {}, {} | `{}`".format(*case)
        if len(sys.argv) == 1 or any(word in name for word in sys.argv[1:]):
            print(f"| {name} | {row(*case)}", flush=True)
