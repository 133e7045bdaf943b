"""The report's account of where each gap entered, from all of a spec's analyses."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from auditlang.analyses.base import Analysis, Conclusion
from auditlang.analyses.origins.across import clues_across
from auditlang.findings.clues import Clue, Stage, Weight
from auditlang.language.outline import Outline
from auditlang.results.blocks import Block, Paragraph, Section, Topic
from auditlang.results.figures import Finding, Judgment, Verdict
from auditlang.text import wording

_ON_PAGE_ONE = "Where it entered"  # the report repeats the paragraph with this heading
_MOST_CLUES = 3
_ABOUT_A_SYSTEM = ("paired", "proxies")
_NAMES = {Stage.DATA: "The data (proxies)", Stage.TARGET: "The target (label bias)", Stage.POLICY: "The policy (rule)"}
_WOULD_TELL = {
    Stage.DATA: "A comparison with “design: proxies” would show which inputs reveal the attribute, and how much of a "
    "rule’s gap goes with each. For an amount, also declare those inputs as the attribute’s mediators.",
    Stage.TARGET: "A comparison with “design: equal_score” would show whether one group is needier at the same score. "
    "With a second score, trained on another label, it would show whether the label is the reason.",
    Stage.POLICY: "A “frontier” analysis on the rule’s own inputs could show that a fairer rule exists. Judging the "
    "same score at other cutoffs would show whether the threshold matters.",
}
_INTRODUCTION = (
    "A gap can enter through the data, when inputs stand in for the attribute; through the target, when a score "
    "predicts something that is recorded unequally; or through the policy that turns a score into a decision. It can "
    "enter at several, and evidence for one does not clear the others."
)


def account(questions: Sequence[Analysis], conclusions: Sequence[Conclusion], outline: Outline) -> list[Conclusion]:
    """One more section, if the spec is about a system that decides and some gap has failed.

    That a fairer rule exists is a clue, but is not itself a gap beyond a tolerance.
    """
    has_policy = any(definition.kind == "policy" for definition in outline.definitions.values())
    if not has_policy and not any(question.design in _ABOUT_A_SYSTEM for question in questions):
        return []
    verdicts = {
        figure.id: figure.verdict
        for conclusion in conclusions
        for figure in conclusion.section.figures
        if isinstance(figure, Judgment | Finding)
    }
    failed = [identity for identity, verdict in verdicts.items() if verdict is Verdict.FAIL]
    labels = {
        attribute.name: attribute.label
        for question in questions
        for _, attribute in question.splits
        for identity in failed
        if question.design != "experiment" and identity.startswith(f"{question.name}/")
        if identity.endswith(f"/{attribute.name}")
    }
    if not labels:
        return []
    clues = [*(clue for own in conclusions for clue in own.clues), *clues_across(questions, verdicts, outline)]
    alike: dict[tuple[Clue, ...], list[str]] = {}
    for name, label in labels.items():
        alike.setdefault(_weighed([clue for clue in clues if clue.attribute == name]), []).append(label)
    section = Section("where the gap entered", "Where the gap entered")
    for own, attributes in alike.items():
        by = wording.listed(f"by {label}" for label in attributes)
        introduction = [] if section.topics else [Paragraph(_INTRODUCTION)]
        section.topics.append(Topic(f"Gaps {by}", [*introduction, *_blocks(by, own)]))
    return [Conclusion(section)]


def _weighed(clues: Sequence[Clue]) -> tuple[Clue, ...]:
    """An input is shown to be a way in if it both reveals the attribute and carries the gap."""
    revealing = {column for clue in clues for column in clue.revealing}
    carried = [replace(clue, weight=Weight.SHOWN) if clue.carrying & revealing else clue for clue in clues]
    return tuple(sorted(dict.fromkeys(carried), key=lambda clue: list(Weight).index(clue.weight)))


def _blocks(by: str, clues: Sequence[Clue]) -> Iterator[Block]:
    by_stage = {stage: [clue for clue in clues if clue.stage is stage] for stage in Stage}
    shown = [stage for stage, own in by_stage.items() if own and own[0].weight is Weight.SHOWN]
    if shown:
        stages = wording.listed(_NAMES[stage].lower() for stage in shown)
        others = wording.listed((stage.value for stage in Stage if stage not in shown), conjunction="or")
        summary = f"As to where the gap {by} entered, the evidence points to {stages}."
        yield Paragraph(summary + f" That does not clear {others}." * bool(others), _ON_PAGE_ONE)
    else:
        yield Paragraph(f"The spec does not hold enough evidence to say where the gap {by} entered.")
    for stage, own in by_stage.items():
        evidence = [clue.text for clue in own[:_MOST_CLUES]] + [_WOULD_TELL[stage]] * (stage not in shown)
        yield Paragraph(" ".join(evidence), f"{_NAMES[stage]}: {own[0].weight.value if own else 'not examined'}")
