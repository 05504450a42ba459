"""Circuits without adders: meshes of one-bit tables, improved by exact local moves."""
