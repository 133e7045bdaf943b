"""A regression's gaps as findings and charts."""
