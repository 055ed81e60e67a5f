"""The settings of a fit, and the validation of the user's table."""
