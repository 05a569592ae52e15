"""Features and proposers from another package: those of docs/extending.md, and broken ones."""

import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor

import pytest

from modelgen.errors import ModelgenError
from modelgen.ir.text import rule_text
from modelgen.learn.rules.learner import learn_rules
from modelgen.parallel import Executor

BITS, DIGITS = ({"x": (["n", "m"], 0, top)} for top in (1, 3))
ROW = "sum(x[i, j] for j in range(m))"
WIDE = [{"n": 2, "m": 4}, {"n": 3, "m": 3}, {"n": 1, "m": 7}]
CASES = {
    "the feature, on a sum": (
        BITS,
        f"mod({ROW}, 2) == 0 for i in range(n)",
        [{"n": 2, "m": 5}, {"n": 3, "m": 4}, {"n": 2, "m": 7}],
    ),
    "the feature, on a count of one value": (
        DIGITS,
        "mod(sum(x[i, j] == 2 for j in range(m)), 2) == 0 for i in range(n)",
        WIDE,
    ),
    "a count of the feature": (
        BITS,
        f"sum(mod({ROW}, 2) for i in range(n)) == k",
        [{"n": n, "m": m, "k": k} for n, m, k in [(4, 4, 1), (5, 3, 3), (4, 3, 2), (3, 5, 1)]],
    ),
    "the proposer": (DIGITS, f"mod({ROW}, 5) == 0 for i in range(n)", WIDE),
}


@pytest.fixture
def install(package, monkeypatch):
    """Put a package's files on the path, and forget its modules afterwards."""
    yield lambda files: monkeypatch.syspath_prepend(package(files))
    for name in [name for name in sys.modules if name.split(".")[0] == "checksums"]:
        del sys.modules[name]


@pytest.fixture
def documented(extending):
    return extending["New features and proposers"]


class Workers(Executor):
    """Unlike the product's own pool, it leaves no job to the caller, however short."""

    def __init__(self, pool):
        self.pool, self.sent = pool, 0

    def map(self, function, items):
        results = list(self.pool.map(function, items))
        self.sent += len(results)
        return results


@pytest.mark.parametrize("case", CASES)
def test_the_documented_package_teaches_a_rule(truth, install, documented, case):
    variables, rule, (*train, exam) = CASES[case]
    problem = truth(variables, [rule])
    install(documented)
    model = learn_rules(problem.dataset(*train))
    problem.assert_exact(model, exam)
    (learned,) = model.enforced
    assert "mod(sum(" in rule_text(learned)


def test_no_built_in_operator_gives_that_rule(truth):
    variables, rule, (*train, _) = CASES["the feature, on a sum"]
    model = learn_rules(truth(variables, [rule]).dataset(*train))
    assert not any("mod(sum(" in rule_text(learned) for learned in model.rules)


def test_worker_processes_try_what_the_package_adds(truth, install, documented):
    install(documented)
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        for case in ("the feature, on a sum", "the proposer"):
            variables, rule, (*train, exam) = CASES[case]
            problem, workers = truth(variables, [rule]), Workers(pool)
            problem.assert_exact(learn_rules(problem.dataset(*train), executor=workers), exam)
            assert workers.sent


def with_module(documented, module, text):
    name = {"features": "odd", "proposers": "multiples"}[module]
    return name, documented | {f"checksums/{module}.py": text.format(name=name)}


def test_an_entry_point_may_be_a_bare_function(truth, install, documented):
    text = documented["checksums/features.py"] + "odd = parity\n"
    install(with_module(documented, "features", text)[1])
    variables, rule, (*train, exam) = CASES["the feature, on a sum"]
    problem = truth(variables, [rule])
    problem.assert_exact(learn_rules(problem.dataset(*train)), exam)


@pytest.mark.parametrize("module", ["features", "proposers"])
@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("import absent_library", "failed to load: ModuleNotFoundError: No module named 'absent"),
        ("", "failed to load: AttributeError"),
        ("{name} = 3", "failed: TypeError: 'int' object is not callable"),
        ("def {name}(*_): yield 1 // 0", "failed: ZeroDivisionError"),
        ("def {name}(*_): yield 'x > 0'", "failed: TypeError: it may not yield a str"),
        (
            "from modelgen import InputError\ndef {name}(*_): raise InputError('two\\nlines')",
            "failed: InputError: two lines",
        ),
    ],
)
def test_a_broken_plug_in_is_named(truth, install, documented, module, text, said):
    name, files = with_module(documented, module, text)
    install(files)
    with pytest.raises(ModelgenError) as caught:
        learn_rules(truth(BITS, []).dataset({"n": 2, "m": 3}, count=10))
    assert f"the plug-in '{name}' (checksums.{module}:{name}) {said}" in str(caught.value)
    assert str(caught.value).endswith("mend or uninstall modelgen-checksums")
    assert caught.value.__cause__


def test_the_command_line_names_a_broken_plug_in_in_one_line(cli, root, install, documented):
    install(with_module(documented, "features", "def {name}(*_): yield 1 // 0")[1])
    ran = cli("learn", root / "samples/queens", "-j2")
    assert ran.status == 2
    assert "the plug-in 'odd'" in ran.err
    assert len(ran.err.splitlines()) == 1
