"""What the penalised solvers share: the block-penalised quadratic, and warm starts along a penalty."""
