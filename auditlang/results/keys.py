"""What a figure is of. A key's string is the figure's id, and nothing parses it."""

from typing import Literal, TypeAlias

# A share is a fraction of people, and points are a difference of shares. Both are stored as fractions of 1.
Scale: TypeAlias = Literal["count", "share", "points", "ratio", "number"]
