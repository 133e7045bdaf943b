"""What an audit finds, in the shapes that the record stores and the report draws."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass
from enum import StrEnum
from typing import Any, Literal, TypeAlias

FORMAT_VERSION = 1
SIGNIFICANT_DIGITS = 10  # sums of floats vary in their last digits from run to run


class Verdict(StrEnum):
    """Gravest first."""

    FAIL = "fail"
    NOT_ESTIMABLE = "not_estimable"
    INCONCLUSIVE = "inconclusive"
    PASS = "pass"

    @property
    def verbs(self) -> tuple[str, str]:
        """What one question does, and what several do."""
        return {
            Verdict.FAIL: ("fails", "fail"),
            Verdict.NOT_ESTIMABLE: ("cannot be estimated", "cannot be estimated"),
            Verdict.INCONCLUSIVE: ("is inconclusive", "are inconclusive"),
            Verdict.PASS: ("passes", "pass"),
        }[self]


def overall(verdicts: Iterable[Verdict]) -> Verdict:
    found = set(verdicts)
    return next((verdict for verdict in Verdict if verdict in found), Verdict.NOT_ESTIMABLE)


Show: TypeAlias = Literal["estimate", "interval", "stacked", "se", "verdict"]
# A share is a fraction of people, and points are a difference of shares. Both are stored as fractions of 1.
Scale: TypeAlias = Literal["count", "share", "points", "ratio", "number"]


@dataclass(frozen=True, kw_only=True)
class Figure:
    """A number with no sampling error of its own, such as a count."""

    id: str
    estimate: float | None
    scale: Scale = "count"
    reason: str | None = None  # why it is undefined

    def __post_init__(self) -> None:
        if (self.estimate is None or not math.isfinite(self.estimate)) and not self.reason:
            raise ValueError(f"{self.id} is undefined, and gives no reason")

    @staticmethod
    def of(identity: str, value: float | None, scale: Scale, if_undefined: str | None) -> "Figure":
        if value is None or not math.isfinite(value):
            return Figure(id=identity, estimate=None, scale=scale, reason=if_undefined)
        return Figure(id=identity, estimate=float(value), scale=scale)


@dataclass(frozen=True, kw_only=True)
class Estimate(Figure):
    """Whatever is undefined or infinite is stored as null. A ratio's `se` is that of its logarithm."""

    se: float | None
    low: float | None
    high: float | None
    method: str
    p: float | None = None
    df: float | None = None
    among: float | None = None  # how many people a rate is taken over

    @staticmethod
    def test(
        identity: str,
        method: str,
        statistic: float | None = None,
        p: float | None = None,
        df: float | None = None,
        reason: str | None = None,
    ) -> "Estimate":
        return Estimate(
            id=identity,
            scale="number",
            estimate=statistic,
            se=None,
            low=None,
            high=None,
            method=method,
            p=p,
            df=df,
            reason=reason,
        )


@dataclass(frozen=True)
class Check:
    name: str
    status: Literal["held", "weakened", "reversed", "failed", "could not run"]
    detail: str


@dataclass(frozen=True)
class Robustness:
    label: Literal["robust", "qualified", "fragile"] | None
    summary: str
    checks: Sequence[Check] = ()


@dataclass(frozen=True)
class Power:
    summary: str
    detectable: float | None = None  # the smallest true value that would be found to fail, on the finding's scale
    data_multiple: float | None = None  # of the present data, that would settle an inconclusive finding


@dataclass(frozen=True, kw_only=True)
class Finding(Estimate):
    """The answer to a declared question. It cannot be built without its five parts."""

    subject: str
    statement: str
    precision: str
    robustness: Robustness
    power: Power
    interpretation: str
    verdict: Verdict | None  # an effect accuses nobody, so it has none unless a tolerance is declared
    adjusted_low: float | None
    adjusted_high: float | None
    comparisons: int
    factor: float = 1  # the sentences quote a slope times this

    def __post_init__(self) -> None:
        super().__post_init__()
        if not all((self.statement, self.precision, self.robustness.summary, self.power.summary, self.interpretation)):
            raise ValueError(f"{self.id} lacks one of its five parts")


@dataclass(frozen=True, kw_only=True)
class Judgment:
    """A verdict over several findings."""

    id: str
    verdict: Verdict


@dataclass(frozen=True, kw_only=True)
class Value:
    """A result that is not one number: a class, a yes or no, a rule, or points on a plane."""

    id: str
    value: str | bool | Sequence[Sequence[float]] | None
    reason: str | None = None  # why it is undefined or incomplete


@dataclass(frozen=True)
class Cell:
    """A stored figure as a table shows it, so that no number stands in the record twice."""

    figure: str
    show: Show = "estimate"
    factor: float = 1  # a slope is shown over a range


@dataclass(frozen=True)
class Paragraph:
    text: str
    heading: str | None = None
    shape: str = "paragraph"


@dataclass(frozen=True)
class Listing:
    """Text in the audit language."""

    text: str
    shape: str = "listing"


@dataclass(frozen=True)
class Grid:
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str | Cell]]
    note: str = ""
    shape: str = "table"


@dataclass(frozen=True)
class Card:
    """A finding with its five parts in full."""

    figure: str
    shape: str = "finding"


@dataclass(frozen=True)
class Panel:
    title: str
    figures: Sequence[str]  # one for each row of the chart
    parity: float | None = None
    band: tuple[float, float] | None = None
    factor: float = 1


@dataclass(frozen=True)
class DotChart:
    caption: str
    rows: Sequence[str]
    panels: Sequence[Panel]
    note: str = ""
    shape: str = "dots"


# A frame is not drawn: it sets the ends of the axes.
Style: TypeAlias = Literal["dots", "line", "ranges", "marked", "crosses", "area", "dashed", "dotted", "labels", "frame"]


@dataclass(frozen=True)
class Series:
    style: Style
    # Each is x and y, then for ranges and crosses the limits of y, then for crosses those of x.
    points: Sequence[Sequence[float]]
    labels: Sequence[str] = ()


@dataclass(frozen=True)
class PlaneChart:
    caption: str
    x_label: str
    y_label: str
    series: Sequence[Series]
    note: str = ""
    level: float | None = None  # a horizontal line
    counts_along_x: bool = False
    shape: str = "plane"


@dataclass(frozen=True)
class HeatMap:
    caption: str
    rows: Sequence[str]
    values: Sequence[Sequence[float]]  # rows by columns, with NaN where there is none
    ticks: Sequence[tuple[float, str]]  # each at a share of the width
    floor: float  # values up to this are not shaded
    lack: str  # what a cell without a value means
    note: str = ""
    shape: str = "heat"


@dataclass(frozen=True)
class Answer:
    """A declared question with its verdict. Page one lists these."""

    heading: str
    question: str
    tolerance: str | None
    verdict: Verdict | None
    summary: str
    findings: Sequence[str]  # ids, with the one that the summary rests on first
    headline: str | None = None  # with no verdict: the answer in one line, for a crowded page one
    shape: str = "answer"


Block: TypeAlias = Paragraph | Listing | Grid | Card | DotChart | PlaneChart | HeatMap | Answer


@dataclass(frozen=True)
class Topic:
    title: str
    blocks: Sequence[Block]
    is_posted: bool = False  # a rule requires it to be published, so its text and tables make up summary.html


@dataclass(frozen=True)
class Method:
    title: str
    text: str
    references: Sequence[str] = ()


@dataclass
class Section:
    """What one analysis or population contributes to the record."""

    name: str
    title: str
    figures: list[Figure | Judgment | Value] = field(default_factory=list)
    framing: list[Block] = field(default_factory=list)  # for "The question and the data"
    topics: list[Topic] = field(default_factory=list)
    shows: list[str] = field(default_factory=list)
    does_not_show: list[str] = field(default_factory=list)
    methods: list[Method] = field(default_factory=list)


def to_plain(value: Any) -> Any:
    """Results as JSON holds them."""
    if is_dataclass(value):
        return {held.name: to_plain(getattr(value, held.name)) for held in fields(value)}
    if isinstance(value, dict):
        return {key: to_plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [to_plain(item) for item in value]
    if isinstance(value, float):
        if not math.isfinite(value):
            return None
        rounded = float(value if value % 1 == 0 else f"{value:.{SIGNIFICANT_DIGITS}g}")
        return int(rounded) if rounded % 1 == 0 and abs(rounded) < 2**53 else rounded
    return str(value) if isinstance(value, str) else value


def gravity(judged: Mapping[str, Any]) -> int:
    """For sorting stored answers and findings, the gravest first."""
    return [*Verdict, None].index(judged["verdict"])


def figures_by_id(record: Mapping[str, Any]) -> dict[str, Any]:
    return {figure["id"]: figure for figure in record["figures"]}


def topics(record: Mapping[str, Any]) -> list[dict[str, Any]]:
    return [topic for section in record["analyses"] for topic in section["topics"]]


def posted_topics(record: Mapping[str, Any]) -> list[dict[str, Any]]:
    return [topic for topic in topics(record) if topic.get("is_posted")]


def answers(record: dict[str, Any]) -> list[dict[str, Any]]:
    """A record's declared questions with their verdicts, the gravest first."""
    found = [block for topic in topics(record) for block in topic["blocks"] if block["shape"] == Answer.shape]
    return sorted(found, key=gravity)


def to_json(record: dict[str, Any]) -> str:
    return json.dumps(record, indent=1, sort_keys=True, ensure_ascii=False, allow_nan=False) + "\n"
