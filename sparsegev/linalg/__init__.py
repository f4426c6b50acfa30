"""Linear algebra that knows nothing of problems or solvers."""
