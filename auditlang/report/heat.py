"""Where each cell of a heat map goes, in points, and which of a few shades it takes."""

from bisect import bisect_left
from dataclasses import dataclass
from itertools import groupby

from auditlang.report.axes import Axis
from auditlang.report.cells import Stored
from auditlang.report.charts import CHARACTER_WIDTH, text_width
from auditlang.text import wording

WIDTH = 470
_SHADES = 4  # besides that of the floor
_LABEL_CHARACTERS = 28
_LOWEST_ROW, _TALLEST_ROW = 6.5, 18


@dataclass(frozen=True)
class Heat:
    alt: str
    width: int
    bottom: float
    cell_height: float
    type_size: float
    axis: Axis
    ticks: list[tuple[float, str]]
    labels: list[tuple[float, str]]
    cells: list[tuple[float, float, float, int]]  # x, y, width and shade
    key: list[tuple[float, int | None, str]]


def layout(chart: Stored, height: int) -> Heat:
    names = [_shortened(name) for name in chart["rows"]]
    pitch = min(max((height - 30) / len(names), _LOWEST_ROW), _TALLEST_ROW)
    type_size = round(min(pitch, 8), 2)
    axis = Axis(0, 1, max(6 + CHARACTER_WIDTH * max(map(text_width, names)) * type_size / 8, 36), WIDTH)
    edges = _edges(chart)
    cells = []
    for row, values in enumerate(chart["values"]):
        column = 0
        for shade, alike in groupby(None if value is None else bisect_left(edges, value) for value in values):
            left = axis.position(column / len(values))
            column += len(list(alike))
            if shade is not None:
                cells.append((left, round(row * pitch, 2), round(axis.position(column / len(values)) - left, 2), shade))
    words = [f"{wording.brief(edges[0])} or less", *(f"up to {wording.brief(edge)}" for edge in edges[1:])]
    words.append(f"above {wording.brief(edges[-1])}")
    entries: list[tuple[int | None, str]] = [*enumerate(words), (None, chart["lack"])]
    step = (WIDTH - axis.start) / len(entries)
    return Heat(
        f"{chart['caption']}. Rows: {wording.listed(chart['rows'])}. Darker is higher. {chart['note']}",
        WIDTH,
        round(len(names) * pitch + 1, 2),
        round(pitch - 0.8, 2),
        type_size,
        axis,
        [(axis.position(share), text) for share, text in chart["ticks"]],
        [(round((row + 0.5) * pitch + type_size / 3 - 0.4, 2), name) for row, name in enumerate(names)],
        cells,
        [(round(axis.start + index * step, 2), shade, text) for index, (shade, text) in enumerate(entries)],
    )


def _edges(chart: Stored) -> list[float]:
    """Round steps up from the floor, which leave the few highest values to the last shade."""
    floor = chart["floor"]
    above = sorted(value - floor for row in chart["values"] for value in row if value is not None and value > floor)
    step = float(f"{above[len(above) * 95 // 100] / _SHADES:.1g}") if above else 0.25
    return [round(floor + shade * step, 10) for shade in range(_SHADES)]


def _shortened(name: str) -> str:
    """Both ends are kept: names often differ only in their last characters."""
    half = _LABEL_CHARACTERS // 2
    return name if len(name) <= _LABEL_CHARACTERS else f"{name[:half]}…{name[1 - half :]}"
