"""A treatment's arms, and whether its design lets a difference between them be called an effect."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from auditlang.aggregates.groups import Groups, find_groups
from auditlang.aggregates.restoring import keeping_undecided
from auditlang.aggregates.samples import CellSample, cell_sample, find_summands
from auditlang.aggregates.subsets import Subset
from auditlang.diagnostics import error, shown
from auditlang.expressions import Expr, coalesce
from auditlang.language.model import Facet, Policy, Population, Treatment, Variable
from auditlang.query.asking import Ask, both
from auditlang.results.figures import Check, Estimate
from auditlang.results.keys import Key, Measure, Prefix
from auditlang.stats import least_squares
from auditlang.stats.arrays import Codes, Floats, is_nested, ratio, sum_by
from auditlang.stats.distributions import binomial_p, chi_square_p
from auditlang.stats.moments import Moments
from auditlang.text import wording

MAX_ARMS = 10
BLOCKING_P = 0.001
_FEWEST_EXPECTED = 5
_LOSSES = "missing outcomes"
_MEASURES = {
    "sample ratio": Measure("sample_ratio", "number"),
    "balance": Measure("balance", "number"),
    _LOSSES: Measure("missing_outcomes", "number"),
}


@dataclass(frozen=True)
class Trial:
    treatment: Treatment
    arms: Groups  # the control comes first
    tests: dict[str, tuple[float, float]]  # each test's statistic and p-value
    balance: dict[str, float]  # each covariate's largest standardized difference from the control
    share_lost: float = 0  # for lack of a value

    @property
    def losses_p(self) -> float:
        """That the arms lose rows alike."""
        return self.tests[_LOSSES][1] if _LOSSES in self.tests else 1

    @property
    def test_results(self) -> list[Check]:
        return [
            Check(name, "failed" if p < BLOCKING_P else "held", wording.p_value(p))
            for name, (_, p) in self.tests.items()
        ]

    @property
    def checks(self) -> list[Check]:
        if not self.treatment.is_randomized:
            return [Check("random assignment", "could not run", "the treatment was observed, not assigned at random")]
        if "sample ratio" in self.tests:
            return self.test_results
        return [*self.test_results, Check("sample ratio", "could not run", "no planned share is declared")]

    @property
    def doubt(self) -> str | None:
        """Why no difference may be called an effect, if that is so."""
        if not self.treatment.is_randomized:
            return "the treatment is not declared to have been assigned at random"
        failed = wording.listed(check.name for check in self.checks if check.status == "failed")
        return f"the design fails a check ({failed})" if failed else None

    def arm(self, index: int) -> str:
        """An arm in a sentence."""
        return f"the treatment “{self.arms[index].name}”" if index else "the control"

    def figures(self, analysis: str) -> list[Estimate]:
        methods = {"sample ratio": "chi-square, with the exact binomial p"} if len(self.arms) == 2 else {}
        return [
            Estimate.test(Key(Prefix(analysis) / "design", _MEASURES[name]), methods.get(name, "chi-square"), *test)
            for name, test in self.tests.items()
        ]


def find_arms(treatment: Treatment, population: Population) -> Ask[Groups]:
    found = yield from find_groups(treatment.arms, Subset.kept(population), MAX_ARMS)
    control = found.declared_reference or 0
    if len(found) < 2:
        held = f"only {shown(found[0].label)}" if len(found) else "no value"
        cause = f"among the kept rows, `{treatment.arms.name}` holds {held}, so a treated arm has no rows"
        raise error(cause, "check the treatment's column and the population's `keep` lines", treatment.arms.span)
    return replace(found, members=[found[control], *found.members[:control], *found.members[control + 1 :]])


def examine(treatment: Treatment, population: Population, covariates: Sequence[Variable]) -> Ask[Trial]:
    """Randomization balances people whatever their sampling weights, so the checks ignore those."""
    kept = Subset.kept(replace(population, weight=None))
    subset = kept.within(treatment.arms.known).having(kept.sampling_needs)
    listed = {covariate.values: covariate for covariate in covariates}.values()
    arms, numbers = yield from both(find_arms(treatment, population), find_summands(subset, None, list(listed)))
    # A missing number stands at the mean, and a missing group is a group, so that no row is left out.
    filled = replace(numbers, values=tuple(coalesce(value, 0) for value in numbers.values))
    drawn = yield from cell_sample(subset, filled, treatment.arms.keys, population.clusters)
    if drawn is None:
        return Trial(treatment, arms, {}, {})
    units, arm = _assigned_units(drawn, arms.of_cells(drawn.table))
    sizes = sum_by(arm, units.weight, len(arms))
    tests = {} if treatment.share is None else {"sample ratio": _sample_ratio(sizes, treatment)}
    net = units.absorbing([])
    sums = sum_by(arm, net.mean * net.weight[:, None], len(arms))
    holders = np.minimum(units.weight @ (units.mean != 0), units.weight @ (units.mean != 1))
    # Chance alone puts a rare group's few members in one arm far more often than chi-square allows.
    common = np.flatnonzero(
        holders * sizes.min() / sizes.sum() >= _FEWEST_EXPECTED * (np.arange(net.columns) >= net.varying)
    )
    whitening = least_squares.fit(net.gram, np.diag(units.gram), common.tolist(), 0).whitening
    if rank := whitening.shape[1]:
        statistic = float((sizes.sum() - 1) * np.nansum(ratio(((sums @ whitening) ** 2).sum(axis=1), sizes)))
        tests["balance"] = (statistic, chi_square_p(statistic, rank * (len(arms) - 1)))
    means = ratio(sums, sizes[:, None] * np.sqrt(np.maximum(np.diag(net.gram), 0) / sizes.sum()))
    differences = np.nan_to_num(np.abs(means - means[0]), posinf=0).max(axis=0)
    balance = {
        covariate.label: float(differences[columns].max()) for covariate, columns in drawn.columns.items() if columns
    }
    return Trial(treatment, arms, tests, balance)


def examine_losses(treatment: Treatment, population: Population, usable: Expr) -> Ask[Callable[[Trial], Trial]]:
    """Adds to a trial the test that its arms lose rows alike. If they do not, those who remain are not comparable."""
    declared = Subset.kept(population)
    usable, population = usable & declared.where & (declared.weight > 0).is_true(), keeping_undecided(population)
    kept = Subset.kept(population).within(treatment.arms.known)
    everyone, lost = yield [kept.request([kept.people]), kept.within(~usable).request([kept.people])]
    tests = {}
    if lost.sum(kept.people):
        lack = Variable(_LOSSES, _LOSSES, population.span, facets=(Facet(_LOSSES, _LOSSES, usable, usable),))
        found = yield from examine(replace(treatment, share=None), population, [lack])
        tests = dict(zip([_LOSSES], found.tests.values(), strict=False))
    share = lost.sum(kept.people) / (everyone.sum(kept.people) or 1)
    return lambda trial: replace(trial, tests=trial.tests | tests, share_lost=share)


def covariates_of(policy: Policy) -> Sequence[Variable]:
    """A rule that is unbalanced between the arms has read something that the treatment changed."""
    label, value = f"the rule “{policy.label}”", policy.arm or policy.selection
    return policy.inputs or [
        Variable(policy.name, label, policy.span, facets=(Facet(policy.name, label, value, value),))
    ]


def _assigned_units(drawn: CellSample, arm: Codes) -> tuple[Moments, Codes]:
    """People or, where each cluster lies in one arm, the clusters' means."""
    moments = drawn.sample.moments
    clusters = next((codes for codes in drawn.sample.clusters if is_nested(codes, arm)), None)
    if clusters is None:
        return moments, arm
    means = sum_by(clusters, moments.mean * moments.weight[:, None]) / sum_by(clusters, moments.weight)[:, None]
    first_cells = np.unique(clusters, return_index=True)[1]
    return Moments(np.ones(len(means)), means, np.zeros((len(means), 0))), arm[first_cells]


def _sample_ratio(sizes: Floats, treatment: Treatment) -> tuple[float, float]:
    share, treated = treatment.share or 0, len(sizes) - 1
    if share * treated >= 1:
        cause = (
            f"`{treatment.arms.name}` has {wording.counted(treated, 'treated arm')}, so its `share` leaves nothing for "
            "the control"
        )
        raise error(cause, "give the planned share of each treated arm", treatment.arms.span)
    expected = np.array([1 - share * treated, *[share] * treated]) * sizes.sum()
    statistic = float(((sizes - expected) ** 2 / expected).sum())
    return statistic, binomial_p(sizes[1], sizes.sum(), share) if treated == 1 else chi_square_p(statistic, treated)
