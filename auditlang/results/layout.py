"""The outer parts of `results.json`. Inside them are the types in `figures.py` and `blocks.py`."""

from collections.abc import Sequence
from typing import Any, NotRequired, TypeAlias, TypedDict

from auditlang.results.blocks import Block, Method, Topic
from auditlang.results.figures import Figure, Judgment, Value, Verdict
from auditlang.results.keys import Scale, StoredKey
from auditlang.results.tolerances import Tolerance

SMALLEST_CELL, LEAST_SMALLEST_CELL = 10, 3  # of a public version: by default, and at the least
Stored: TypeAlias = dict[str, Any]  # a record or a part of one, as JSON holds it


class Audit(TypedDict):
    """The settings of the spec's `audit` declaration."""

    title: str
    auditor: str | None
    auditee: str | None
    system: str | None
    date: str | None
    period: Sequence[str]
    access: str | None
    confidence: float  # of every interval, once it allows for the looks
    looks: NotRequired[int]
    power: float
    seed: int
    independence: NotRequired[str | None]
    omit: NotRequired[Sequence[str]]


class Spec(TypedDict):
    """The spec's file name, the SHA-256 of its bytes, and its text."""

    file: str
    sha256: str
    lines: Sequence[str]


class Data(TypedDict):
    """One file of a `data` declaration, or a database table with its count of rows and a checksum of them.

    A public version has only the names, for a checksum would confirm a guess at the data.
    """

    name: str
    file: str
    sha256: NotRequired[str]
    rows: NotRequired[int]


def has_fingerprints(*data: Sequence[Data]) -> bool:
    return all("sha256" in file for files in data for file in files)


def without_fingerprints(data: Sequence[Data]) -> list[Data]:
    return [Data(name=file["name"], file=file["file"]) for file in data]


class Commentary(TypedDict):
    """A section in the auditor's own words: Markdown, in which braces hold the ids of figures."""

    title: str
    place: str  # "front", "back" or an analysis's name
    lines: Sequence[str]
    file: NotRequired[str]
    sha256: NotRequired[str]


class MapFile(TypedDict):
    file: str
    sha256: str


class Choice(TypedDict):
    """A definition, or a setting for which the auditor gives a reason."""

    subject: str
    kind: str
    choice: str
    reason: str | None


class Step(TypedDict):
    title: str
    actions: Sequence[str]
    source: NotRequired[str | None]  # the path, in a step that reads data


class Unit(TypedDict):
    one: str
    many: str


class Pages(TypedDict):
    """What the report says of one analysis."""

    name: str
    title: str
    framing: Sequence[Block]
    topics: Sequence[Topic]
    population: NotRequired[str]  # by name
    main_limit: NotRequired[str]  # the first of `does_not_show` that is about it


class Population(Pages):
    kept: float
    unit: Unit


class Question(TypedDict):
    analysis: str
    question: str
    tolerance: str | None
    tolerances: NotRequired[Sequence[Tolerance]]
    verdict: Verdict | None
    findings: Sequence[str]


class Figured(TypedDict, total=False):
    """The numbers of a figure, without its sentences."""

    key: StoredKey
    subject: str
    scale: Scale
    estimate: float | None
    se: float | None
    low: float | None
    high: float | None
    factor: float
    verdict: Verdict | None
    can_pass: bool
    value: Any
    withheld: bool


class Digest(TypedDict):
    """What a record keeps of the previous one, whose fingerprint is `sha256`."""

    sha256: str
    audit: Audit
    spec: Spec
    data: Sequence[Data]
    versions: dict[str, str]
    populations: dict[str, float | None]
    questions: Sequence[Question]
    figures: dict[str, Figured]


class Since(TypedDict):
    """What the report says of the changes since the previous record."""

    summary: str
    blocks: Sequence[Block]


class Public(TypedDict):
    """Marks a public version, which withholds counts under `smallest_cell`."""

    smallest_cell: int
    note: NotRequired[str]  # which rows count as one person


def smallest_cell(record: Stored) -> int | None:
    """None for a full record."""
    size: int | None = record.get("public", {}).get("smallest_cell")
    return size


class PublicMarks(TypedDict, total=False):
    """What a public version may add to a figure."""

    withheld: bool
    bounds: tuple[float, float]  # that hold a withheld figure
    rounded_to: float


class Record(TypedDict):
    """The record of an audit, from which its report is rendered."""

    format_version: int
    versions: dict[str, str]
    audit: Audit
    spec: Spec
    data: Sequence[Data]
    choices: Sequence[Choice]
    plan: Sequence[Step]
    populations: Sequence[Population]
    analyses: Sequence[Pages]
    shows: Sequence[str]
    does_not_show: Sequence[str]
    methods: Sequence[Method]
    figures: Sequence[Figure | Judgment | Value]
    commentary: NotRequired[Sequence[Commentary]]
    maps: NotRequired[Sequence[MapFile]]
    public: NotRequired[Public]
    previous: NotRequired[Digest]
    earlier: NotRequired[Sequence[Digest]]  # than the previous one, oldest first
    since: NotRequired[Since]
