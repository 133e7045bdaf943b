"""What the verdicts on a decision say about where its gap entered."""

from collections.abc import Iterator, Sequence
from itertools import permutations, product

from auditlang.expressions import row_columns
from auditlang.findings import clue_words
from auditlang.findings.clues import Clue, Stage, Verdicts, Weight
from auditlang.findings.rates.criteria import CALIBRATION, CRITERIA
from auditlang.language.model import Attribute, Policy
from auditlang.results.figures import Verdict


def clues_by(attribute: Attribute, policies: Sequence[Policy], verdicts: Verdicts) -> Iterator[Clue]:
    def verdict(policy: Policy, criterion: str) -> Verdict | None:
        return verdicts.on((policy.name,), criterion, attribute.name)

    for policy in policies:
        fails = any(verdict(policy, criterion.name) is Verdict.FAIL for criterion in CRITERIA)
        if fails and set(row_columns(*attribute.values)) <= set(row_columns(policy.decision)):
            yield Clue(
                attribute.name, Stage.POLICY, Weight.SHOWN, clue_words.reads_attribute(policy.label, attribute.label)
            )
        if verdict(policy, CALIBRATION.name) is Verdict.FAIL:
            yield Clue(attribute.name, Stage.TARGET, Weight.SUGGESTED, clue_words.gap_before_threshold(policy.label))
    for (one, other), criterion in product(permutations(policies, 2), CRITERIA):
        inputs = set(row_columns(one.decision))
        differ = (verdict(one, criterion.name), verdict(other, criterion.name)) == (Verdict.FAIL, Verdict.PASS)
        if differ and inputs and inputs == set(row_columns(other.decision)):
            yield Clue(
                attribute.name,
                Stage.POLICY,
                Weight.SHOWN,
                clue_words.same_inputs(one.label, other.label, criterion.name),
            )
