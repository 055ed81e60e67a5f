"""From a formula and a table to validated model matrices."""
