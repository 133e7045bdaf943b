"""What every analysis is: settings, the aggregates that it asks for, and what it concludes from them."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field

from auditlang.analyses.usage import Usage
from auditlang.language.declarations import AuditSettings
from auditlang.language.model import Attribute, Question
from auditlang.query.asking import Ask
from auditlang.results import Section


@dataclass
class Conclusion:
    section: Section
    usage: list[Usage] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Analysis(Question, ABC):
    @property
    @abstractmethod
    def attributes(self) -> Sequence[Attribute]:
        """What it compares by. The population's tables are split by each."""

    @abstractmethod
    def describe(self) -> list[str]:
        """The plan in words."""

    @abstractmethod
    def run(self, audit: AuditSettings) -> Ask[Conclusion]: ...
