"""What an answer must not be read without: rows that took its verdict away, or rows found to belong together."""

from collections.abc import Sequence
from dataclasses import replace

from auditlang.aggregates.complete_cases import CompleteCases
from auditlang.aggregates.subsets import clusters_for
from auditlang.language.probabilities import Probability
from auditlang.results.blocks import Answer, Block, Section
from auditlang.results.figures import Finding, Objection
from auditlang.text.caveats import NOBODY_IS_KNOWN
from auditlang.text.losses import found_clusters


def with_caveats(section: Section, case_counts: Sequence[CompleteCases]) -> Section:
    findings = {figure.id: figure for figure in section.figures if isinstance(figure, Finding)}
    clusters = {
        cases.attribute.name: clusters_for(cases.attribute, cases.kept.population.clusters) for cases in case_counts
    }
    attributes = (cases.attribute for cases in case_counts)
    inferred = {attribute.name for attribute in attributes if isinstance(attribute, Probability) and attribute.names}

    def caveat(lead: Finding) -> str | None:
        if lead.objection in (Objection.BLANK_OUTCOMES, Objection.LOST_ROWS, Objection.BLANK_ATTRIBUTE):
            return lead.interpretation
        if lead.key.attribute in inferred:
            return NOBODY_IS_KNOWN
        found = [cluster.label for cluster in clusters.get(lead.key.attribute or "", ()) if cluster.is_implied]
        return found_clusters(found) if found else None

    def marked(block: Block) -> Block:
        if not isinstance(block, Answer) or block.caveat or not block.findings or block.findings[0] not in findings:
            return block
        return replace(block, caveat=caveat(findings[block.findings[0]]))

    return replace(section, topics=[replace(topic, blocks=list(map(marked, topic.blocks))) for topic in section.topics])
