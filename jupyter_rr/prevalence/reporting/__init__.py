"""Summary text and journal tables: tables and settings in, text out."""
