"""What every analysis is: settings, the aggregates that it asks for, and what it concludes from them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar, Self

from auditlang.aggregates.complete_cases import CompleteCases
from auditlang.analyses.study import Study
from auditlang.diagnostics import Diagnostic
from auditlang.expressions import Expr
from auditlang.findings.clues import Clue, JudgedGap, Verdicts
from auditlang.language import variables
from auditlang.language.model import Attribute, Cluster, Policy, Population, Question, Variable
from auditlang.language.outline import Outline
from auditlang.language.settings import setting
from auditlang.query.asking import Ask
from auditlang.results.keys import Key
from auditlang.results.tolerances import Tolerance

if TYPE_CHECKING:  # slow to load, and `check` has no results
    from auditlang.estimators.regression.model import Model
    from auditlang.results.blocks import Answer, Section, Topic


@dataclass(frozen=True, kw_only=True)
class PublicWording:
    """Words of an analysis that its public version may use. Only its statements come from the data."""

    phrases: Sequence[str] = ()  # that may be repeated although they hold numbers, such as a rule's statements
    titles: Mapping[str, str] = field(default_factory=dict)  # of columns by measure, where all of these stand together
    notes: Mapping[str, str] = field(default_factory=dict)  # beneath a table that has the measure
    # By a finding's id. Each quotes nothing but that figure, its interval and the two rates that it compares.
    statements: Mapping[str, str] = field(default_factory=dict)
    leading: Collection[str] = ()  # findings whose measure comes first in an answer, whatever their size
    required: str = "The rule asks for certain figures."  # said of a posted topic, before that some are withheld


@dataclass(frozen=True)
class Columns:
    """More figures for the table across segments. Each segment has them under the same keys."""

    keys: Mapping[str, Key] = field(default_factory=dict)  # by title
    note: str = ""


@dataclass(frozen=True)
class SegmentPages:
    """What a public version may draw on for one segment, if that is large enough to be named."""

    id: str
    name: str
    phrase: str
    answers: Sequence["Answer | None"]  # one for each of the section's
    posted: Sequence["Topic"]


@dataclass(frozen=True)
class Segmentation:
    number: Expr  # of a row's segment
    segments: Sequence[SegmentPages]
    # Each segment's own values of some means, medians or cutoffs. Those that are everyone's are left out.
    statistics: Callable[[Sequence[Expr]], Ask[list[dict[Expr, Expr]]]]


@dataclass
class Conclusion:
    section: "Section"
    cases: list[CompleteCases] = field(default_factory=list)
    clues: list[Clue] = field(default_factory=list)  # to where a gap entered
    public_wording: PublicWording = field(default_factory=PublicWording)
    beside: dict[str, Columns] = field(default_factory=dict)  # by the id of the finding that leads that table
    segmentation: Segmentation | None = None  # only for a public version


@dataclass(frozen=True, kw_only=True)
class Privacy:
    """What a public version must know of an analysis, beyond the types of its settings and its measures."""

    scopes: Sequence[str] = ()  # words in its keys that name no declaration, and stand for no part of the people
    units: Sequence[Cluster] = ()  # whose rows may be one person's, besides clusters and pairs
    is_funnel: bool = False  # its policies may be stages, each among those who passed the last
    ranks_groups: bool = False  # by their selection rates, and heeds `Study.withheld_rates` in doing so
    overrides_reference: bool = False  # its ratios may be against the highest, whatever reference is declared
    is_paired: bool = False  # its groups are of one size by design
    set_against: Sequence[Population] = ()  # others, whose groups' sizes its figures rest on too
    compares_every_group: bool = True  # and not only those that its keys name


@dataclass(frozen=True)
class Demand:
    """What a setting asks of each group's size, by which `check` can say that a group is too small to pass."""

    key: str
    tolerances: Sequence[Tolerance] = ()  # for a rate
    fewest: int = 0  # for anything else
    parts: int = 1  # into which each group is divided, all of which must pass
    both_ratios: bool = False  # of the rate and of its absence


@dataclass(frozen=True, kw_only=True)
class Analysis(Question, ABC):
    """All that the rest of the program knows of an analysis. What has a default here is optional."""

    purpose: ClassVar[str]  # for the reference page and the editor
    population_keys: ClassVar[tuple[str, ...]] = ("population",)  # the settings that name one
    held_equal_keys: ClassVar[tuple[str, ...]] = (
        "controls",
        "fixed",
        "strata",
    )  # settings that list controls
    clusters_by_default: ClassVar[bool] = False
    implies_a_system: ClassVar[bool] = False  # that decides, although the spec declares no policy

    each: tuple[Variable, ...] = setting(
        variables.named_groups, "the segments, such as job families, in each of which it is asked", default=(), most=3
    )

    @property
    def splits(self) -> Sequence[tuple[Population, Attribute]]:
        """What it compares by, and where. Each population's tables are split by those."""
        by = vars(self)["by"]  # an analysis without that setting overrides this
        return [(self.population, attribute) for attribute in (by if isinstance(by, tuple) else [by])]

    @property
    def searched(self) -> Sequence[Attribute]:
        """What it combines into subgroups, none of whose figures is published."""
        return ()

    @property
    def segmented_by(self) -> Attribute | None:
        if not self.each:
            return None
        name, label = " & ".join(part.name for part in self.each), " and ".join(part.label for part in self.each)
        facets = tuple(dict.fromkeys(facet for part in self.each for facet in part.facets))
        return Attribute(name, label, self.each[0].span, facets=facets)

    def holding_equal(self, segment: Variable) -> Self | None:
        """For the test across all segments. Without this it takes them together, and their estimates check it."""
        return None

    def across_segments(self, has_blanks: bool) -> Self | None:
        if (by := self.segmented_by) is None:
            return None
        facets = tuple(facet.with_blanks_as_group for facet in by.facets) if has_blanks else by.facets
        return self.holding_equal(Variable(by.name, by.label, by.span, facets=facets))

    def all_problems(self) -> Iterator[Diagnostic]:
        yield from (faults := list(self.problems()))
        if faults or (segment := self.segmented_by) is None:
            return
        fix = "remove it from `each`"
        alone = [by for _, by in self.splits if by.facets and set(by.keys) <= set(segment.keys)]
        for by in alone:
            cause = f"within one `{segment.name}` there is only one `{by.name}`, so nothing could be compared"
            yield Diagnostic(cause, fix, segment.span)
        if not alone and (held := self.across_segments(has_blanks=False)):
            yield from (Diagnostic(fault.cause, fix, segment.span) for fault in held.problems())

    @abstractmethod
    def describe(self) -> list[str]:
        """The plan in words."""

    def selection_tolerances(self, _policy: Policy) -> Sequence[Tolerance]:
        """What it holds a policy's selection rates to, for another analysis that looks for a fairer rule."""
        return ()

    @property
    def declared_clusters(self) -> Sequence[Cluster]:
        """Those of its `cluster` setting, if it has one."""
        return getattr(self, "cluster", ())

    @property
    def pair_keys(self) -> tuple[Expr, ...]:
        """What the members of a pair share, if it compares within pairs."""
        return ()

    @property
    def has_clusters(self) -> bool:
        """Whether it says itself which rows belong together."""
        return self.clusters_by_default or bool(self.declared_clusters)

    @property
    def regressions(self) -> Sequence["Model"]:
        """Those from whose fit a worklist may be drawn."""
        return ()

    def demands(self) -> Iterable[Demand]:
        return ()

    def advice(self, _outline: Outline) -> Iterable[Diagnostic]:
        """What the spec could add, which `check` tells its author and the report does not."""
        return ()

    def size_checks(self) -> Iterable[Ask[None]]:
        """Each refuses work that is too large, without comparing any outcome."""
        return ()

    def failing(self, verdicts: Verdicts) -> Sequence[Attribute]:
        """The attributes by which it found a gap. The report then asks where that entered."""
        return [attribute for _, attribute in self.splits if verdicts.fails_by(attribute)]

    def clues(self, _verdicts: Verdicts) -> Iterable[Clue]:
        """Those that lie in its verdicts. They follow any that its conclusion has measured."""
        return ()

    def judged_gaps(self, _verdicts: Verdicts) -> Iterable[JudgedGap]:
        return ()

    def delegate(self, kind: str, **settings: Any) -> "Analysis":
        """Another kind of block, as if the spec had it in this one's place, so that neither imports the other."""
        analysis: Analysis = self.kinds[kind](
            name=self.name, population=self.population, declaration=self.declaration, **settings
        )
        return analysis

    @property
    def privacy(self) -> Privacy:
        return Privacy()

    def run(self, study: Study) -> Ask[Conclusion]:
        """Hands over to `conclude` in the `analysis` module beside the settings, which `check` never has to load."""
        return import_module("..analysis", type(self).__module__).conclude(self, study)
