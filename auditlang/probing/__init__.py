"""Collecting answers from an HTTP endpoint into a CSV file."""
