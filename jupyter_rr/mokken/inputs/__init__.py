"""The settings of the public functions, and the user's table as validated arrays."""
