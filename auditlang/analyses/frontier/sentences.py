"""All that the report says of a frontier, and of the search for an alternative."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from auditlang.analyses.frontier import candidate_sentences
from auditlang.analyses.frontier.alternatives import PlacedPolicy
from auditlang.analyses.frontier.candidate_sentences import Search, loss_format
from auditlang.analyses.frontier.frontiers import Ban, Garbling, TradeoffCurve, TwoGroupFrontier
from auditlang.analyses.frontier.inquiry import Inquiry
from auditlang.estimators.evidence import rows_left_out
from auditlang.findings import narration
from auditlang.findings.robustness import Checked, Rerun
from auditlang.results.blocks import Answer, Method
from auditlang.results.figures import Check, Finding, Power
from auditlang.stats.arrays import Floats
from auditlang.stats.polygon import Skew
from auditlang.text import catalog, sources, wording
from auditlang.text.phrases import ranged
from auditlang.text.wording import Format, is_defined, percent

FRONTIER_METHOD = Method(
    "The fairness-accuracy frontier",
    "A group’s error is its average loss. A rule gives each combination of the inputs a chance of selection, so the "
    "pairs of errors that rules can reach form a polygon, which is computed whole. The frontier is the part that no "
    "rule beats on both errors and on their gap. Unless the counts are declared exact, numbers are cut into ranges, "
    "a missing value is a level of its own, and the polygon is descriptive. The class is then named only if held-out "
    "intervals fix the sign of the gap at R and at B, however the cells that are a toss-up are decided. With more "
    "than two groups, a linear program finds the best overall error at each limit on the largest gap.",
    [sources.LIANG_2026],
)
SCORECARD_METHOD = Method(
    "Scorecards",
    "Where the inputs have too many combinations to decide one by one, each level of each input gets points, by ridge "
    "regression of the gain from selecting. The points are tilted by up to five amounts toward and away from each "
    "group, and every cutoff is tried. The polygon is drawn over bands of the fitted scores, so other rules may lie "
    "outside it.",
)
SEARCH_METHOD = Method(
    "The search for an alternative",
    "On a random half of the rows, or of the clusters, the search picks the most accurate rule that improves amply "
    "on the policy in every respect or, failing that, the rule whose weakest improvement is strongest. "
    "On the other half, paired one-sided tests ask whether each group’s error rises by less "
    "than the margin, and whether the policy’s largest gap exceeds every gap of the new rule, either way round. An "
    "alternative is found only if all succeed, so no adjustment is needed. Each variance is padded by two unseen "
    "rows to a group. Where the inputs reveal the group, one whose decisions do not change needs no test. Four other "
    "halvings are a check, and never decide.",
    [sources.AUERBACH_2024],
)
LEARNED_AND_SCORED = (
    "Each rule is learned on one half of the rows and scored on the other, so these figures are not flattered."
)
BAN_NOTE = "Both rules are learned on one half of the rows and scored on the other, {}."
TOO_LONG = "The rule is too long to print. The record holds it as {}."
SIGNAL_NOTE = "Hide the inputs, and tell only this signal. A decision-maker who is indifferent is assumed to follow it."


def framing(inquiry: Inquiry) -> str:
    settings, groups = inquiry.settings, wording.listed(map(inquiry.groups.people, range(len(inquiry.groups))), 6)
    challengers = wording.listed((f"“{rule.label}”" for rule in settings.challengers), 6, "or")
    rules = ", or ".join(
        filter(None, [f"a rule that reads {_inputs(inquiry)}" if settings.inputs else "", challengers])
    )
    rules += "," if settings.inputs and challengers else ""
    aim = "selection rates" if settings.is_on_selection else f"{inquiry.loss.noun}s"
    if settings.outcome is None:
        return f"The audit asks whether {rules} would bring {aim} closer by {settings.by.label}."
    says = settings.outcome.says
    wrong = "What a wrong decision costs is set by the auditor’s own loss, which the appendix gives with the spec."
    if settings.loss.is_default or not settings.declaration.setting("loss"):
        unfit, fit = says(not settings.loss.is_default), says(settings.loss.is_default)
        wrong = f"It counts as an error to select those who {unfit}, or to pass over those who {fit}."
        if settings.policies and all(policy.is_harm for policy in settings.policies):
            wrong = f"It counts as an error to decide against those who {unfit}, or in favor of those who {fit}."
    if settings.is_on_selection or not settings.inputs:
        return (
            f"The audit asks whether {rules} would bring {aim} closer by {settings.by.label}, and at what cost. {wrong}"
        )
    return f"The audit asks how fair and how accurate {rules} can be for {groups}. {wrong}"


def claim(search: Search) -> str:
    settings = search.inquiry.settings
    return (
        f"That a rule exists which is fairer by {settings.by.label} than “{search.policy.label}” and "
        f"{settings.accuracy_words} {'overall' if settings.is_on_selection else 'for every group compared'}."
    )


def limits(inquiry: Inquiry, searches: Sequence[Search]) -> Iterator[str]:
    settings = inquiry.settings
    if not all(search.alternative for search in searches):
        others = "Other inputs may yield one." if settings.inputs else "Only the listed challengers were tried."
        yield f"That no better rule exists, where none was found. {others}"
    if settings.outcome:
        measure = (
            "the declared loss is the right one"
            if settings.declaration.setting("loss")
            else "every error matters equally"
        )
        meant, other = f"an equal {inquiry.loss.noun}", "equal rates of selection"
        meant, other = (other, f"{meant} in each group") if settings.is_on_selection else (meant, other)
        yield (
            f"That {measure}, or that “{settings.outcome.label}” would stay the same under another rule. Fairness "
            f"here means {meant}, not {other}. A fairer rule may still leave some group worse off."
        )


def caution(inquiry: Inquiry) -> str:
    """For every table and chart that is drawn from all rows."""
    if inquiry.settings.exact:
        return "The counts are the whole population, so these figures are exact."
    rows = "a random sample of the rows" if inquiry.tally.is_sample else "the rows"
    finer = " Rules that read the inputs more finely were not tried." if inquiry.is_coarsened else ""
    return (
        f"Descriptive: these rules are fitted to {rows} on which they are scored, so they look better than they would "
        f"on new people.{finer}"
    )


def point_title(inquiry: Inquiry, name: str) -> str:
    aims = {"R": f"best for {inquiry.groups.phrase(0)}", "B": f"best for {inquiry.groups.phrase(1)}", "F": "fairest"}
    aims |= {"utilitarian": "best overall", "rawlsian": "best for the worst off"}
    return f"{name.capitalize()}: {aims[name]}"


def _inputs(inquiry: Inquiry) -> str:
    return wording.listed((attribute.label for attribute in inquiry.settings.inputs), 6)


def _errors(inquiry: Inquiry, errors: Floats) -> str:
    each = (f"{loss_format(inquiry).full(error)} for {inquiry.groups.people(at)}" for at, error in enumerate(errors))
    return wording.listed(each, 5)


def alternative_answer(placed: PlacedPolicy, found: Finding) -> Answer:
    settings, label = placed.inquiry.settings, placed.policy.label
    question = f"Could a rule have been fairer by {settings.by.label} than “{label}”, and {settings.accuracy_words}?"
    is_near = found.power.data_multiple is not None and placed.candidates[0].looks_better
    return candidate_sentences.answer(placed, question, found, is_near)


def alternative_finding(placed: PlacedPolicy) -> Finding:
    figure, number = placed.narrowing, loss_format(placed.inquiry, of_gap=True)
    if placed.candidates:
        number = Format.suited_to(figure.scale, figure.estimate, placed.candidates[0].noise)
    elif placed.alternative:  # a slight narrowing must not read as none
        fine = Format.suited_to(figure.scale, figure.estimate, abs(figure.estimate or 0) / 2)
        number = fine if fine.decimals > number.decimals else number
    reruns = [Rerun(variation, "could not run") for variation in rows_left_out(placed.share_lost)]
    checked = Checked(reruns, list(_checks(placed)), figure.df or float("inf")) if placed.alternative else None
    found = narration.finding(
        figure,
        subject=catalog.Subject(f"An alternative to “{placed.policy.label}”", "how much it narrows the gap"),
        statement=_statement(placed, number),
        precision=_precision(placed, number),
        robustness=narration.robustness(checked, number),
        power=_power(placed, number),
        interpretation=_interpretation(placed),
        verdict=placed.verdict,
        objection=placed.objection,
        differs=figure.low > 0 or figure.high < 0 if is_defined(figure.low) and is_defined(figure.high) else None,
    )
    errors = placed.compared[0] if not figure.reason else np.zeros(1)
    worst = placed.inquiry.groups[errors.argmax()].name if errors.max() > errors.min() else None
    return replace(found, worse_off=worst, is_search=True)


def _statement(placed: PlacedPolicy, number: Format) -> str:
    inquiry, groups, (old, new) = placed.inquiry, placed.inquiry.groups, placed.compared
    if inquiry.blanks.hide_accuracy and placed.approvals:
        return f"{candidate_sentences.lowest_ratios(placed)} {candidate_sentences.accuracy_unknown(placed)}".strip()
    if reason := placed.narrowing.reason:
        smallest = groups.phrase(min(range(len(groups)), key=lambda group: groups[group].size))
        return f"No candidate could be tested, because {reason} once the data are halved. The smallest is {smallest}."
    where = "On data set aside for the test, the" if placed.candidates else "The"
    present = f"{where} {inquiry.loss.noun} of “{placed.policy.label}” is {_errors(inquiry, old)}."
    if placed.objection and not placed.candidates:
        return present
    if not (placed.alternative or placed.has_tested_a_change):
        return f"{present} The search found no rule that is fairer and {inquiry.settings.accuracy_words}."
    gap, (before, after) = "gap" if len(groups) == 2 else "largest gap", placed.largest_gaps
    rule = wording.capitalized(candidate_sentences.name(placed))
    figure, each = placed.narrowing, wording.listed(map(loss_format(inquiry).full, new), 5)
    change = f"The {gap} goes from {number.bare(before)} to {number.full(after)}"
    if is_defined(figure.estimate) and placed.candidates:
        change += f", a narrowing of {ranged(figure.estimate, figure.low, figure.high, number)}"
    return f"{present} {rule} has {each}. {change}. {candidate_sentences.lowest_ratios(placed)}".strip()


def _precision(placed: PlacedPolicy, number: Format) -> str:
    figure, levels = placed.narrowing, placed.inquiry.levels
    if not placed.candidates:
        return "None: the counts are the whole population."
    if figure.reason or figure.low is None or figure.high is None:
        return "None can be given, because no candidate could be tested."
    return (
        f"{catalog.standard_error(figure, number)} for the narrowing of the gap; {percent(levels.confidence)} interval "
        f"{number.range(figure.low, figure.high)} ({figure.method}). An alternative must pass "
        f"{placed.candidates[0].is_tested.sum()} one-sided tests, each at {percent(levels.passing_tail)}; "
        f"the weakest has {wording.p_value(placed.candidates[0].p)}."
    )


def _checks(placed: PlacedPolicy) -> Iterator[Check]:
    candidates, splits = placed.candidates, len(placed.inquiry.holdouts)
    if not candidates:
        yield candidate_sentences.EXACT_CHECK
    for name, others in (("other halves", candidates[1:splits]), ("coarser ranges", candidates[splits:])):
        if others:
            yield candidate_sentences.replicated(name, others)
    if placed.loses_to_its_opposite:
        detail = "the opposite of every decision would score better than the policy"
        yield Check("direction of the loss", "failed", detail)


def _power(placed: PlacedPolicy, number: Format) -> Power:
    if not placed.candidates:
        return candidate_sentences.EXACT_POWER
    inquiry, candidate, power = placed.inquiry, placed.candidates[0], placed.power
    if not candidate.is_defined:
        return Power("Power cannot be stated: each group needs rows in both halves of the data.")
    if power is None:
        return Power("No rule could have been proved: the held-out half has too few clusters for any verdict.")
    reach = (
        "hardly any rule could be proved better"
        if inquiry.loss.counts_errors and power.detectable > 1
        else f"a rule must truly narrow the gap by about {number.rough(power.detectable)}, and clearly spare every "
        f"group, to be proved {percent(inquiry.levels.power)} of the time"
    )
    summary = f"With {wording.count(candidate.held_out.people)} held out, {reach}."
    if inquiry.settings.population.is_complete:
        return Power(summary, power.detectable)
    if power.multiple is None:
        no_gap = "" if placed.alternative or placed.objection else " The held-out rows show no gap to narrow."
        return Power(summary + no_gap, power.detectable)
    supposed = (
        "If the candidates’ average held-out results are right, proving one"
        if power.supposed_gain is None
        else "More data would not prove this candidate, if its estimates are right. Proving one that halved the gap "
        f"and took {number.rough(power.supposed_gain)} off each group’s {inquiry.loss.noun}"
    )
    needed = catalog.more_data(power.multiple, "clusters" if inquiry.clusters else "")
    if 1.05 <= power.multiple <= catalog.MOST_MULTIPLE and not inquiry.clusters:
        needed += f" ({wording.brief(power.multiple * inquiry.people, 2)} {inquiry.settings.population.unit.many})"
    return Power(f"{summary} {supposed} would take {needed}.", power.detectable, power.multiple)


def _interpretation(placed: PlacedPolicy) -> str:
    inquiry, margin = placed.inquiry, placed.inquiry.settings.margin
    if inquiry.blanks.hide_accuracy:
        return candidate_sentences.NOT_SHOWN_AS_ACCURATE
    if not placed.alternative:
        return candidate_sentences.not_found(
            placed, bool(placed.candidates) and placed.candidates[0].has_too_few_clusters
        )
    allowed = f"adds under {loss_format(inquiry, of_gap=True).declared(margin)} to any group’s {inquiry.loss.noun}"
    accuracy = allowed if margin else "no less accurate for any group"
    text = f"A rule exists that is fairer than “{placed.policy.label}” and {accuracy}."
    if placed.approvals and placed.approvals.lowest_ratio(True) < placed.approvals.lowest_ratio(False):
        text += " It is fairer in its errors only: its rates of selection are further apart."
    return f"{text} {candidate_sentences.provisos(placed)}"


def rule_of(search: Search) -> str:
    return f"The alternative to “{search.policy.label}” is this rule."


def tradeoff_answer(tradeoff: TradeoffCurve) -> Answer:
    inquiry, (least, costly), (most, best) = tradeoff.inquiry, tradeoff.curve[0], tradeoff.curve[-1]
    error, gap = loss_format(inquiry).full, loss_format(inquiry, of_gap=True).full
    summary = (
        f"The most accurate rule has an overall {inquiry.loss.noun} of {error(best)}, with a largest gap of "
        f"{gap(most)}. The fairest has {error(costly)}, with a gap of {gap(least)}. {caution(inquiry)}"
    )
    question = f"With {_inputs(inquiry)}, what does fairness by {inquiry.settings.by.label} cost in accuracy?"
    return Answer("Accuracy against the largest gap", question, None, None, summary, [])


def shape_answer(frontier: TwoGroupFrontier) -> Answer:
    inquiry, (summary, headline) = frontier.inquiry, _shape(frontier)
    summary = f"{summary} {_cost(inquiry)}"
    question = f"With {_inputs(inquiry)}, does fairness by {inquiry.settings.by.label} come at a cost in accuracy?"
    return Answer("The shape of the frontier", question, None, None, summary, [], headline)


def _cost(inquiry: Inquiry) -> str:
    polygon, where = inquiry.polygon, "The" if inquiry.settings.exact else "As fitted to these data, the"
    best, fairest = polygon.at(polygon.utilitarian), polygon.at(polygon.fairest)
    each = wording.listed(map(loss_format(inquiry).full, fairest))
    return (
        f"{where} most accurate rule’s {inquiry.loss.noun} is {_errors(inquiry, best)}, and the fairest rule’s {each}."
    )


def _shape(frontier: TwoGroupFrontier) -> tuple[str, str]:
    """In full, and in one line."""
    inquiry, skew = frontier.inquiry, frontier.skew
    if skew is None:
        return (
            "The data do not settle it, because they leave open which group these inputs serve better.",
            "Whether fairness costs accuracy is undetermined.",
        )
    if skew is Skew.BALANCED:
        if len(inquiry.polygon.frontier) == 1:
            lead = "No: one rule is the most accurate for both groups, and it leaves no gap."
            return f"{lead} The inputs are group-balanced.", "One rule is the most accurate and the fairest."
        return (
            "The gap can be closed without harming both groups: what one loses, the other gains. The inputs are "
            "group-balanced, which means that neither group is the worse off under the rule that suits it best.",
            "The inputs are group-balanced: the gap can be closed without harming both groups.",
        )
    favored, other = map(inquiry.groups.people, (0, 1) if skew is Skew.R else (1, 0))
    where = "" if inquiry.settings.exact else " as drawn from these rows"
    conflict = (
        f"a strong conflict{where}: past a point, the gap narrows only through changes that help neither group"
        if inquiry.polygon.has_strong_conflict
        else f"no strong conflict{where}: every step along the frontier helps one of the groups"
    )
    return (
        f"The inputs are skewed toward {favored}: even the rule that best suits {other} leaves their "
        f"{inquiry.loss.noun} no lower than that of {favored}. There is {conflict}.",
        f"The inputs are skewed toward {favored}.",
    )


def using_the_group(frontier: TwoGroupFrontier) -> str:
    attribute = frontier.inquiry.settings.by.label
    if told := wording.listed(coded.attribute.label for coded in frontier.inquiry.revealing):
        return (
            f"The group can already be told from {told}, so reading {attribute} would change nothing. The feasible set "
            "is a rectangle, and every point of its frontier gives the worse-off group the best that it can get."
        )
    verdict = {
        True: "That is a uniform improvement: whatever weight one gives to fairness and accuracy, some rule that "
        f"reads {attribute} beats every rule that does not.",
        False: "That is not a uniform improvement: the old frontier and the new one meet, so for some preferences "
        f"nothing is gained by reading {attribute}.",
        None: "Whether that is a uniform improvement depends on which group the inputs serve better, which is open.",
    }[frontier.adding_group_improves]
    return (
        f"A rule that was told each person’s {attribute} would give each group its own best rule at once. "
        f"{verdict} Whether a rule may read it is a question of law."
    )


def limiting_information(inquiry: Inquiry) -> str:
    polygon = inquiry.polygon
    reach = "All" if polygon.is_obeyed(polygon.frontier).all() else "Only part"
    return (
        "Suppose that one cannot set the rule, but only limit what is told to a decision-maker who minimizes the "
        f"overall {inquiry.loss.noun}. Told nothing, they would reach "
        f"{loss_format(inquiry).full(polygon.no_information)}, "
        f"and they follow no signal that does worse. {reach} of the frontier can be reached in this way. Its fairest "
        f"such point has {_errors(inquiry, polygon.at(polygon.fairest_obeyed))}. {caution(inquiry)}"
    )


def aim(garbling: Garbling) -> str:
    return f"“{point_title(garbling.inquiry, garbling.target)}”" if garbling.target else "that point"


def unprinted_garbling(garbling: Garbling) -> str:
    inquiry = garbling.inquiry
    if garbling.rule is None:
        return f"No garbling reaches {aim(garbling)}: the decision-maker would do better to ignore the signal."
    reached = _errors(inquiry, inquiry.tally.whole.errors(garbling.rule.chances))
    where = f"Its rule is long, and stands in results.json as {inquiry.key('garbling').id}."
    return f"A signal that aims at {aim(garbling)} gives {reached}. {where}"


def ban_harm(ban: Ban) -> str:
    if ban.harms_uniformly:
        return (
            f"Banning {ban.banned.attribute.label} is a uniform harm: it leaves no point of the frontier within reach, "
            "so it is worse whatever weight one gives to fairness and accuracy."
        )
    return f"Banning {ban.banned.attribute.label} is not a uniform harm: some point of the frontier stays within reach."


def intervals(inquiry: Inquiry) -> str:
    return f"with {percent(inquiry.levels.confidence)} intervals"


def polygon_note(inquiry: Inquiry, has_policies: bool) -> str:
    lines = "" if inquiry.settings.exact else f" {intervals(inquiry)}"
    squares = f" Squares are policies{lines}; one that reads more than those inputs can lie outside."
    first, second = map(inquiry.groups.phrase, range(2))
    return (
        "Shading is what rules on the declared inputs can reach, and the thick line is the frontier; lower is better. "
        f"R is the best rule for {first}, B the best for {second}, and F the fairest. On the dashed "
        "line the groups are equal. Limiting information reaches only what is on or below a dotted line, if one is in "
        f"view.{squares if has_policies else ''} {caution(inquiry)}"
    )


def tradeoff_note(inquiry: Inquiry, has_policies: bool) -> str:
    noise = " A policy’s largest gap is overstated by noise." if has_policies and not inquiry.settings.exact else ""
    lead = "The line is the best that rules on the declared inputs can do at each limit on the gap."
    return f"{lead} {caution(inquiry)}{noise}"
