"""Describe a fit as plain data for its record, and bring its directions back."""

from collections.abc import Mapping
from contextlib import suppress
from textwrap import shorten
from typing import Any
from warnings import WarningMessage

from sparsegev.core.data import Data
from sparsegev.core.settings import Settings
from sparsegev.core.solver import PenalizedSolver
from sparsegev.model.fit import Fit
from sparsegev.study.directions import Directions, Solved
from sparsegev.study.draws import Draw
from sparsegev.study.outcome import Outcome, Predictions
from sparsegev.study.outside import Entrant
from sparsegev.study.tasks import Record, as_json, digest

MAX_LISTED = 100
"""The most chosen variables that a record names."""
PENALTIES = ("alpha_", "lambda_")
"""What outside estimators call the penalty that they chose."""


def of_fit(fit: Fit, train: Data) -> Record:
    """What a solver fitted, and what is needed to compare its objective with others."""
    solution, settings, response = fit.solution, fit.settings, fit.response
    given = None if settings.sparsity == "auto" or settings.groups is not None else settings.sparsity
    fitted = {
        "penalty": _penalty(fit),
        "shrinkage": fit.tuning.shrinkage,
        "basis": response and response.basis,
        "n_slices": response and response.size,
        "criterion": fit.tuning.criterion,
        "polished": fit.polish is not None,
    }
    return {
        "converged": bool(solution.converged),
        "selected": _selected(fit, train),
        "fitted": as_json(fitted),
        "details": as_json(dict(solution.details)),
        "problem": _problem(fit),
        "objective": solution.objective,
        "upper_bound": None if solution.upper_bound is None else float(solution.upper_bound),
        "size": len(fit.support),
        "budget": max(len(fit.support), given or 0),
        "given_size": given,
    }


def of_entrant(entrant: Entrant, train: Data, raised: list[WarningMessage]) -> Record:
    """What an outside competitor fitted, and the first warning that it raised."""
    details = as_json(entrant.details)
    if raised:
        details["warning"] = shorten(str(raised[0].message), 200)
    return {
        "converged": not any(warning.category.__name__ == "ConvergenceWarning" for warning in raised),
        "selected": _selected(entrant.directions, train),
        "fitted": {"penalty": next((details[name] for name in PENALTIES if name in details), None)},
        "details": details,
    }


def stored(outcome: Outcome) -> dict[str, Any]:
    """The directions and the held-out predictions, from which any later metric can be measured."""
    fit = outcome.fit
    parts: dict[str, Any] = {
        "d": fit.solution.d,
        "support": fit.support.tolist(),
        "loadings": fit.loadings.tolist(),
    }
    with suppress(Exception):  # a metric that needs the predictions reports why there are none
        parts["predictions"] = outcome.predictions.to_json()
    return parts


def restored(record: Record, draw: Draw, settings: Settings) -> Outcome:
    """The outcome of a task that has run, without fitting again."""
    parts = record["directions"]
    figures = {name: record[name] for name in ("objective", "converged", "upper_bound") if name in record}
    directions = Directions.of(
        draw.train, settings, parts["support"], parts["loadings"], Solved(parts["d"], **figures)
    )
    predictions = Predictions.from_json(parts["predictions"]) if "predictions" in parts else None
    return draw.outcome(directions, record["seconds"], predictions)


def metrics_due(record: Record, metrics: Mapping[str, str]) -> list[str]:
    """Those of these metrics, given with their versions, that the record lacks or has in another version."""
    values, versions = record.get("metrics", {}), record.get("metric_versions", {})
    return [
        name for name, version in metrics.items() if name not in values or versions.get(name, "") != version
    ]


def _selected(fit: Fit | Directions, train: Data) -> list[str]:
    return [train.name(column) for column in fit.support.tolist()] if len(fit.support) <= MAX_LISTED else []


def _penalty(fit: Fit) -> Any:
    solver, tuning = fit.settings.solver, fit.tuning
    if not isinstance(solver, PenalizedSolver):
        return fit.solution.details.get("penalty")
    if solver.penalty is not None:
        return solver.penalty
    is_tuned = fit.settings.sparsity == "auto" and tuning.curves
    return fit.solution.details.get("penalty", tuning.curve.grid[tuning.index] if is_tuned else None)


def _problem(fit: Fit) -> str:
    """What, besides the draw, fixes M, Sigma and d. Objectives can be compared only where it is the same."""
    settings, response = fit.settings, fit.response
    tau = fit.tuning.shrinkage if fit.method.m_depends_on_shrinkage else 0
    basis = response and (response.basis, response.size)
    columns = settings.screen, settings.always_include, settings.adjust_for, settings.transform
    return digest(settings.method, basis, tau, columns, fit.solution.d)[:8]
