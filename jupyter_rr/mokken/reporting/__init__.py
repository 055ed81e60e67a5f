"""Summary sentences and methods paragraphs, from tables and settings."""
