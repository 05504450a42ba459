"""Differential equations: problem files, their residuals, and solvers that give a Network."""
