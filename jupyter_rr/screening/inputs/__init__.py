"""The settings, and the conversion of the user's table to validated arrays."""
