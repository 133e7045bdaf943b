"""What is regressed on what."""

from dataclasses import KW_ONLY, dataclass

from auditlang.aggregates.complete_cases import CompleteCases, complete_cases
from auditlang.aggregates.inferred_groups import InferredGroups
from auditlang.aggregates.subsets import Need, Subset
from auditlang.estimators.regression import measures
from auditlang.expressions import Expr, row_columns
from auditlang.language.amounts import as_logarithm, is_logarithmic
from auditlang.language.model import Attribute, Cluster, Outcome, Population, Variable
from auditlang.language.probabilities import Probability
from auditlang.query.asking import Ask
from auditlang.results.keys import Key, Measure, Prefix
from auditlang.text import wording


@dataclass(frozen=True)
class Model:
    prefix: Prefix
    population: Population
    outcome: Outcome
    attribute: Attribute
    clusters: tuple[Cluster, ...]
    _: KW_ONLY
    controls: tuple[Variable, ...] = ()
    fixed: tuple[Variable, ...] = ()
    parts: tuple[Variable, ...] = ()  # groups that are not held equal, but for each of which a pass must speak
    errors: str | None = None
    is_logistic: bool = False
    is_within: bool = False  # the levels of its first fixed effect
    may_repeat: bool = True  # people may, inside a cluster, with no finer one to show it
    interactions: tuple[Variable, ...] = ()  # the controls that change with the attribute

    @property
    def is_inferred(self) -> bool:
        return isinstance(self.attribute, Probability)

    @property
    def inferred_groups(self) -> InferredGroups | None:
        """If there are several. The attribute then has a column for each but the reference."""
        attribute = self.attribute
        if isinstance(attribute, Probability) and attribute.names:
            return InferredGroups.of(attribute, self.population)
        return None

    @property
    def fraction(self) -> tuple[Expr, ...]:
        """The outcome's numerator and denominator, if it is a ratio of two things that vary."""
        value = self.outcome.value
        return value.args if value.op == "/" and all(map(row_columns, value.args)) and not is_logarithmic(value) else ()

    @property
    def unlogged(self) -> tuple[Expr, ...]:
        """The amount whose logarithm the outcome is, if it is one and groups are compared."""
        logarithm = as_logarithm(self.outcome.value)
        return (logarithm.amount,) if logarithm and self.attribute.facets and not self.is_within else ()

    @property
    def needs(self) -> list[Need]:
        """What a row must have, besides the attribute."""
        held = [(f"no {variable.label}", variable.known) for variable in (*self.controls, *self.fixed)]
        sampling = Subset.kept(self.population).sampling_needs
        return [(f"no {self.outcome.label}", self.outcome.value.is_known()), *held, *sampling]

    @property
    def subset(self) -> Subset:
        return Subset.kept(self.population).within(self.attribute.known).having(self.needs)

    def key(self, measure: Measure) -> Key:
        return Key(self.prefix, measure, attribute=self.attribute.name)

    def cases(self) -> Ask[CompleteCases]:
        kept = Subset.kept(self.population)
        return complete_cases(self.key(measures.ROWS), f"“{self.outcome.label}”", self.attribute, kept, self.needs)

    @property
    def held_equal(self) -> str:
        held = [variable.label for variable in (*self.controls, *self.fixed) if variable not in self.interactions]
        if not held and self.interactions:
            return f"allowing for {wording.listed((control.label for control in self.interactions), 12)}"
        return f"holding {wording.listed(held, 12)} equal" if held else ""
