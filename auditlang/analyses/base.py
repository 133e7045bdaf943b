"""What every analysis is: settings, the aggregates that it asks for, and what it concludes from them."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING

from auditlang.aggregates.complete_cases import CompleteCases
from auditlang.analyses.study import Study
from auditlang.findings.clues import Clue
from auditlang.language.model import Attribute, Policy, Population, Question
from auditlang.query.asking import Ask
from auditlang.results.tolerances import Tolerance

if TYPE_CHECKING:  # slow to load, and `check` has no results
    from auditlang.results.blocks import Section


@dataclass
class Conclusion:
    section: "Section"
    cases: list[CompleteCases] = field(default_factory=list)
    clues: list[Clue] = field(default_factory=list)  # to where a gap entered


@dataclass(frozen=True, kw_only=True)
class Analysis(Question, ABC):
    @property
    @abstractmethod
    def splits(self) -> Sequence[tuple[Population, Attribute]]:
        """What it compares by, and where. Each population's tables are split by those."""

    @abstractmethod
    def describe(self) -> list[str]:
        """The plan in words."""

    def selection_tolerances(self, _policy: Policy) -> Sequence[Tolerance]:
        """What it holds a policy's selection rates to, for another analysis that looks for a fairer rule."""
        return ()

    def run(self, study: Study) -> Ask[Conclusion]:
        """Hands over to `conclude` in the `analysis` module beside the settings, which `check` never has to load."""
        return import_module("..analysis", type(self).__module__).conclude(self, study)
