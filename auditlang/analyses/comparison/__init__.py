"""Gaps in an outcome, estimated by regression."""
