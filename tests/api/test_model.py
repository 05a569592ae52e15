import itertools

import numpy as np

from modelgen import LearnOptions, Model


def test_arrays_go_in_and_solutions_come_out(tmp_path):
    orders = np.array(list(itertools.permutations(range(5))))
    model = Model.learn({"order": orders}, LearnOptions(verify=False), jobs=1)
    assert [rule.sentence for rule in model.rules] == ["The values of order are all different."]
    assert model.check({"order": [[0, 1, 2, 3, 4], [0, 0, 2, 3, 4]]}).valid == [True, False]
    assert sorted(model.solve().solutions[0]["order"]) == [0, 1, 2, 3, 4]
    model.save(tmp_path)
    assert repr(Model.load(tmp_path)) == repr(model)


def test_a_live_cpmpy_model_can_be_built_on(latin):
    model, variables = Model.load(latin).to_cpmpy()
    model += variables["g"][1, 1] == 2
    assert model.solveAll(solver="ortools") == 4


def test_a_model_displays_itself_in_a_notebook(ward):
    shown = Model.load(ward)._repr_html_()
    assert "<h3>No nurse has N followed by E.</h3>" in shown and "<html" not in shown
