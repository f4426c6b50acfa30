"""The core's own plugin: it provides methods, criteria, metrics and scenarios through the public hooks."""

from sparsegev.core.hooks import hookimpl


@hookimpl
def sparsegev_methods() -> dict[str, str]:
    classes = {"sir": "SIR", "lda": "LDA", "pca": "PCA", "cca": "CCA", "save": "SAVE"}
    classes |= {"phd": "PHD", "directional": "Directional"}
    return {name: f"sparsegev.methods.{name}:{kind}" for name, kind in classes.items()}


@hookimpl
def sparsegev_criteria() -> dict[str, str]:
    return {
        "criterion": "sparsegev.tuning.criteria:PenalizedLikelihood",
        "cv": "sparsegev.tuning.criteria:HeldOutError",
        "dcor": "sparsegev.tuning.criteria:DistanceCorrelation",
    }


@hookimpl
def sparsegev_scenarios() -> dict[str, str]:
    classes = {f"tang_{model}": f"Tang{model.upper()}" for model in "abcd"}
    classes |= {"mohammed": "Mohammed", "seas_m1": "SeasM1", "spiked": "Spiked"}
    classes |= {
        "skewed": "Skewed",
        "curved": "Curved",
        "heavy_tailed": "HeavyTailed",
        "genotypes": "Genotypes",
    }
    classes |= {"square": "Square", "product": "Product", "variance": "Variance"}
    return {name: f"sparsegev.scenarios:{kind}" for name, kind in classes.items()}


@hookimpl
def sparsegev_metrics() -> dict[str, str]:
    names = (
        *("exact_recovery", "active_recovery", "inactive_recovery", "tpr", "fpr", "size", "dimension"),
        *("max_correlation", "min_correlation", "projection_distance", "loss", "direction_mse"),
        *("prediction_mse", "dcor", "accuracy", "r2", "log_loss", "rmse", "c_index"),
        *("table_correlation", "explained_variance", "objective", "time"),
    )
    return {name: f"sparsegev.study.metrics:{name}" for name in names}
