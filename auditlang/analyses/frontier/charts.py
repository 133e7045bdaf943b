"""The feasible set with its frontier, or accuracy against the largest gap."""

from collections.abc import Iterator, Sequence

import numpy as np

from auditlang.analyses.frontier.placing import Placed
from auditlang.analyses.frontier.shape import Shape, places_of, thinned
from auditlang.analyses.frontier.trace import Trace
from auditlang.results.blocks import PlaneChart, Series, Style
from auditlang.stats.arrays import Floats
from auditlang.stats.polygon import clipped
from auditlang.text import wording

_WORTH_A_CLOSE_UP = 0.6  # of the polygon's width or height


def polygon_charts(shape: Shape, policies: Sequence[Placed]) -> list[PlaneChart]:
    """Around the frontier and the policies, and then the whole polygon if that is much larger."""
    polygon, inquiry = shape.polygon, shape.inquiry
    named = [(name, polygon.at(place)) for name, place in places_of(polygon).items() if len(name) == 1]
    policies = [own for own in policies if np.isfinite(own.errors).all()]
    crosses = [_cross(own) for own in policies]
    better = [own.compared[1] for own in policies if own.alternative]
    ends = [[cross[across], cross[up]] for cross in crosses for across, up in ((4, 2), (5, 3))]
    near = np.vstack([polygon.at(polygon.frontier), *ends, *better])
    everything = np.vstack([near, polygon.vertices])
    factor = 100 if inquiry.settings.loss.counts_errors else 1

    def series(style: Style, points: Floats | Sequence[Floats], labels: Sequence[str] = ()) -> Series:
        return Series(style, (np.array(points) * factor).tolist(), labels)

    def chart(caption: str, shown: Floats, padding: float) -> PlaneChart:
        reach = max(np.ptp(shown, axis=0).max(), np.ptp(everything, axis=0).max() / 20) or inquiry.evaluator.stake / 10
        low, high = shown.min(axis=0) - padding * reach, shown.max(axis=0) + padding * reach
        low, high = (low.clip(-0.02 * reach), high.clip(max=1)) if inquiry.settings.loss.counts_errors else (low, high)

        def inside(points: Floats) -> Floats:
            for normal, limit in zip(np.vstack([np.eye(2), -np.eye(2)]), np.append(high, -low), strict=True):
                points = clipped(points, normal, limit)
            return points

        across = np.array([low[0] - reach, high[0] + reach])
        cut = np.column_stack([across, (polygon.no_information - polygon.shares[0] * across) / polygon.shares[1]])
        labeled = [*named, *((own.policy.label, own.errors) for own in policies)]
        labeled += [
            (f"alternative{f' to {own.policy.label}' * (len(better) > 1)}", own.compared[1])
            for own in policies
            if own.alternative
        ]
        merged = _merged(labeled, reach / 200)
        parts = [
            series("frame", [low, high]),
            series("area", inside(thinned(polygon.vertices))),
            series("dashed", inside(np.column_stack([across, across]))[:2]),
            series("dotted", inside(cut)[:2]),
            series("line", thinned(polygon.at(polygon.frontier))),
            series("dots", [point for _, point in named]),
            series("crosses", crosses),
            series("marked", better),
            series("labels", list(merged.values()), list(merged)),
        ]
        noun, unit = wording.capitalized(inquiry.settings.loss.noun), " (%)" * (factor > 1)
        lines = f" with {wording.percent(inquiry.levels.confidence)} intervals" * (not inquiry.settings.exact)
        note = (
            "Shading is what rules on the declared inputs can reach, and the thick line is the frontier; lower is "
            "better. On the dashed line the groups are equal. Limiting information reaches only what is on or below "
            "a dotted line, if one is in view."
            + f" Squares are policies{lines}; one that reads more than those inputs can lie outside." * bool(policies)
            + f" {inquiry.caution}"
        )
        x, y = (f"{noun} for {inquiry.groups.phrase(index)}{unit}" for index in range(2))
        return PlaneChart(caption, x, y, [part for part in parts if part.points], note)

    whole = chart("The feasible set and its frontier", everything, 0.05)
    if np.ptp(near, axis=0).max() > _WORTH_A_CLOSE_UP * np.ptp(everything, axis=0).max():
        return [whole]
    return [chart("The frontier, close up", near, 0.25), whole]


def _cross(placed: Placed) -> Floats:
    """The point, then its limits upward and across."""
    low = high = placed.errors
    if placed.measured:
        intervals = placed.measured.errors().intervals(placed.inquiry.levels)
        low, high = (np.where(np.isnan(own), placed.errors, own) for own in (intervals.low, intervals.high))
    return np.array([*placed.errors, low[1], high[1], low[0], high[0]])


def _merged(labeled: Sequence[tuple[str, Floats]], nearness: float) -> dict[str, Floats]:
    """One label for points that the eye cannot tell apart."""
    places: list[tuple[list[str], Floats]] = []
    for label, point in labeled:
        same = next((labels for labels, other in places if np.abs(point - other).max() <= nearness), None)
        if same is None:
            places.append(([label], point))
        else:
            same.append(label)
    return {", ".join(labels): point for labels, point in places}


def trace_chart(trace: Trace, policies: Sequence[Placed]) -> PlaneChart:
    inquiry, loss = trace.inquiry, trace.inquiry.settings.loss
    factor, shares = 100 if loss.counts_errors else 1, inquiry.tally.whole.shares

    def points() -> Iterator[tuple[str, list[float]]]:
        for own in (own for own in policies if np.isfinite(own.errors).all()):
            limits = [own.errors @ shares] * 2
            if own.measured:
                intervals = own.measured.combined(shares[None]).intervals(inquiry.levels)
                limits = [intervals.low[0], intervals.high[0]]
            yield (
                own.policy.label,
                (np.array([np.ptp(own.errors), own.errors @ shares, *limits]) * factor).tolist(),
            )

    placed, curve = dict(points()), (trace.curve * factor).tolist()
    return PlaneChart(
        "Accuracy against the largest gap",
        "Largest gap between two groups" + " (points)" * loss.counts_errors,
        f"Overall {loss.noun}" + " (%)" * loss.counts_errors,
        [Series("line", curve), Series("dots", curve), Series("ranges", list(placed.values()), list(placed))],
        f"The line is the best that rules on the declared inputs can do at each limit on the gap. {inquiry.caution}"
        + " A policy’s largest gap is overstated by noise." * bool(placed and not inquiry.settings.exact),
    )
