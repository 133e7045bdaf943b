"""A trial's design checks on the page."""

from auditlang.estimators.trials import Trial
from auditlang.language.model import Unit
from auditlang.results.blocks import Topic
from auditlang.text import trials


def design_topic(trial: Trial, unit: Unit) -> Topic:
    return trials.design(
        unit=unit.many,
        arms=[(arm.name, arm.size) for arm in trial.arms.members],
        tests=trial.test_results,
        lacks_share=trial.treatment.is_randomized and trial.treatment.share is None,
        doubt=trial.doubt,
        balance=trial.balance,
    )
