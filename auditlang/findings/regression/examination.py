"""What a regression's verdict must survive, and only the rows can tell: its losses, extremes and parts."""

from dataclasses import replace

import numpy as np

from auditlang.estimators.regression.bands import bands_within_groups
from auditlang.estimators.regression.evidence import RegressionEvidence
from auditlang.estimators.regression.extremes import without_extremes
from auditlang.estimators.regression.levels import find_spellings
from auditlang.estimators.regression.losses import with_losses
from auditlang.findings.challenges import failing_parts
from auditlang.findings.judge import band_of
from auditlang.language.declarations import AuditSettings
from auditlang.query.asking import Ask
from auditlang.stats.intervals import Band


def cross_examined(
    evidence: RegressionEvidence, audit: AuditSettings, band: Band | None = None
) -> Ask[RegressionEvidence]:
    """`band` is what the gaps are held to, where they will be judged on another scale than the outcome's."""
    band = band or band_of(evidence.tolerance, evidence.factor)
    evidence = yield from with_losses(evidence, audit, band)
    evidence = replace(evidence, loss_checks=[*evidence.loss_checks, *without_extremes(evidence, band)])
    return (yield from _with_parts(evidence, band))


def _with_parts(evidence: RegressionEvidence, band: Band) -> Ask[RegressionEvidence]:
    """The rows are read again only where a pass depends on it, or a level that blocks one must be named."""
    design, groups = evidence.design, evidence.groups
    passing = np.flatnonzero(band.passes(evidence.intervals))
    if design is None or not len(passing):
        return evidence
    if groups is not None:
        divisions = yield from bands_within_groups(design, groups, evidence.pairs, evidence.total, passing)
        evidence = replace(evidence, divisions=divisions)
    if any(failing_parts(evidence, passing, band)):
        return replace(evidence, spellings=(yield from find_spellings(design)))
    return evidence
