"""Requests for aggregates, and the few SQL queries that answer them."""
