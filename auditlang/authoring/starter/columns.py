"""What the first rows of a file show about each column."""

import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from auditlang.authoring.spelling import written_names
from auditlang.diagnostics import Span
from auditlang.engines.duck import DuckEngine
from auditlang.engines.readers import notation
from auditlang.engines.readers.conversion import trimmed
from auditlang.expressions import Type
from auditlang.language.declarations import DataSettings
from auditlang.language.outline import Source
from auditlang.syntax.tree import normal_name

MOST_GROUPS = 12


@dataclass(frozen=True)
class SampledColumn:
    name: str  # as a spec writes it
    header: str
    looks: Type
    values: tuple[str, ...]  # the distinct ones, commonest first

    @property
    def words(self) -> list[str]:
        return normal_name(re.sub("(?<=[a-z])(?=[A-Z0-9])", "_", self.header)).split("_")

    @property
    def is_flag(self) -> bool:
        return self.looks is Type.FLAG

    @property
    def is_number(self) -> bool:
        return self.looks in (Type.NUMBER, Type.WHOLE)

    @property
    def has_groups(self) -> bool:
        return self.is_flag or (self.looks in (Type.TEXT, Type.WHOLE) and 2 <= len(self.values) <= MOST_GROUPS)

    @property
    def numbers(self) -> list[float]:
        found = []
        for value in self.values:
            with suppress(ValueError):
                found.append(float(value))
        return found

    def says(self, pattern: str) -> bool:
        """Whether some word of its name, or some run of them, is this."""
        return bool(re.search(f"_(?:{pattern})_", f"_{'_'.join(self.words)}_"))

    def holding(self, pattern: str) -> list[str]:
        return [value for value in self.values if re.fullmatch(pattern, value, re.IGNORECASE)]


def look_at(data: Path) -> list[SampledColumn]:
    source = Source("data", data.name, Span(0, 0), DataSettings())
    with DuckEngine(lambda _: None) as engine:
        engine.open(source, data.parent)
        stored = engine.tables[source.name].files[0].columns
        return [
            SampledColumn(name, column.header, column.looks, _distinct(stored[column.id.position].sample))
            for name, column in written_names(engine.schemas[source.name]).items()
        ]


def _distinct(sample: Iterable[str]) -> tuple[str, ...]:
    spellings: dict[str, str] = {}
    counts = Counter(spellings.setdefault(value.lower(), value) for value in map(trimmed, sample))
    return tuple(value for value, _ in counts.most_common() if value and value.lower() not in notation.BLANKS)
