"""Figures, findings and verdicts."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import Literal, TypeAlias

from auditlang.results.keys import Key, Scale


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


DECIDED = (Verdict.PASS, Verdict.FAIL)
CheckStatus: TypeAlias = Literal["held", "weakened", "reversed", "failed", "could not run"]
RobustnessLabel: TypeAlias = Literal["robust", "qualified", "fragile"]


class Objection(StrEnum):
    """Why a comparison is inconclusive, whatever its interval."""

    TOO_FEW_CLUSTERS = auto()
    TOO_FEW_UNITS = auto()  # within which the attribute varies
    GROUP_IN_ONE_CLUSTER = auto()
    PERIOD_TOO_SHORT = auto()
    DIFFERENT_TIMES = auto()  # at which the groups were polled
    NO_NOISE = auto()
    CONSTANT_GAP = auto()
    ORDER = auto()  # within pairs
    ONE_ORDER = auto()
    ONE_VARIANT = auto()  # such as a name, stands for a group
    FEW_VARIANTS = auto()
    UNEVEN_REPLIES = auto()
    DECLARED_ERRORS_TOO_SMALL = auto()
    ESTIMATORS_DISAGREE = auto()
    CURVE_DISAGREES = auto()  # with its average slope
    TOO_LITTLE_INFORMATION = auto()  # in the probabilities of belonging to a group
    UNSOUND_TRIAL = auto()
    MOSTLY_UNMATCHED = auto()
    FAILS_IN_PART = auto()
    TOO_FEW_UNCHANGED = auto()
    UNDEFINED_ROWS = auto()
    SHAPE_OF_CONTROLS = auto()
    LOST_ROWS = auto()  # for want of a weight, a control or a value that a rule reads
    BLANK_OUTCOMES = auto()
    UNKNOWN_GROUP = auto()
    TOO_LITTLE_COMPARED = auto()
    MIX_OF_SEGMENTS = auto()
    FAILS_IN_SUBGROUP = auto()
    SUBGROUP_IN_DOUBT = auto()  # for want of clusters
    BLANK_ATTRIBUTE = auto()  # a group, a segment, or one that a search reads
    EXTREME_VALUES = auto()  # of the outcome or a numeric attribute
    NO_OVERLAP = auto()  # between the groups, in a control
    SHARED_BENCHMARK = auto()  # for segments whose own pools are not known
    UNLIKE_THE_WHOLE = auto()  # is a part or a segment, which may be beyond the tolerance
    NO_ERRORS = auto()  # of one kind, in any group
    COPIED_ROWS = auto()
    UNKNOWN_LABEL = auto()

    def bars(self, verdict: Verdict) -> bool:
        if verdict is Verdict.FAIL:
            return not self.bars_only_a_pass
        return verdict is not Verdict.NOT_ESTIMABLE and self is not self.UNKNOWN_LABEL

    @property
    def is_lack_of_clusters(self) -> bool:
        """No gap of any size could then be established."""
        return self in (
            self.ONE_VARIANT,
            self.TOO_FEW_CLUSTERS,
            self.TOO_FEW_UNITS,
            self.GROUP_IN_ONE_CLUSTER,
            self.PERIOD_TOO_SHORT,
        )

    @property
    def bars_only_a_pass(self) -> bool:
        return self in (
            self.MOSTLY_UNMATCHED,
            self.FAILS_IN_PART,
            self.FAILS_IN_SUBGROUP,
            self.SUBGROUP_IN_DOUBT,
            self.TOO_FEW_UNCHANGED,
            self.UNDEFINED_ROWS,
            self.FEW_VARIANTS,
            self.UNEVEN_REPLIES,
            self.UNKNOWN_GROUP,
            self.TOO_LITTLE_COMPARED,
            self.UNLIKE_THE_WHOLE,
            self.NO_ERRORS,
        )


def overall(verdicts: Iterable[Verdict]) -> Verdict:
    found = set(verdicts)
    return next((verdict for verdict in Verdict if verdict in found), Verdict.NOT_ESTIMABLE)


@dataclass(frozen=True)
class Keyed:
    key: Key = field(metadata={"may_be_absent": True})  # from the records of the first release
    id: str = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "id", self.key.id)


@dataclass(frozen=True, kw_only=True)
class Figure(Keyed):
    """A number with no sampling error of its own, such as a count."""

    estimate: float | None
    scale: Scale = field(init=False)
    reason: str | None = None  # why it is undefined

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "scale", self.key.measure.scale)
        if (self.estimate is None or not math.isfinite(self.estimate)) and not self.reason:
            raise ValueError(f"{self.id} is undefined, and gives no reason")

    @staticmethod
    def of(key: Key, value: float | None, if_undefined: str | None) -> "Figure":
        if value is None or not math.isfinite(value):
            return Figure(key, estimate=None, reason=if_undefined)
        return Figure(key, estimate=float(value))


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
        key: Key,
        method: str,
        statistic: float | None = None,
        p: float | None = None,
        df: float | None = None,
        reason: str | None = None,
    ) -> "Estimate":
        return Estimate(key, estimate=statistic, se=None, low=None, high=None, method=method, p=p, df=df, reason=reason)


@dataclass(frozen=True)
class Check:
    name: str
    status: CheckStatus
    detail: str


@dataclass(frozen=True)
class Robustness:
    label: RobustnessLabel | None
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
    objection: Objection | None = None
    differs: bool | None = None  # whether its interval, adjusted within its own question only, excludes parity
    can_pass: bool = True  # without a tolerance it cannot, and pages name its verdict in other words
    causal: bool | None = None  # of an effect: whether the design lets it be read as one
    adjusted_low: float | None
    adjusted_high: float | None
    comparisons: int
    factor: float = 1  # the sentences quote a slope times this
    estimate_unit: str | None = None  # of a plain number
    is_search: bool = False  # for a fairer rule, so its verdict says whether one was found
    worse_off: str | None = None  # the group that the estimate disfavors, by name

    def __post_init__(self) -> None:
        super().__post_init__()
        if not all((self.statement, self.precision, self.robustness.summary, self.power.summary, self.interpretation)):
            raise ValueError(f"{self.id} lacks one of its five parts")


@dataclass(frozen=True, kw_only=True)
class Judgment(Keyed):
    """A verdict over several findings."""

    verdict: Verdict
    can_pass: bool = True


@dataclass(frozen=True, kw_only=True)
class Value(Keyed):
    """A result that is not one number: a class, a yes or no, a rule, or points on a plane."""

    value: str | bool | Sequence[Sequence[float]] | None
    reason: str | None = None  # why it is undefined or incomplete
