"""Circuits of tables and adders, trained by gradient descent and then rounded."""
