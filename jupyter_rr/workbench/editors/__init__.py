"""The widgets in which the user edits the roles."""
