"""The report, as headless Chromium shows it."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from modelgen import Model
from modelgen.ir.model import FORBIDDEN, CostTable, Rule, Variable
from modelgen.ir.model import Model as Network
from modelgen.ir.nodes import ONE, ZERO, Const, Op, Ref
from modelgen.report.preferences import strongest

CHROMIUM = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
MARKUP = "</pre><img src=x onerror=alert(1)><script>alert(1)</script>"


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("needs Chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu"])


@pytest.fixture
def visit(browser):
    page, requests = browser.new_page(viewport={"width": 420, "height": 800}), []
    page.on("request", lambda request: requests.append(request.url))

    def load(path):
        page.goto(Path(path).resolve().as_uri())
        assert requests == [page.url], "the page loads nothing else"
        assert page.evaluate("document.documentElement.scrollWidth") <= 420, "it fits a phone"
        return page

    yield load
    page.close()


@pytest.fixture
def vans():
    labels = {
        "engine": ("diesel", "petrol", MARKUP),
        "gearbox": ("manual", "auto"),
        MARKUP: ("a", "b"),
    }
    engine, gearbox, other = map(Ref, labels)
    return Network(
        tuple(Variable(name, (), ZERO, Const(len(v) - 1), v) for name, v in labels.items()),
        (Rule(Op("ne", (other, ONE)), name=MARKUP, sentence=MARKUP),),
        costs=(
            CostTable((engine, gearbox), np.array([[-90, 30], [0, 0], [0, FORBIDDEN]])),
            CostTable((gearbox, other), np.array([[0, 0], [0, 10]])),
        ),
        precision=1,
        notes=(MARKUP,),
        fit={"lambda": 0.1, "curve": [{"lambda": 10.0**-k, "loss": abs(k - 1)} for k in range(4)]},
    )


def test_rules_scopes_violations_validation_and_code_are_shown(cli, visit, ward, root):
    draft = root / "samples/roster/draft.csv"
    model = Model.load(ward)
    model.report(
        "report.html", model.check(draft), model.validate(backends="cnf", time_limit=0.3, jobs=1)
    )
    page = visit("report.html")

    rule = page.locator("#enforced .rule", has_text="No nurse has N followed by E.")
    assert "Holds in 24 distinct examples" in rule.inner_text()
    assert rule.locator(".scope td.first").count() == 2

    marked = page.locator("#examples td.broken")
    assert marked.all_inner_texts() == ["N", "E"]
    assert marked.first.evaluate("e => getComputedStyle(e).backgroundColor") == "rgb(197, 52, 43)"
    assert "cnf" in page.locator("#validation table").inner_text()
    assert "forall" in page.locator("#code pre").first.inner_text()


def test_costs_are_drawn_and_users_text_stays_text(cli, visit, vans):
    Model(vans).save("vans.json")
    assert cli("show", "vans.json", "--html", "--no-validate").status == 0
    page = visit("report.html")
    assert page.locator("img, script").count() == 0
    assert page.locator("h3").inner_text() == page.locator("#notes li").inner_text() == MARKUP
    assert page.locator(".heat td.cold5").inner_text() == "-9"
    assert page.locator(".heat td.forbidden").count() == 1
    assert page.locator("#lambda circle").count() == 4


def test_preferences_ignore_what_a_single_value_explains(vans):
    assert strongest(vans)[0].sentence == "engine = diesel goes with gearbox = manual (cost -3.75)."
    flat = CostTable(vans.costs[1].scope, np.array([[0, 50], [7, 57]]))
    assert strongest(replace(vans, costs=(flat,))) == []


def test_a_table_on_equal_values_is_worded_as_one_preference():
    cells = tuple(Variable(name, (), ONE, Const(3)) for name in "ab")
    model = Network(cells, costs=(CostTable((Ref("a"), Ref("b")), 6 * np.eye(3, dtype=int)),))
    assert strongest(model)[0].sentence == "a and b seldom have the same value (cost +4)."
