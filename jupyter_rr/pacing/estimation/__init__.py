"""Estimation of pacing classes: arrays in, arrays out."""
