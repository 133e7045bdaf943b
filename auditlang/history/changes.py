"""Everything that moved between two records."""

from dataclasses import dataclass
from functools import cached_property

from auditlang.history import inputs
from auditlang.history.estimates import Move, caveat, moves
from auditlang.history.questions import Fate, fates, tally
from auditlang.history.renaming import with_later_names
from auditlang.results.layout import Digest, has_fingerprints
from auditlang.results.migration import with_tolerances
from auditlang.text import wording


@dataclass(frozen=True)
class Changes:
    old: Digest
    new: Digest

    @cached_property
    def _renamed(self) -> Digest:
        return with_later_names(with_tolerances(self.old), self.new)

    @cached_property
    def questions(self) -> list[Fate]:
        return fates(self._renamed["questions"], with_tolerances(self.new)["questions"])

    @cached_property
    def figures(self) -> list[Move]:
        return moves(self._renamed, self.new, self.questions)

    @property
    def findings(self) -> list[Move]:
        return [move for move in self.figures if move.is_finding]

    @property
    def levels(self) -> list[str]:
        return list(inputs.level_changes(self.old, self.new))

    @cached_property
    def _declarations(self) -> list[str]:
        return inputs.declaration_changes(self.old["spec"]["lines"], self.new["spec"]["lines"])

    @cached_property
    def spec(self) -> list[str]:
        return inputs.spec_changes(self.old["spec"]["lines"], self.new["spec"]["lines"])

    @property
    def data(self) -> list[str]:
        return list(inputs.data_changes(self.old, self.new))

    @property
    def doubt_about_data(self) -> str:
        is_known = has_fingerprints(self.old["data"], self.new["data"])
        return "" if is_known else "A public version has no fingerprint of the data, so they may have changed."

    @property
    def software(self) -> list[str]:
        change = inputs.version_changes(self.old["versions"], self.new["versions"])
        return [f"{change}."] if change else []

    @property
    def caveat(self) -> str:
        is_needed = any(move.is_sampled for move in self.findings)
        return caveat(self.old, self.new) if is_needed else ""

    @property
    def summary(self) -> str:
        """Clauses that end a sentence."""
        clauses = list(tally(self.questions))
        if not any(fate.verdict_changed for fate in self.questions):
            clauses.insert(0, "no question’s verdict changed")
        if beyond := sum(move.is_beyond_error for move in self.findings):
            findings = (name for name, figure in self.new["figures"].items() if "subject" in figure)
            compared = sum(name in self._renamed["figures"] for name in findings)
            chance = wording.percent(1 - (self.new["audit"]["confidence"] or 0))
            moved = f"{wording.count(beyond)} of {wording.counted(compared, 'estimate')} moved beyond sampling error"
            clauses.append(f"{moved} (chance alone would move about {chance})" if compared > 1 else moved)
        if self.levels:
            clauses.append("the confidence level changed")
        if self._declarations:
            clauses.append("the spec changed")
        return wording.listed(clauses, 10)
