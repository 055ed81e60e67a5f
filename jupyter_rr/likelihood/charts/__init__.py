"""Altair charts of the items and of the persons."""
