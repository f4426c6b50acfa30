"""Choose s, d and the shrinkage, in the same way for every solver."""
