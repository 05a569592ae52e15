"""Each form that the features can take reads as a phrase, and only that form does."""

from dataclasses import replace

import numpy as np
import pytest

from modelgen.ir.build import model_from_text
from modelgen.ir.model import Objective, Parameter, Rule, Source
from modelgen.ir.nodes import Op
from modelgen.ir.parse import parse, parse_rule
from modelgen.report.sentences import objective_sentence, sentence

MODEL = model_from_text(
    {"g": (["n", "m"], 0, 4), "b": (["n", "m"], 0, 1), "x": (["r"], 0, "r - 1"), "end": (["r"], 0, 9), "turn": (["r"], 0, 1)},
    data={"n": 2, "m": 3, "r": 3, "e": 2, "gap": 1, "clue": [1, 2], "open": [[1, 0, 1]] * 2, "cages": [[0, 0, 1]] * 2, "holes": [[0, -1, 1]] * 2,
          "w": [1, 2, 3], "h": [3, 2, 1], "kind": [0, 3, 1], "d": [[0, 1, 2]] * 3, "runs.list": [0, 1], "runs.item": [2, 1]},
)  # fmt: skip
SHAPES = {"runs.list": "e", "runs.item": "e", "w": "r", "open": "n m"}
MODEL = replace(
    MODEL,
    parameters=tuple(
        replace(p, shape=tuple(map(parse, SHAPES[p.name].split()))) if p.name in SHAPES else p
        for p in (*MODEL.parameters, Parameter("top", (), Source("highest", "kind")))
    ),
    instances=(
        replace(MODEL.instances[0], values={**MODEL.instances[0].values, "top": np.array(3)}),
    ),
)
ROWS, COLUMNS = "for i in range(n)", "for j in range(m)"
CELLS, PAIRS = f"{ROWS} {COLUMNS}", "for i in range(r) for j in range(i + 1, r)"
AROUND = "for k in range(max([0, i - 1]), min([n, i + 2])) for l in range(max([0, j - 1]), min([m, j + 2]))"
STEPS = "abs(k - i) + abs(l - j)"
CAGE = f"g[i, j] {CELLS} if cages[i, j] == c"
LAST = f"max((j + 1) * (b[i, j] == 1) {COLUMNS})"
OWN = "runs.list[k]"
RANK = f"sum(runs.list[o] == {OWN} for o in range(k + 1))"


def starts(row, j):
    return f"(b[{row}, {j}] == 1 and ({j} == 0 or b[{row}, max([{j} - 1, 0])] == 0))"


def cycle(t):
    return f"g[mod(div({t}, m), n), mod({t}, m)]"


def run_length(row, rank):
    return f"sum(b[{row}, j] == 1 and sum({starts(row, 'p')} for p in range(j + 1)) == {rank} {COLUMNS})"


RULES = [
    (f"sum(all(g[i, k] < g[i, j] for k in range(j)) {COLUMNS}) == clue[i] {ROWS} if clue[i] != 0", "For each row i where clue[i] is not 0, the number of values in row i of g that exceed all before them is clue[i]."),
    (f"sum(all(g[i, k] < g[i, j] for k in range(j + 1, m)) {COLUMNS}) == clue[i] {ROWS}", "For each row i, the number of values in row i of g that exceed all after them is clue[i]."),
    (f"implies(b[i, j] >= 1, all(g[k, j] < g[i, j] for k in range(i))) {CELLS}", "For each cell (i, j), if b[i, j] is 1, then g[i, j] exceeds all before it in column j of g."),
    (f"sum({starts('i', 'j')} {COLUMNS}) <= 2 {ROWS}", "For each row i, the number of runs of 1s in row i of b is at most 2."),
    (f"implies({starts('i', 'j')}, g[i, j] == 2) {CELLS}", "For each cell (i, j), if j starts a run of 1s in row i of b, then g[i, j] is 2."),
    (f"{run_length('i', 2)} <= 3 {ROWS}", "For each row i, the length of run number 2 of 1s in row i of b is at most 3."),
    (f"{run_length(OWN, RANK)} == runs.item[k] for k in range(e)", "For each row of b, the k-th entry of its list in runs is the length of its k-th run of 1s."),
    (f"{run_length(OWN, RANK)} <= runs.item[k] for k in range(e)", "For each k from 0 to e - 1, the length of run number (the place of entry k in its list of runs) of 1s in row runs.list[k] of b is at most runs.item[k]."),
    (f"sum(b[i, j] {COLUMNS}) == sum(runs.item[k] for k in range(e) if {OWN} == i) {ROWS}", "For each row i, the number of 1s in row i of b equals the sum of the list runs[i]."),
    (f"sum(g[i, j] * (g[i, j] != 0 and (any(g[i, k] == 0 for k in range(j)) and any(g[i, k] == 0 for k in range(j + 1, m)))) {COLUMNS}) == clue[i] {ROWS}", "For each row i, the sum of g[i, j], over all columns j where j lies between two 0s in row i of g, is clue[i]."),
    (f"sum(all(b[i, p] == 0 for p in range(k, j)) for k in range(j)) + sum(all(b[i, p] == 0 for p in range(j + 1, k + 1)) for k in range(j + 1, m)) <= 2 {CELLS}", "For each cell (i, j), the number of 0s in row i of b that adjoin column j without a break is at most 2."),
    (f"{LAST} <= clue[i] {ROWS}", "For each row i, the position of the last of the 1s in row i of b (counted from 1; 0 if none) is at most clue[i]."),
    (f"max([0, {LAST} + max((m - j) * (b[i, j] == 1) {COLUMNS}) - m]) <= clue[i] {ROWS}", "For each row i, the length of the stretch from the first to the last of the 1s in row i of b (0 if none) is at most clue[i]."),
    (f"sum((j + 1) * b[i, j] {COLUMNS}) == clue[i] {ROWS}", "For each row i, the sum of the positions (from 1) of the 1s in row i of b is clue[i]."),
    (f"sum(g[i, k] for k in range(j + 1)) <= 5 {CELLS}", "For each cell (i, j), the sum of g[i, k] over all columns k up to j is at most 5."),
    (f"sum(g[i, k] for k in range(j + 1, m) if all(open[i, l] == 1 for l in range(j + 1, k + 1))) <= 5 {CELLS}", "For each cell (i, j), the sum of g[i, k], over all columns k after j for as long as open[i, k] is 1, is at most 5."),
    (f"all_different(g[i, k] for k in range(j) if all(open[i, l] == 1 for l in range(k, j))) {CELLS}", "For each cell (i, j), g[i, k] is different for each column k going back from just before j for as long as open[i, k] is 1."),
    (f"sum(b[k, l] for k in range(n) for l in range(m) if i == k or j == l if all(open[p, q] == 1 for p in range(min([i, k]), max([i, k]) + 1) for q in range(min([j, l]), max([j, l]) + 1))) >= 1 {CELLS}", "For each cell (i, j), b[k, l] is 1 for at least 1 cell (k, l) in the row and column of (i, j), from there outwards for as long as open[k, l] is 1."),
    (f"sum(b[i, l] for l in range(j, k + 1)) >= 1 {CELLS} for k in range(j + 1, m) if sum(cages[i, l] != cages[i, l + 1] for l in range(j, k)) > 1", "For each cell (i, j) and each later column k where the number of changes in cages[i, l] as l goes from j to k is more than 1, b[i, l] is 1 for at least 1 column l from j to k."),
    (f"sum(b[k, l] {AROUND} if {STEPS} == 1) == 2 {CELLS}", "For each cell (i, j), b[k, l] is 1 for exactly 2 cells (k, l) sharing a side with (i, j)."),
    (f"sum(g[k, l] {AROUND} if {STEPS} <= 1) <= 9 {CELLS}", "For each cell (i, j), the sum of g[k, l] over all cells (k, l) at (i, j) or sharing a side with it is at most 9."),
    (f"sum(b[k, l] {AROUND}) == 0 {CELLS} if open[i, j] == 0", "For each cell (i, j) where open[i, j] = 0, b[k, l] is 1 for no cell (k, l) in the 3 x 3 block centred on (i, j)."),
    (f"implies(g[i, j] != 4, sum(g[k, l] == g[i, j] + 1 {AROUND} if {STEPS} >= 1) != 0) {CELLS}", "For each cell (i, j), if g[i, j] is not 4, then g[k, l] is g[i, j] + 1 for some cell (k, l) touching (i, j) by a side or a corner."),
    (f"g[i, j] != g[k, l] {CELLS} for k in range(max([0, i - 2]), min([n, i + 3])) for l in range(max([0, j - 2]), min([m, j + 3])) if k > i if abs((k - i) * (l - j)) == 2", "For each cell (i, j) and each cell (k, l) a knight's move below (i, j), g[i, j] differs from g[k, l]."),
    (f"b[i, j] + b[i, j + 1] <= 1 {ROWS} for j in range(m - 1)", "No row of b has 1 followed by 1."),
    (f"sum(g[i, j] == v {COLUMNS}) == 1 for v in range(1, 5) {ROWS}", "For each value v from 1 to 4 and each row i, row i of g has v exactly once."),
    (f"product({CAGE}) == clue[c] for c in range(2) if w[c] == 2", "For each cage c from 0 to 1 where w[c] = 2, the product of cage c of g is clue[c]."),
    (f"max({CAGE}) - min({CAGE}) == clue[c] for c in range(2)", "For each cage c from 0 to 1, the largest value in cage c of g minus the smallest is clue[c]."),
    (f"div(max({CAGE}), min({CAGE})) == clue[c] for c in range(2)", "For each cage c from 0 to 1, the largest value in cage c of g divided by the smallest (dropping any remainder) is clue[c]."),
    (f"mod(max({CAGE}), min({CAGE})) == clue[c] for c in range(2)", "For each cage c from 0 to 1, the remainder of the largest value in cage c of g divided by the smallest is clue[c]."),
    (f"sum(g[i, j] {CELLS} if holes[i, j] == c) == 0 for c in range(2)", "For each c from 0 to 1, the sum of g[i, j] over all cells (i, j) where holes[i, j] = c is 0."),
    (f"all_equal(g[i, j] != 0 {CELLS} if cages[i, j] == c) for c in range(2)", "For each cage c from 0 to 1, g[i, j] is not 0 for all or for none of the cells (i, j) where cages[i, j] = c."),
    (f"not ({cycle('t')} == 3 and {cycle('t + 1')} == 1) for t in range(n * m)", "With g read row by row as one cycle, g never has 3 followed by 1."),
    (f"not ({cycle('t')} == 3 and {cycle('t + 1')} == 1) for t in range(n * m - 1)", "With g read row by row as one cycle, for each cell t but the last, it is never the case that g[t] is 3 and g[t + 1] is 1."),
    (f"implies({cycle('t - 1')} != v and {cycle('t')} == v, {cycle('k')} == v) for v in range(5) for t in range(1, n * m + 1) for k in range(t + 1, t + 2)", "With g read row by row as one cycle, a run of any value lasts at least 2 cells."),
    (f"implies({cycle('t - 1')} != 2 and {cycle('t')} == 2, {cycle('k')} == 2) for t in range(1, n * m + 1) for k in range(t + 1, t + 3)", "With g read row by row as one cycle, a run of 2 lasts at least 3 cells."),
    (f"not all_equal({cycle('k')} for k in range(t, t + gap + 1)) for t in range(n * m)", "With g read row by row as one cycle, g never has one value throughout (gap + 1) consecutive cells."),
    ("sum(g[div(k, m), mod(k, m)] == 1 for k in range(t, t + 4)) <= 2 for t in range(n * m - 3)", "With g read row by row as one line, g has at most 2 cells with the value 1 in any 4 consecutive cells."),
    (f"g[i, j] != g[i, mod(j + 1, m)] {CELLS}", "With the last column of g followed by the first, no row of g has the same value in two consecutive columns."),
    (f"any(x[mod(i + k, r)] != x[mod(j + k, r)] for k in range(gap)) {PAIRS}", "With the last position of x followed by the first, for each position i and each later position j, the windows of length gap in x that start at i and at j differ."),
    ("x[i] + (turn[i] * w[i] + (1 - turn[i]) * h[i]) <= 9 for i in range(r)", "For each position i, x[i] + (w[i] if turn[i] is 1, else h[i]) is at most 9."),
    (f"x[i] + gap <= x[j] or x[j] + gap <= x[i] {PAIRS}", "For each position i and each later position j, x[i] and x[j] are at least gap apart."),
    (f"x[i] + d[i, j] <= x[j] or x[j] + d[j, i] <= x[i] {PAIRS}", "For each position i and each later position j, either x[j] is at least d[i, j] after x[i], or x[i] is at least d[j, i] after x[j]."),
    (f"x[i] + w[i] + gap <= x[j] or x[j] + w[j] + gap <= x[i] {PAIRS}", "For each position i and each later position j, i and j are at least gap apart along x (i takes up w[i] from x[i], and j likewise)."),
    (f"implies(not (end[i] <= x[j] or end[j] <= x[i]), turn[i] != turn[j]) {PAIRS}", "For each position i and each later position j, if i and j overlap along x (i reaches from x[i] to end[i], and j likewise), then turn[i] differs from turn[j]."),
    ("sum(x[i] <= t and t < x[i] + w[i] for i in range(r)) <= 2 for t in range(9)", "For each t from 0 to 8, t falls in the interval of length w[i] from x[i] for at most 2 positions i."),
    ("sum(any(x[i] == v for i in range(r) if kind[i] == c) for c in range(top + 1)) <= 2 for v in range(r)", "For each value v, the number of different values of kind[i] among the positions i where x[i] = v is at most 2."),
    ("sum(any(x[i] == v for i in range(r) if kind[i] == c) for c in range(2)) <= 1 for v in range(r)", "For each value v, (x[i] is v for some position i where kind[i] = c) for at most 1 kind c from 0 to 1."),
    ("sum(w[i] * (x[i] == v) for i in range(r)) <= max(w[i] for i in range(r)) for v in range(r)", "For each value v, the sum of w[i] over all positions i where x[i] = v is at most the largest value in w."),
]  # fmt: skip
GOALS = [
    ("sum(w[i] * max([0, h[i] - x[i]]) + max([0, x[i] - h[i]]) for i in range(r))", "Minimize the sum, over all positions i, of w[i] * (any shortfall of x[i] below h[i]) + (any excess of x[i] over h[i])."),
    ("sum(sum(b[i, j] for j in range(m)) * sum(b[i, j] for j in range(m)) for i in range(n))", "Minimize the sum, over all rows i, of the square of (the number of 1s in row i of b)."),
    ("sum(min(w[k] + (max(w[p] for p in range(r)) - w[k]) * (w[k] < end[i]) for k in range(r)) for i in range(r))", "Minimize the sum, over all positions i, of the smallest value in w that is at least end[i] (or else the largest)."),
    ("d[0, x[0]] + sum(d[x[i], x[i + 1]] for i in range(r - 1)) + d[x[r - 1], 0]", "Minimize the total d of the round trip from 0 through the values in x and back."),
    ("d[0, x[0]] + sum(d[x[i], x[i + 1]] for i in range(r - 1)) + d[x[r - 1], 1]", "Minimize d[0, x[0]] + (the sum of d[x[i], x[i + 1]] over all positions i but the last) + d[x[r - 1], 1]."),
    ("sum(d[0, min([turn[i] * x[i] + (1 - turn[i]) * i, r - 1])] for i in range(r))", "Minimize the sum of d[0, (x[i] if turn[i] is 1, else i)] over all positions i."),
    ("sum(d[0, min([turn[i] * end[i] + (1 - turn[i]) * i, r - 1])] for i in range(r))", "Minimize the sum, over all positions i, of d[0, (the smallest of (end[i] if turn[i] is 1, else i) and r - 1)]."),
]  # fmt: skip


def rule_of(written):
    """A comparison of a number becomes a bound on it, as the learner writes it."""
    rule = parse_rule(written)
    match rule.expr:
        case Op("eq" | "le" | "ge" as op, (number, bound)):
            return Rule(
                number, rule.over, None if op == "le" else bound, None if op == "ge" else bound
            )
    return rule


def goal_of(written):
    return objective_sentence(replace(MODEL, objective=Objective(parse(written))))


@pytest.mark.parametrize(("written", "words"), RULES, ids=[case[1] for case in RULES])
def test_a_form_reads_as_its_phrase(written, words):
    assert sentence(MODEL, rule_of(written)) == words


@pytest.mark.parametrize(("written", "words"), GOALS, ids=[case[1] for case in GOALS])
def test_an_objective_reads_as_its_phrases(written, words):
    assert goal_of(written) == words


SLIPS = [
    ("range(m)", "range(m - 1)"), ("range(n)", "range(1, n)"), ("range(r)", "range(r - 1)"), (" + 1", " + 2"),
    (" == 0", " == 1"), (" == 1", " == 0"), (" < ", " <= "), ("max(", "min("), ("min([m,", "min([n,"), ("[j]", "[i]"),
]  # fmt: skip


def near_misses(written):
    """The text with one small change, at each place where one fits."""
    for old, new in SLIPS:
        parts = written.split(old)
        for k in range(1, len(parts)):
            yield old.join(parts[:k]) + new + old.join(parts[k:])


@pytest.mark.parametrize(("written", "words"), RULES, ids=[case[1] for case in RULES])
def test_a_near_miss_of_a_rule_reads_differently(written, words):
    assert [
        other for other in near_misses(written) if sentence(MODEL, rule_of(other)) == words
    ] == []


@pytest.mark.parametrize(("written", "words"), GOALS, ids=[case[1] for case in GOALS])
def test_a_near_miss_of_an_objective_reads_differently(written, words):
    assert [other for other in near_misses(written) if goal_of(other) == words] == []


def test_a_group_of_one_kind_besides_the_blank():
    kinds, blank = f"distinct(g[i, j] {COLUMNS})", f"any(g[i, j] == 0 {COLUMNS})"
    said = sentence(MODEL, rule_of(f"{kinds} <= {blank} + 1 {ROWS}"))
    assert said.endswith("has at most one value other than 0.")
    assert sentence(MODEL, rule_of(f"{kinds} <= {blank} + 2 {ROWS}")) != said
