"""Training of the float and fixed forms."""
