"""scikit-learn estimators. Each is a thin layer over `fit_model`."""
