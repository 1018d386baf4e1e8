"""Proofs with files: the certificate, and a counterexample written as a study."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from evochain.searching import keep_study
from potentials import Proof, SharpThreshold, Space
from potentials.certificates.writing import CHECKER, describe, require_certifiable
from potentials.proofs.deciding import Effort
from potentials.proofs.run import prove_space
from potentials.proofs.threshold import threshold_of, threshold_table
from potentials.tasks.fingerprint import digest
from trees.common.errors import InputError
from trees.common.showing.results import Result
from trees.common.showing.tables import Table


@dataclass(frozen=True, repr=False)
class Filed(Result):
    """A proof, a refutation or a threshold, with the files that were written for it."""

    result: Proof | SharpThreshold
    certificate: Path | None
    study: Path | None

    def summary(self) -> Sequence[str]:
        files = []
        if self.certificate:
            files.append(f"The certificate is {self.certificate}, and its checker {CHECKER} is beside it.")
        if self.study:
            files.append(f"The counterexample is the study {self.study}.")
        return [*self.result.summary(), *files]

    def tables(self) -> Sequence[Table]:
        return self.result.tables()

    def to_dict(self) -> dict[str, Any]:
        files = {"certificate": self.certificate, "study": self.study}
        return self.result.to_dict() | {key: str(path) if path else None for key, path in files.items()}


@dataclass(frozen=True, repr=False)
class Thresholds(Result):
    """The sharp thresholds of several kinds of GA."""

    found: Sequence[Filed]
    table: Table
    folder: Path

    def summary(self) -> Sequence[str]:
        return [f"The certificate of each upper end, and the witness of each lower end, are in {self.folder}."]

    def tables(self) -> Sequence[Table]:
        return [self.table]

    def to_dict(self) -> dict[str, Any]:
        return {"summary": list(self.summary()), "thresholds": [each.to_dict() for each in self.found]}


def prove_into(output: Path, space: Space, claim: str, effort: Effort) -> tuple[Proof, Filed]:
    """Decide the claim. `output` is the certificate's .json file, or a folder; the other files go beside it."""
    named = output.suffix.lower() == ".json"
    folder = output.parent if named else output
    proof = prove_space(space, claim, _kept_in(folder, effort))
    certificate = study = None
    if proof.holds is not None:
        certificate = _certify(proof, output if named else folder / _name(proof))
    if proof.counterexample:
        keys = {"title": f"A counterexample to the claim: {proof.statement}", "claim": claim}
        study = keep_study(*proof.counterexample, keys, folder)
    return proof, Filed(proof, certificate, study)


def thresholds_into(folder: Path, space: Space, effort: Effort) -> Result:
    """The sharp threshold of each shape of `space`, with the proofs and the witnesses in `folder`."""
    for ga in space.examples():
        require_certifiable(ga)  # A shape that is out of reach is refused before any work.
    effort, found, filed = _kept_in(folder, effort), [], []
    for ga in space.examples():
        threshold = threshold_of(ga, effort)
        certificate = study = None
        if threshold.proof is not None:
            certificate = _certify(threshold.proof, folder / _name(threshold.proof))
        if threshold.witness:
            keys = {"title": f"The conclusion fails at lambda = {threshold.lower}*Delta", "claim": "conclusion"}
            study = keep_study(*threshold.witness, keys, folder)
        found.append(threshold)
        filed.append(Filed(threshold, certificate, study))
    return filed[0] if len(filed) == 1 else Thresholds(filed, threshold_table(found), folder)


def _kept_in(folder: Path, effort: Effort) -> Effort:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, and the output needs a folder")
    return replace(effort, checkpoint=f"{folder}/") if effort.checkpoint is None else effort


def _name(proof: Proof) -> str:
    """Each claim has a name of its own, so that no certificate replaces another."""
    claim = digest(json.dumps([describe(proof.ga), proof.question.claim()]).encode())
    return f"{'proof' if proof else 'refutation'}-L{proof.ga.length}-M{proof.ga.population}-{claim[:8]}.json"


def _certify(proof: Proof, path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    proof.save(path)
    return path
