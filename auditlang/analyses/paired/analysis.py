"""A paired comparison to its section of the record."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from auditlang.aggregates.complete_cases import ROWS, complete_cases
from auditlang.aggregates.groups import find_groups
from auditlang.aggregates.lost_rows import find_lost_rows
from auditlang.aggregates.pairs import Pairs
from auditlang.aggregates.samples import find_summands
from auditlang.aggregates.subsets import Need, Subset
from auditlang.analyses.base import Conclusion
from auditlang.analyses.paired import reply_sentences, sentences
from auditlang.analyses.paired.differences import Differences
from auditlang.analyses.paired.gaps import Measures, PairedGaps
from auditlang.analyses.paired.matching import Matching
from auditlang.analyses.paired.parts import edges_for, find_parts
from auditlang.analyses.paired.replies import count_replies, find_flips
from auditlang.analyses.paired.sentences import PairedNarrator
from auditlang.analyses.paired.settings import Paired
from auditlang.analyses.paired.variants import find_variants
from auditlang.analyses.study import Study
from auditlang.estimators.estimates import Estimates
from auditlang.estimators.evidence import shared_levels
from auditlang.estimators.losses import gap_checks, unknown_against, unknown_checks, with_unknown_last
from auditlang.expressions import FALSE, all_known
from auditlang.findings.judge import Judged
from auditlang.findings.tolerances import outcome_tolerance
from auditlang.language.amounts import amount_of
from auditlang.language.model import Attribute, Outcome
from auditlang.query.asking import Ask, ask, both, together
from auditlang.query.requests import total
from auditlang.results.keys import Key, Prefix
from auditlang.stats.arrays import ratio
from auditlang.stats.intervals import Band

MAX_PAIRED_GROUPS = 16
_UNPAIRED = Estimates.undefined([0], "no pair holds both groups")


def conclude(settings: Paired, study: Study) -> Ask[Conclusion]:
    asked = product(settings.outcome, settings.by)
    found = yield from together(_examine(settings, outcome, attribute, study) for outcome, attribute in asked)
    section = sentences.opening(settings)
    for gaps in found:
        PairedNarrator(Judged(gaps, outcome_tolerance(gaps.outcome, settings.tolerance)), settings).add_to(section)
    section.methods += [reply_sentences.METHOD] if any(gaps.has_sampled_variants for gaps in found) else []
    section.does_not_show += sentences.limits(settings, found)
    return Conclusion(section, [gaps.cases for gaps in found])


def _examine(settings: Paired, outcome: Outcome, attribute: Attribute, study: Study) -> Ask[PairedGaps]:
    attempts, prefix = Subset.kept(settings.population), Prefix(settings.name) / outcome.name
    kept = attempts if settings.asking.is_retried is FALSE else attempts.within(~settings.asking.is_retried)
    needs = [
        (
            f"no usable answer for “{outcome.label}”" if settings.asking.request else f"no {outcome.label}",
            outcome.value.is_known(),
        ),
        (f"no {settings.pair_label}", all_known(settings.pair_keys)),
        *kept.sampling_needs,
    ]
    usable, rows = kept.within(attribute.known).having(needs), Key(prefix, ROWS, attribute=attribute.name)
    mass, amounts_in = total(usable.mass), total(usable.mass * outcome.value.as_number())
    (cases, numbers), (groups, whole) = yield from both(
        both(
            complete_cases(rows, f"“{outcome.label}” in pairs", attribute, kept, needs),
            find_summands(usable, outcome),
        ),
        both(find_groups(attribute, kept, MAX_PAIRED_GROUPS), ask(usable.request([mass, amounts_in], attribute.keys))),
    )
    settings.require_unit_tolerance(outcome, numbers.limits)
    pairs = Pairs.every(max(len(groups), 1), groups.reference())
    sides = list(zip(pairs.first.tolist(), pairs.second.tolist(), strict=True))
    variants, replies = yield from both(
        find_variants(settings, usable, numbers, groups), count_replies(settings.asking, attempts, outcome, groups)
    )
    matching = Matching(settings, usable, outcome, numbers, groups, variants, edges_for(outcome, settings.tolerance))
    (matched, flips), case_counts = yield from both(
        both(
            together(matching.pairs_of(*side) for side in sides),
            together(find_flips(matching, *side) for side in sides),
        ),
        together(matching.with_partners(cases, *side) for side in sides[:1]),
    )
    amount = amount_of(outcome.value, outcome.unit, numbers.limits[0] if numbers.limits else numbers.center)
    amounts = matched if amount is not None else [None] * len(sides)
    if amount is not None and amount is not outcome.value:
        before_log = replace(outcome, value=amount)
        summands = yield from find_summands(usable, before_log)
        variants = yield from find_variants(settings, usable, summands, groups)
        unlogged = Matching(settings, usable, before_log, summands, groups, variants)
        amounts = yield from together(unlogged.pairs_of(*side) for side in sides)
    # Many tests set each group against the reference alone. Groups that were never paired are then no question.
    asked = [index for index, found in enumerate(matched) if found or pairs.second[index] == pairs.reference]
    differences = [matched[index] for index in asked]
    counts = np.array([found.count if found else 0 for found in differences])
    levels = shared_levels(study.settings, counts, study.sharing_error_rate(settings))
    gaps = PairedGaps(
        key=Key(prefix, Measures(outcome).gap),
        outcome=outcome,
        groups=groups,
        pairs=pairs.at(np.array(asked, dtype=np.intp)),
        levels=levels,
        estimates=Estimates.joined([found.gap if found else _UNPAIRED for found in differences], "none"),
        samples=[found.drawn if found else None for found in differences],
        differences=differences,
        amounts=[amounts[index] for index in asked],
        cases=case_counts[0] if case_counts else cases,
        replies=replies,
        flips=[flips[index] for index in asked],
        band=Band.of_gaps(settings.tolerance or 0),
        means=ratio(*(groups.sums(groups.of_cells(whole), whole[measure])[:-1] for measure in (amounts_in, mass))),
    )
    gaps = replace(gaps, divisions=(yield from find_parts(gaps, matching)))
    lost = yield from find_lost_rows(cases, outcome, numbers.limits, attribute.keys)
    gaps = replace(gaps, loss_checks=gap_checks(lost, groups, gaps.pairs, gaps.intervals))
    differs = gaps.band.at_parity.fails(gaps.intervals).any()
    is_decided = differs or gaps.band.passes(gaps.intervals).any()
    if not (is_decided and (groups.labeled_unknown or (yield from cases.has_unknown()))):
        return gaps
    # Those of unknown group who are in truth of the reference have partners only in the other groups.
    partners = [at for at in range(len(groups)) if not groups.say_unknown[at] and (differs or at == pairs.reference)]
    found = yield from together(_unknown_with(matching, kept, needs, partner) for partner in partners)
    means, usual, checks = np.zeros(len(groups)), gaps.pairs.against_reference, list(gaps.loss_checks)
    means[gaps.pairs.first[usual]] = gaps.estimate[usual]
    for partner, unknown in zip(partners, found, strict=True):
        if unknown:
            sizes = with_unknown_last(groups, gaps.cases.people_in(groups), unknown.count)
            checks += unknown_checks(gaps.intervals, gaps.pairs, unknown.gap, sizes, means=means - means[partner])
            gaps = replace(gaps, unknown=unknown.gap) if partner == pairs.reference else gaps
    return replace(gaps, loss_checks=checks)


def _unknown_with(matching: Matching, kept: Subset, needs: Sequence[Need], partner: int) -> Ask[Differences | None]:
    """Those of unknown group, against their partners of one group."""
    settings, numbers, groups = matching.settings, matching.numbers, matching.groups
    split = unknown_against(groups.attribute, groups[partner], groups.labeled_unknown)
    sides = yield from find_groups(split, kept, 2)
    places = {group.key: place for place, group in enumerate(sides.members)}
    if len(places) < 2:
        return None
    usable = kept.within(split.known).having(needs)
    variants = yield from find_variants(settings, usable, numbers, sides)
    against = Matching(settings, usable, matching.outcome, numbers, sides, variants)
    unknown = yield from against.pairs_of(places[True,], places[False,])
    return unknown if unknown and not unknown.drawn.has_too_few_clusters else None
