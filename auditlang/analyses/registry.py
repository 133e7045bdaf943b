"""The analyses that a spec can ask for."""

from auditlang.analyses.base import Analysis
from auditlang.analyses.comparison.settings import CrossSection
from auditlang.analyses.criteria.settings import Criteria

ANALYSES: tuple[type[Analysis], ...] = (Criteria, CrossSection)
