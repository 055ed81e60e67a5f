"""Screening indices, cutoffs and survey statistics. Arrays in, arrays out."""
