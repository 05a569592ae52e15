import pytest

from modelgen import Model
from modelgen.errors import InputError, LimitError


@pytest.fixture
def load(tmp_path):
    def write_and_load(name, text):
        (tmp_path / name).write_bytes(text.encode("latin-1"))
        return Model.load(tmp_path / name)

    return write_and_load


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("p cnf 3 2\n1 -2 0\n2 3 0\n", 4),
        ("c Frédéric\np  cnf 3 2\nc later\n 1\n-2 0 2\t3 0\n%\n0\n", 4),
        ("p cnf 3 2\n1 -2 0\n2 3", 4),
        ("1 -2 0\n2 3 0\n", 4),
        ("p cnf 5 2\n1 -2 0\n2 3 0\n", 16),
        ("p cnf 2 2\n1 1 0\n2 -2 0\n", 2),
        ("p cnf 2 2\n1 0\n0\n", 0),
        ("p cnf 2 0\n", 4),
    ],
)
def test_a_cnf_counts_over_all_its_variables(load, text, count):
    counted = load("p.cnf", text).count()
    assert (counted.count, counted.exact) == (count, True)


@pytest.mark.parametrize(
    ("name", "text", "optimum"),
    [
        ("p.wcnf", "p wcnf 2 4 9\n9 1 2 0\n4 -1 0\n3 -2 0\n2 1 -2 0\n", 4),
        ("p.wcnf", "c new\nh 1 2 0\n4 -1 0\n3 -2 0\n2 1 -2 0\n", 4),
        ("p.wcnf", f"p wcnf 2 3 {2**64 - 1}\n{2**64 - 1} 1 2 0\n4 -1 0\n5 -2 0\n", 4),
        ("p.cnf", "p wcnf 1 2\n900 1 0\n700 -1 0\n", 700),
        ("p.wcnf", "h 1 0\n5 0\n0 -1 0\n", 5),
        ("p.wcnf", "h 1 0\n", 0),
    ],
)
def test_the_optimum_is_the_weight_of_the_broken_clauses(load, name, text, optimum):
    assert f"objective {optimum}, proved optimal" in str(load(name, text).solve())


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("p.cnf", "p cnf 2 3\n1 0\n2 0\n", "counts 3 clauses, but there are 2"),
        ("p.cnf", "p cnf 2 3\n1 0\n2", "ends within a clause"),
        ("p.cnf", "p cnf 2 1\nx1 2 0\n", "line 2: a literal is 'x1'"),
        ("p.cnf", "p sat 2\n(+(1 2))\n", "line 1: modelgen reads `p cnf"),
        ("p.cnf", "1 0\np cnf 1 1\n", "line 2: a p line comes once"),
        ("p.wcnf", "h 1 0\n0.5 -1 0\n", "line 2: the weight is '0.5'"),
        ("p.cnf", "c nothing\n", "no variables"),
    ],
)
def test_a_bad_file_is_an_error_with_its_place(load, name, text, message):
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        load(name, text)


@pytest.mark.parametrize("text", ["p wcnf 99999999999 0", "h 99999999999 0", f"{2**62} 1 0\n" * 2])
def test_limits(load, text):
    with pytest.raises(LimitError):
        load("p.wcnf", text)
