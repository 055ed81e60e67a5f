"""The tidy tables of a screening and of a comparison."""
