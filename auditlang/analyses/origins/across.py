"""Clues that lie in the verdicts of any analysis, or between two of them."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import permutations, product

from auditlang.analyses.base import Analysis
from auditlang.analyses.comparison.settings import CrossSection
from auditlang.analyses.criteria.settings import Criteria
from auditlang.analyses.frontier.settings import Frontier
from auditlang.analyses.paired.settings import Paired
from auditlang.expressions import row_columns
from auditlang.findings.clues import Clue, Stage, Weight
from auditlang.language.outline import Outline
from auditlang.results.figures import Verdict
from auditlang.syntax.tree import Name

Verdicts = Mapping[str, Verdict | None]  # by id
_CRITERIA = ("independence", "separation", "sufficiency")


def clues_across(questions: Sequence[Analysis], verdicts: Verdicts, outline: Outline) -> Iterator[Clue]:
    for question in questions:
        if isinstance(question, Criteria):
            yield from _in_criteria(question, verdicts)
            for search in question.searches:
                yield from _in_frontier(search, verdicts)
        elif isinstance(question, Frontier):
            yield from _in_frontier(question, verdicts)
        elif isinstance(question, Paired):
            yield from _in_pairs(question, verdicts)
    yield from _from_score_to_decision(questions, verdicts, outline)


def _in_criteria(question: Criteria, verdicts: Verdicts) -> Iterator[Clue]:
    for _, attribute in question.splits:
        found = {
            (policy, criterion): verdicts.get(f"{question.name}/{policy.name}/{criterion}/{attribute.name}")
            for policy, criterion in product(question.policy, (*_CRITERIA, "calibration"))
        }
        for policy in question.policy:
            fails = any(found[policy, criterion] is Verdict.FAIL for criterion in _CRITERIA)
            if fails and set(row_columns(*attribute.values)) <= set(row_columns(policy.decision)):
                text = f"The rule “{policy.label}” reads {attribute.label} itself."
                yield Clue(attribute.name, Stage.POLICY, Weight.SHOWN, text)
            if found[policy, "calibration"] is Verdict.FAIL:
                text = f"The score of “{policy.label}” fails calibration, so a gap is there before any threshold."
                yield Clue(attribute.name, Stage.TARGET, Weight.SUGGESTED, text)
        for (one, other), criterion in product(permutations(question.policy, 2), _CRITERIA):
            inputs = set(row_columns(one.decision))
            are_alike = bool(inputs) and inputs == set(row_columns(other.decision))
            if are_alike and (found[one, criterion], found[other, criterion]) == (Verdict.FAIL, Verdict.PASS):
                text = f"From the same inputs, “{one.label}” fails {criterion} and “{other.label}” passes."
                yield Clue(attribute.name, Stage.POLICY, Weight.SHOWN, text)


def _in_frontier(question: Frontier, verdicts: Verdicts) -> Iterator[Clue]:
    """Only an alternative that reads nothing new shows that the rule, and not what it is given, makes a difference."""
    inputs = set(row_columns(*(value for own in question.inputs for value in own.values)))
    for policy in question.policies:
        better = f"has closer errors between the groups than “{policy.label}”, and is {question.accuracy_words}"
        if verdicts.get(f"{question.name}/{policy.name}/alternative") is not Verdict.FAIL:
            text = f"No better rule than “{policy.label}” was shown to exist, which does not show that there is none."
            yield Clue(question.by.name, Stage.POLICY, Weight.OPEN, text)
        elif inputs <= set(row_columns(policy.decision)):
            yield Clue(question.by.name, Stage.POLICY, Weight.SHOWN, f"Another rule on the same inputs {better}.")
        else:
            text = f"A rule on the declared inputs {better}. It may owe that to inputs that the policy does not read."
            yield Clue(question.by.name, Stage.POLICY, Weight.SUGGESTED, text)


def _in_pairs(question: Paired, verdicts: Verdicts) -> Iterator[Clue]:
    for attribute in question.by:
        ids = (f"{question.name}/{outcome.name}/verdict/{attribute.name}" for outcome in question.outcome)
        if Verdict.FAIL in map(verdicts.get, ids):
            text = (
                f"There is a gap within pairs matched by {question.pair_label}. If their members are otherwise alike, "
                f"something that the system sees reveals {attribute.label}."
            )
            yield Clue(attribute.name, Stage.DATA, Weight.SUGGESTED, text)


def _from_score_to_decision(questions: Sequence[Analysis], verdicts: Verdicts, outline: Outline) -> Iterator[Clue]:
    """A score whose gap passes, and a decision made from it whose gap fails, in the same population and design."""
    passed, failed = {}, []
    for question in (own for own in questions if isinstance(own, CrossSection | Paired)):
        held = question.pair_keys if isinstance(question, Paired) else (question.controls, question.fixed)
        for outcome, attribute in product(question.outcome, question.by):
            setting = (attribute.name, question.population.name, held)
            verdict = verdicts.get(f"{question.name}/{outcome.name}/verdict/{attribute.name}")
            if verdict is Verdict.PASS:
                passed[outcome.name, setting] = outcome.label
            failed += [(outcome, setting)] * (verdict is Verdict.FAIL)
    for outcome, setting in failed:
        definition = outline.definitions.get(outcome.name)
        score = definition.settings.score if definition and definition.kind == "policy" else None
        if isinstance(score, Name) and (label := passed.get((score.key, setting))):
            text = (
                f"The gap in the score, “{label}”, is within its tolerance. The gap in the decision made from it, "
                f"“{outcome.label}”, is not. So it is the step from score to decision that takes it past a tolerance."
            )
            yield Clue(setting[0], Stage.POLICY, Weight.SHOWN, text)
