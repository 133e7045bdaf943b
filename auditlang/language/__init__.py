"""Names, types and settings: a syntax tree and the data's schemas to a checked audit. Does no I/O."""
