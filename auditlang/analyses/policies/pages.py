"""A ranking of policies as the report lays it out."""

from collections.abc import Iterator, Mapping

from auditlang.analyses.policies.contenders import Contender
from auditlang.analyses.policies.ranking import Ranking
from auditlang.analyses.policies.reach import reach_key
from auditlang.estimators.rule_learning.gains import Deployed
from auditlang.estimators.rule_learning.learning import SMALLEST_GROUP
from auditlang.findings.answers import chart_key
from auditlang.findings.rates.criteria import tolerance_words
from auditlang.results.blocks import Block, Card, Cell, DotChart, Grid, Listing, Paragraph
from auditlang.stats.trees import Branch
from auditlang.text import wording
from auditlang.text.wording import Format, is_defined, percent


def learned_rules(ranking: Ranking, counts: Mapping[str, Deployed]) -> Iterator[Block]:
    for own in ranking.contenders:
        if own.rule is None or own.learner is None:
            continue
        budget, reached = own.learner.budget, counts[own.tested.name].share_treated
        text = (
            f"This rule was learned from half of the test, to improve “{own.learner.outcome.label}”, and is judged "
            "only on the other half."
        )
        if own.fairer_than is not None:
            text = (
                "This is the best rule of the same kind whose selection rates in the test keep to "
                f"{_constraint(ranking, own)} That concerns the rates themselves; a pass would need their intervals to "
                "do so too."
            )
        if own.rule.tree == 0:
            text += " It treats nobody: no other allowed rule gained enough on the training half."
        if own.meets_tolerance:
            text += f" Its selection rates in the test already keep to {_constraint(ranking, own)}"
        if budget:
            text += f" It may treat up to {percent(budget)} of those tested."
            text += (
                f" Where it is deployed it would exceed that, at {Format('share', 1).bare(reached)}."
                if ranking.deployed and reached > budget + 1e-9
                else ""
            )
        if isinstance(own.rule.tree, Branch):
            text += " A missing input is taken to be below any cut, and outside any group that the tree splits off."
        yield Paragraph(text, f"The rule “{own.tested.label}”")
        yield Listing(own.rule.text)


def _constraint(ranking: Ranking, contender: Contender) -> str:
    tested = [attribute.label for attribute in ranking.settings.tested_by]
    text = (
        f"{tolerance_words(contender.tolerances)}, {wording.listed(f'by {label}' for label in tested)}, among groups "
        f"of {SMALLEST_GROUP} or more."
    )
    unseen = [attribute.label for attribute in ranking.settings.audience.by if attribute.label not in tested]
    return text + f" The test does not hold {wording.listed(unseen)}, so nothing keeps those rates even." * bool(unseen)


def gains(ranking: Ranking) -> Iterator[Block]:
    changes, contenders, label, order = ranking.changes, ranking.contenders, ranking.outcome.label, ranking.order
    question = (
        f"Which rule does most for “{label}”?"
        if len(contenders) > 1
        else f"What does the rule “{contenders[0].tested.label}” do for “{label}”?"
    )
    if ranking.trial.doubt:
        question = f"How does “{label}” differ between the arms, among those whom each rule would treat?"
    if changes.tolerance is not None:
        question = f"Is every rule’s gain in “{label}” small enough to ignore?"
    leads = changes.by_interest()[:1] if changes.tolerance is not None else order[:1]
    caveat = f" This is an association, not an effect, because {ranking.trial.doubt}." * bool(ranking.trial.doubt)
    yield changes.answer(
        "Gains over treating nobody",
        question,
        " ".join([changes.findings[leads[0]].statement, *_lead(ranking)]) + caveat,
        leads,
        next(_lead(ranking, brief=True), changes.headline(leads[0])) + caveat,
    )
    in_full = dict.fromkeys([*leads, *(index for index in order if contenders[index].other_splits)])
    yield from (Card(changes.changes[index].id) for index in in_full)
    yield _table(ranking)
    names = [contenders[index].tested.label for index in order]
    note = chart_key(ranking.levels.confidence, changes.band.can_pass)
    yield DotChart(f"Each rule’s gain in {label}", names, [changes.panel("Against treating nobody", order)], note)
    yield from _prices_of_fairness(ranking)


def _lead(ranking: Ranking, brief: bool = False) -> Iterator[str]:
    best, *rest = ranking.order
    if rest and is_defined(ranking.on_holdout.estimate[best]):
        close = [f"“{ranking.contenders[index].tested.label}”" for index in rest if not ranking.is_apart(best, index)]
        first = f"For “{ranking.outcome.label}”, “{ranking.contenders[best].tested.label}” ranks first"
        rivals = wording.counted(len(close), "other rule") if brief else wording.listed(close, 4, "or")
        yield (
            f"{first}, but the data do not separate it from {rivals}."
            if close
            else f"{first}, clearly ahead of the others."
        )


def _table(ranking: Ranking) -> Grid:
    outcome, is_split = ranking.outcome, ranking.evidence.holdout is not ranking.evidence.everyone
    columns = {"Gain": "gain"} | ({"On the holdout": "holdout_gain"} if is_split else {})
    columns |= {"Against the first": "against_best"} if len(ranking.contenders) > 1 else {}
    columns |= {"Projected": "projected_gain"} if ranking.deployed else {}
    rows: list[list[str | Cell]] = [
        [
            ranking.contenders[index].tested.label,
            Cell(reach_key(ranking.settings.name, ranking.contenders[index].tested.name).id),
            *(
                "–" if measure == "against_best" and not rank else Cell(ranking.gain_key(index, measure).id, "stacked")
                for measure in columns.values()
            ),
        ]
        for rank, index in enumerate(ranking.order)
    ]
    notes = [f"Rules are ranked with {outcome.better or 'higher'} as better."]
    for cost in sorted({ranking.cost(own) for own in ranking.contenders} - {0}):
        charged = [f"“{own.tested.label}”" for own in ranking.contenders if ranking.cost(own) == cost]
        whose = "Gains" if len(charged) == len(ranking.contenders) else f"The gains of {wording.listed(charged, 20)}"
        notes.append(
            f"{whose} are net of {Format(ranking.changes.scale, 0, outcome.unit).declared(cost)} for each one treated."
        )
    if is_split:
        notes.append("A learned rule’s gain uses only the holdout, and so do the ranks and the differences.")
    if ranking.deployed:
        untested = max(share or 0 for _, share in ranking.projections)
        notes.append(
            f"The share treated and the projection are for “{ranking.settings.audience.population.name}”, assuming "
            "that the tested effects carry over."
        )
        notes += (
            [f"Up to {Format('share', 1).bare(untested)} of it are in cells that the test cannot speak for."]
            if untested
            else []
        )
    unit = "points" if outcome.is_binary else outcome.unit
    caption = (
        f"Gain in {outcome.label} per {ranking.settings.population.unit.one}{f' ({unit})' if unit else ''}, with "
        f"{percent(ranking.levels.confidence)} intervals"
    )
    return Grid(caption, ["Rule", "Share treated", *columns], rows, " ".join(notes))


def _prices_of_fairness(ranking: Ranking) -> Iterator[Block]:
    for index, own in enumerate(ranking.contenders):
        if own.fairer_than is None:
            continue
        found, original = ranking.difference(index, own.fairer_than), ranking.contenders[own.fairer_than]
        intervals, number = (
            found.intervals(ranking.levels),
            Format.suited_to(ranking.changes.scale, found.estimate[0], found.spread[0], ranking.outcome.unit),
        )
        if is_defined(found.estimate[0]):
            size = f"{number.full(abs(found.estimate[0]))} {'lower' if found.estimate[0] < 0 else 'higher'}"
            text = (
                f"On the holdout, mean “{ranking.outcome.label}” is {size} under “{own.tested.label}” than under "
                f"“{original.tested.label}” (interval {number.range(intervals.low[0], intervals.high[0])}). "
                "Other kinds of rule might meet the tolerance at less cost."
            )
        else:
            text = f"That cannot be estimated: {found.reasons[0]}."
        yield Paragraph(text, "What meeting the tolerance costs")
