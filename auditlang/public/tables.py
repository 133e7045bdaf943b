"""The public record's tables. Every number in them is a published figure."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from auditlang.analyses.criteria.standards.ll144 import HARM_TITLES, UNKNOWN_LEFT_OUT
from auditlang.estimators.rates.measures import TO_MOST_SELECTED
from auditlang.population.census import Census
from auditlang.public.accounts import Account
from auditlang.public.identities import STAGE, beside
from auditlang.public.rates import COUNTS, FOUR_FIFTHS, TESTS
from auditlang.results.blocks import Cell, Grid
from auditlang.results.layout import Stored
from auditlang.text import wording
from auditlang.text.wording import capitalized

Row = list[str | Cell]
_MOST_COLUMNS = 7
_AGAINST_HIGHEST = ": tests against the highest rate, which make no allowance for the number of groups"
_ABOUT_RANGES = "A range after “withheld” holds the exact figure, and is not a confidence interval."
_ABOUT_THE_HIGHEST = "The highest rate is not taken from a very small group, or from those whose group is not known."


def _title(measure: str) -> str:
    return capitalized(measure.replace("_", " "))


@dataclass(frozen=True)
class Tables:
    figures: Mapping[str, Stored]
    accounts: Mapping[str, Account]
    smallest: int
    confidence: float

    def of_population(self, census: Census) -> Iterator[Grid]:
        name, unit = census.population.name, capitalized(census.population.unit.many)
        totals = [("Rows read", f"{name}/rows"), (f"{unit} in the population", f"{name}/kept")]
        yield self._grid(f"{unit} in all", ["Step", "Count"], self._rows(totals))
        for groups in (split.groups for split in census.splits):
            sizes = [(group.name, f"{name}/size/{group.id}") for group in groups.members]
            rows = self._rows([*sizes, ("Unknown", f"{name}/unknown/{groups.attribute.name}")])
            yield self._grid(f"{unit} by {groups.attribute.label}", ["Group", unit], rows)

    def in_place_of(self, full: Sequence[Stored]) -> Iterator[Grid]:
        """The figures that these tables cite, with groups down the side and measures across."""
        tables: dict[tuple[str, str], dict[tuple[str, str], str]] = {}
        cited = {name: self.accounts[name] for name in self._cited(full)}
        ruled = {
            account.identity.names for account in cited.values() if account.identity.measure == TO_MOST_SELECTED.name
        }
        for name, account in cited.items():
            members, column = account.identity.members, _title(account.identity.measure)
            names, is_test = account.identity.names, account.identity.measure in TESTS
            column = HARM_TITLES.get(account.identity.measure, column) if names in ruled else column
            about = capitalized(wording.listed(own.replace("_", " ") for own in names if own != STAGE) or "all")
            about += " among those who reached it" * (STAGE in names)
            by = wording.listed(dict.fromkeys(member.groups.attribute.label for member in members))
            row = ", ".join(member.group.name for member in members) or about
            caption = f"{about}, by {by}" if by else "Estimates"
            caption += _AGAINST_HIGHEST if is_test else f", with {wording.percent(self.confidence)} intervals"
            cells = tables.setdefault((caption, "Group" if by else "Of"), {})
            cells[row, account.title or column] = name
            if account.identity.measure == COUNTS[0]:
                for title, unknown in self._unknown(name, account).items():
                    cells.pop((title, column), None)  # so that it comes last
                    cells[title, column] = unknown
        for (caption, corner), cells in tables.items():
            rows, columns = (list(dict.fromkeys(side)) for side in zip(*cells, strict=True))
            for some in (columns[start : start + _MOST_COLUMNS] for start in range(0, len(columns), _MOST_COLUMNS)):
                body: list[Row] = [[row, *(self._cell(cells.get((row, own))) for own in some)] for row in rows]
                yield self._grid(caption, [corner, *some], body)

    def _unknown(self, count: str, account: Account) -> dict[str, str]:
        """The rows for those of unknown group, beneath a group's count."""
        member = account.identity.members[0]
        attribute = member.groups.attribute.name
        kept = f"{member.census.population.name}/unknown/{attribute}"
        left_out = beside(count, account.identity, UNKNOWN_LEFT_OUT).removesuffix(member.group.id) + attribute
        rows = {"Unknown, in the population": kept}
        if left_out not in self.figures:
            return rows
        return ({} if self.figures.get(kept, {}).get("estimate") == 0 else rows) | {
            "Unknown, left out by a rule": left_out
        }

    def _cited(self, full: Sequence[Stored]) -> Iterator[str]:
        cells = (cell for table in full for row in table["rows"] for cell in row if isinstance(cell, dict))
        for name in (cell["figure"] for cell in cells if cell["factor"] == 1):
            counts = (name.replace("/selection_rate/", f"/{count}/", 1) for count in COUNTS)
            identity = self.accounts[name].identity if name in self.accounts else None
            tests = (
                [beside(name, identity, own) for own in TESTS] if identity and identity.measure == FOUR_FIFTHS else []
            )
            yield from (own for own in (*counts, name, *tests) if own in self.figures and own in self.accounts)

    def _grid(self, caption: str, header: list[str], rows: list[Row]) -> Grid:
        texts = [cell for row in rows for cell in row[1:] if isinstance(cell, str)]
        notes = [
            f"Any group of fewer than {self.smallest} is not listed." * (header[0] == "Group"),
            f"What could reveal a count under {self.smallest} is withheld." * any("withheld" in own for own in texts),
            _ABOUT_THE_HIGHEST * (_title(FOUR_FIFTHS) in header),
            _ABOUT_RANGES * any(own.endswith(")") for own in texts),
        ]
        return Grid(caption, header, rows, " ".join(filter(None, notes)))

    def _rows(self, named: Sequence[tuple[str, str]]) -> list[Row]:
        return [[name, self._cell(identity)] for name, identity in named if identity in self.figures]

    def _cell(self, identity: str | None) -> str | Cell:
        if identity is None or identity not in self.figures:
            return "–"
        if "value" in (figure := self.figures[identity]):
            return "yes" if figure["value"] else "no"
        if "withheld" not in figure:
            is_p = identity in self.accounts and self.accounts[identity].identity.measure == "fisher_p"
            return wording.p_cell(figure["p"]) if is_p else Cell(identity, "stacked")
        bounds = figure["reason"].partition("it lies from ")[2]
        return f"withheld ({bounds})" if bounds else "withheld"
