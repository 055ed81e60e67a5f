"""Estimation of mixed models: arrays in, arrays out."""
