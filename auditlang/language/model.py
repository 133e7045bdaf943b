"""What a checked audit is made of."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime, time
from typing import Any, ClassVar, Self, TypeAlias

from auditlang.diagnostics import Diagnostic, Span, error
from auditlang.expressions import ColumnId, Expr, Type, all_known, coalesce
from auditlang.language.amounts import as_logarithm
from auditlang.language.settings import setting, text
from auditlang.syntax.tree import Declaration
from auditlang.text.phrases import HARMS, Says

Label: TypeAlias = str | float | bool
BLANK_LABEL = "(blank)"


def label_text(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value + 0.0:.15g}"
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return str(value)


@dataclass(frozen=True)
class Sizes:
    """How large a sample of a column's numbers are, without their signs and leaving out zero."""

    smallest: float
    typical: float
    largest: float
    had_signs: bool  # whether they were written with %
    are_percentages: bool  # and were therefore divided by 100
    may_hide_signs: bool = False  # they are fractions, in a format that does not tell if they are shown with %


@dataclass(frozen=True)
class Column:
    """A column of a data source, and the type that its values suggest where its use leaves that open."""

    id: ColumnId
    header: str
    looks: Type
    stored_as: Type | None = None  # if the file holds it as a type, so that each value has just one spelling
    example: str | None = None  # a value that it holds
    unfit: frozenset[Type] = frozenset()  # types that its values plainly are not
    is_time_of_day: bool = False
    is_code: bool = False  # as the data's `codes` declares
    holds_digits: bool = False  # as text, and so perhaps with leading zeros
    has_leading_zeros: bool = False
    sizes: Callable[[], Sizes | None] = field(default=lambda: None, compare=False)  # slow, and few columns need it
    duplicates: frozenset[int] = frozenset()  # the positions of those that share its name and its values
    doubts_na: bool = False  # it holds codes, among which `NA` could be one or could mean missing
    few_values: frozenset[str] = frozenset()  # those of its sample, unless they are many


@dataclass(frozen=True)
class Facet:
    """One way to split rows into groups. An intersection has several."""

    name: str
    label: str
    key: Expr  # equal within a group
    value: Expr  # what names the group, such as its spelling in the data
    width: float | None = None  # of a bin
    tiles: int | None = None
    groups: tuple[tuple[str, ...], ...] = ()  # the labels of each `group` line, with its name first
    period: str | None = None  # such as "quarter". The key then counts those, in order of time

    @property
    def with_blanks_as_group(self) -> "Facet":
        text = self.key.unfolded()
        key = coalesce(text.as_text(), BLANK_LABEL)
        value = coalesce(self.value.as_text(), BLANK_LABEL)
        return Facet(self.name, self.label, key if text is self.key else key.folded(), value)


@dataclass(frozen=True)
class Variable:
    """A number, or else a split into groups."""

    name: str
    label: str
    span: Span
    number: Expr | None = None
    facets: tuple[Facet, ...] = ()

    @property
    def keys(self) -> tuple[Expr, ...]:
        return tuple(facet.key for facet in self.facets)

    @property
    def values(self) -> tuple[Expr, ...]:
        return self.keys if self.number is None else (self.number,)

    @property
    def known(self) -> Expr:
        return all_known(self.values)


@dataclass(frozen=True)
class Curve(Variable):
    """A control of one or two numbers, in which the outcome may take any shape."""

    inputs: tuple[Expr, ...] = ()
    knots: tuple[tuple[float, ...], ...] = ()  # of each, once the rows have been seen

    @property
    def values(self) -> tuple[Expr, ...]:
        return self.inputs


@dataclass(frozen=True)
class Cluster:
    """Rows that share these keys are not independent of each other."""

    label: str
    keys: tuple[Expr, ...]
    is_implied: bool = False  # by the data, and not by the spec
    is_personal: bool = False  # its keys are names or the like, which must not leave the engine
    is_place: bool = False  # as a tract is, whose rows are still different people


@dataclass(frozen=True)
class Dependence:
    """What a look at a population's rows shows of how they belong together."""

    repeating_id: Cluster | None = None
    join_keys: Mapping[tuple[Expr, ...], tuple[Cluster, ...]] = field(default_factory=dict)  # by an attribute's values
    blank_keys: frozenset[tuple[Expr, ...]] = frozenset()  # of the clusters that some rows lack
    across_pairs: Mapping[tuple[str, str], tuple[Cluster, ...]] = field(default_factory=dict)  # by block and attribute

    def __bool__(self) -> bool:
        return bool(self.repeating_id or self.join_keys or self.blank_keys or self.across_pairs)


@dataclass(frozen=True)
class Reference:
    labels: tuple[Label, ...]  # one for each facet, or one for them all
    span: Span | None  # None where it was put together from an intersection's parts, and need not occur


@dataclass(frozen=True)
class AreaMap:
    file: str
    span: Span
    keys: tuple[Expr, ...]  # that name a row's area
    key_names: tuple[str, ...]  # of the same keys in the joined table
    properties: tuple[str, ...]  # that hold the keys in the file, if the spec says


@dataclass(frozen=True)
class Attribute(Variable):
    reference: Reference | None = None
    unit: str | None = None
    areas: tuple[Cluster, ...] = ()  # set where the attribute describes a place
    mediators: tuple[Variable, ...] = ()
    joined_by: tuple[Cluster, ...] = ()  # keys whose rows all share it: a join's, or an id that a `cluster` misses
    map: AreaMap | None = None  # only as it is declared: no analysis sees it


@dataclass(frozen=True)
class Outcome:
    name: str
    label: str
    span: Span
    value: Expr
    unit: str | None = None
    better: str | None = None
    is_in_points: bool = False  # then a tolerance of 2% has been made 2
    declared_says: Says | None = None

    @property
    def says(self) -> Says:
        """Of a yes or no."""
        return self.declared_says or Says.of_outcome(self.label)

    @property
    def is_binary(self) -> bool:
        return self.value.type is Type.FLAG


@dataclass(frozen=True)
class Policy:
    name: str
    label: str
    decision: Expr  # whether a row is selected
    is_harm: bool
    span: Span
    arm: Expr | None = None  # the name of the arm that a row gets, if the policy's value is that
    cost: float | None = None
    inputs: tuple[Attribute, ...] = ()  # of a learned policy, whose decision is UNLEARNED until the audit runs
    score: Expr | None = None
    attributions: tuple[Variable, ...] = ()  # each input's part in a row's score
    budget: float | None = None  # if it selects the top of its score
    share: Expr | None = None  # with a budget: how much of a row is selected. `decision` is refused if a tie is split
    is_score_alone: bool = False  # then `decision` is "above the median", which only a `standard` may use
    declared_says: Says | None = None
    harm: str | None = None  # one of `HARMS`, whose high "selection rate" would read as good news

    @property
    def rate_name(self) -> str:
        return f"{HARMS[self.harm]} rate" if self.harm else "selection rate"

    @property
    def says(self) -> Says:
        if self.is_score_alone:
            return Says(*(f"{verb} above the median for “{self.label}”" for verb in ("scored", "did not score")))
        return self.declared_says or Says.of_decision(self.label, self.is_harm)

    @property
    def selection(self) -> Expr:
        """What to count by: the decision or, where rows may be selected in part, a number from 0 to 1."""
        return self.share or self.decision


UNLEARNED = Expr("unlearned", Type.FLAG)


@dataclass(frozen=True)
class Treatment:
    arms: Attribute  # with the control as its reference
    is_randomized: bool
    share: float | None


@dataclass(frozen=True)
class Join:
    table: str
    left: tuple[Expr, ...]
    right: tuple[Expr, ...]
    text: str
    span: Span


@dataclass(frozen=True)
class Quoted:
    """An expression with the words in which the spec gives it."""

    value: Expr
    text: str
    span: Span
    reason: str | None = None


@dataclass(frozen=True)
class ExpectedText:
    """A text that the spec compares with, which the data must therefore hold somewhere."""

    holder: Quoted
    text: str
    span: Span


@dataclass(frozen=True)
class Unit:
    one: str
    many: str


@dataclass(frozen=True)
class Population:
    name: str
    span: Span
    table: str
    joins: tuple[Join, ...]
    keeps: tuple[Quoted, ...]
    count: Quoted | None
    weight: Quoted | None
    clusters: tuple[Cluster, ...]
    unit: Unit
    label: str | None = None
    is_complete: bool = False  # it holds all the cases, so there are no more to ask for
    segment: int | None = None  # by its number, while an analysis with `each` is run on one


@dataclass(frozen=True)
class Learner:
    """How a policy is to be learned."""

    policy: Policy
    population: Population
    outcome: Outcome
    treatment: Treatment
    depth: int
    budget: float | None


@dataclass(frozen=True, kw_only=True)
class Question:
    """The settings of an analysis. Its fields declared with `setting` are the keys of its block."""

    kind: ClassVar[str]
    design: ClassVar[str | None] = None

    name: str
    population: Population
    declaration: Declaration
    kinds: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)  # each registered class
    label: str | None = setting(text, "its title in the report", default=None)

    @classmethod
    def build(cls, scope: Any, **values: Any) -> Self:
        """For an analysis in which the reading of one setting depends on another."""
        return cls(**values)

    def problems(self) -> Iterator[Diagnostic]:
        """Faults that lie between settings, each of which is sound alone."""
        yield from ()

    def all_problems(self) -> Iterator[Diagnostic]:
        """With those of the settings that every analysis has."""
        return self.problems()

    @property
    def questions_without_tolerance(self) -> int:
        """How many ask only whether any gap exists. All of those in an audit share one error rate."""
        return 0

    def repeats(self, *keys: str) -> Iterator[Diagnostic]:
        """Entries of these lists whose results would have the same ids."""
        for key in keys:
            counts = Counter(entry.name for entry in getattr(self, key))
            for name in (name for name, count in counts.items() if count > 1):
                fix = "remove one or, if they differ, give each a name of its own with `let`"
                yield Diagnostic(f"`{key}` lists `{name}` more than once", fix, self.span_of(key))

    def require_unit_tolerance(self, outcome: Outcome, usual_range: tuple[float, float] | None) -> None:
        """`tolerance: 5%` is 0.05 of the outcome's unit, which for a salary is surely not what was meant."""
        line = self.declaration.setting("tolerance")
        if outcome.is_in_points or not (line and getattr(line.values[0], "percent", False)):
            return
        logarithm = as_logarithm(outcome.value)
        if logarithm and logarithm.factor != 1:
            cause = f"`{outcome.name}` is not a natural logarithm, so a gap of 0.01 in it is not 1% of the amount"
            raise error(cause, "write the tolerance without `%`, or compare the plain `log`", line.span)
        if not logarithm and usual_range and usual_range[1] - usual_range[0] > 5:
            cause = f"a tolerance is in the outcome's own unit, and `{outcome.name}` is not a share from 0 to 1"
            fix = "write the amount without `%`; for a relative gap, compare the outcome's `log`"
            raise error(cause, fix, line.span)

    def oversized_tolerance(self, outcomes: Iterable[Outcome], tolerance: float | None) -> Iterator[Diagnostic]:
        for outcome in outcomes:
            if outcome.is_binary and (tolerance or 0) >= 1:
                cause = f"`{outcome.name}` is a yes or no, so no gap in it can exceed this tolerance"
                yield Diagnostic(cause, "for 5 points, write `5%`", self.span_of("tolerance"))

    def span_of(self, key: str) -> Span:
        setting = self.declaration.setting(key)
        return setting.span if setting and setting.values else self.declaration.span
