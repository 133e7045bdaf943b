"""What the report says of a ranking of policies."""

from collections.abc import Iterator, Sequence

import numpy as np

from auditlang.analyses.policies import reach
from auditlang.analyses.policies.contenders import Contender
from auditlang.analyses.policies.ranking import AGAINST_BEST, GAIN, HOLDOUT_GAIN, PROJECTED_GAIN, Ranking
from auditlang.analyses.policies.settings import Policies
from auditlang.estimators.rates.measures import SELECTION, SHARE_OF_SELECTED
from auditlang.estimators.rule_learning.learning import SMALLEST_GROUP
from auditlang.estimators.rule_learning.rules import Rule
from auditlang.findings.changes import Changes
from auditlang.findings.outcomes import words_for
from auditlang.findings.rates.assessment import Assessment
from auditlang.findings.rates.criteria import tolerance_words
from auditlang.results.blocks import Answer, Cell, DotChart, Grid, Method, Paragraph, PlaneChart, Section, Series
from auditlang.results.figures import Figure
from auditlang.results.keys import Prefix
from auditlang.stats.trees import Branch, Tree
from auditlang.text import sources
from auditlang.text.catalog import Subject
from auditlang.text.caveats import ABOUT_AREAS, about_a_trial
from auditlang.text.changes import Change, association
from auditlang.text.methods import RATES_METHOD, ROBUSTNESS_METHOD
from auditlang.text.outcomes import OutcomeWords
from auditlang.text.phrases import ranged
from auditlang.text.trials import DESIGN_METHOD
from auditlang.text.wording import Format, brief, capitalized, counted, is_defined, listed, percent

GAINS = Method(
    "Gains from a rule",
    "Among those whom a rule gives an arm, the gain is that arm’s mean less the control’s; it is weighted by their "
    "share, and any cost is then taken off. This is the augmented inverse-probability estimate with the rule’s own "
    "cells as the outcome model, and it assumes that everyone had the same chance of each arm. Standard errors come "
    "from each row’s influence, so differences between rules are paired. Gains are adjusted for the number of rules, "
    "and a lead for the number of pairs (Bonferroni). The best of several estimates is still likely to be too high.",
    [sources.DUDIK_2011],
)
PROJECTION = Method(
    "Projected gains",
    "Both populations are divided into cells by the conditions that the rules are made of, and each cell’s tested "
    "effect is weighted by its share of the deployed population. A cell that the test cannot speak for takes the "
    "effect among all whom the rule gives the same arm. The interval allows only for the noise in the test.",
)
LEARNING = Method(
    "Learned rules",
    "A random half of the rows, or of the clusters, is used for learning and the other half for judging. Numbers are "
    "cut at up to 15 quantiles. Trees of two levels are searched in full, and deeper ones are grown from the best of "
    "those; a leaf holds at least 40 rows and 1% of them, and each split must earn a tenth of a standard error. A "
    "budget or a tolerance is held on all the tested rows, and a tolerance only among groups of 30 or more. The "
    "checks learn the rule again on four other halves, and with half the cuts.",
    [sources.ATHEY_2021],
)
LEARNED_RULES = "What was learned from the test"
_share = Format("share", 1).bare


def section(settings: Policies, doubt: str | None, rankings: Sequence[Ranking]) -> Section:
    audience, rules = settings.audience, listed((f"“{policy.label}”" for policy in settings.policies), 20)
    framing = (
        f"The audit asks what {rules} would each gain in {listed(goal.label for goal in settings.outcome)} per "
        f"{settings.population.unit.one}, against treating nobody."
    )
    if doubt:
        framing += (
            f" These data cannot answer that, because {doubt}: each “gain” is only a difference between the arms."
        )
    if audience.by:
        where = f" {_where_deployed(settings)}" if settings.deploy else ""
        framing += f" It also counts whom each would reach{where}, {listed(f'by {by.label}' for by in audience.by)}."
    limits = list(dict.fromkeys(about_a_trial(ranking.trial.doubt) for ranking in rankings))
    methods = [DESIGN_METHOD, GAINS, *([RATES_METHOD] if audience.by else []), ROBUSTNESS_METHOD]
    if any(by.areas for by in audience.by):
        limits.append(ABOUT_AREAS)
    if settings.deploy:
        limits.append(
            "What the rules will in fact gain where they are deployed. A projection assumes that the tested effects "
            "carry over."
        )
        methods.append(PROJECTION)
    if any(rule.learner for rule in rankings[0].contenders):
        methods.append(LEARNING)
    title = f"Rules for who gets {settings.treatment.arms.label}"
    return Section(settings.name, title, framing=[Paragraph(framing)], does_not_show=limits, methods=methods)


def _where_deployed(settings: Policies) -> str:
    label = settings.audience.population.label
    return f"among {label}" if label else "in the population where the rules would be used"


def learned_rule(settings: Policies, contender: Contender, share_treated: float | None) -> Paragraph:
    rule, learner = contender.rule, contender.learner
    assert rule and learner
    text = (
        f"This rule was learned from half of the test, to improve {words_for(learner.outcome).level}, and is "
        "judged only on the other half."
    )
    if contender.fairer_than is not None:
        text = (
            "This is the best rule of the same kind whose selection rates in the test keep to "
            f"{_constraint(settings, contender)} That concerns the rates themselves; a pass would need their "
            "intervals to do so too."
        )
    if isinstance(rule.tree, Branch):
        text += f" {_in_words(rule)}"
    if rule.tree == 0:
        text += " It treats nobody: no other allowed rule gained enough on the training half."
    if contender.meets_tolerance:
        text += f" Its selection rates in the test already keep to {_constraint(settings, contender)}"
    if learner.budget:
        text += f" It may treat up to {percent(learner.budget)} of those tested."
        if settings.deploy and is_defined(share_treated) and share_treated > learner.budget + 1e-9:
            text += f" Where it is deployed it would exceed that, at {_share(share_treated)}."
    if isinstance(rule.tree, Branch):
        text += " A missing input is taken to be below any cut, and outside any group that the tree splits off."
    return Paragraph(text, rule_title(contender))


def _in_words(rule: Rule) -> str:
    cases: dict[int, list[str]] = {}
    for arm, conditions in _paths(rule, rule.tree):
        cases.setdefault(arm, []).append(f"those for whom {' and '.join(conditions)}")
    given = ("treats" if len(rule.arms) == 2 else f"gives “{rule.arms[arm].name}” to" for arm in cases if arm)
    where = ("; and ".join(found) for arm, found in cases.items() if arm)
    return " ".join(f"It {verb} {conditions}." for verb, conditions in zip(given, where, strict=True))


def _paths(rule: Rule, tree: Tree) -> Iterator[tuple[int, list[str]]]:
    """Each leaf's arm, with the conditions that lead there."""
    if not isinstance(tree, Branch):
        yield tree, []
        return
    binned = rule.binned[tree.feature]
    label, groups = binned.input.label, binned.groups
    if groups is None:
        cut = brief(binned.cuts[tree.levels[0] - 1], 12)
        sides = f"{label} is at least {cut}", f"{label} is under {cut}"
    elif isinstance(holds := groups[tree.levels[0]].key[0], bool):
        yes, no = f"“{label}” applies", f"“{label}” does not apply"
        sides = (yes, no) if holds else (no, yes)
    else:
        names = listed((f"“{groups[level].label}”" for level in tree.levels), len(tree.levels), "or")
        sides = f"{label} is {names}", f"{label} is not {names}"
    for condition, branch in zip(sides, (tree.met, tree.unmet), strict=True):
        yield from ((arm, [condition, *rest]) for arm, rest in _paths(rule, branch))


def rule_title(contender: Contender) -> str:
    return f"The rule {contender.quoted}"


def _constraint(settings: Policies, contender: Contender) -> str:
    tested = [attribute.label for attribute in settings.tested_by]
    unseen = [attribute.label for attribute in settings.audience.by if attribute.label not in tested]
    by = listed(f"by {label}" for label in tested)
    text = f"{tolerance_words(contender.tolerances)}, {by}, among groups of {SMALLEST_GROUP} or more."
    return f"{text} The test does not hold {listed(unseen)}, so nothing keeps those rates even." if unseen else text


def gain(ranking: Ranking, rule: Contender) -> Change:
    label, scope = ranking.outcome.label, ", net of cost," if ranking.cost(rule) else ""
    subject = Subject(f"Gain in {label}", rule.tested.label)
    words = words_for(ranking.outcome)
    words = OutcomeWords(label, better=words.better) if words.is_logarithm else words  # a cost is in its own unit
    return Change(subject, words, f"the rule {rule.quoted}", "nobody treated", scope, is_hypothetical=True)


def gains_answer(ranking: Ranking, changes: Changes, lead: int) -> Answer:
    rules, label, (best, *rest) = ranking.contenders, ranking.outcome.label, ranking.order
    if not changes.judged.is_descriptive:
        question = f"Is every rule’s gain in {label} small enough to ignore?"
    elif ranking.trial.doubt:
        question = f"How does {label} differ between the arms, among those whom each rule would treat?"
    elif rest:
        question = f"Which rule does most for {label}?"
    else:
        question = f"What does the rule {rules[best].quoted} do for {label}?"
    summary = changes.findings[lead].statement
    if rest and is_defined(ranking.on_holdout.estimate[best]):
        first = "It ranks first" if lead == best else f"The rule {rules[best].quoted} ranks first"
        if close := [rules[index].quoted for index in rest if not ranking.trails_the_best(index)]:
            summary += f" {first}, but the data do not separate it from {listed(close, 4, 'or')}."
        else:
            summary += f" {first}, clearly ahead of the others."
    summary += association(ranking.trial.doubt)
    return changes.answer("Gains over treating nobody", question, summary, [lead])


def gains_table(ranking: Ranking, changes: Changes, shares_treated: Sequence[Figure]) -> Grid:
    outcome, rules, settings, columns = ranking.outcome, ranking.contenders, ranking.settings, {"Gain": GAIN}
    notes = [f"Rules are ranked with {outcome.better or 'higher'} as better."]
    for cost in sorted(set(map(ranking.cost, rules)) - {0}):
        charged = [rule.quoted for rule in rules if ranking.cost(rule) == cost]
        whose = "Gains" if len(charged) == len(rules) else f"The gains of {listed(charged, 20)}"
        notes.append(f"{whose} are net of {changes.number(0).declared(cost)} for each one treated.")
    if ranking.has_holdout:
        columns["On the holdout"] = HOLDOUT_GAIN
        notes.append("A learned rule’s gain uses only the holdout, and so do the ranks and the differences.")
    if len(rules) > 1:
        columns["Against the first"] = AGAINST_BEST
    if ranking.deployed:
        columns["Projected"] = PROJECTED_GAIN
        notes.append(
            f"The share treated and the projection are {_where_deployed(settings)}, assuming that the "
            "tested effects carry over."
        )
        if untested := max(share or 0 for _, share in ranking.projections):
            notes.append(f"Up to {_share(untested)} of those are in cells that the test cannot speak for.")
    rows: list[list[str | Cell]] = []
    for rank, index in enumerate(ranking.order):
        cells = (
            "–" if measure is AGAINST_BEST and not rank else Cell(ranking.key(index, measure).id, "stacked")
            for measure in columns.values()
        )
        rows.append([rules[index].tested.label, Cell(shares_treated[index].id), *cells])
    caption = f"Gain in {outcome.label} per {settings.population.unit.one}{_unit(ranking)}, with {_intervals(ranking)}"
    return Grid(caption, ["Rule", "Share treated", *columns], rows, " ".join(notes))


def gains_chart(ranking: Ranking, changes: Changes) -> DotChart:
    names = [ranking.contenders[index].tested.label for index in ranking.order]
    panel = changes.panel("Against treating nobody", ranking.order)
    return DotChart(f"Each rule’s gain in {ranking.outcome.label}", names, [panel], changes.chart_key)


def price_of_fairness(ranking: Ranking, fairer: int, original: int) -> Paragraph:
    found, rules, outcome = ranking.difference(fairer, original), ranking.contenders, ranking.outcome
    estimate, low, high = (float(values[0]) for values in found.intervals(ranking.levels).plain)
    text = f"That cannot be estimated: {found.reasons[0]}."
    if is_defined(estimate):
        number = Format.suited_to(ranking.key(fairer, GAIN).measure.scale, estimate, found.spread[0], outcome.unit)
        where = f"with {rules[fairer].quoted} than with {rules[original].quoted}"
        text = (
            f"On the holdout, {gain(ranking, rules[fairer]).outcome.gap(estimate, low, high, number, where)}. Other "
            "kinds of rule might meet the tolerance at less cost."
        )
    return Paragraph(text, "What meeting the tolerance costs")


def reach_answer(best: Assessment) -> Answer:
    groups, rates, rule = best.tally.groups, best.tally.rates(SELECTION).rate, f"“{best.tally.policy.label}”"
    whom, more = f"nobody whose {groups.attribute.label} is known", ""
    if is_defined(reach.evenness(best)):
        low, high = int(np.nanargmin(rates)), int(np.nanargmax(rates))
        if rates[low] == rates[high]:
            whom = f"{_share(rates[low])} of every group by {groups.attribute.label}"
        else:
            figures = list(best.rate_figures(SELECTION))
            whom = " and ".join(
                f"{ranged(rates[at], figures[at].low, figures[at].high, Format('share', 1))} of {groups.people(at)}"
                for at in (low, high)
            )
            reached, everyone = map(_share, reach.representation(best, low))
            fewest = capitalized(groups.people(low))
            more = f" {fewest} would make up {reached} of those reached, against {everyone} of the population."
    question = f"Whom would the first-ranked rule, {rule}, reach, by {groups.attribute.label}?"
    headline = f"The rule {rule} would reach {whom}."
    return Answer("The first-ranked rule", question, None, None, headline + more, [], headline)


def reach_tables(ranking: Ranking, assessments: Sequence[Assessment]) -> Iterator[Grid]:
    groups, labels = assessments[0].tally.groups, [rule.tally.policy.label for rule in assessments]
    rates: list[list[str | Cell]] = []
    shares: list[list[str | Cell]] = []
    for index, group in enumerate(groups.members):
        rates.append([group.name, *(Cell(rule.key(SELECTION.measure, index).id, "stacked") for rule in assessments)])
        whole = Cell(groups.key_of(Prefix(ranking.settings.name), reach.SHARE_OF_POPULATION, index).id)
        shares.append([group.name, whole, *(Cell(rule.key(SHARE_OF_SELECTED, index).id) for rule in assessments)])
    caption = f"Selection rates by {groups.attribute.label}, with {_intervals(ranking)}"
    yield Grid(caption, ["Group", *labels], rates, "The share of each group that a rule reaches.")
    note = "Each group’s share of those whom a rule reaches, beside its share of everyone whose group is known."
    yield Grid(
        f"Shares of recipients by {groups.attribute.label}",
        ["Group", "Population", *labels],
        shares,
        note,
        is_in_appendix=True,
    )


def trade_off_chart(ranking: Ranking, assessments: Sequence[Assessment]) -> PlaneChart:
    points, labels = reach.trade_offs(ranking, assessments)
    change = f"{'Projected change' if ranking.deployed else 'Change'} in {ranking.outcome.label}{_unit(ranking)}"
    note = f"Lines are {_intervals(ranking)} for the gain. The chart shows the trade-off, and picks no rule."
    if omitted := len(assessments) - len(points):
        note += f" Not shown: {counted(omitted, 'rule')} with no reach or no estimate."
    return PlaneChart(
        f"Gain against evenness of reach, by {assessments[0].tally.groups.attribute.label}",
        "Lowest selection rate over the highest (1 is even)",
        f"{change}; lower is better" if ranking.sign < 0 else change,
        [Series("ranges", points), Series("marked", [point[:2] for point in points], labels)],
        note,
        level=0.0,
    )


def _unit(ranking: Ranking) -> str:
    unit = "points" if ranking.outcome.is_binary else ranking.outcome.unit
    return f" ({unit})" if unit else ""


def _intervals(ranking: Ranking) -> str:
    return f"{percent(ranking.levels.confidence)} intervals"
