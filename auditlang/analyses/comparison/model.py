"""What is regressed on what."""

from dataclasses import dataclass

from auditlang import wording
from auditlang.analyses.frames import Frame, Need
from auditlang.analyses.usage import Usage, find_usage
from auditlang.expressions import Expr, row_columns
from auditlang.language.model import Attribute, Cluster, Outcome, Population, Variable
from auditlang.language.variables import Probability
from auditlang.query.asking import Ask


@dataclass(frozen=True)
class Model:
    prefix: str
    population: Population
    outcome: Outcome
    attribute: Attribute
    controls: tuple[Variable, ...]
    fixed: tuple[Variable, ...]
    clusters: tuple[Cluster, ...]
    errors: str | None
    is_logistic: bool
    tolerance: float | None
    is_within: bool = False  # the levels of its first fixed effect

    @property
    def is_inferred(self) -> bool:
        return isinstance(self.attribute, Probability)

    @property
    def fraction(self) -> tuple[Expr, ...]:
        """The outcome's numerator and denominator, if it is a ratio of two things that vary."""
        value = self.outcome.value
        return value.args if value.op == "/" and all(map(row_columns, value.args)) else ()

    @property
    def needs(self) -> list[Need]:
        """What a row must have, besides the attribute."""
        held = [(f"no {variable.label}", variable.known) for variable in (*self.controls, *self.fixed)]
        sampling = Frame.kept(self.population).sampling_needs(self.clusters)
        return [(f"no {self.outcome.label}", self.outcome.value.is_known()), *held, *sampling]

    @property
    def frame(self) -> Frame:
        return Frame.kept(self.population).within(self.attribute.known).having(self.needs)

    def usage(self) -> Ask[Usage]:
        identity, title = f"{self.prefix}/rows/{self.attribute.name}", f"“{self.outcome.label}”"
        return find_usage(identity, title, self.attribute, Frame.kept(self.population), self.needs)

    @property
    def held_equal(self) -> str:
        held = wording.listed((variable.label for variable in (*self.controls, *self.fixed)), 12)
        return f"holding {held} equal" if held else ""
