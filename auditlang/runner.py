"""A spec file to its record: open the data, check the spec against it, and carry out the plan."""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from auditlang.aggregates.quantiles import population_statistics
from auditlang.analyses.registry import ANALYSES
from auditlang.companions import read_companions
from auditlang.diagnostics import AuditError, SpecFile, error, suggest
from auditlang.engines.choice import choose_engine
from auditlang.engines.duck import DuckEngine
from auditlang.engines.sources import substituted
from auditlang.expressions import Expr, walk, within_row
from auditlang.language.checker import check
from auditlang.language.inference.posterior import Factors, Tables
from auditlang.language.model import Dependence
from auditlang.language.outline import read_outline
from auditlang.planner import Plan
from auditlang.query.asking import Ask, both, together
from auditlang.query.listing import Listing
from auditlang.query.requests import Request, Rows, Table
from auditlang.query.scanning import scan_statement
from auditlang.query.scans import Scan, scans_for
from auditlang.results.blocks import AreaMaps, Topic
from auditlang.syntax.files import decode_spec, read_spec
from auditlang.syntax.tree import normal_name

T = TypeVar("T")
TEXT_SPEC_NAME = "spec.audit"


class Progress:
    """Told what a run is doing. This one keeps it to itself."""

    def begin(self, activity: str) -> None: ...

    def advance(self, fraction: float) -> None: ...


@contextmanager
def open_audit(
    spec: Path | str,
    data: Mapping[str, object] | None = None,
    progress: Progress | None = None,
    engine: object = None,
    companions: Mapping[str, bytes | None] | None = None,
) -> Iterator["Run"]:
    """`spec` is a file or, as a string, the text itself, whose paths then start from the working folder.

    `data` puts other files, or frames, in place of what the spec names. `engine` is as `choose_engine` takes it,
    and `companions` as `read_companions` does.
    """
    progress = progress or Progress()
    name, raw, folder = (
        (str(spec), read_spec(spec), spec.parent)
        if isinstance(spec, Path)
        else (TEXT_SPEC_NAME, spec.encode(errors="replace"), Path())
    )
    spec_file = decode_spec(name, raw)
    try:
        with choose_engine(engine, progress.advance) as chosen:
            yield Run(spec_file, raw, folder, data or {}, chosen, progress, companions or {})
    except AuditError as problem:
        problem.spec = spec_file
        raise


class Run:
    def __init__(
        self,
        spec: SpecFile,
        spec_bytes: bytes,
        folder: Path,
        data: Mapping[str, object],
        engine: DuckEngine,
        progress: Progress,
        companions: Mapping[str, bytes | None],
    ) -> None:
        self.spec_bytes, self._digest = spec_bytes, hashlib.sha256(spec_bytes).hexdigest()
        self._engine, self._progress = engine, progress
        self._statistics: dict[Rows, dict[Expr, float | None]] = {}
        self._census: dict[Tables, Factors] = {}
        self.scans = 0
        self._outline = outline = read_outline(spec, (analysis.kind for analysis in ANALYSES))
        given = {normal_name(name): supplied for name, supplied in data.items()}
        for name in given.keys() - outline.sources.keys():
            raise error(f"the spec declares no data named `{name}`", suggest(name, outline.sources, "it declares"))
        origins: dict[str, object] = {}
        for name, supplied in given.items():
            if source := outline.sources[name]:
                outline.sources[name], origins[name] = substituted(source, supplied)
        for name, source in outline.sources.items():
            with outline.problems.caught():
                if source:
                    engine.open(source, origins.get(name, folder), outline.words)
        self._companions = read_companions(outline, folder, companions)
        self.plan = self._compile()

    @property
    def data_bytes(self) -> int:
        return sum(file.size for name in self.plan.tables for file in self._engine.tables[name].files)

    def record(self, smallest_cell: int | None = None) -> dict[str, Any]:
        """With `smallest_cell`, its public version."""
        from auditlang.record import build_record

        with self._engine.hashing(self.plan.tables) as digests, ThreadPoolExecutor(1) as background:
            background.submit(import_module, "scipy.special")  # slow to load, and not needed until the first scan ends
            self.load()
            is_public = smallest_cell is not None
            (censuses, conclusions), maps = self.answer(both(self.plan.work(is_public), self.maps(is_public)))
            for section in (conclusion.section for conclusion in conclusions):
                if drawn := [block for name, block in maps if name == section.name]:
                    section.topics.append(Topic("Maps", drawn))
            self._progress.begin("Fingerprinting the data")
            record_of = partial(
                build_record, self.plan, self._digest, self._companions, self._engine.tables, digests(), censuses
            )
            record = record_of(conclusions)
        self._companions.require_cited_figures(self._outline, record)
        if smallest_cell is not None:
            from auditlang.public.version import public_version

            record = self.answer(public_version(record, self.plan, censuses, conclusions, smallest_cell, record_of))
        self._engine.confirm_unchanged(self.plan.tables)
        return record

    def maps(self, is_public: bool = False) -> Ask[list[tuple[str, AreaMaps]]]:
        """A public version has none: an area's shade, set beside the totals, would tell of the few who live there."""
        if is_public or not self._companions.shapes:
            return []
        from auditlang.maps.areas import draw_maps

        return (yield from draw_maps(self.plan.audit, self._companions.shapes))

    def first_statements(self) -> Iterator[tuple[str, str]]:
        """The SQL that can be known before any row is read, each with what it is for."""
        for table in self.plan.tables:
            yield f"Read and check “{table}”", self._engine.loading_sql(table, self.plan.columns)
        for purpose, work in (("Look for duplicate keys", self.plan.check_joins()), ("First pass", self.plan.work())):
            for scan in scans_for(next(work, []), self._engine.dialect.fans_out):
                title = f"{purpose}: one scan of “{scan.rows.table}” for {len(scan.requests)} of the requests"
                yield title, scan_statement(scan, None).sql(True, self._engine.dialect)

    def _compile(self, dependence: Mapping[str, Dependence] | None = None) -> Plan:
        plan = Plan(check(self._outline, self._engine.schemas, ANALYSES, dependence, self._census))
        for table in self._engine.tables.values():
            table.reaching = plan.reaching
        return plan

    def load(self, further: Callable[[Plan], Sequence[Expr]] = lambda _: ()) -> None:
        """A late value can change what a column seems to be, and then the spec is checked against that.

        `further` gives any columns to read besides the plan's.
        """
        while not all(self._load_table(table, further(self.plan)) for table in self.plan.tables):
            self.plan = self._compile()
        self.answer(self.plan.check_joins())
        if census := self.answer(self.plan.read_census_tables()):
            self._census = census
            self.plan = self._compile()
        if any((dependence := self.answer(self.plan.find_dependence())).values()):
            self.plan = self._compile(dependence)
        for table in self.plan.tables:
            self._engine.use_only(table, [*self.plan.columns, *further(self.plan)])

    def _load_table(self, table: str, further: Sequence[Expr]) -> bool:
        self._progress.begin(f"Reading {table}")
        ids = (column for suspects in self.plan.suspects for column in suspects.columns)
        parties = (column for pairing in self.plan.pairings.values() for column in pairing.columns)
        return self._engine.load(table, [*self.plan.columns, *ids, *parties, *further])

    @contextmanager
    def fingerprinting(self) -> Iterator[Callable[[], dict[str, str]]]:
        """Offers the SHA-256 of the spec and of each file, by name, for work that makes no record."""
        with self._engine.hashing(self.plan.tables) as digests:
            yield lambda: {"the spec": self._digest} | {file.name: digest for file, digest in digests().items()}
        self._engine.confirm_unchanged(self.plan.tables)

    def listed(self, listing: Listing) -> Table:
        """Any means and quantiles in it must have been in a request before."""
        self._progress.begin(f"Listing rows of {listing.rows.table}")
        return self._engine.listed(listing, self._statistics[listing.rows.as_read])

    def answer(self, work: Ask[T]) -> T:
        tables: Any = None
        while True:
            try:
                with np.errstate(all="ignore"):  # NaN is how "undefined" travels, and every figure gives its reason
                    requests = work.send(tables)
            except StopIteration as finished:
                result: T = finished.value
                return result
            scans = scans_for(requests, self._engine.dialect.fans_out)
            self._settle_statistics(scans)
            answers: dict[Request, Table] = {}
            for scan in scans:
                self.scans += 1
                self._progress.begin(f"Scan {self.scans}, of {scan.rows.table}")
                answers |= self._engine.scan(scan, self._statistics[scan.rows.as_read])
            tables = [answers[request] for request in requests]

    def _settle_statistics(self, scans: list[Scan]) -> None:
        """Works out the means and quantiles that these scans use. Any that those use in turn come first."""
        wanted: dict[Rows, list[Expr]] = {}
        for scan in scans:
            known = self._statistics.setdefault(scan.rows.as_read, {})
            nodes = walk((value for request in scan.requests for value in request.expressions), within_row)
            wanted.setdefault(scan.rows.as_read, []).extend(
                node for node in nodes if not within_row(node) and node not in known
            )
        if wanted := {rows: nodes for rows, nodes in wanted.items() if nodes}:
            found = self.answer(together(population_statistics(rows, nodes) for rows, nodes in wanted.items()))
            for rows, values in zip(wanted, found, strict=True):
                self._statistics[rows] |= values
