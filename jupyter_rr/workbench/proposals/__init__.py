"""Proposals for the roles of a table's columns, which the user confirms."""
