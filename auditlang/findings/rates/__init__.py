"""Comparisons of rates as findings."""
