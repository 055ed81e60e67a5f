"""Charts of a screening and of a comparison. Tidy tables in, Altair charts out."""
