"""Summaries, notes and journal tables."""
