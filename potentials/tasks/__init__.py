"""Long jobs made of independent tasks: on all cores or on a cluster, and resumed after an interruption."""

from potentials.tasks.fingerprint import fingerprint
from potentials.tasks.job import Job, Stage

__all__ = ["Job", "Stage", "fingerprint"]
