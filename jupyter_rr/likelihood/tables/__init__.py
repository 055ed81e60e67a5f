"""Estimates as tidy tables and chart summaries."""
