"""The settings, and the conversion of a table of responses to validated tokens."""
