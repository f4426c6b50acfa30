"""The tuner's constants. `benchmarks/ablation.py` shows what each is worth on real and simulated data."""

# When the criterion's fit stands without folds (`clarity.py`).

CLEAR = 2.0
"""How many times its price the median chosen variable must gain. Where many matter a little, it is near 1.5."""

CAUTION = 40.0
"""A missed variable can hold price / n of what is unexplained. The bar rises by (this x price / n) squared."""

LEFTOVER_LEVEL, LEFTOVER_ERRORS = 0.01, 4.0
"""Too many other variables are significant at this level if they exceed chance by this many standard errors."""

# What the average predicts (`targets.py`).

SURFACE_GAIN = 0.2
"""Further directions are sought if they remove this share of the error that the best single direction leaves."""

# The average of cross-validated paths (`average.py`).

SHRINKAGES = (1e-5, 2e-3, 0.1, 2.0)
"""Spectra need the least, and gene expression the most. A finer grid predicts no better."""

MAX_STEPS = 100
"""The length of a path. Shorter ones lose where many variables matter."""

SHARPNESS = 1 / 3
"""The power of the held-out likelihood that weights a model, as a multiple of n. The likelihood itself has 1/2."""

NEGLIGIBLE, PATIENCE = 1e-3, 20
"""A path stops once its models weigh less than this share of the best, this many steps past twice its best size.

After a few strong variables, weak ones take some steps to show that they help.
"""

# The sparse copy of that average (`distil.py`).

COPY_SHRINKAGE = 0.1
"""The share of the average's own shrinkage under which the copy is compared with it."""

PRICE = 0.012
"""The risk that multiplying the number of variables by e must save."""

DIRECTION_ERRORS = 2.0
"""A later direction stays if it predicts held-out samples by this many standard errors."""

SIGNAL_ERRORS = 4.0
"""Held-out samples show a signal at this many standard errors. Folds share samples, so chance reaches past 3."""

# Choosing one point of a cross-validated path (`curves.py`).

SLACK = 0.5
"""The smallest model within this many standard errors of the best one wins."""
