"""An experiment to its section of the record."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import TYPE_CHECKING

import numpy as np

from auditlang.aggregates.complete_cases import ROWS, complete_cases
from auditlang.aggregates.groups import Groups, find_groups
from auditlang.aggregates.samples import CellSample, Numbers, draw, find_numbers
from auditlang.aggregates.subsets import Need, Subset, clusters_for
from auditlang.analyses.base import Conclusion
from auditlang.analyses.experiment import pages
from auditlang.analyses.experiment.effects import Effects
from auditlang.estimators.estimates import Estimates
from auditlang.estimators.trials import Trial, examine
from auditlang.findings.changes import Change, Changes
from auditlang.findings.trials import design_topic
from auditlang.language.declarations import AuditSettings
from auditlang.language.model import Attribute, Outcome
from auditlang.query.asking import Ask, ask, both, together
from auditlang.query.requests import Table, total
from auditlang.results.blocks import Method, Paragraph, Section, Topic
from auditlang.results.keys import GROUP_CELLS, Key, Measure, Prefix
from auditlang.stats.arrays import Floats, ratio, sum_by
from auditlang.stats.multiplicity import Levels
from auditlang.text import wording
from auditlang.text.caveats import ABOUT_AREAS, about_a_trial
from auditlang.text.methods import ROBUSTNESS_METHOD, VERDICT_METHOD
from auditlang.text.trials import DESIGN_METHOD

if TYPE_CHECKING:
    from auditlang.analyses.experiment.settings import Experiment

MAX_SUBGROUPS = 50
METHOD = Method(
    "Differences between arms",
    "A difference of means, with Welch’s variance and degrees of freedom. With covariates, each arm’s mean is moved "
    "along that arm’s own slopes to the covariates’ mean over all arms (Lin), and the variance includes the noise in "
    "that mean; an arm with fewer than ten rows for each coefficient is left unadjusted. Weights and clusters enter "
    "through each row’s influence. Intervals are widened where an arm has under five events, or is small and never "
    "varies. Claims about one outcome are adjusted for the number of arms, times the groups for subgroups "
    "(Bonferroni). Whether groups differ is one Wald test. The checks are: no adjustment, winsorizing near the 1st "
    "and 99th percentiles, and missing outcomes filled in at those extremes.",
    [
        "Lin, W. (2013). Agnostic notes on regression adjustments to experimental data. Annals of Applied Statistics "
        "7, 295–318."
    ],
)


@dataclass(frozen=True)
class _Gathered:
    """One outcome's rows, whole or by the groups of one attribute."""

    groups: Groups | None
    numbers: Numbers
    drawn: CellSample | None
    everyone: Table  # with and without the outcome


def conclude(settings: "Experiment", audit: AuditSettings) -> Ask[Conclusion]:
    population, arms, kept = settings.population, settings.treatment.arms, Subset.kept(settings.population)
    subjects = list(product(settings.outcome, (None, *settings.by)))
    cases = (
        complete_cases(
            Key(Prefix(settings.name) / own.name, ROWS, attribute=attribute.name),
            f"“{own.label}”",
            attribute,
            kept,
            _needs(settings, own, attribute),
        )
        for own, attribute in product(settings.outcome, (arms, *settings.by))
    )
    (trial, case_counts), gathered = yield from both(
        both(examine(settings.treatment, population, (*settings.controls, *settings.by)), together(cases)),
        together(_gather(settings, *subject) for subject in subjects),
    )
    section = Section(
        settings.name,
        f"The {'comparison' if trial.doubt else 'test'} of “{arms.label}”, on "
        f"{wording.listed((own.label for own in settings.outcome), 3)}",
    )
    section.framing.append(Paragraph(" ".join(_framing(settings))))
    section.topics.append(design_topic(trial, settings.population.unit))
    section.figures += trial.figures(settings.name)
    for outcome in settings.outcome:
        parts = [
            _part(settings, audit, trial, own, found)
            for (own, _), found in zip(subjects, gathered, strict=True)
            if own is outcome
        ]
        section.figures += [figure for part in parts for figure in part.figures()]
        section.topics.append(
            Topic(wording.capitalized(outcome.label), [block for part in parts for block in part.blocks()])
        )
        whole = parts[0].changes
        section.shows += [
            finding.statement for index, finding in enumerate(whole.findings) if whole.is_established(index)
        ]
    section.does_not_show += [
        about_a_trial(trial.doubt),
        *([ABOUT_AREAS] if any(own.areas for own in settings.by) else []),
    ]
    section.methods += [
        DESIGN_METHOD,
        METHOD,
        *([] if settings.tolerance is None else [VERDICT_METHOD]),
        ROBUSTNESS_METHOD,
    ]
    return Conclusion(section, case_counts)


def _needs(settings: "Experiment", outcome: Outcome, attribute: Attribute) -> list[Need]:
    """The outcome comes last."""
    sampling = Subset.kept(settings.population).sampling_needs(clusters_for(attribute, settings.population.clusters))
    known = [(f"no {own.label}", own.known) for own in (settings.treatment.arms, *settings.controls)]
    return [*known, *sampling, (f"no {outcome.label}", outcome.value.is_known())]


def _gather(settings: "Experiment", outcome: Outcome, attribute: Attribute | None) -> Ask[_Gathered]:
    kept, arms = Subset.kept(settings.population), settings.treatment.arms
    split = attribute or arms
    needs, keys = _needs(settings, outcome, split), (*arms.keys, *split.keys)
    assigned = kept.within(split.known).having(needs[:-1])
    counts = [total(assigned.mass), total(assigned.mass.only_if(outcome.value.is_missing()))]
    (numbers, everyone), groups = yield from both(
        both(
            find_numbers(kept.having(_needs(settings, outcome, arms)), outcome, settings.controls),
            ask(assigned.request(counts, keys)),
        ),
        find_groups(split, kept, MAX_SUBGROUPS),
    )
    settings.require_unit_tolerance(outcome, numbers.limits)
    drawn = yield from draw(
        assigned.having(needs[-1:]), numbers, keys, clusters_for(split, settings.population.clusters)
    )
    return _Gathered(groups if attribute else None, numbers, drawn, everyone)


def _part(settings: "Experiment", audit: AuditSettings, trial: Trial, outcome: Outcome, found: _Gathered) -> pages.Part:
    groups, drawn, prefix = found.groups, found.drawn, Prefix(settings.name) / outcome.name
    effect = Measure("effect", "points" if outcome.is_binary else "number", GROUP_CELLS)
    changes = []
    for group, arm in product(range(1 if groups is None else len(groups)), range(1, len(trial.arms))):
        change = Change(
            Key(prefix, effect, arm=trial.arms[arm].id),
            f"Change in {outcome.label}: {trial.arms[arm].name}",
            trial.arm(arm),
            trial.arm(0),
        )
        if groups is not None:
            change = replace(
                change,
                key=replace(change.key, attribute=groups.attribute.name, group=groups[group].id),
                subject=f"{change.subject} in {groups.phrase(group)}",
                scope=f" in {groups.phrase(group)}",
            )
        changes.append(change)
    levels = Levels(audit.confidence, audit.power, max(len(changes), 1))
    effects, estimates, variations = None, Estimates.undefined(changes, "no row has all the values that it needs"), []
    if drawn is not None:
        members = (
            [drawn.sample.everyone]
            if groups is None
            else list(groups.of_cells(drawn.table) == np.arange(len(groups))[:, None])
        )
        effects = Effects(drawn, found.numbers, trial.arms.of_cells(drawn.table), len(trial.arms), members)
        estimates, variations = effects.estimates, list(effects.variations(levels, _missing_shares(found, trial)))
    clustered, too_few = bool(drawn and drawn.clusters), bool(drawn and drawn.has_too_few_clusters)
    return pages.Part(
        prefix,
        trial,
        groups,
        effects,
        Changes(
            outcome,
            trial,
            changes,
            estimates,
            levels,
            settings.tolerance,
            variations,
            clustered,
            too_few,
            rates=effects.rates() if effects else (),
        ),
    )


def _missing_shares(found: _Gathered, trial: Trial) -> Floats:
    table, arms, groups = found.everyone, len(trial.arms), found.groups
    codes = trial.arms.of_cells(table) + (0 if groups is None else groups.of_cells(table) * arms)
    everyone, missing = (
        sum_by(codes, values, arms * (1 if groups is None else len(groups))) for values in table.measures.values()
    )
    return np.nan_to_num(ratio(missing, everyone)).reshape(-1, arms)


def _framing(settings: "Experiment") -> Iterator[str]:
    outcomes = wording.listed(f"“{outcome.label}”" for outcome in settings.outcome)
    how = "assigned at random" if settings.treatment.is_randomized else "observed, not assigned at random"
    yield (
        f"The audit compares {outcomes} per {settings.population.unit.one} between the arms of "
        f"{settings.treatment.arms.label}, which the spec declares were {how}."
    )
    if settings.controls:
        yield f"It adjusts for {wording.listed(control.label for control in settings.controls)}."
    if settings.by:
        yield (
            "It also asks whether the result differs "
            f"{wording.listed(f'by {attribute.label}' for attribute in settings.by)}."
        )
