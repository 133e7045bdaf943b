"""The feasible set with its frontier, or accuracy against the largest gap."""

from collections.abc import Sequence

import numpy as np

from auditlang.analyses.frontier import sentences
from auditlang.analyses.frontier.alternatives import PlacedPolicy
from auditlang.analyses.frontier.frontiers import TradeoffCurve, places_of, thinned
from auditlang.analyses.frontier.inquiry import Inquiry
from auditlang.results.blocks import PlaneChart, Series, Style
from auditlang.stats.arrays import Floats
from auditlang.stats.polygon import clipped
from auditlang.text import wording

_WORTH_A_CLOSE_UP = 0.6  # of the polygon's width or height


def polygon_charts(inquiry: Inquiry, policies: Sequence[PlacedPolicy]) -> list[PlaneChart]:
    """Around the frontier and the policies, and then the whole polygon if that is much larger."""
    polygon, noun = inquiry.polygon, wording.capitalized(inquiry.loss.noun)
    named = [(name, polygon.at(place)) for name, place in places_of(polygon).items() if len(name) == 1]
    policies = [placed for placed in policies if np.isfinite(placed.errors).all()]
    crosses = [_cross(placed) for placed in policies]
    better = [placed.compared[1] for placed in policies if placed.alternative]
    labeled = [*named, *((placed.policy.label, placed.errors) for placed in policies)]
    for placed in (placed for placed in policies if placed.alternative):
        label = f"alternative to {placed.policy.label}" if len(better) > 1 else "alternative"
        labeled.append((label, placed.compared[1]))
    ends = [[cross[across], cross[up]] for cross in crosses for across, up in ((4, 2), (5, 3))]
    near = np.vstack([polygon.at(polygon.frontier), *ends, *better])
    everything = np.vstack([near, polygon.vertices])
    factor = 100 if inquiry.loss.counts_errors else 1

    def series(style: Style, points: Floats | Sequence[Floats], labels: Sequence[str] = ()) -> Series:
        return Series(style, (np.array(points) * factor).tolist(), labels)

    def chart(caption: str, shown: Floats, padding: float) -> PlaneChart:
        reach = max(np.ptp(shown, axis=0).max(), np.ptp(everything, axis=0).max() / 20) or inquiry.tally.stake / 10
        low, high = shown.min(axis=0) - padding * reach, shown.max(axis=0) + padding * reach
        low, high = (low.clip(-0.02 * reach), high.clip(max=1)) if inquiry.loss.counts_errors else (low, high)

        def inside(points: Floats) -> Floats:
            for normal, limit in zip(np.vstack([np.eye(2), -np.eye(2)]), np.append(high, -low), strict=True):
                points = clipped(points, normal, limit)
            return points

        across = np.array([low[0] - reach, high[0] + reach])
        cut = np.column_stack([across, (polygon.no_information - polygon.shares[0] * across) / polygon.shares[1]])
        merged = _merged(labeled, reach / 50)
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
        x, y = (_axis(inquiry, f"{noun} for {inquiry.groups.phrase(index)}") for index in range(2))
        note = sentences.polygon_note(inquiry, bool(policies))
        return PlaneChart(caption, x, y, [part for part in parts if part.points], note)

    whole = chart("The feasible set and its frontier", everything, 0.05)
    if np.ptp(near, axis=0).max() > _WORTH_A_CLOSE_UP * np.ptp(everything, axis=0).max():
        return [whole]
    return [chart("The frontier, close up", near, 0.25), whole]


def _cross(placed: PlacedPolicy) -> Floats:
    """The point, then its limits upward and across."""
    low = high = placed.errors
    if placed.measured:
        intervals = placed.measured.errors().intervals(placed.inquiry.levels)
        low, high = (np.where(np.isnan(limit), placed.errors, limit) for limit in (intervals.low, intervals.high))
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


def _axis(inquiry: Inquiry, title: str) -> str:
    return f"{title} (%)" if inquiry.loss.counts_errors else title


def tradeoff_chart(tradeoff: TradeoffCurve, policies: Sequence[PlacedPolicy]) -> PlaneChart:
    inquiry, loss = tradeoff.inquiry, tradeoff.inquiry.loss
    factor, shares = 100 if loss.counts_errors else 1, inquiry.tally.whole.shares
    curve, points = (tradeoff.curve * factor).tolist(), {}
    for placed in (placed for placed in policies if np.isfinite(placed.errors).all()):
        limits = [placed.errors @ shares] * 2
        if placed.measured:
            intervals = placed.measured.combined(shares[None]).intervals(inquiry.levels)
            limits = [intervals.low[0], intervals.high[0]]
        point = np.array([np.ptp(placed.errors), placed.errors @ shares, *limits])
        points[placed.policy.label] = (point * factor).tolist()
    return PlaneChart(
        caption="Accuracy against the largest gap",
        x_label=loss.in_points("Largest gap between two groups"),
        y_label=_axis(inquiry, f"Overall {loss.noun}"),
        series=[Series("line", curve), Series("dots", curve), Series("ranges", list(points.values()), list(points))],
        note=sentences.tradeoff_note(inquiry, bool(points)),
    )
