"""Estimates as the tidy tables of the results."""
