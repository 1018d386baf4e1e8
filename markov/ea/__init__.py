"""(mu+lambda) and (mu,lambda) evolutionary algorithms on bit strings, as lumped Markov chains.

`algorithm` is the way in. `landscape` finds the symmetry of a fitness, each of the `lumpings` uses one, `survival` is
the selection that they share, and `reach` says what fits.
"""

from markov.ea.algorithm import EA
from markov.ea.landscape import Unitation
from markov.ea.mutation import Flip, HeavyTailed, Standard
from markov.problems import NK, Jump, LeadingOnes, Needle, OneMax, Plateau, Trap

__all__ = [
    "EA",
    "NK",
    "Flip",
    "HeavyTailed",
    "Jump",
    "LeadingOnes",
    "Needle",
    "OneMax",
    "Plateau",
    "Standard",
    "Trap",
    "Unitation",
]
