"""What the report says of an experiment."""

from collections.abc import Sequence
from dataclasses import replace

from auditlang.aggregates.groups import Groups
from auditlang.analyses.experiment.breakdown import Breakdown
from auditlang.analyses.experiment.settings import Experiment
from auditlang.estimators.trials import Trial
from auditlang.findings.answers import Asked
from auditlang.findings.changes import Changes
from auditlang.findings.outcomes import words_for
from auditlang.results.blocks import Answer, Cell, DotChart, Grid, Method, Paragraph, Section
from auditlang.results.figures import Verdict
from auditlang.text import sources
from auditlang.text.catalog import Subject
from auditlang.text.caveats import ABOUT_AREAS, about_a_trial
from auditlang.text.changes import Change
from auditlang.text.methods import ROBUSTNESS_METHOD, VERDICT_METHOD
from auditlang.text.outcomes import IN_PERCENT
from auditlang.text.phrases import ranged
from auditlang.text.trials import DESIGN_METHOD
from auditlang.text.wording import capitalized, counted, is_defined, listed, p_value, percent

METHOD = Method(
    "Differences between arms",
    "A difference of means, with Welch’s variance and degrees of freedom. With covariates, each arm’s mean is moved "
    "along that arm’s own slopes to the covariates’ mean over all arms (Lin), and the variance includes the noise in "
    "that mean; an arm with fewer than ten rows for each coefficient is left unadjusted. Weights and clusters enter "
    "through each row’s influence. Intervals are widened where an arm has under five events, or is small and never "
    "varies. Claims about one outcome are adjusted for the number of arms, times the groups for subgroups "
    "(Bonferroni). Whether groups differ is one Wald test. The checks are: no adjustment, winsorizing near the 1st "
    "and 99th percentiles, and missing outcomes filled in at those extremes.",
    [sources.LIN_2013],
)


def section(settings: Experiment, trial: Trial) -> Section:
    arms, outcomes = settings.treatment.arms.label, [words_for(outcome) for outcome in settings.outcome]
    how = "stated to have been assigned at random" if settings.treatment.is_randomized else "not assigned at random"
    framing = (
        f"The audit compares {listed(outcome.level for outcome in outcomes)} between {settings.population.unit.many} "
        f"with and without {_treatment(trial)}, which was {how}."
    )
    if settings.controls:
        framing += f" It adjusts for {listed(control.label for control in settings.controls)}."
    if settings.by:
        framing += f" It also asks whether the result differs {listed(f'by {by.label}' for by in settings.by)}."
    framing += f" {IN_PERCENT}" if any(outcome.is_logarithm for outcome in outcomes) else ""
    labels = listed((outcome.label for outcome in outcomes), 3)
    return Section(
        settings.name,
        f"{capitalized(labels)}, with and without “{arms}”" if trial.doubt else f"The effect of “{arms}” on {labels}",
        framing=[Paragraph(framing)],
        does_not_show=[about_a_trial(trial.doubt), *([ABOUT_AREAS] if any(by.areas for by in settings.by) else [])],
        methods=[DESIGN_METHOD, METHOD, *([] if settings.tolerance is None else [VERDICT_METHOD]), ROBUSTNESS_METHOD],
    )


def _treatment(trial: Trial, arm: int | None = None) -> str:
    """Any of its arms, or one. A label that has its article, such as "the coupon", needs no other words."""
    name = trial.arms.attribute.label if arm is None else trial.arms[arm].name
    return name if name.startswith(("the ", "a ", "an ")) else f"the treatment “{name}”"


def change(breakdown: Breakdown, group: int, arm: int) -> Change:
    words, groups, trial = words_for(breakdown.rows.outcome), breakdown.rows.groups, breakdown.trial
    sides = trial.arms[arm].name + ("" if groups is None else f" in {groups.phrase(group)}")
    scope = "" if groups is None else f" among {groups.people(group)}"
    return Change(Subject(f"Change in {words.label}", sides), words, _treatment(trial, arm), "the control", scope)


def overall_answer(trial: Trial, changes: Changes, leads: Sequence[int]) -> Answer:
    words, treatment = words_for(changes.outcome), _treatment(trial)
    if not changes.judged.is_descriptive:
        what = (
            f"difference in {words.level} with {treatment}"
            if trial.doubt
            else f"effect of {treatment} on {words.level}"
        )
        question = f"Is any {what} small enough to ignore?"
    elif trial.doubt:
        question = words.whether_it_differs(f"with and without {treatment}")
    else:
        question = f"Did {treatment} change {words.level}?"
    summary = " ".join(changes.findings[index].statement for index in leads[:2])
    return changes.answer("All groups together", question, summary, leads)


def arms_table(breakdown: Breakdown, changes: Changes) -> Grid:
    effects: list[str | Cell] = ["control", *(Cell(key.id, "stacked") for key in changes.evidence.keys)]
    rows = [
        ["Control" if arm.key == (False,) else arm.name, Cell(mean.id, "stacked"), effect]
        for arm, mean, effect in zip(breakdown.trial.arms.members, breakdown.means, effects, strict=True)
    ]
    caption = _caption(f"{capitalized(changes.outcome.label)} by arm", changes)
    return Grid(caption, ["Arm", "Mean", "Against the control"], rows)


def arms_chart(trial: Trial, changes: Changes) -> DotChart:
    names, panel = [arm.name for arm in trial.arms.members[1:]], changes.panel("Against the control", changes.findings)
    return DotChart(f"The change in {words_for(changes.outcome).label}", names, [panel], changes.chart_key)


def subgroup_answer(breakdown: Breakdown, groups: Groups, changes: Changes) -> Answer:
    tests, attribute, trial = breakdown.heterogeneity_tests, groups.attribute.label, breakdown.trial
    what = "difference" if trial.doubt else "effect"
    said = []
    for arm, test in zip(breakdown.treated, tests, strict=True):
        if test.p is None:
            claim = f"Whether it varies cannot be tested: {test.reason}."
        elif breakdown.varies(test):
            claim = f"It varies by more than chance explains ({p_value(test.p)})."
        else:
            claim = f"Chance could explain the variation ({p_value(test.p)})."
        of = f"The {what} {'with' if trial.doubt else 'of'} {_treatment(trial, arm)}" if tests[1:] else f"The {what}"
        said.append(f"{of} {_extremes(breakdown, groups, changes, arm)}. {claim}")
    varying = [breakdown.varies(test) for test in tests if test.p is not None]
    clearest = min(range(len(tests)), key=lambda at: 1 if (p := tests[at].p) is None else p)
    summary = " ".join(said if all(varying) else [*said, "That does not show that it is the same for all."])
    about = f"{'in' if trial.doubt else 'on'} {words_for(changes.outcome).level}"
    asked = Asked(f"By {attribute}", f"Does the {what} {about} vary with {attribute}?")
    verdict = None if varying else Verdict.NOT_ESTIMABLE
    answer = asked.answer(verdict, summary, changes.ids(changes.by_interest()), said[clearest])
    return replace(answer, has_lead=False)


def _extremes(breakdown: Breakdown, groups: Groups, changes: Changes, arm: int) -> str:
    """Such as "runs from 1 point (0 to 2) for A to 5 points (3 to 7) for B"."""
    indices = {group: breakdown.comparisons[group, arm] for group in range(len(groups))}
    estimates = {group: changes.evidence.estimate[index] for group, index in indices.items()}
    defined = sorted((group for group in indices if is_defined(estimates[group])), key=estimates.__getitem__)

    def quoted(group: int) -> str:
        found, number = changes.findings[indices[group]], changes.number(indices[group])
        return f"{ranged(estimates[group], found.low, found.high, number)} for {groups.people(group)}"

    if len(defined) < 2:
        return f"is {quoted(defined[0])}" if defined else "is undefined in every group"
    return f"runs from {quoted(defined[0])} to {quoted(defined[-1])}"


def subgroup_table(breakdown: Breakdown, groups: Groups, changes: Changes) -> Grid:
    cells = {pair: Cell(changes.findings[index].id, "stacked") for pair, index in breakdown.comparisons.items()}
    rows: list[list[str | Cell]] = [
        [groups[group].name, *(cells[group, arm] for arm in breakdown.treated)] for group in range(len(groups))
    ]
    clear = [changes.subject(index).sides for index in changes.by_interest() if changes.established[index]]
    established = "no change is established in any group."
    if clear:
        established = (
            f"a change is established for {listed(clear, 12)}. A change that is established in one group and not in "
            "another does not show that the groups differ."
        )
    return Grid(
        _caption(f"The change in {changes.outcome.label} by {groups.attribute.label}", changes),
        ["Group", *(breakdown.trial.arms[arm].name for arm in breakdown.treated)],
        rows,
        f"After adjusting for {counted(len(cells), 'comparison')}, {established}",
        is_in_appendix=True,
    )


def subgroup_chart(breakdown: Breakdown, groups: Groups, changes: Changes, shown: Sequence[int]) -> DotChart:
    panels = [
        changes.panel(breakdown.trial.arms[arm].name, [breakdown.comparisons[group, arm] for group in shown])
        for arm in breakdown.treated
    ]
    omitted = f" The {len(shown)} largest groups are shown." if len(shown) < len(groups) else ""
    caption = f"The change in {changes.outcome.label} by {groups.attribute.label}"
    return DotChart(caption, [groups[group].name for group in shown], panels, changes.chart_key + omitted)


def _caption(title: str, changes: Changes) -> str:
    unit = "changes in points" if changes.outcome.is_binary else changes.judged.tolerance.unit
    return f"{title}{f' ({unit})' if unit else ''}, with {percent(changes.evidence.levels.confidence)} intervals"
