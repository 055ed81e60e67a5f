"""From tokens to the tables of features and of models."""
