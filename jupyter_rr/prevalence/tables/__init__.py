"""Estimates as tidy tables and notes."""
