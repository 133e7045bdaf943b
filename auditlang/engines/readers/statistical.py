"""Stata, SAS and SPSS files. They are copied to Parquet a part at a time, so memory does not grow with their rows."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace
from functools import partial
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pyreadstat

from auditlang.diagnostics import error
from auditlang.engines.connection import Connection
from auditlang.engines.readers import display_formats, notation
from auditlang.engines.readers.conversion import tidied
from auditlang.engines.readers.files import refuse_too_wide
from auditlang.engines.readers.notation import blanks_in
from auditlang.engines.readers.typed import ParquetFile
from auditlang.expressions import FLAG_WORDS
from auditlang.language.outline import Source
from auditlang.lookalikes import comparable

_CELLS_AT_ONCE = 3_000_000
_XPORT_RECORD = 80
_NO_ANSWER = re.compile(
    r"(?i).*\b(refus|declin|missing|unknown|skip|inap(?!propr)|(don.?t|do not) know|no (answer|response)"
    r"|not (applicable|ascertained|asked|stated|reported|in universe)).*|dk|niu"
)
_TURNED_DOWN = re.compile(r"(?i)\b(refus|declin)\w*\b(?! to\b)")
_SET_ASIDE = re.compile("-.*|9*[7-9]|7+|8+")  # the codes that surveys keep for no answer
_DECISION = re.compile(
    r"(?i)\b(approv|accept|grant|offer|hired|admit|originat|issued|funded|booked|awarded|selected|denied|reject"
    r"|pass(ed)?\b|success|authori[sz]ed|cleared|disbursed|pending|referred|withdrawn|cancel)"
)


class StatisticalFile(ParquetFile):
    def __init__(self, path: Path, name: str, kind: str, source: Source, connection: Connection, scratch: Path) -> None:
        options = {"encoding": source.settings.encoding, "output_format": "dict", "disable_datetime_conversion": True}
        read = partial(getattr(pyreadstat, f"read_{kind}"), str(path), **options)
        copy = scratch / "rows.parquet"
        try:
            about = read(metadataonly=True)[1]
            refuse_too_wide(len(about.column_names), name)
            if _is_cut_short(path, kind, about):
                raise error("the file is cut short", "copy it again", place=name)
            naming_groups = _copy(_parts(read, about), kind, about, source, copy)
        except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, OverflowError) as problem:
            fix = "copy or export it again; if its text is the trouble, give its `encoding`"
            raise error(f"the file cannot be read: {problem}", fix, place=name) from None
        super().__init__(path, name, connection, copy)
        columns = dict(zip(pq.read_schema(copy).names, self.columns, strict=True))
        self.columns = [columns[header] for header in about.column_names]
        for at, header in enumerate(about.column_names):
            if spelled := columns.get(f"{header} labels"):
                labels = spelled.sample if header in naming_groups else ()
                self.columns[at] = replace(columns[header], text=spelled.cell, labels=labels)


def _parts(read: Callable[..., Any], about: Any) -> Iterator[dict[str, list[Any]]]:
    step, start = max(1, _CELLS_AT_ONCE // max(1, len(about.column_names))), 0
    while about.number_rows is None or start < about.number_rows:
        part = read(row_offset=start, row_limit=step)[0]
        yield part
        start += (rows := len(next(iter(part.values()), ())))
        if rows < step:
            break
    if start < (about.number_rows or 0):
        raise ValueError(f"it ends after {start:,} of its {about.number_rows:,} rows")


def _is_cut_short(path: Path, kind: str, about: Any) -> bool:
    """The library takes these for whole files with fewer rows, or with no labels."""
    with path.open("rb") as stream, mmap(stream.fileno(), 0, access=ACCESS_READ) as content:
        if kind == "dta":
            return content[:1] == b"<" and b"</stata_dta>" not in content[-1024:]
        if kind != "xport":
            return False
        header = content.find(b"HEADER RECORD*******OBS")
        size, width = len(content) - header - _XPORT_RECORD, sum(about.variable_storage_width.values()) or 1
        stated = content[header + 48 : header + 63].strip()  # zeros, before version 8
        padding = content[len(content) - size % width :]
        return bool(
            len(content) % _XPORT_RECORD
            or len(padding) >= _XPORT_RECORD
            or padding.strip(b" \0")
            or (stated.isdigit() and int(stated) * width > size)
        )


def _copy(parts: Iterator[dict[str, list[Any]]], kind: str, about: Any, source: Source, copy: Path) -> set[str]:
    """Gives the columns whose labels name their groups."""
    labels: dict[str, dict[Any, str]] = about.variable_value_labels
    held: dict[str, set[Any]] = {name: set() for name in labels}  # of each column's labeled codes
    unlabeled = set()
    pieces: list[Path] = []
    for part in parts:
        columns = {name: pa.array(values, from_pandas=True) for name, values in part.items()}
        for name, array in columns.items():
            if about.readstat_variable_types[name] == "float" and pa.types.is_floating(array.type):
                columns[name] = array = array.cast(pa.float32())
            if name in labels:
                codes = set(array.drop_null().unique().to_pylist())
                held[name] |= codes & labels[name].keys()
                unlabeled |= {name} if codes - labels[name].keys() else set()
        pieces.append(copy.with_name(f"part{len(pieces)}.parquet"))
        pq.write_table(pa.table(columns), pieces[-1], compression="none")
    # A part in which a column is wholly missing does not show that column's type.
    empty = pa.schema([(name, pa.null()) for name in about.column_names])
    schema = pa.unify_schemas([empty, *map(pq.read_schema, pieces)], promote_options="permissive")

    def as_shown(rows: pa.Table) -> pa.Table:
        columns = {}
        for name in schema.names:
            array = rows[name].combine_chunks()
            blanks = blanks_in(source, name, labels.get(name, {}).values())
            is_text = about.readstat_variable_types[name] == "string"
            shown = None if is_text else display_formats.converted(kind, about.original_variable_types[name], array)
            if not labels.get(name) or (shown is not None and not held[name]):
                columns[name] = array if shown is None else shown
            elif shown is None:
                columns[name], columns[f"{name} labels"] = _labeled(array, labels[name], held[name], blanks)
            else:  # a code such as "Refused" among dates
                texts = _labeled(array, labels[name], held[name], blanks)[1]
                is_code = pc.is_in(array, pa.array(held[name], array.type))
                columns[name] = pc.if_else(is_code, texts, shown.cast(pa.string()))
        return pa.table(columns)

    with pq.ParquetWriter(copy, as_shown(schema.empty_table()).schema) as writer:
        for piece in pieces:
            writer.write_table(as_shown(pq.read_table(piece).select(schema.names).cast(schema)))
            piece.unlink()
    return {name for name in labels.keys() - unlabeled if not labels[name].keys() <= {0, 1}}


def _labeled(array: pa.Array, labels: Mapping[Any, str], held: set[Any], blanks: tuple[str, ...]) -> list[pa.Array]:
    """The column as numbers, and as texts."""
    coded = (array.cast(pa.int8()) if pa.types.is_null(array.type) else array).dictionary_encode()
    codes = coded.dictionary.to_pylist()
    readings = _numbers_and_texts({*codes, *held}, labels, blanks)
    return [pa.array([readings[code][side] for code in codes], pa.string()).take(coded.indices) for side in (0, 1)]


def _numbers_and_texts(
    codes: Collection[Any], labels: Mapping[Any, str], blanks: tuple[str, ...]
) -> dict[Any, tuple[str | None, str | None]]:
    """What each code is as a number, and as text. A label such as "Refused", "Yes" or "2019" outranks its code."""
    no_answers = _no_answers(labels)
    answers = [label for code, label in labels.items() if code not in no_answers]
    are_values = all(label.lower() in FLAG_WORDS for label in answers) or all(map(notation.is_number, answers))
    texts = {code: tidied(labels.get(code) or _written(code), blanks) for code in codes if _written(code) not in blanks}
    uses = Counter(comparable(text) for text in texts.values() if text)
    readings: dict[Any, tuple[str | None, str | None]] = dict.fromkeys(codes, (None, None))
    for code, text in texts.items():
        if text is None or are_values or code in no_answers:
            readings[code] = text, text
        else:  # two states may each have a Washington County
            readings[code] = _written(code), text if uses[comparable(text)] == 1 else f"{text} ({_written(code)})"
    return readings


def _written(code: Any) -> str:
    return str(code).removesuffix(".0")


def _no_answers(labels: Mapping[Any, str]) -> set[Any]:
    """Beside "Approved", or as one of a pair of codes, "Declined" is a decision."""
    is_decision = labels.keys() in ({0, 1}, {1, 2}) or any(map(_DECISION.search, labels.values()))
    turned_down = {
        code
        for code, label in labels.items()
        if _TURNED_DOWN.search(label) and not _SET_ASIDE.fullmatch(_written(code))
    }
    no_answers = {code for code, label in labels.items() if _NO_ANSWER.fullmatch(label)}
    return no_answers - turned_down if is_decision else no_answers
