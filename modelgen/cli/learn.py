"""The `learn` command."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

import modelgen
from modelgen.cli import options
from modelgen.cli.output import Command, finish, progress

_COSTS = {
    "method": click.option(
        "--method",
        type=click.Choice(["pl", "pemrf"]),
        help="Costs: pseudo-likelihood (the default), or the published PE-MRF.",
    ),
    "lam": click.option(
        "--lambda",
        "lam",
        type=float,
        help="Costs: the penalty's weight.  [default: chosen on held-out examples]",
    ),
    "harden": click.option(
        "--harden",
        type=click.Choice(["evidence", "empirical", "none"]),
        help="Costs: forbid what the evidence rules out (the default), all unpaid costs, or none.",
    ),
    "penalty": click.option(
        "--penalty", type=click.Choice(["l1", "group", "l2"]), help="PE-MRF: the norm on tables."
    ),
    "assigned": click.option(
        "--assigned",
        type=float,
        metavar="SHARE",
        help="PE-MRF: the share of a held-out example that is fixed before solving.",
    ),
    "backtracks": click.option(
        "--backtracks", type=int, metavar="N", help="PE-MRF: the limit for a held-out example."
    ),
    "solve_seconds": click.option(
        "--solve-seconds", type=float, metavar="SECONDS", help="PE-MRF: the time for one."
    ),
    "gap": click.option(
        "--gap", type=float, metavar="SHARE", help="PE-MRF: the optimality gap accepted for one."
    ),
}


def _share(context: click.Context, option: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    try:
        return float(text.strip().removesuffix("%")) / (100 if "%" in text else 1)
    except ValueError:
        raise click.BadParameter("write a share, as in 5% or 0.05.") from None


@click.command(
    cls=Command,
    epilog="""
    modelgen learn rosters/ -o out --emit minizinc
    modelgen learn rosters.xlsx --tolerate 5%
    modelgen learn instances/ --declare model.mzn --emit minizinc
    modelgen learn weeks/ --decide Machine,Start --data machines.csv
    modelgen learn seasons/ --axes matchday,home,away
    modelgen learn sales.csv --learner costs --known catalogue.xml
    """,
)
@click.argument("inputs", nargs=-1, required=True, type=options.PATH, metavar="INPUT...")
@options.output("DIR", "The folder for model.json and the emitted files.", "out")
@click.option("--emit", multiple=True, metavar="LIST", help=options.FORMATS)
@options.redundant
@options.templates
@options.SCHEMA
@options.reading
@click.option(
    "--learner",
    type=click.Choice(["rules", "costs", "both"]),
    help="Hard rules alone, cost tables, or both.  [default: hard and soft rules; costs for"
    " probabilities or --method]",
)
@click.option(
    "--known",
    type=options.PATH,
    metavar="FILE",
    help="What you know already: a .txt file with a rule a line, or a model.",
)
@click.option(
    "--oracle",
    metavar="CMD",
    help="A command that says whether assignments are valid, or a .mzn file that checks them.",
)
@options.questions
@click.option(
    "--tolerate",
    callback=_share,
    metavar="SHARE",
    help="Enforce rules that this share of the examples breaks, as in 5%. With 0, enforce none"
    " that any breaks.  [default: those with rare slips]",
)
@click.option(
    "--grammar",
    type=click.Choice(["default", "count-cp"]),
    default="default",
    help="count-cp keeps to the published COUNT-CP grammar.",
)
@click.option("--ground", is_flag=True, help="Learn one instance, without generalising.")
@options.sense
@options.together(*_COSTS.values())
@click.option("--prune/--no-prune", default=True, help="Mark the rules that others imply.")
@click.option("--verify/--no-verify", default=True, help="Run the emitted models in their solvers.")
@options.time_limit(None, "Return the best sound model so far after this long.")
@options.seed
@options.workers
@options.json
def learn(inputs: tuple[Path, ...], as_json: bool, **given: Any) -> None:
    """Learn a model from example solutions.

    Each INPUT is a file or a folder: CSV and other text, xlsx or ods, JSON, .npy or .npz, .dzn.
    A folder may hold a folder for each instance, with its data beside `solutions/`.
    The model is pruned and verified by the solver of each --emit language, or else by CP-SAT.
    """
    costs = {key: value for key in _COSTS if (value := given.pop(key)) is not None}
    how = {
        key: given.pop(key) for key in list(given) if key in modelgen.LearnOptions.__annotations__
    }
    settings = modelgen.LearnOptions(costs=modelgen.CostOptions(**costs) if costs else None, **how)
    with progress("Starting") as step:
        model = modelgen.Model.learn(list(inputs), settings, progress=step, **given)
    assert model.account is not None
    finish(as_json, model.account)
