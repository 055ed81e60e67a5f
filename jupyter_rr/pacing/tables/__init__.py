"""Conversion of estimates to tidy tables and chart summaries."""
