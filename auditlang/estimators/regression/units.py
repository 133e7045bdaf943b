"""The units of a `within` comparison, such as riders, and how many of them can show a gap."""

from dataclasses import dataclass, replace

from auditlang.estimators.regression.model import Model
from auditlang.expressions import ONE, Expr, Type
from auditlang.query.asking import Ask, ask
from auditlang.query.requests import highest, lowest, total
from auditlang.text import wording


@dataclass(frozen=True)
class Units:
    count: int
    identifying: int  # in which the attribute varies
    identifying_people: float
    rows: float
    lie_within_clusters: bool

    def sentence(self, model: Model) -> str:
        unit, label = model.population.unit, model.fixed[0].label
        return (
            f"The gap is identified only where {model.attribute.label} varies for the same {label}. That holds for "
            f"{wording.count(self.identifying)} of the {wording.count(self.count)}, with "
            f"{wording.counted(self.identifying_people, unit.one, unit.many)}."
        )


def count_units(model: Model) -> Ask[Units]:
    subset, unit = model.subset, model.fixed[0]
    attribute = _fingerprint(model.attribute.values)
    clusters = [_fingerprint(cluster.keys) for cluster in model.clusters if cluster.keys != unit.keys]
    ends = [end(value) for value in (attribute, *clusters) for end in (lowest, highest)]
    table = yield from ask(replace(subset.request([subset.people, total(ONE), *ends], fine=unit.keys), is_large=True))
    varies, *straddles = (table[lowest(value)] < table[highest(value)] for value in (attribute, *clusters))
    is_nested = len(clusters) < len(model.clusters) or not all(own.any() for own in straddles)
    return Units(table.size, int(varies.sum()), float(table[subset.people] @ varies), table.sum(total(ONE)), is_nested)


def _fingerprint(values: tuple[Expr, ...]) -> Expr:
    is_number = len(values) == 1 and values[0].type is Type.NUMBER
    return values[0] if is_number else Expr("hash", Type.WHOLE, values).as_number()
