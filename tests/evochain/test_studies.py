"""Study files: what they mean, how they are written, and how a faulty one is refused."""

from fractions import Fraction as F

import pytest

from evochain import load, load_study, save_study
from markov.ga import GeneticAlgorithm
from tests.evochain import EXAMPLES
from tests.markov.ga.test_operators import Duel
from tests.reference import cases
from trees.common.errors import InputError, TooLargeError

GA = 'format = 1\nmodel = "ga"\npopulation = 2\n'
CE = 'format = 1\nmodel = "ce"\nsamples = 2\nelite = 1\nsmoothing = 0.5\n'
ANTS = 'format = 1\nmodel = "ants"\nants = 2\nevaporation = 0.5\n'
TABLE = "[fitness]\n0 = 1\n1 = 2\n"
BITS = "[cost]\n0 = 1\n1 = 0\n"


@pytest.fixture
def study(tmp_path):
    def study(text, table=None, **overrides):
        (tmp_path / "study.toml").write_text(text, encoding="utf-8")
        if table is not None:
            (tmp_path / "t.csv").write_text(table, encoding="utf-8")
        return load_study(tmp_path / "study.toml", **overrides)

    return study


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.*")), ids=lambda path: path.name)
def test_every_example_loads(path):
    if path.name == "coordination.csv":
        assert str(load(path, symbols=["a", "b"]))
    elif path.suffix not in (".lab", ".py") and path.name != "search.toml":
        assert str(load(path))


def test_the_counterexample_is_the_published_instance():
    study = load_study(EXAMPLES / "counterexample.toml")
    ga = study.model
    assert (study.lam, ga.population, ga.crossover.name, ga.crossover_rate) == (16, 3, "one-point", F(1, 2))
    assert {key: value for key, value in ga.log_fitness.items() if value} == {"111": 10, "000": 9, "001": 5}


def test_decimals_are_exact_and_keywords_override(study):
    read = study(GA + "mu = 0.1\nbeta = 1_0.5\n[log_fitness]\n0 = 0.1\n1 = 1e-400\n", population=4, lam="1/3")
    assert (read.mu, read.beta, read.lam, read.model.population) == (F(1, 10), F(21, 2), F(1, 3), 4)
    assert dict(read.model.log_fitness) == {"0": F(1, 10), "1": F(1, 10**400)}


def test_letter_case_and_quoted_numbers_do_not_matter(study):
    text = '\ufeffFORMAT = "1"\nModel = "GA"\nPopulation = 2.0\nCrossover = "One Point"\nCrossover-Rate = "0.5"\n'
    ga = study(text + 'length = 2\nLog_Fitness = "OneMax"\n').model
    assert (ga.crossover.name, ga.crossover_rate, ga.optima) == ("one-point", F(1, 2), ("11",))


@pytest.mark.parametrize(
    "table",
    [
        "genotype,log_fitness\n00,0\n01,1.5\n10,2\n11,3\n",
        "00,0\n01,3/2\n10,2\n11,3",
        "0,0\n1,1.5\n10,2\n11,3\n",
        "Scores\n\nLog Fitness;Remark;Genotype\n0;;'00\n1,5;x;'01\n\n2;;'10\n3;;'11\n;;\n",
        'word\tscore\n="00"\t0\n="01"\t1.5\n="10"\t2\n="11"\t3\n',
    ],
)
def test_a_table_as_people_save_it(study, table):
    ga = study(GA + 'log_fitness = "t.csv"\n', table).model
    assert dict(ga.log_fitness) == {"00": 0, "01": F(3, 2), "10": 2, "11": 3}


def test_stripped_zeros_beside_a_default_need_the_length(study):
    text, table = '[log_fitness]\nfile = "t.csv"\ndefault = 0\n', "10,1\n11,2\n"
    with pytest.raises(InputError, match="stripped leading zeros"):
        study(GA + text, table)
    assert study(GA + "length = 3\n" + text, table).model.optima == ("011",)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("genotype,fitness\n0,1\n1,2\n", "line 1: the column 'fitness' is not the log_fitness"),
        ("00,1\n01,2\n00,3\n", "line 3: '00' is given twice, first on line 1"),
        ("00,1\n1,2\n", "line 2: '1' has 1 bits where 2"),
        ("00,n/a\n01,2\n", "line 1: .*'n/a'"),
        ("00,1\n01,\n", "line 2: a cell is empty"),
        ("0,1\n1,2\nTotal,3\n", "line 3: 'Total' is not a genotype"),
        ("0,1,5\n1,2,5\n", "line 1: expected two columns"),
        ("genotype,log f\n", "no rows"),
    ],
)
def test_bad_tables(study, table, message):
    with pytest.raises(InputError, match=f"study.toml: t.csv: .*{message}"):
        study(GA + 'log_fitness = "t.csv"\n', table)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (GA.replace("format = 1", "format = 2") + "new_key = 1\n", "format 2.*upgrade"),
        (GA.replace("format = 1\n", ""), "'format' is missing"),
        ("format = 1\n", "'model' is missing"),
        (GA + "lamda = 3\n" + TABLE, "line 4: unknown key 'lamda'; did you mean 'lambda'"),
        (GA + "lambda = 1/2\n" + TABLE, "line 4, .*quotes"),
        (GA + "lambda =\n" + TABLE, "line 4, .*no value"),
        (GA + "lambda = true\n" + TABLE, "line 4: 'lambda' must be a number"),
        (GA + 'lambda = "open(1)"\n' + TABLE, "line 4: .*calls 'open'"),
        (GA + "mu = 1.5\n" + TABLE, "line 4: mu must lie"),
        (GA + "beta = nan\n" + TABLE, "line 4: beta"),
        (GA + TABLE + "beta = 1\n", r"line 7: beta stands inside \[fitness\]"),
        (GA + TABLE + "1 = 3\n", "line 7, .*more than once"),
        (GA + TABLE.replace("2", "0"), "line 6: the fitness of '1' must be positive"),
        (GA + TABLE.replace("2", "true"), "line 6: .*must be a number"),
        (GA + "[fitness]\n00 = 1\n01 = 1\n", "missing the genotype 10, 11"),
        (GA + 'fitness = "gone.csv"\n', "gone.csv: cannot be read"),
        (GA + 'length = 2\nfitness = "twomax"\n', "no problem called"),
        (GA + "crossover = [{ loci = [1] }]\n" + TABLE, "'probability' is missing"),
        (GA.replace("= 2", "= 0") + TABLE, "at least 1"),
        (GA.replace("= 2", "= 2.5") + TABLE, "line 3: 'population' must be a whole number"),
        (GA, "fitness"),
        (CE, r"\[cost\], \[tour\]"),
        (CE.replace("elite = 1", "elite = 3") + BITS, "cannot exceed"),
        (CE.replace("0.5", "1.5") + BITS, "line 5: .*must lie in"),
        (CE + BITS + "[theorem6]\nrho = 0.5\n", "either"),
        (CE + "start = { 0 = 0, 1 = 1 }\n" + BITS, "positive"),
        (CE + "width = true\n" + BITS, "width"),
        (CE + 'cost = "onemax"\n', "length"),
        (CE + "[cost]\ndefault = 1\n00 = 0\n111 = 2\n", "111"),
        (CE + "length = 3\n[tour]\ndistances = [[0]]\n", "line 6: length does not apply"),
        (CE + "[tour]\ndistance = [[0]]\n", "did you mean 'distances'"),
        (ANTS + '[graph]\nedges = [["a", "b", 1], ["b", "a", 2]]\n', "directed = true"),
        (ANTS + '[graph]\nedges = [["a"]]\n', "an edge is"),
    ],
)
def test_bad_studies(study, text, message):
    with pytest.raises(InputError, match=f"study.toml: .*{message}"):
        study(text)


@pytest.mark.parametrize(
    "text",
    [
        GA + 'length = 1000000000\nfitness = "onemax"\n',
        GA + "a" + ".a" * 100_000 + " = 1\n",
        GA + "a = " + "[" * 50 + "]" * 50,
        GA + "a = " + "[" * 100_000,
        GA + "beta = " + "9" * 5000,
        GA + "#" * 3_000_000,
    ],
    ids=range(6),
)
def test_limits(study, text):
    with pytest.raises(TooLargeError):
        study(text)


def test_a_large_ga_is_refused_by_the_call_that_cannot_be_done(study):
    ga = study(GA.replace("= 2", "= 20") + 'length = 10\nfitness = "onemax"\n').model
    with pytest.raises(TooLargeError):
        ga.chain("1/10", 1)
    with pytest.raises(TooLargeError):
        ga.family(1).energies()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{GA}lam = 3\n{TABLE}", "line 4: unknown key 'lam'; did you mean 'lambda'"),
        (f"{GA}L = 1\n{TABLE}", "did you mean 'length'"),
        (f"{CE}rho = 1\n{BITS}", "did you mean 'smoothing'"),
        (f"{GA}\u03bb = 3\n{TABLE}", "line 4, .* Latin letters"),
        (f"{GA}default = 1\n0 = 2\n", "line 4: .* below the heading of a table"),
        (f"{GA}{TABLE}Mu = 0.1\n", "line 7: 'Mu' is not a genotype .* above the first table"),
        (f"{GA}crossover_rate = 0.5\n{TABLE}", "line 4: crossover_rate needs a crossover"),
        (f'{ANTS}[graph]\nedges = [["a", "b", 2], ["b", "c"]]\n', r"a length, but not \(b, c\)"),
        (f'{ANTS}[graph]\nedges = [["a", "b"], ["B", "c"], ["a", "c"]]\n', "is 'B' meant to be 'b'"),
    ],
)
def test_slips_of_a_new_user_are_named(study, text, message):
    with pytest.raises(InputError, match=message):
        study(text)


def test_a_pandas_series_is_a_table(study):
    ga = study(f'{GA}log_fitness = "t.csv"\n', ",0\n0,3\n1,5\n").model
    assert dict(ga.log_fitness) == {"0": 3, "1": 5}


def test_an_override_of_another_model_is_refused(study):
    with pytest.raises(InputError, match="samples does not apply to a GA study"):
        study(GA + TABLE, samples=3)


def test_a_study_reproduces_the_reference_tour(study):
    case = next(case for case in cases("ce")["cases"] if case["name"] == "atsp4")
    weights = "".join(
        f'"{y}" = {{ {", ".join(f"{a} = {w!r}" for a, w in row.items())} }}\n' for y, row in case["feasibility"].items()
    )
    costs = "".join(f'{solution} = "{cost}"\n' for solution, cost in case["cost"].items())
    model = study(f"{CE}[cost]\n{costs}[feasibility]\n{weights}").model
    assert list(model.hitting_cdf(2)) == [F(value) for value in case["exact"]["tau_cdf"][:3]]


def test_long_symbols_are_written_with_spaces(study):
    text = CE + 'alphabet = ["red", "blue"]\n[cost]\ndefault = 1\n"red blue" = 0\n'
    assert study(text).model.optima == (("red", "blue"),)


def test_a_graph_from_a_file(study):
    model = study(
        ANTS + 'source = 1\ntarget = 3\n[graph]\nfile = "t.csv"\n', "from,to,length\n1,2,1\n2,3,1\n1,3,5\n"
    ).model
    assert model.optima == (("1", "2", "3"),)


@pytest.mark.parametrize(
    "ga",
    [
        GeneticAlgorithm(log_fitness={"001": F(-1, 3), "110": 10**30}, default=0, population=3, crossover="uniform"),
        GeneticAlgorithm({"0": F(3, 2), "1": 7}, population=2, order="mutation-selection-crossover"),
        GeneticAlgorithm(log_fitness={"0": "1 + log(2)/3", "1": 0.1}, population=2, crossover_rate=0.3),
        GeneticAlgorithm("trap", length=3, population=2, crossover={(1, 3): F(1, 3), (): F(2, 3)}),
    ],
)
def test_a_saved_study_is_the_same_ga(tmp_path, ga):
    title = 'a "b" \\ \n[x]\t\x7f \u03bb'
    save_study(ga, tmp_path / "s.toml", lam="3*log(2) + 1/2", beta=0.1, title=title)
    study = load_study(tmp_path / "s.toml")
    copy = study.model
    assert (study.title, str(study.lam), study.beta, study.mu) == (title, "1/2 + 3*log(2)", F(1, 10), None)
    assert (copy.log_costs, copy.crossover, copy.order) == (ga.log_costs, ga.crossover, ga.order)
    assert (copy.population, float(copy.crossover_rate)) == (ga.population, float(ga.crossover_rate))


def test_save_study_takes_every_argument_by_keyword(tmp_path):
    ga, path = GeneticAlgorithm({"0": 1, "1": 2}, population=2), tmp_path / "s.toml"
    save_study(ga=ga, path=path, lam=3, epsilon=None, beta=None, mu=None, claim="proof", title="")
    study = load_study(path)
    assert (study.model.population, study.lam, study.beta, study.claim) == (2, 3, None, "proof")


def test_a_ga_with_an_operator_of_ones_own_is_not_saved_as_another(tmp_path):
    with pytest.raises(InputError, match="cannot hold this GA"):
        save_study(GeneticAlgorithm({"0": 1, "1": 2}, population=2, selection=Duel()), tmp_path / "s.toml")
    assert not list(tmp_path.iterdir())
