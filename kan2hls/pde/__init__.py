"""Problem files, their residuals, and the solvers."""
