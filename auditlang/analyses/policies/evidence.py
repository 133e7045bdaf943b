"""The rows behind one outcome's gains: everybody's, and each holdout's."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from auditlang.aggregates.samples import CellSample, Numbers, draw, find_numbers
from auditlang.aggregates.subsets import Need, Subset
from auditlang.analyses.policies.contenders import Contender
from auditlang.analyses.study import Study
from auditlang.estimators.rule_learning.gains import value_of
from auditlang.estimators.trials import Trial, examine_losses
from auditlang.expressions import Expr, all_known
from auditlang.language.model import Outcome, Policy
from auditlang.query.asking import Ask, both, together

if TYPE_CHECKING:
    from auditlang.analyses.policies.settings import Policies


@dataclass(frozen=True)
class Evidence:
    numbers: Numbers
    everyone: CellSample | None
    holdout: CellSample | None  # the same, unless a rule is learned
    other_splits: list[CellSample | None]
    with_losses: Callable[[Trial], Trial]


def needs(settings: "Policies", contenders: Sequence[Contender], outcome: Outcome) -> list[Need]:
    """Every rule is judged on the same rows."""
    return [
        *Subset.kept(settings.population).sampling_needs(settings.population.clusters),
        (f"no {outcome.label}", outcome.value.is_known()),
        ("no decision from some rule", all_known(value_of(own.tested) for own in contenders)),
    ]


def gather(
    settings: "Policies", study: Study, contenders: Sequence[Contender], conditions: Sequence[Expr], outcome: Outcome
) -> Ask[Evidence]:
    arms, clusters = settings.treatment.arms, settings.population.clusters
    subset = Subset.kept(settings.population).within(arms.known).having(needs(settings, contenders, outcome))
    usable = all_known([outcome.value, *(value_of(own.tested) for own in contenders)])
    numbers, with_losses = yield from both(
        find_numbers(subset, outcome), examine_losses(settings.treatment, settings.population, usable)
    )
    settings.require_unit_tolerance(outcome, numbers.limits)
    rules = [own.tested for own in contenders]

    def drawing(rows: Subset, policies: Sequence[Policy], extra: Sequence[Expr] = ()) -> Ask[CellSample | None]:
        values = list(map(value_of, policies))
        return draw(rows.within(all_known(values)), numbers, (*arms.keys, *values, *extra), clusters)

    asks = [drawing(subset, rules, conditions)]
    if any(own.is_learned for own in contenders):
        coarser = [own.coarser for own in contenders if own.coarser]
        asks.append(drawing(study.unseen_by(settings.policies, subset), [*rules, *coarser], conditions))
        for split, again in enumerate(
            zip(*(own.other_splits for own in contenders if own.other_splits), strict=True), 1
        ):
            asks.append(drawing(study.unseen_by(settings.policies, subset, split), again))
    everyone, *halves = yield from together(asks)
    return Evidence(numbers, everyone, halves[0] if halves else everyone, halves[1:], with_losses)
