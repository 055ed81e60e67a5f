"""Settings, and conversion of the user's table to validated arrays."""
