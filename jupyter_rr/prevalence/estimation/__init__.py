"""Estimation of the random-responder mixture: arrays in, arrays out."""
