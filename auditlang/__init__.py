"""A language for algorithmic audits."""

__version__ = "0.1.0"
