"""Spec text to a tree with positions."""
