"""The codes that assign each row to one of the two groups of a comparison."""

REFERENCE = 0
FOCAL = 1
NO_GROUP = -1
