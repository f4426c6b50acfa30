"""Choose s, d and the shrinkage. `tuner.py` is the way in, and `pilot.py` holds the default fit."""
