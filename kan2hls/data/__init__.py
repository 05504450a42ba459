"""Recipes, users' tables and splits."""
