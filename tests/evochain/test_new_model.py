"""A model that the toolkit has never seen, in one file: from its study through the command, saving and the report."""

from dataclasses import dataclass
from fractions import Fraction as F
from math import comb
from pathlib import Path
from typing import Annotated

import pytest

from evochain import load, load_study, save_study, write_report
from evochain.analyses.options import Option
from evochain.analyses.overview import HasFigures, drawing
from evochain.analyses.subjects import HasChain
from evochain.models import MODELS
from evochain.models.specification import Specification, Study, Written
from evochain.studies.document import Numeral, StudySchema, Whole
from markov import Chain
from trees.common.errors import InputError
from trees.common.wording.sentences import say
from trees.numbers.parameters import read_parameter


@dataclass(frozen=True)
class OnePlusOne:
    """The (1+1) EA on OneMax, by its number of ones. Its specification forgets `elitist`."""

    bits: int
    elitist: bool = True

    def chain(self, rate):
        n = self.bits
        P = [[F(0)] * (n + 1) for _ in range(n + 1)]
        for ones in range(n + 1):
            for lost in range(ones + 1):
                for won in range(n - ones + 1):
                    chance = (
                        comb(ones, lost) * comb(n - ones, won) * rate ** (lost + won) * (1 - rate) ** (n - lost - won)
                    )
                    P[ones][ones if self.elitist and won < lost else ones + won - lost] += chance
        return Chain(P, labels={"optimum": [n]})


class Keys(StudySchema):
    bits: Annotated[Whole, Option("the length n of a string.", "N")]
    flip_rate: Annotated[Numeral | None, Option("the chance that a bit flips.", used_by=(HasChain,))] = None


@dataclass(frozen=True)
class EAStudy(HasChain, HasFigures, Study):
    noun = "an EA study"
    targets = ("optimum",)

    model: OnePlusOne
    flip_rate: F | None

    def describe(self):
        return say("The (1+1) EA on OneMax with $n = {}$.", self.model.bits)

    def chain(self):
        rate = self.need("flip_rate")
        return self.model.chain(rate), {"flip_rate": rate}

    def random_start(self):
        n = self.model.bits
        return {ones: F(comb(n, ones), 2**n) for ones in range(n + 1)}

    def figures(self):
        return [] if self.flip_rate is None else [drawing("heat_map", "the matrix", self.chain()[0])]


def read(keys, document):
    rate = None if keys.flip_rate is None else read_parameter(keys.flip_rate, "flip_rate", above=0, below=1).value
    return EAStudy(keys.title, OnePlusOne(keys.bits), rate)


def write(model):
    return Written({"bits": model.bits}) if isinstance(model, OnePlusOne) else None


SPECIFICATION = Specification("one-plus-one", "EA", EAStudy.noun, Keys, EAStudy, read, write)


@pytest.fixture(autouse=True)
def _listed(run):
    Path("ea.toml").write_text('format = 1\nmodel = "one-plus-one"\nbits = 2\nflip_rate = 0.5\n')
    MODELS.append(SPECIFICATION)
    yield
    MODELS.remove(SPECIFICATION)


def test_the_command_answers_with_the_models_options(run, answer):
    # At the rate 1/2 every step draws a string afresh, and so does the start.
    assert answer("hitting ea.toml")["start"]["mean_time"] == "3"
    assert answer("hitting ea.toml --bits 4")["start"]["mean_time"] == "15"
    found = answer("hitting ea.toml --bits 1 --flip-rate 1/7 --start 0")
    assert (found["start"]["mean_time"], found["parameters"]) == ("7", {"flip_rate": "1/7"})
    assert answer("stationary ea.toml")["law"][0] == {"state": 2, "probability": "1"}
    assert run("stationary ea.toml")[1].startswith("The (1+1) EA on OneMax with n = 2. At flip_rate = 1/2.")


def test_the_help_offers_its_options_where_they_apply(run):
    assert "EA: the chance that a bit flips." in " ".join(run("hitting --help")[1].split())
    assert "--bits" not in run("verify --help")[1]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("verify ea.toml", "holds an EA study, to which 'verify' does not apply. Use stationary, hitting or mixing"),
        ("hitting ea.toml --runs 5", "--runs does not apply to 'hitting' on an EA study"),
        ("hitting ea.toml --flip-rate 2", "flip_rate must lie strictly between 0 and 1"),
        ("search ea.toml", "a search needs model = 'search' or 'ga'"),
    ],
)
def test_what_it_cannot_do_is_refused(refusal, line, message):
    assert message in refusal(line)


@pytest.mark.parametrize("line", ["", 'model = "es"\n', "model = [1]\n"])
def test_a_study_is_never_taken_for_another_model(line):
    Path("s.toml").write_text(f"format = 1\n{line}samples = 2\nelite = 1\nsmoothing = 1\n[cost]\n0 = 0\n1 = 1\n")
    with pytest.raises(InputError, match=r"the models are ga, .*one-plus-one"):
        load("s.toml")


def test_it_is_saved_and_changed():
    save_study(OnePlusOne(3), "saved.toml", flip_rate=F(1, 3), title="Three bits")
    study = load_study("saved.toml")
    assert (study.model, study.flip_rate, study.title) == (OnePlusOne(3), F(1, 3), "Three bits")
    longer = study.changed(bits=5).changed(flip_rate="1/5")
    assert (longer.model, longer.flip_rate, study.model) == (OnePlusOne(5), F(1, 5), OnePlusOne(3))


class Variant(OnePlusOne):
    pass


@pytest.mark.parametrize(
    ("model", "keys", "message"),
    [
        (OnePlusOne(3, elitist=False), {}, "cannot hold this model's elitist"),
        (Variant(3), {}, "would turn this Variant into a OnePlusOne"),
        (OnePlusOne(3), {"lam": 2}, "^unknown key 'lambda'"),
        (OnePlusOne(3), {"bits": 2}, "the model itself gives bits"),
        (Chain([[1]]), {}, "cannot write a Chain"),
    ],
)
def test_saving_drops_nothing(model, keys, message):
    before = Path("ea.toml").read_text()
    with pytest.raises(InputError, match=message):
        save_study(model, "ea.toml", **keys)
    assert Path("ea.toml").read_text() == before


def test_it_has_a_report():
    written = write_report("ea.toml", "out", bits=3)
    found = written.results
    assert found["summary"][0].endswith("The mean time is 7 steps.")
    assert found["results"]["stationary"]["law"][0] == {"state": 3, "probability": "1"}
    assert [figure["name"] for figure in found["figures"]] == ["figure-runtime-distribution", "figure-heat-map"]
    assert found["left_out"] == []
    assert "The (1+1) EA on OneMax with n = 3." in written.page.read_text(encoding="utf-8")


def test_a_report_says_which_parameter_it_lacks(run):
    save_study(OnePlusOne(2), "bare.toml")
    assert run("hitting bare.toml")[0] == 2
    code, text, _ = run("report bare.toml -o out")
    assert code == 0
    assert "or pass --flip-rate." in " ".join(text.split())
