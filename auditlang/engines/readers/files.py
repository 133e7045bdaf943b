"""What every kind of data file offers."""

import hashlib
from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from threading import Event

from auditlang.diagnostics import error
from auditlang.engines.readers.conversion import Storage, trim, trimmed
from auditlang.engines.readers.layout import Notes
from auditlang.expressions import Expr, any_of, coalesce
from auditlang.query.loading import FileReader
from auditlang.syntax.tree import normal_name

SAMPLE_ROWS = 2000
MAX_COLUMNS = 20_000


@dataclass(frozen=True)
class StoredColumn:
    header: str
    cell: Expr
    storage: Storage
    sample: Sequence[str]
    text: Expr | None = None  # its reading as text, where the file has that ready
    labels: Sequence[str] = ()  # a sample of that text, where the cells are only codes for it

    def as_text(self) -> Expr:
        return self.text or self.cell.as_text()


class FileVersion:
    """Whether a file is still the one that was opened. Its rows and its fingerprint are read at different times."""

    def __init__(self, path: Path, name: str) -> None:
        self._path, self._name = path, name
        self._opened = self._state()

    def confirm(self) -> None:
        if (state := self._state()) != self._opened:
            cause = f"{self._name} was {'changed' if state else 'removed'} during the audit"
            fix = (
                "run the audit again on a copy that nothing writes to, so that figures and fingerprint are of one file"
            )
            raise error(cause, fix) from None

    def _state(self) -> tuple[int, ...] | None:
        """A program can put back a file's time of modification, but not its time of change."""
        try:
            about = self._path.stat()
        except OSError:
            return None
        return about.st_dev, about.st_ino, about.st_size, about.st_mtime_ns, about.st_ctime_ns


class DataFile(ABC):
    is_text = False  # parsed once into a table; may hold empty rows and totals
    hides_percent_signs = False
    separator: str | None = None
    notes: Notes | None = None  # how a footnote would look
    version: FileVersion | None = None  # of a file on disk, from before its first byte was read
    columns: list[StoredColumn]
    reader: FileReader | str  # or the name under which the engine knows a table

    def __init__(self, path: Path, name: str) -> None:
        self.path = path
        self.name = name  # as the user gave it
        self.remarks: dict[str, str] = {}  # what the report should say about how it was read

    @property
    def size(self) -> int:
        return self.path.stat().st_size

    @abstractmethod
    def locate(self, position: int, values: Collection[str]) -> tuple[str, str] | None:
        """The place of the first cell of a column that holds one of these values, and that value."""

    def lies_within(self, position: int, low: float, high: float) -> bool:
        """Whether a column of numbers is known to stay within a range."""
        return False

    def repair(self) -> bool:
        """Called when the engine cannot read the file: raises the cause, or says whether to try again."""
        return False

    def sha256(self, abandoned: Event) -> str:
        digest = hashlib.sha256()
        with self.path.open("rb") as stream:
            while not abandoned.is_set() and (chunk := stream.read(1 << 22)):
                digest.update(chunk)
        return digest.hexdigest()


def refuse_too_wide(columns: int, name: str) -> None:
    if columns > MAX_COLUMNS:
        cause = f"the data has more than the limit of {MAX_COLUMNS:,} columns"
        raise error(cause, "export only the columns that the audit needs", place=name)


def apparent_duplicates(columns: Sequence[StoredColumn]) -> dict[int, list[int]]:
    """For each column that shares its name and its sample with others, as in a joined export: the positions of all."""
    names = [normal_name(column.header) or column.header for column in columns]
    uses = Counter(names)
    alike: dict[object, list[int]] = defaultdict(list)
    for position, (name, column) in enumerate(zip(names, columns, strict=True)):
        if name and uses[name] > 1:
            alike[name, tuple(map(trimmed, column.sample)), tuple(column.labels)].append(position)
    return {position: duplicates for duplicates in alike.values() if len(duplicates) > 1 for position in duplicates}


def differ(duplicates: Sequence[StoredColumn]) -> Expr:
    """In a code, or in its label."""
    first, *others = (
        [coalesce(trim(text), "") for text in (duplicate.cell.as_text(), duplicate.as_text())]
        for duplicate in duplicates
    )
    return any_of(~ours.equals(theirs) for other in others for ours, theirs in zip(first, other, strict=True))
