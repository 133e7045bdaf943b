"""What one analysis can say about where a gap entered."""

from dataclasses import dataclass
from enum import Enum

from auditlang.expressions import ColumnId


class Stage(Enum):
    DATA = "the data"
    TARGET = "the target"
    POLICY = "the policy"


class Weight(Enum):
    """Strongest first."""

    SHOWN = "evidence found"
    SUGGESTED = "possible"
    OPEN = "not shown"


@dataclass(frozen=True)
class Clue:
    attribute: str
    stage: Stage
    weight: Weight
    text: str
    revealing: frozenset[ColumnId] = frozenset()  # what is shown to reveal the attribute
    carrying: frozenset[ColumnId] = frozenset()  # what part of the gap is shown to go with
