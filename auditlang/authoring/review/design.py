"""The review as a whole. Its remarks are warnings: none of them stops a run."""

from auditlang.authoring.review.clusters import clustering
from auditlang.authoring.review.sizes import small_groups
from auditlang.authoring.review.timing import controls_that_follow_a_decision, late_controls
from auditlang.authoring.review.unused import unused
from auditlang.diagnostics import Diagnostic, in_order
from auditlang.planner import Plan
from auditlang.population.census import Census
from auditlang.query.asking import Ask, both, together
from auditlang.runner import Run

QUICK_CHECK_BYTES = 20_000_000


def review_spec(plan: Plan) -> list[Diagnostic]:
    """What can be said without reading a row."""
    outline = plan.audit.outline
    late = [remark for question in plan.audit.questions for remark in late_controls(question, outline)]
    return in_order([*unused(outline, plan.audit.questions), *late])


def review_with_data(audit: Run) -> list[Diagnostic]:
    """Checks every value, and raises what does not fit."""
    audit.load()
    plan = audit.plan
    censuses, remarks = audit.answer(both(plan.count(), _dependence_and_timing(plan)))
    audit.answer(together(check for question in plan.audit.questions for check in question.size_checks()))
    return in_order([*review_spec(plan), *remarks, *_sizes(plan, censuses)])


def _dependence_and_timing(plan: Plan) -> Ask[list[Diagnostic]]:
    questions = list(plan.audit.questions)
    explained = {remark.span for remark in review_spec(plan)}
    clusters, timing = yield from both(
        together(clustering(question, *split) for question in questions for split in question.splits),
        together(controls_that_follow_a_decision(question, questions) for question in questions),
    )
    late = {remark.span: remark for found in timing for remark in found if remark.span not in explained}
    return [*{remark.cause: remark for found in reversed(clusters) for remark in found}.values(), *late.values()]


def _sizes(plan: Plan, censuses: list[Census]) -> list[Diagnostic]:
    splits = {
        (census.population.name, split.groups.attribute.name): split for census in censuses for split in census.splits
    }
    return [
        remark
        for question in plan.audit.questions
        for population, attribute in question.splits
        if attribute.facets
        for remark in small_groups(
            question, splits[population.name, attribute.name], plan.audit.outline.settings.confidence
        )
    ]
