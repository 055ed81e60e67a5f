"""Validation of a table: items, categories, times, sampling design and codebook."""
