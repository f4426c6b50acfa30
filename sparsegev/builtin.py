"""The core's own plugin: it provides criteria, metrics and scenarios through the public hooks."""

from sparsegev.core.hooks import hookimpl


@hookimpl
def sparsegev_criteria() -> dict[str, str]:
    return {
        "criterion": "sparsegev.tuning.criteria:PenalizedLikelihood",
        "cv": "sparsegev.tuning.criteria:HeldOutError",
        "dcor": "sparsegev.tuning.criteria:DistanceCorrelation",
    }


@hookimpl
def sparsegev_scenarios() -> dict[str, str]:
    return {f"tang_{model}": f"sparsegev.scenarios:Tang{model.upper()}" for model in "abcd"}
