"""The questions that can be asked of a subject, each answered by a plain function with a structured result.

Nothing is imported here, so that the command can list the questions before any library loads.
"""

QUESTIONS = {
    "verify": "Check the papers' claims on a study. Exit with 1 if one is contradicted.",
    "energies": "Give the Freidlin-Wentzell energy W of every state. The states of least W survive as beta grows.",
    "stationary": "Give the stationary, long-run or quasi-stationary law, or where cross-entropy samples freeze.",
    "limit": "Give the limit of the stationary law as beta grows, with every prefactor.",
    "times": "Give the mean time to reach the targets as beta grows, with its prefactor.",
    "metastability": "Give the stability levels, the gate, the resistances, and Ellison's radius and coradius.",
    "threshold": "Find every lambda at which a GA's stable populations are optimal.",
    "regions": "Give the values of the symbols in costs, or of a GA's log-fitness and lambda, where a state is stable.",
    "critical-population": "Find the least M from which a GA's stable populations are optimal, within reach.",
    "hitting": "Give the probability of reaching the targets, and the mean, variance and quantiles of the time.",
    "mixing": "Give the mixing time and the spectral gap of a chain, or its slowest rates.",
    "fixation": "Give the time until a frequency freezes or reaches its margin: genetic drift.",
}
"""Each is a command, and the `QUESTION` of the module with its name, in which a hyphen is an underscore."""
