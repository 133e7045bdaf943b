"""What the test of an alternative could have shown, and how much data a proof would take."""

import numpy as np

from auditlang.analyses.frontier.placing import Placed
from auditlang.results.figures import Power
from auditlang.stats.distributions import critical_value
from auditlang.stats.goals import gaps
from auditlang.text import catalog, wording
from auditlang.text.wording import Format, percent


def power_of(placed: Placed, number: Format) -> Power:
    attempt, levels = placed.attempts[0], placed.inquiry.levels
    gains = attempt.gains
    if np.isnan(gains.estimate).any():
        return Power("Power cannot be stated: each group needs rows in both halves of the data.")
    if attempt.trial.has_too_few_clusters:
        return Power("No rule could have been proved: the held-out half has too few clusters for any verdict.")
    count = len(placed.inquiry.groups)
    # The test against a gap that has changed sides is the noisiest, but has twice the room.
    main = count + int(np.argmax(gaps(count) @ attempt.old_gap))
    noise = max(float(gains.spread[main]), attempt.noise if attempt.trial.is_unchanged.all() else 0)
    detectable = float(critical_value(levels.tail, gains.df[main]) + levels.power_quantile) * noise
    summary = (
        f"With {wording.count(attempt.trial.people)} held out, a rule must truly narrow the gap by about "
        f"{number.rough(detectable)}, and clearly spare every group, to be proved {percent(levels.power)} of the "
        "time."
    )
    if placed.inquiry.settings.loss.counts_errors and detectable > 1:
        summary = f"With {wording.count(attempt.trial.people)} held out, hardly any rule could be proved better."
    if placed.alternative:
        return Power(summary, detectable)
    usual = np.mean([own.gains.estimate for own in placed.attempts if not np.isnan(own.gains.estimate).any()], axis=0)
    supposed = "If the candidates’ average held-out results are right, proving one"
    if not (usual > 0)[attempt.is_tested].all():
        gap = float(np.ptp(placed.compared[0]))
        if gap < 1e-9:
            return Power(f"{summary} The held-out rows show no gap to narrow.", detectable)
        usual = np.append(np.full(count, gap / 4 + attempt.margin), gap - gaps(count) @ attempt.old_gap * gap / 4)
        supposed = (
            "More data would not prove this candidate, if its estimates are right. Proving one that halved the gap "
            f"and took {number.rough(gap / 4)} off each group’s {placed.inquiry.settings.loss.noun}"
        )
    multiple = attempt.needed_multiple(usual, levels.power)
    needed = catalog.more_data(multiple, bool(placed.inquiry.evaluator.clusters))
    if 1.05 <= multiple <= 10_000 and not placed.inquiry.evaluator.clusters:
        people = multiple * sum(group.size for group in placed.inquiry.groups.members)
        needed += f" ({wording.brief(people, 2)} {placed.inquiry.settings.population.unit.many})"
    return Power(f"{summary} {supposed} would take {needed}.", detectable, multiple)
