"""The frontier's section: its order, its framing, its limits and its methods."""

from collections.abc import Mapping, Sequence

from auditlang.aggregates.complete_cases import CompleteCases
from auditlang.analyses.frontier.alternatives import Alternative
from auditlang.analyses.frontier.bans import Ban, ban_blocks
from auditlang.analyses.frontier.charts import polygon_charts, trace_chart
from auditlang.analyses.frontier.garbling import Garbling
from auditlang.analyses.frontier.inquiry import Inquiry
from auditlang.analyses.frontier.placing import Placed
from auditlang.analyses.frontier.points import held_out_figures, held_out_table, titles
from auditlang.analyses.frontier.shape import Shape
from auditlang.analyses.frontier.trace import Trace
from auditlang.analyses.frontier.trials import Trial
from auditlang.results.blocks import Block, Grid, Method, Paragraph, Section, Topic
from auditlang.results.figures import Value
from auditlang.text import wording
from auditlang.text.methods import ROBUSTNESS_METHOD

FRONTIER_METHOD = Method(
    "The fairness-accuracy frontier",
    "A group’s error is its average loss. A rule gives each combination of the inputs a chance of selection, so the "
    "pairs of errors that rules can reach form a polygon, which is computed whole. The frontier is the part that no "
    "rule beats on both errors and on their gap. Unless the counts are declared exact, numbers are cut into ranges, "
    "a missing value is a level of its own, and the polygon is descriptive. The class is then named only if held-out "
    "intervals fix the sign of the gap at R and at B, however the cells that are a toss-up are decided. With more "
    "than two groups, a linear program finds the best overall error at each limit on the largest gap.",
    [
        "Liang, A., Lu, J. and Mu, X. (2022). Algorithmic design: fairness versus accuracy. Proceedings of the 23rd "
        "ACM Conference on Economics and Computation."
    ],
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
    [
        "Auerbach, E., Liang, A., Okumura, K. and Tabord-Meehan, M. (2024). Testing the fairness-accuracy "
        "improvability of algorithms. Working paper."
    ],
)


def section_of(
    inquiry: Inquiry, placed: Sequence[Placed], points: Mapping[str, Trial], bans: Sequence[Ban], cases: CompleteCases
) -> Section:
    settings, attribute, names = inquiry.settings, inquiry.groups.attribute.label, titles(inquiry)
    section = Section(settings.name, f"Fairness by {attribute} against accuracy", methods=[FRONTIER_METHOD])
    section.methods += [SCORECARD_METHOD] * (not inquiry.is_by_cell)
    section.methods += [SEARCH_METHOD] * bool(placed and not settings.exact) + [ROBUSTNESS_METHOD] * bool(placed)
    section.framing.append(Paragraph(f"{_framing(inquiry)} {cases.sentence(settings.population.unit)}"))
    section.figures += [
        *held_out_figures(inquiry, points),
        Value(inquiry.key("reveals_group"), value=bool(inquiry.revealing)),
    ]
    alternatives = [Alternative(own) for own in placed]
    section.figures += [figure for own in alternatives for figure in own.figures()]
    section.figures += [figure for ban in bans for figure in ban.figures()]

    later = []
    frontier: Shape | Trace
    if len(inquiry.groups) == 2:
        frontier = Shape(inquiry, points)
        garbling, charts = Garbling(inquiry, frontier.polygon), polygon_charts(frontier, placed)
        section.figures += garbling.figures()
        later = [
            Topic("Limiting information", list(garbling.blocks(names))),
            Topic("Using the group", list(frontier.group_blocks())),
        ]
    else:
        frontier = Trace(inquiry)
        charts = [trace_chart(frontier, placed)]
    section.figures += frontier.figures()
    if placed:
        answers = [block for own in alternatives for block in own.blocks()]
        section.topics.append(Topic("Could a rule have done better?", [*answers, charts.pop(0)]))
    table = Grid(
        f"{wording.capitalized(settings.loss.noun)}s of the rules that different designers would choose",
        inquiry.point_header("Rule"),
        [inquiry.point_row(title, name) for name, title in names.items()],
        f"An egalitarian chooses F. {inquiry.caution}",
    )
    blocks: list[Block] = [frontier.answer(), *charts, table, *([held_out_table(inquiry)] if points else [])]
    section.topics += [Topic("The frontier", blocks), *later]
    section.topics += [Topic("Banning an input", list(ban_blocks(inquiry, bans)))] if bans else []

    section.shows += [
        f"That a rule exists which is fairer by {attribute} than “{own.policy.label}” and "
        f"{settings.accuracy_words} for every group compared."
        for own in placed
        if own.alternative
    ]
    section.does_not_show += [
        *["That no better rule exists, where none was found. Other inputs or more data may yield one."]
        * any(not own.alternative for own in placed),
        f"That “{settings.loss.text}” is the right measure of a wrong decision, or that {settings.outcome.label} "
        "would stay the same under another rule. Fairness here means equal average loss, not equal rates of "
        "selection.",
    ]
    return section


def _framing(inquiry: Inquiry) -> str:
    settings = inquiry.settings
    wrong = (
        f"A decision is an error if it selects somebody of whom “{settings.outcome.label}” is false, or passes over "
        "somebody of whom it is true."
        if settings.loss.is_default
        else f"A decision’s loss is “{settings.loss.text}”, where the action is 1 for those selected."
    )
    groups = wording.listed(map(inquiry.groups.phrase, range(len(inquiry.groups))), 6)
    return (
        f"The audit asks how fair and how accurate a rule that reads {inquiry.input_words} can be for {groups}. {wrong}"
    )
