"""The models that a study can name. Each is one `Specification`, from which all that is done with it follows."""

from evochain.models.ce import keys as ce
from evochain.models.ea import keys as ea
from evochain.models.ga import keys as ga
from evochain.models.specification import Specification

MODELS: list[Specification] = [
    ga.SPECIFICATION,
    ce.CROSS_ENTROPY,
    ce.ANTS,
    ce.COMPACT_GA,
    ea.SPECIFICATION,
]
