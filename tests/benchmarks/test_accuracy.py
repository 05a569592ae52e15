"""The accuracy gate: these problems must stay exact, on exams of sizes that training lacks."""

import json

import pytest

from benchmarks.problems.__main__ import PROBLEMS
from benchmarks.problems.instances import write_problem
from modelgen import LearnOptions, Model

# Those of each set that are quickest to generate. Between them they need sums, counts, pairs from
# the data, look-ups, successions, schedules and objectives.
GATE = [
    "set_cover",
    "generalised_assignment",
    "frequencies",
    "single_machine",
    "transport",
    "exam_timetable",
    "binary_puzzle",
    "curriculum",
    "graceful_graph",
    "portfolio",
    "changeovers",
    "seating",
    "flow_shop",
    "project",
    "project_teams",
    "dominating_set",
    "weekend_roster",
]


@pytest.mark.parametrize("name", GATE)
def test_the_model_is_exact(name, tmp_path):
    write_problem(PROBLEMS[name][1], tmp_path)
    model = Model.learn(tmp_path / "train", LearnOptions(prune=False, verify=False), jobs=1)
    for exam, answer in json.loads((tmp_path / "answers.json").read_text()).items():
        verdicts = model.check(tmp_path / "exam" / exam).valid
        pairs = zip(answer["labels"], verdicts, strict=True)
        assert {label for label, valid in pairs if valid != (label == "ok")} == set()
