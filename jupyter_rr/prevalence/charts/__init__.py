"""Charts of random responders: tidy tables in, Altair charts out."""
