"""What the penalised solvers share: the block-penalised quadratic, and the walk along a penalty."""
