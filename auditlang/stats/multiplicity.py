"""Error rates, and how they are shared among the comparisons of one question."""

from dataclasses import dataclass

from auditlang.stats.distributions import normal_quantile


@dataclass(frozen=True)
class Levels:
    """The error rates for one question, which is answered by some number of comparisons."""

    confidence: float
    power: float
    comparisons: int = 1

    @property
    def tail(self) -> float:
        return (1 - self.confidence) / 2

    @property
    def adjusted_tail(self) -> float:
        return self.tail / self.comparisons

    @property
    def power_quantile(self) -> float:
        """How many standard errors of bad luck a finding must survive to have the declared power."""
        return normal_quantile(self.power)

    @property
    def two_sided_power_quantile(self) -> float:
        return normal_quantile((1 + self.power) / 2)
