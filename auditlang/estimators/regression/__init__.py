"""Least squares and logistic regression, from moments by cell."""
