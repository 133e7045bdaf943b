"""One data source: its schema, and its columns loaded as the types that the spec needs."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from itertools import islice
from typing import Any

from auditlang.diagnostics import AuditError, Diagnostic, error, shown, suggest
from auditlang.engines.connection import Fetcher, UnreadableFile
from auditlang.engines.faults import Fault, is_sheet_error, mixed_percent_signs
from auditlang.engines.readers import notation
from auditlang.engines.readers.conversion import Conventions, Storage, trimmed
from auditlang.engines.readers.delimited import DelimitedFile
from auditlang.engines.readers.files import DataFile, apparent_duplicates
from auditlang.engines.readers.notation import doubts_na
from auditlang.engines.staging import FAULT, FAULTY_VALUE, Staging
from auditlang.expressions import ColumnId, Expr, Type, any_of, coalesce
from auditlang.language.model import Column, Sizes
from auditlang.language.outline import Source
from auditlang.lookalikes import WHOLE_NUMBER_CODE
from auditlang.query import loading
from auditlang.query.statements import Statement
from auditlang.syntax.tree import Name, normal_name

SAMPLE_VALUES = 300
MOST_FAULTS_SHOWN = 3
_TEXTS = (Storage.TEXT, Storage.DICTIONARY)
_FEW_VALUES = 50
_TYPED = {Storage.INTEGER: Type.WHOLE, Storage.BOOLEAN: Type.FLAG}


class SourceTable:
    def __init__(self, source: Source, files: Sequence[DataFile], connection: Fetcher) -> None:
        if source.settings.decimal not in (None, ".", ","):
            raise error("this data's `decimal` is not a decimal mark", 'write "." or ","', source.span)
        self.source, self.files, self.connection = source, files, connection
        self.empty_rows = 0
        self.reaching: Mapping[Expr, Expr] = {}  # the rows that a column must fit, where that is not all
        self._parts = [(file, _positions_in(file, files[0], source)) for file in files]
        self._stored = list(files[0].columns)
        for file, positions in self._parts:
            for at, position in enumerate(positions):  # integers in one file may be reals in the next
                if file.columns[position].storage is Storage.REAL:
                    self._stored[at] = replace(self._stored[at], storage=Storage.REAL)
        self._blanks = notation.blanks_of(source.settings.blanks)
        self._codes = {at for name in source.settings.codes for at in self._positions_of(name)}
        self._samples = [self._distinct(column.sample) for column in self._stored]
        self._looks = [self._apparent_type(position) for position in range(len(self._stored))]
        self._reads_whole_rows = self._has_dropped_notes = self._has_checked_quotes = False
        self._duplicates = apparent_duplicates(self._stored)
        self._delimited = [file for file in files if isinstance(file, DelimitedFile)]
        self._unprepared = list(self._delimited)
        self._loaded = ""
        self._failed: set[object] = set()

    @property
    def schema(self) -> list[Column]:
        return [self._column(position) for position in range(len(self._stored))]

    @property
    def remarks(self) -> list[str]:
        """What a reader of the report should know about how the files were read."""
        form = "{name}: {remark}" if len(self.files) > 1 else "{remark}"
        return [form.format(name=file.name, remark=remark) for file in self.files for remark in file.remarks.values()]

    def statement(self, columns: Collection[Expr]) -> Statement:
        return self._plan(columns)[0]

    def load(self, columns: Collection[Expr]) -> bool:
        """Reads and checks every row. False if that taught something new, so the spec must be checked again."""
        statement, faults = self._plan(columns)
        sql, _ = statement.local
        if sql == self._loaded:
            return True
        try:
            made = self.connection.fetch(statement)
            self._refuse_swallowed_rows(made)
            found = self._faulty_values(faults)
        except UnreadableFile as problem:
            repaired = [file.repair() for file in self.files]
            if not any(repaired):
                cause = f"{self.source.path} cannot be read: {problem}"
                raise error(cause, "export it again", self.source.span) from None
            return self.load(columns)
        if any(fault.kind == "note" for fault in found):
            for file in self.files:
                file.repair()
            self._has_dropped_notes = True
            return self.load(columns)
        if unlike := {at for fault in found if fault.kind == "duplicate" for at in self._duplicates[fault.position]}:
            self._duplicates = {at: duplicates for at, duplicates in self._duplicates.items() if at not in unlike}
            return False
        if serious := {fault: values for fault, values in found.items() if fault.kind != "empty"}:
            self._failed.add((sql, *self._looks))
            self._learn_from(serious)
            if (self.statement(columns).sql(), *self._looks) in self._failed:
                raise AuditError(*(self._explain(*item) for item in islice(serious.items(), MOST_FAULTS_SHOWN)))
            return False
        if found and not self._reads_whole_rows:
            # Looking at every cell is slow in a wide file, so that waits until a row is empty in the used ones.
            self._reads_whole_rows = True
            return self.load(columns)
        if found:
            deleted = self.connection.fetch(loading.delete(self.source.name, FAULT.is_known()))
            self.empty_rows = int(deleted["Count"][0])
        self._loaded = sql
        return True

    def _column(self, position: int) -> Column:
        column, looks, sample = self._stored[position], self._looks[position], self._samples[position]
        identity = ColumnId(self.source.name, position, normal_name(column.header), self._is_written_code(position))
        is_text = column.storage in _TEXTS and looks is not Type.FLAG and not (identity.is_code or column.labels)
        digits = [text for text in sample if is_text and text[0].isdigit() and re.fullmatch(WHOLE_NUMBER_CODE, text)]
        return Column(
            identity,
            column.header,
            looks,
            _TYPED.get(column.storage),
            next(filter(None, column.labels or sample), None),
            # A spreadsheet's error is the file's fault, not the spec's, and loading names its cell.
            notation.unfit_types([value for value in sample if not is_sheet_error(value)], looks),
            is_time_of_day=looks is Type.TEXT and notation.are_times_of_day(sample),
            is_code=position in self._codes,
            holds_digits=bool(digits),
            has_leading_zeros=any(map(notation.has_leading_zero, digits)),
            sizes=cache(partial(self._sizes, position)),
            duplicates=frozenset(self._duplicates.get(position, ())),
            doubts_na=doubts_na(self.source, column.header, column.labels or sample),
            few_values=frozenset(sample if len(sample) <= _FEW_VALUES else ()),
        )

    def _positions_of(self, name: Name) -> list[int]:
        headers = [normal_name(column.header) for column in self._stored]
        if name.key not in headers:
            cause = f"there is no column `{name.text}` in `{self.source.name}`"
            raise error(cause, suggest(name.key, headers, "it has"), name.span)
        return [position for position, header in enumerate(headers) if header == name.key]

    def _is_written_code(self, position: int) -> bool:
        return position in self._codes and self._stored[position].storage in _TEXTS

    def _refuse_swallowed_rows(self, made: Mapping[str, Any]) -> None:
        """Looking into every cell is slow, and needless where each line has made a row."""
        lines = {file: count for file in self._delimited if (count := file.unchecked_lines) is not None}
        if lines and not self._has_checked_quotes:
            if len(lines) < len(self.files) or sum(lines.values()) != made["Count"][0]:
                for file in lines:
                    file.refuse_swallowed_rows(self.connection)
            self._has_checked_quotes = True

    def _apparent_type(self, position: int) -> Type:
        if self._is_written_code(position):
            return Type.TEXT
        return notation.apparent_type(self._distinct(self._stored[position].labels) or self._samples[position])

    def _sizes(self, position: int) -> Sizes | None:
        settings = self.source.settings
        mark = "." if self._stored[position].storage in (Storage.INTEGER, Storage.REAL) else settings.decimal
        sizes = notation.sizes(self._samples[position], mark, settings.percent_signs)
        if sizes and not sizes.had_signs and sizes.typical < 1 and any(file.hides_percent_signs for file in self.files):
            return replace(sizes, may_hide_signs=True)
        return sizes

    def _distinct(self, values: Iterable[str]) -> dict[str, None]:
        filled = (value for value in map(trimmed, dict.fromkeys(values)) if value and value.lower() not in self._blanks)
        return dict.fromkeys(islice(filled, SAMPLE_VALUES))

    @cached_property
    def _conventions(self) -> Conventions:
        numbers = (sample for sample, looks in zip(self._samples, self._looks, strict=True) if looks is Type.NUMBER)
        marks = notation.decimal_marks(value for sample in numbers for value in islice(sample, 50))
        settings, usual = self.source.settings, marks[0] if len(marks) == 1 else None
        is_doubtful = self.files[0].separator == ";"
        return Conventions(settings.decimal, usual, is_doubtful, settings.dates, self._blanks, settings.percent_signs)

    def _plan(self, columns: Collection[Expr]) -> tuple[Statement, list[Fault]]:
        while self._unprepared:
            self._unprepared.pop(0).prepare()
        known = (self.source, self._parts, self._stored, self._samples, self._looks, self._conventions)
        staging = Staging(*known, self._reads_whole_rows, not self._has_dropped_notes, self._duplicates)
        return staging.plan(columns, self.reaching)

    def _faulty_values(self, faults: list[Fault]) -> dict[Fault, list[str]]:
        """Some values that show each fault. Those that could settle a doubt come first."""
        if not faults:
            return {}
        doubtful = any_of(FAULTY_VALUE.matches(fault.ambiguity) for fault in faults if fault.ambiguity)
        outputs = {"doubtful": doubtful.is_true(), "which": FAULT, "value": coalesce(FAULTY_VALUE, "")}
        query = loading.select(self.source.name, outputs, FAULT.is_known(), list(outputs), SAMPLE_VALUES, distinct=True)
        result = self.connection.fetch(query)
        found: dict[Fault, list[str]] = {}
        for index, value in zip(result["which"].tolist(), result["value"].tolist(), strict=True):
            found.setdefault(faults[int(index)], []).append(value)
        return found

    def _learn_from(self, found: dict[Fault, list[str]]) -> None:
        for fault, values in found.items():
            if fault.kind == "misfit":
                self._samples[fault.position] |= dict.fromkeys(values)
                self._looks[fault.position] = self._apparent_type(fault.position)

    def _explain(self, fault: Fault, values: list[str]) -> Diagnostic:
        found = (file.locate(at[fault.position], set(values)) for file, at in self._parts)
        place, value = next(filter(None, found), (self.source.path, values[0]))
        if fault.wanted is Type.NUMBER and not self.source.settings.percent_signs and notation.is_number(value):
            numbers = filter(notation.is_number, self._samples[fault.position])
            others = (other for other in numbers if ("%" in other) != ("%" in value) and re.search("[1-9]", other))
            if unlike := next(others, None):
                return mixed_percent_signs(self._stored[fault.position].header, self.source.name, value, unlike, place)
        return fault.explain(self._stored[fault.position].header, self.source.name, value, place)


def _positions_in(file: DataFile, first: DataFile, source: Source) -> list[int]:
    """Where each column of a pattern's first file stands in another of its files."""

    def signature(of: DataFile) -> list[tuple[str, object, bool]]:
        return [(normal_name(column.header), column.cell.type, of.is_text) for column in of.columns]

    wanted, held = signature(first), signature(file)
    if wanted == held:
        return list(range(len(wanted)))
    positions: list[int] = []
    for position, column in enumerate(wanted):
        found = [at for at, other in enumerate(held) if other == column]
        if len(found) > 1 and len(found) == wanted.count(column):  # namesakes are paired by spelling, and then in order
            found = [at for at in found if file.columns[at].header == first.columns[position].header]
            found = [at for at in found if at not in positions][:1]
        if len(found) != 1:
            cause = f"{file.name} does not hold the column {shown(first.columns[position].header)} as {first.name} does"
            raise error(cause, "make the pattern match only files with the same columns and types", source.span)
        positions += found
    return positions
