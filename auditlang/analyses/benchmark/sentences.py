"""What the report says of a benchmark."""

from dataclasses import dataclass

from auditlang.analyses.benchmark.ratios import BenchmarkRatios
from auditlang.analyses.benchmark.settings import Benchmark
from auditlang.findings.judge import Ruling, worth_reporting
from auditlang.findings.narration import Narrator
from auditlang.results.blocks import Method
from auditlang.results.figures import Objection
from auditlang.text import phrases, wording
from auditlang.text.catalog import Subject
from auditlang.text.outcomes import worse_for
from auditlang.text.wording import Format

RIGHT_POOL = (
    "Whether the benchmark is the right pool. If it holds people who could not have been picked, or leaves out some "
    "who could, every ratio is off by an amount that these data cannot reveal."
)
NO_RATES = "How often anyone was picked, or whether a pick was deserved. A benchmark gives only the ratio of two rates."
METHOD = Method(
    "Selection ratios against a benchmark",
    "The ratio is a group’s count among the picked over its count in the benchmark, relative to the reference’s. The "
    "variance of its logarithm is the sum of the four reciprocals, or of the picked’s two against a census. With a "
    "count under 10 the interval is the melded one, which agrees with Fisher’s test, or Clopper and Pearson’s against "
    "a census. Strata are combined by Mantel and Haenszel’s method. Weights and clusters shrink the counts by their "
    "design effect. The two sides are taken to be independent, which widens the intervals if they share people.",
)


def framing(block: Benchmark, shared: float) -> str:
    picked, pool = (f"“{side.label or side.name}”" for side in (block.population, block.against))
    kind = "a census, with no sampling error," if block.census else "a random sample"
    said = [
        f"Those who were picked, {picked}, are set against the benchmark {pool}. It is taken to be {kind} of everyone "
        f"who could have been picked, and not just of those passed over. Being picked is a {block.effect}."
    ]
    if shared:
        said.append("The benchmark includes people who were picked, so the intervals are wider than they need be.")
    return " ".join(filter(None, [*said, _one_pool_for_all(block)]))


def _one_pool_for_all(block: Benchmark) -> str | None:
    recorded = {part.name for part in block.benchmark.each}
    if not (lacking := wording.listed(part.label for part in block.each if part.name not in recorded)):
        return None
    return (
        f"The benchmark does not record {lacking}, so no {lacking} gets a verdict of its own. If their real pools "
        "differ, that alone can make or hide a gap."
    )


@dataclass(frozen=True)
class RatioNarrator(Narrator[BenchmarkRatios]):
    block: Benchmark
    noun = "ratio"

    @property
    def reported(self) -> list[int]:
        return worth_reporting(self.evidence.pairs, self.judged.verdicts, self.judged.nearness)

    @property
    def held(self) -> str:
        within = () if self.block.population.segment is not None else self.block.picked.each
        labels = wording.listed(dict.fromkeys(part.label for part in (*self.block.strata, *within)))
        return labels and f", holding {labels} equal"

    @property
    def question(self) -> str:
        groups = self.evidence.counts.groups
        who = "people" if phrases.those(groups.units) == "those" else groups.units
        label = groups.attribute.label
        return f"Against the benchmark, were {who} picked at similar rates regardless of {label}{self.held}?"

    @property
    def caveat(self) -> str | None:
        counts = self.evidence.counts
        alone = [group for group in range(len(counts.groups)) if not counts.sizes[:, group].all()]
        if counts.has_one_table or not alone:
            return _one_pool_for_all(self.block)
        names = wording.listed(f"“{counts.groups[group].name}”" for group in alone)
        return f"Only one of the two sources has anyone labeled {names}, so they may name groups differently."

    def subject(self, index: int) -> Subject:
        return Subject("Selection ratio", self.evidence.pairs.subject(index, self.evidence.counts.groups))

    def statement(self, ruling: Ruling, number: Format) -> str:
        counts, pairs, figure = self.evidence.counts, self.evidence.pairs, ruling.figure
        pair = [pairs.first[ruling.index], pairs.second[ruling.index]]
        first, second = map(counts.groups.people, pair)
        if not wording.is_defined(figure.estimate):
            return f"The selection ratio of {first} to {second} is undefined: {figure.reason}."
        often = phrases.times_as_often(figure.estimate, figure.low, figure.high, number, second)
        (picked, other_picked), (pool, other_pool) = (
            map(Format("share", 1).bare, row) for row in counts.shares[:, pair]
        )
        said = (
            f"{wording.capitalized(first)} were picked {often}{self.held}. They are {picked} of those picked and "
            f"{pool} of the benchmark, against {other_picked} and {other_pool} for {second}."
        )
        worse = self._disfavored(ruling)
        is_shown = bool(ruling.differs) and not ruling.objection
        return said if worse is None else f"{said} {worse_for(counts.groups.people(worse), is_shown)}"

    def _disfavored(self, ruling: Ruling) -> int | None:
        estimate, pairs = self.evidence.estimate[ruling.index], self.evidence.pairs
        is_first = (estimate > 1) == (self.block.effect == "harm")
        return None if estimate == 1 else int((pairs.first if is_first else pairs.second)[ruling.index])

    def worse_off(self, ruling: Ruling) -> str | None:
        worse = self._disfavored(ruling)
        return None if worse is None else self.evidence.counts.groups[worse].name

    def objection(self, objection: Objection) -> str:
        if objection is Objection.LOST_ROWS:
            return "The verdict depends on people who could not be counted, for lack of a value."
        return super().objection(objection)

    def consequence(self, ruling: Ruling) -> str:
        return "That holds only if the benchmark is the right pool, and it does not show why the rates differ."
