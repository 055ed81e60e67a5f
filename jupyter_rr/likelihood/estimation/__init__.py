"""Arrays in, arrays out: survey moments, thresholds, effort and Mantel-Haenszel statistics."""
