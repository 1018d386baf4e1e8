"""Run each case in a process of its own, and print the tables of docs/reference/performance.md.

Missed targets follow the tables. Exits with 1 if an answer disagrees.
"""

import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor

from benchmarks.harness import TABLES, Case, Timing, measure, table_cases
from trees.common.errors import TooLargeError

HEADER = "| Work | Beside | Ours (s) | Peer (s) | Ratio | Peak GB |\n|---|---|---|---|---|---|"


def show_ratio(ratio: float) -> str:
    return f"1/{1 / ratio:,.0f}" if ratio <= 0.1 else f"{ratio:.3g}"


def row(key: str, timing: Timing) -> str:
    ratio = show_ratio(timing.ours / timing.peer)
    return f"| {key} | {timing.ours:.3g} | {timing.peer:.3g} | {ratio} | {timing.gigabytes:.2f} |"


def misses(case: Case, timing: Timing) -> list[str]:
    found = []
    if case.most_ratio is not None and timing.ours / timing.peer > case.most_ratio:
        found.append(f"Missed a ratio of at most {show_ratio(case.most_ratio)}: {case.name}, beside {case.peer}")
    if case.most_gigabytes is not None and timing.gigabytes > case.most_gigabytes:
        found.append(f"Missed a peak of at most {case.most_gigabytes:g} GB: {case.name}")
    return found


def main(words: list[str]) -> int:
    agree, missed = True, []
    for title in TABLES:
        cases = table_cases(title)
        keys = [key for key in cases if not words or any(word.lower() in key.lower() for word in words)]
        if not keys:
            continue
        print(f"### {title}\n\n{HEADER}")
        for key in keys:
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                try:
                    timing = pool.submit(measure, key).result()
                except TooLargeError as refusal:
                    missed.append(f"Refused: {cases[key].name}: {refusal}")
                    continue
            print(row(key, timing) + ("" if timing.agree else " ANSWERS DIFFER"), flush=True)
            agree &= timing.agree
            missed += misses(cases[key], timing)
        print()
    print("\n".join(missed) or "No target was missed.")
    return 0 if agree else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
