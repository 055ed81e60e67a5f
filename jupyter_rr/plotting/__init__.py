"""The theme, shared chart components, and drawing a chart offline."""
