"""Run each case in a process of its own, and print a Markdown table. Exits with 1 if an answer disagrees."""

import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor

from benchmarks.harness import Case, Timing, all_cases, measure


def show_ratio(ratio: float) -> str:
    return f"1/{1 / ratio:,.0f}" if ratio <= 0.1 else f"{ratio:.3g}"


def row(key: str, case: Case, timing: Timing) -> str:
    ratio = timing.ours / timing.peer
    target, met = [], True
    if case.most_ratio is not None:
        target.append(show_ratio(case.most_ratio))
        met &= ratio <= case.most_ratio
    if case.most_gigabytes is not None:
        target.append(f"{case.most_gigabytes:g} GB")
        met &= timing.gigabytes <= case.most_gigabytes
    verdict = "ANSWERS DIFFER" if not timing.agree else "missed" if not met else "met" if target else ""
    cells = f"{timing.ours:.3g}", f"{timing.peer:.3g}", show_ratio(ratio), f"{timing.gigabytes:.2f}", ", ".join(target)
    return f"| {key} | {' | '.join(cells)} | {verdict} |"


def main(words: list[str]) -> int:
    print("| Work | Beside | Ours (s) | Peer (s) | Ratio | Peak GB | At most | Result |\n" + "|---" * 8 + "|")
    agree = True
    for key, case in all_cases().items():
        if not words or any(word.lower() in key.lower() for word in words):
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                timing = pool.submit(measure, key).result()
            print(row(key, case, timing), flush=True)
            agree &= timing.agree
    return 0 if agree else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
