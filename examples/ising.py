"""Nucleation in the Ising model on a 4 x 4 torus. Bit 4*row + column of a state says whether that spin is plus."""

from fractions import Fraction

from markov import RareChain

BONDS = [(i, j) for i in range(16) for j in (i // 4 * 4 + (i + 1) % 4, (i + 4) % 16)]
MINUS, PLUS = 0, 2**16 - 1


def energy(state):
    spin = [1 if state >> i & 1 else -1 for i in range(16)]
    return Fraction(-2 * sum(spin[i] * spin[j] for i, j in BONDS) - 3 * sum(spin), 4)


if __name__ == "__main__":
    ising = RareChain.metropolis(energy, lambda state: [state ^ 1 << i for i in range(16)], start=MINUS)
    c, v = ising.hitting_times({PLUS})[MINUS]
    print(f"The mean time from all minus to all plus is ~ {c} * exp({-v} * beta).")
    print(*ising.gate({MINUS}, {PLUS}).summary())
