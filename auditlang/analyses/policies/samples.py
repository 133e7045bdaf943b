"""The rows behind one outcome's gains: everybody's, and each holdout's."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from auditlang.aggregates.samples import CellSample, Numbers, draw, find_numbers
from auditlang.aggregates.subsets import Need, Subset
from auditlang.analyses.policies.contenders import Contender
from auditlang.analyses.policies.settings import Policies
from auditlang.analyses.study import Study
from auditlang.estimators.rule_learning.gains import value_of
from auditlang.estimators.trials import Trial, examine_losses
from auditlang.expressions import Expr, all_known
from auditlang.language.model import Outcome, Policy
from auditlang.query.asking import Ask, both, together


@dataclass(frozen=True)
class Samples:
    numbers: Numbers
    everyone: CellSample | None
    holdout: CellSample | None  # the same, unless a rule is learned
    other_splits: list[CellSample | None]
    with_losses: Callable[[Trial], Trial]


def needs(settings: Policies, contenders: Sequence[Contender], outcome: Outcome) -> list[Need]:
    """Every rule is judged on the same rows."""
    return [
        *Subset.kept(settings.population).sampling_needs(settings.population.clusters),
        (f"no {outcome.label}", outcome.value.is_known()),
        ("no decision from some rule", all_known(value_of(rule.tested) for rule in contenders)),
    ]


def gather(
    settings: Policies, study: Study, contenders: Sequence[Contender], conditions: Sequence[Expr], outcome: Outcome
) -> Ask[Samples]:
    arms, clusters = settings.treatment.arms, settings.population.clusters
    subset = Subset.kept(settings.population).within(arms.known).having(needs(settings, contenders, outcome))
    usable = all_known([outcome.value, *(value_of(rule.tested) for rule in contenders)])
    numbers, with_losses = yield from both(
        find_numbers(subset, outcome), examine_losses(settings.treatment, settings.population, usable)
    )
    settings.require_unit_tolerance(outcome, numbers.limits)
    tested = [rule.tested for rule in contenders]

    def drawing(rows: Subset, policies: Sequence[Policy], extra: Sequence[Expr] = ()) -> Ask[CellSample | None]:
        values = list(map(value_of, policies))
        return draw(rows.within(all_known(values)), numbers, (*arms.keys, *values, *extra), clusters)

    asks = [drawing(subset, tested, conditions)]
    if any(rule.is_learned for rule in contenders):
        coarser = [rule.coarser for rule in contenders if rule.coarser]
        asks.append(drawing(study.unseen_by(settings.policies, subset), [*tested, *coarser], conditions))
        relearned = zip(*(rule.other_splits for rule in contenders if rule.other_splits), strict=True)
        for split, again in enumerate(relearned, 1):
            asks.append(drawing(study.unseen_by(settings.policies, subset, split), again))
    everyone, *holdouts = yield from together(asks)
    return Samples(numbers, everyone, holdouts[0] if holdouts else everyone, holdouts[1:], with_losses)
