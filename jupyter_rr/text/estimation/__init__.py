"""Language processing and similarities, on strings and arrays."""
