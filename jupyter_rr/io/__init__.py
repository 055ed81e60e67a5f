"""Readers of data files, survey-tool exports and TIMSS."""
