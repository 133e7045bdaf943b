"""Rates by group, and the gaps and ratios between them."""
