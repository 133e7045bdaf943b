"""What gaps at the same score say about where a gap entered."""

from collections.abc import Iterator, Sequence

from auditlang.analyses.equal_score.need import NeedGaps
from auditlang.findings.clues import Clue, Stage, Weight
from auditlang.results.figures import Verdict


def found_in(needs: Sequence[NeedGaps], decisions: Sequence[NeedGaps]) -> Iterator[Clue]:
    """Of the first policy, which is the one in use. The others show what another label would do."""
    in_use = [gaps for gaps in needs if gaps.policy is needs[0].policy and len(gaps.pairs)]
    failing = [gaps for gaps in in_use if gaps.verdict is Verdict.FAIL]
    for gaps in failing or in_use[:1]:
        yield _about_the_target(gaps, needs)
    for gaps in (gaps for gaps in decisions if len(gaps.pairs) and gaps.policy is needs[0].policy):
        attribute = gaps.groups.attribute.name
        if gaps.verdict is Verdict.FAIL:
            text = f"{gaps.findings[gaps.lead].statement} So a gap arises after the score is given."
            yield Clue(attribute, Stage.POLICY, Weight.SHOWN, text)
        else:
            text = f"No gap in selection by “{gaps.policy.label}” at the same score is established, or ruled out."
            yield Clue(attribute, Stage.POLICY, Weight.OPEN, text)


def _about_the_target(gaps: NeedGaps, needs: Sequence[NeedGaps]) -> Clue:
    attribute, index = gaps.groups.attribute.name, gaps.lead
    if gaps.verdict is not Verdict.FAIL:
        found = "is within the tolerance" if gaps.verdict is Verdict.PASS else "is not settled by these data"
        text = f"The gap in “{gaps.outcome.label}” at the same “{gaps.policy.label}” score {found}."
        return Clue(attribute, Stage.TARGET, Weight.OPEN, text)
    statement, number = gaps.findings[index].statement, gaps.number(index)
    rivals = [own for own in needs if own.outcome is gaps.outcome and _is_clearly_smaller(own, gaps)]
    if not rivals:
        text = f"{statement} A label that records need unequally does this, but so can a score that lacks inputs."
        return Clue(attribute, Stage.TARGET, Weight.SUGGESTED, text)
    best = min(rivals, key=lambda own: abs(own.estimates.estimate[index]))
    text = (
        f"{statement} Under “{best.policy.label}” that gap is {number.full(best.estimates.estimate[index])}, which is "
        "clearly nearer zero. If the two scores differ only in what they predict, that choice makes the difference."
    )
    return Clue(attribute, Stage.TARGET, Weight.SHOWN, text)


def _is_clearly_smaller(rival: NeedGaps, gaps: NeedGaps) -> bool:
    index = gaps.lead
    if rival.pairs.reference != gaps.pairs.reference or rival.cases.used != gaps.cases.used or rival.withheld(index):
        return False
    theirs, ours = (abs(own.intervals.adjusted_low[index]) for own in (rival, gaps))
    their_end, our_end = (abs(own.intervals.adjusted_high[index]) for own in (rival, gaps))
    return bool(max(theirs, their_end) < min(ours, our_end))
