"""A population's section of the record: its counts, and the tables that follow rows from read to analyzed."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from auditlang.aggregates.complete_cases import NOT_REACHED, CompleteCases
from auditlang.aggregates.groups import empty_intersections
from auditlang.population.census import KEPT, ROWS, SIZE, UNKNOWN, UNMATCHED, Census, Logged, Split
from auditlang.results.blocks import Block, Grid, Paragraph, Section
from auditlang.results.figures import Figure
from auditlang.text import wording
from auditlang.text.wording import capitalized, count

_ANALYSES_PER_TABLE = 3
_MOST_VALUES = 50
_GRAVE_LOSS = 0.1  # of a population, which makes a caveat for page one
_UNEVEN, _FEWEST_COMPARED = 0.1, 100  # between the shares analyzed of two groups, each with so many read


def population_section(
    census: Census, case_counts: Sequence[CompleteCases], empty_rows: int, remarks: Sequence[str] = ()
) -> Section:
    population = census.population
    title = (
        "The population" if population.name == "population" else f"The population “{population.name.replace('_', ' ')}”"
    )
    blocks: list[Block] = [*_losses(census, case_counts), *map(Paragraph, remarks)]
    blocks += [block for sizes in census.estimated for block in sizes.blocks()]
    blocks.append(replace(_flow(census, case_counts, empty_rows), is_in_appendix=True, optional_part="counts"))
    for split in census.splits:
        blocks += _group_tables(
            split, census, [cases for cases in case_counts if cases.attribute.values == split.groups.attribute.values]
        )
    blocks += [Paragraph(_how_read(one), is_in_appendix=True) for one in census.logged if any(one.counts.values())]
    if population.weight:
        blocks.append(
            Paragraph(f"Estimates use the sampling weight “{population.weight.text}”. Counts are not weighted.")
        )
    return Section(population.name, capitalized(population.label or title), list(_figures(census, case_counts)), blocks)


def _figures(census: Census, case_counts: Sequence[CompleteCases]) -> Iterator[Figure]:
    yield Figure(census.key(ROWS), estimate=census.rows)
    yield Figure(census.key(KEPT), estimate=census.kept)
    for join, unmatched in zip(census.population.joins, census.unmatched, strict=True):
        yield Figure(replace(census.key(UNMATCHED), of=join.table), estimate=unmatched)
    for split in census.splits:
        empty = ((group, 0) for group in empty_intersections(split.groups))
        for group, kept in (*zip(split.groups.members, split.kept, strict=False), *empty):
            yield Figure(census.key(SIZE, split.groups.attribute, group), estimate=kept)
    for sizes in census.estimated:
        for group in sizes.groups.members:
            yield Figure(census.key(SIZE, sizes.attribute, group), estimate=group.size)
        for match, found in sizes.matched.items():
            yield Figure(replace(census.key(UNMATCHED, sizes.attribute), of=match.table), estimate=census.kept - found)
    for attribute, unknown in census.unknown.items():
        yield Figure(census.key(UNKNOWN, attribute), estimate=unknown)
    for cases in case_counts:
        yield Figure(cases.key, estimate=cases.used)


def _accounted(cases: CompleteCases) -> float:
    return cases.used + cases.lost.get(NOT_REACHED, 0)


def _losses(census: Census, case_counts: Sequence[CompleteCases]) -> list[Paragraph]:
    """What the tables in the appendix would otherwise hide."""
    unit = census.population.unit

    def people(size: float) -> str:
        return wording.counted(size, unit.one, unit.many)

    if census.kept < census.read:
        said = [f"The audit starts from {count(census.kept)} of the {people(census.read)} in the data."]
    else:
        said = [f"The audit starts from {'the' if census.kept < 3 else 'all'} {people(census.kept)} in the data."]
    if undecided := census.undecided.sum():
        said.append(f"It leaves out {count(undecided)} because a value that defines it is missing.")
    for join, unmatched in zip(census.population.joins, census.unmatched, strict=True):
        if unmatched:
            said.append(f"The “{join.table.replace('_', ' ')}” data have no entry for {count(unmatched)} of them.")
    worst = max(case_counts, key=lambda cases: cases.share_lost, default=None)
    if worst and worst.lacking:
        are_alike = all(_accounted(cases) == _accounted(worst) for cases in case_counts)
        which = "The results leave out" if are_alike else "Some results leave out as many as"
        reasons = wording.listed(f"{count(size)} with {reason}" for reason, size in worst.lacking.items())
        share = _share(census.kept - _accounted(worst), census.kept)
        words = f"{which} {share} of the {people(census.kept)}: {reasons}."
        if worst.share_lost > _GRAVE_LOSS:
            return [Paragraph(" ".join(said)), Paragraph(words, is_on_page_one=True)]
        said.append(words)
    return [Paragraph(" ".join(said))]


def _flow(census: Census, case_counts: Sequence[CompleteCases], empty_rows: int) -> Grid:
    population = census.population
    rows = [[f"Rows read from “{population.table}”", "", count(census.rows)]]
    if population.count:
        rows.append([f"{capitalized(population.unit.many)} that these rows stand for", "", count(census.read)])
    remaining = census.read
    for keep, refused, undecided in zip(population.keeps, census.refused, census.undecided, strict=True):
        remaining -= refused + undecided
        missing = f" ({count(undecided)} left out for a missing value)" if undecided else ""
        rows.append([f"Kept if {keep.text}{missing}", count(refused + undecided), count(remaining)])
    rows.append([f"{capitalized(population.unit.many)} in the population", "", count(census.kept)])
    alike: dict[tuple[tuple[str, float], ...], list[CompleteCases]] = {}
    for cases in case_counts:
        alike.setdefault(tuple(cases.lost.items()), []).append(cases)
    for lost, same in alike.items():
        titles = wording.listed(dict.fromkeys(f"{cases.title} by {cases.attribute.label}" for cases in same), 4)
        step = "Analyzed throughout" if len(alike) == 1 else f"Analyzed: {titles}"
        if lost:
            step += f" (leaving out {wording.listed(f'{count(size)} with {reason}' for reason, size in lost)})"
        rows.append([step, count(census.kept - same[0].used), count(same[0].used)])
    notes = [
        f"{wording.counted(unmatched, population.unit.one, population.unit.many)} found no match in “{join.table}”: "
        "they stay in the population, with that table’s values missing."
        if unmatched
        else f"Every {population.unit.one} found a match in “{join.table}”."
        for join, unmatched in zip(population.joins, census.unmatched, strict=True)
    ]
    if len(alike) > 1:
        notes.append("Each analysis starts again from the whole population.")
    if empty_rows:
        notes.append(f"The file also has {wording.counted(empty_rows, 'row')} with every cell empty, not counted here.")
    return Grid("From rows read to rows analyzed", ["Step", "Left out", "Remaining"], rows, " ".join(notes))


def _group_tables(split: Split, census: Census, case_counts: Sequence[CompleteCases]) -> Iterator[Grid]:
    groups = split.groups
    columns: dict[tuple[float, ...], list[str]] = {}
    for cases in case_counts:
        analyzed = (*(cases.by_group.get(group.key, 0.0) for group in groups.members), 0.0)
        columns.setdefault(analyzed, []).append(cases.title)
    batches = [*range(0, max(len(columns), 1), _ANALYSES_PER_TABLE), len(columns)]
    for start, end in pairwise(batches):
        shown = list(columns.items())[start:end]
        table = [
            ("Group", [*(group.name for group in groups.members), "Unknown"]),
            *(
                [("Read", _counts(split.read)), ("Left out by rules", _counts(split.read - split.kept))]
                if census.population.keeps
                else []
            ),
            ("In the population", _counts(split.kept)),
            ("Share", [_share(kept, census.kept) for kept in split.kept]),
        ]
        for sizes, titles in shown:
            table.append(
                ("Analyzed" if len(columns) == 1 else f"Analyzed: {wording.listed(titles, 3)}", _counts(sizes))
            )
            table.append(("Share of those read", list(map(_share, sizes, split.read))))
        header, rows = [title for title, _ in table], list(zip(*(cells for _, cells in table), strict=True))
        caption = f"{capitalized(census.population.unit.many)} by {groups.attribute.label}"
        empty = wording.listed((group.name for group in empty_intersections(groups)), 12)
        notes = (f"No {census.population.unit.one} is in {empty}. " if empty else "") + _merged_spellings(split)
        grid = Grid(caption, header, rows, notes.strip())
        if is_uneven := any(_is_uneven(sizes, split) for sizes, _ in shown):
            grid = replace(grid, note=f"Some groups were left out more often than others. {notes}".strip())
        yield grid if is_uneven else replace(grid, is_in_appendix=True, optional_part="counts")


def _is_uneven(analyzed: Sequence[float], split: Split) -> bool:
    shares = [used / read for used, read in zip(analyzed[:-1], split.read, strict=False) if read >= _FEWEST_COMPARED]
    return bool(shares) and max(shares) - min(shares) > _UNEVEN


def _how_read(logged: Logged) -> str:
    parts = []
    for answer, meaning in ((True, "yes"), (False, "no"), (None, "no decision")):
        by_size = sorted(logged.counts[answer].items(), key=lambda item: (-item[1], item[0]))
        values = [f"{f'“{value}”' if value else 'a blank'} ({count(size)})" for value, size in by_size]
        if values or answer is not None:
            parts.append(f"Counted as {meaning}: {wording.listed(values, _MOST_VALUES) or 'nothing'}.")
    decision = logged.decision
    return " ".join([f"The decision “{decision.label}” is read from the column “{decision.name}”.", *parts])


def _counts(sizes: Iterable[float]) -> list[str]:
    return [count(size) for size in sizes]


def _share(part: float, whole: float) -> str:
    return wording.Format("share", 1).bare(part / whole) if whole else "–"


def _merged_spellings(split: Split) -> str:
    levels = {
        level.label: level for group in split.groups.members for level in group.levels if len(level.spellings) > 1
    }
    merged = (" = ".join(f"“{spelling}”" for spelling in level.spellings[:6]) for level in levels.values())
    return f"Spellings counted as one group: {wording.listed(merged, 12)}." if levels else ""
