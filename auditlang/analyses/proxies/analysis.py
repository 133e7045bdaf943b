"""A search for proxies to its section of the record."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from auditlang.aggregates.bins import Binned, bin_inputs
from auditlang.aggregates.complete_cases import complete_cases
from auditlang.aggregates.groups import Groups, find_groups
from auditlang.aggregates.samples import Numbers, draw
from auditlang.aggregates.subsets import Subset, clusters_for
from auditlang.analyses.base import Conclusion
from auditlang.analyses.proxies.strength import Strength, measure
from auditlang.analyses.proxies.tracing import Trace, strata_keys
from auditlang.analyses.study import Study
from auditlang.expressions import row_columns
from auditlang.findings.clues import Clue
from auditlang.language.model import Policy
from auditlang.query.asking import Ask, both, together
from auditlang.results.blocks import Method, Paragraph, Section, Topic
from auditlang.results.keys import Key, Measure, Prefix
from auditlang.text import wording

if TYPE_CHECKING:
    from auditlang.analyses.proxies.settings import Proxies

MAX_REVEALED_GROUPS = 30
METHOD = Method(
    "Proxies",
    "Numbers are cut at up to 15 quantiles, and a missing value is a level of its own. On a random half of the rows, "
    "or of the clusters, each cell is scored by its share of the group, pulled toward an additive model where it "
    "holds few rows. The AUC of those scores is measured on the other half, each group against all the rest, with "
    "DeLong’s variance. An input’s part in a rule’s gap is the gap less what remains within that input’s levels, "
    "among the levels that both groups occupy.",
    [
        "DeLong, E. R., DeLong, D. M. and Clarke-Pearson, D. L. (1988). Comparing the areas under two or more "
        "correlated receiver operating characteristic curves. Biometrics 44, 837–845."
    ],
)


def conclude(settings: "Proxies", study: Study) -> Ask[Conclusion]:
    kept, declared = Subset.kept(settings.population), settings.population.clusters
    cases = (
        complete_cases(
            Key(Prefix(settings.name), Measure("rows"), attribute=own.name),
            "proxies",
            own,
            kept,
            kept.sampling_needs(clusters_for(own, declared)),
        )
        for own in settings.by
    )
    (binned, found), case_counts = yield from both(
        both(
            bin_inputs(settings.inputs, kept),
            together(find_groups(own, kept, MAX_REVEALED_GROUPS) for own in settings.by),
        ),
        together(cases),
    )
    results = yield from together(_examine(settings, study, binned, groups) for groups in found)
    inputs, attributes = (
        wording.listed((own.label for own in listed), 12) for listed in (settings.inputs, settings.by)
    )
    section = Section(settings.name, f"Proxies for {attributes}", methods=[METHOD])
    section.framing.append(Paragraph(f"The audit asks how well {inputs} reveal {attributes}, alone and together."))
    clues: list[Clue] = []
    for strength, traces in results:
        clues += [*(clue for trace in traces for clue in trace.clues()), *strength.clues()]
        section.figures += [*strength.figures(), *(figure for trace in traces for figure in trace.figures())]
        blocks = [*strength.blocks(), *(block for trace in traces for block in trace.blocks())]
        section.topics.append(Topic(f"Proxies for {strength.groups.attribute.label}", blocks))
    section.does_not_show.append(
        "That any system infers or uses an attribute. Inputs that could reveal it need not be used to."
    )
    return Conclusion(section, case_counts, clues)


def _examine(
    settings: "Proxies", study: Study, binned: Sequence[Binned], groups: Groups
) -> Ask[tuple[Strength, list[Trace]]]:
    kept, clusters = Subset.kept(settings.population), clusters_for(groups.attribute, settings.population.clusters)
    subset = kept.within(groups.attribute.known).having(kept.sampling_needs(clusters))

    def trace(policy: Policy) -> Ask[Trace | None]:
        read = [own for own in binned if set(row_columns(*own.input.values)) & set(row_columns(policy.decision))]
        if not read and policy.score:  # its formula is not in the spec, so any of the inputs may be behind it
            read = list(binned)
        if not read:
            return None
        numbers = Numbers((policy.selection.as_number(),), is_binary=True)
        rows, keys = subset.within(policy.selection.is_known()), groups.attribute.keys
        drawn = yield from draw(
            rows, numbers, keys, clusters, [key for own in read for key in strata_keys(policy, own)]
        )
        return (
            Trace(Prefix(settings.name) / policy.name, policy, groups, read, drawn, study.settings.confidence)
            if drawn
            else None
        )

    strength, traces = yield from both(
        measure(Prefix(settings.name), groups, binned, subset, clusters, study),
        together(trace(study.settled(policy)) for policy in settings.policies),
    )
    return strength, [found for found in traces if found]
