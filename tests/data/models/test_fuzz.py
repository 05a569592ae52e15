"""A damaged file is a model that can be saved and opened again, or a one-line `InputError`."""

import os
import random
import re

import pytest

from modelgen import Model
from modelgen.errors import InputError
from modelgen.ir import modelfile

from . import test_reading, test_toulbar2, test_xcsp3

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "300"))
HOSTILE = [
    "", "-1", "0", "1", "7", "*", "%9", "%...", "x[]", "x[][]", "()", "(", ",", "[]", "{}", "null",
    "1e9", "9" * 19, "9" * 18, "-" + "9" * 18, "99999", "²", "..", "3..1", "0x0", "inf", "y", "h",
    "set()", "cost[0]", '"', "<list/>", "≠", "#",
]  # fmt: skip
COSTS = """<instance format="XCSP3" type="COP"><variables><var id="y"> 0 1 </var>
<var id="s" type="symbolic"> red blue </var>
<array id="cost" size="[1]" class="modelgenCosts"> 2 9 </array></variables><constraints>
<extension><list> y s cost[0] </list><supports> (0,0,2)(1,1,9) </supports></extension>
<extension><list> s y </list><conflicts> (red,*) </conflicts></extension></constraints>
<objectives><minimize type="sum"> cost[] </minimize></objectives></instance>"""
DIMACS = [
    (".cnf", "c a remark\np cnf 3 3\n1 -2 0\n2 3 -1 0\n-3 0\n"),
    (".wcnf", "p wcnf 3 3 9\n9 1 -2 0\n4 2 3 -1 0\n1 -3 0\n"),
    (".wcnf", "h 1 -2 0\n4 2 3 -1 0\n1 -3 0\n"),
]


def mutated(text, rng):
    words = re.findall(r"[\w.-]+|.", text, re.DOTALL)
    # Most changes spare the names of elements, so that they reach beyond the XML parser.
    plain = [k for k, w in enumerate(words) if w[-1].isalnum() and words[k - 1] not in ("<", "/")]
    for _ in range(rng.randint(1, 3)):
        place = rng.choice(plain if rng.random() < 0.9 else range(len(words)))
        words[place] = rng.choice(HOSTILE) if rng.random() < 0.6 else words[rng.choice(plain)]
    return "".join(words)


def damaged_constraint(rng):
    text = mutated(rng.choice(test_xcsp3.CASES)[0], rng)
    variables = f"<variables>{test_xcsp3.VARIABLES}</variables>"
    return ".xml", f"<instance>{variables}<constraints>{text}</constraints></instance>"


def one_of(files):
    def damaged(rng):
        suffix, text = rng.choice(files)
        return suffix, mutated(text, rng)

    return damaged


KINDS = {
    "constraints": damaged_constraint,
    "whole": one_of([(".xml", COSTS), *test_reading.FILES.items()]),
    "toulbar2": one_of(test_toulbar2.FILES),
    "dimacs": one_of(DIMACS),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", KINDS)
def test_a_damaged_file(tmp_path, kind):
    rng = random.Random(0)
    for _ in range(ROUNDS):
        suffix, text = KINDS[kind](rng)
        (path := tmp_path / f"p{suffix}").write_text(text, encoding="utf-8")
        try:
            model = Model.load(path).ir
        except InputError as error:
            assert path.name in str(error) and "\n" not in str(error), text
        else:
            assert modelfile.loads(modelfile.dumps(model)).variables == model.variables, text
