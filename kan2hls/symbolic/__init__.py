"""The pass that replaces splines by formulas."""
