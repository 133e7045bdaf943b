"""Which inputs reveal a protected attribute."""
