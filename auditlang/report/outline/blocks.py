"""Stored blocks as nodes: where each goes, and that nothing is said twice."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from auditlang.report.cells import Shown, Stored
from auditlang.report.outline.nodes import (
    Badge,
    Chart,
    Code,
    Entry,
    FiveParts,
    Node,
    Part,
    Prose,
    Question,
    Row,
    Span,
    Table,
    Target,
    Text,
    text,
)
from auditlang.report.pictures import CHART_SHAPES, pictures
from auditlang.results.blocks import Paragraph
from auditlang.results.stored import figures_by_id
from auditlang.syntax.highlighting import highlighted
from auditlang.text import wording
from auditlang.text.verdicts import as_judged, tolerated, verdict_name

_ANSWERING = ("answer", "finding")
_SHORTEST_NOTE_REFERRED_TO = 60  # characters
_MOST_DOTS_LEFT_TO_A_TABLE = 3


@dataclass
class Outliner:
    """It remembers what it has outlined, so blocks must reach it in the order of the pages."""

    record: Stored
    questions: dict[int, Question] = field(default_factory=dict)  # by the `id` of the stored answer
    _paragraphs: dict[tuple[str | None, str], tuple[Prose, list[Part]]] = field(default_factory=dict)
    _notes: dict[str, Target] = field(default_factory=dict)
    _exhibits: dict[str, list[tuple[object, Target]]] = field(default_factory=dict)  # by caption

    @cached_property
    def figures(self) -> dict[str, Stored]:
        return figures_by_id(self.record)

    def prints(self, optional_part: str | None) -> bool:
        return optional_part not in self.record["audit"].get("omit", ())

    def placed(self, blocks: Sequence[Stored], topic: Stored | None = None) -> tuple[list[Stored], list[Stored]]:
        """Those for the body and those for the appendix. A topic that answers a question cannot be moved whole."""
        if topic and topic.get("is_posted"):
            return [block for block in blocks if block["shape"] not in CHART_SHAPES or self.prints("charts")], []
        whole = {} if not topic or any(block["shape"] in _ANSWERING for block in blocks) else topic
        body: list[Stored] = []
        appendix: list[Stored] = []
        for block in blocks:
            parts = [whole.get("optional_part"), block.get("optional_part")]
            if all(map(self.prints, parts + ["charts"] * (block["shape"] in CHART_SHAPES))):
                (appendix if whole.get("is_in_appendix") or block.get("is_in_appendix") else body).append(block)
        return body, appendix

    def part(self, title: str, blocks: Sequence[Stored], section: Stored, *, is_whole: bool = False) -> Part:
        """With `is_whole`, as what a rule requires to be posted, it keeps even what was said before."""
        part = Part(title, [])
        part.children += self.nodes(blocks, section, None if is_whole else part)
        return part

    def nodes(self, blocks: Sequence[Stored], section: Stored, within: Part | None = None) -> Iterator[Node]:
        previous = ""
        for block in _said_once(blocks, self.figures):
            shape = block["shape"]
            if shape == "paragraph":
                # What follows a finding is about that finding, even in the same words as about another.
                yield from self._paragraph(block, None if previous in _ANSWERING else within)
            elif shape == "answer":
                yield from self._answer(block)
            elif shape == "finding":
                yield _five_parts(self.figures[block["figure"]])
            elif shape == "listing":
                yield Code(highlighted(block["text"]))
            elif shape == "table":
                table = self.table(block)
                content: list[object] = [table.header, table.rows, block["note"]]
                if within and (pointer := self._shown_before(table, content, section)):
                    yield pointer
                else:
                    table.note = self._note(block["note"], table) if within else table.note
                    yield table
            elif not _only_repeats_a_table(block, blocks):
                chart = Chart(block["caption"], pictures(block, self.figures), [])
                if within and (pointer := self._shown_before(chart, [chart.pictures, block.get("note")], section)):
                    yield pointer
                else:
                    chart.note = text(self.source_of(section), *self._note(block.get("note", ""), chart))
                    yield chart
            previous = shape

    def _shown_before(self, exhibit: Table | Chart, content: list[object], section: Stored) -> Prose | None:
        """Two analyses of one decision can make the very same table or chart."""
        content, earlier = [*content, section.get("population")], self._exhibits.setdefault(exhibit.caption, [])
        if first := next((target for other, target in earlier if other == content), None):
            return Prose(text(f"{exhibit.caption}: the same as ", first, "."), "aside")
        earlier.append((content, exhibit))
        return None

    def _paragraph(self, block: Stored, within: Part | None) -> Iterator[Node]:
        prose, words = Prose(text(block["text"])), (block["heading"], block["text"])
        if within and words in self._paragraphs:
            first, places = self._paragraphs[words]
            if within not in places:
                places.append(within)
                first.text[1:] = text(" This also holds for ", *_listed(places[1:]), ".")
            return
        if within:
            self._paragraphs[words] = prose, [within]
        yield Part(block["heading"], [prose], is_numbered=False) if block["heading"] else prose

    def badge(self, answer: Stored) -> Badge:
        unjudged = "estimate" if answer["findings"] else "no verdict"
        return Badge(answer["verdict"] or "estimate", verdict_name(as_judged(answer, self.figures), unjudged))

    def _answer(self, block: Stored) -> Iterator[Node]:
        heading = block["heading"] if block["heading"].endswith("?") else f"{block['heading']}."
        terms = f"{heading} Tolerated: {tolerated(block)}." if tolerated(block) else ""
        self.questions[id(block)] = Question(self.badge(block), block["question"], terms)
        yield self.questions[id(block)]
        if not block["findings"]:
            yield Prose(text(block["summary"]))

    def table(self, block: Stored) -> Table:
        rows = [Row([self._entry(cell) for cell in row]) for row in block["rows"]]
        return Table(block["caption"], block["header"], rows, text(block["note"]), source=block)

    def _entry(self, cell: str | Stored) -> Entry:
        if isinstance(cell, str):
            return Entry(text(cell))
        shown = Shown(self.figures[cell["figure"]], cell["factor"])
        if cell["show"] == "stacked":
            return Entry(text(shown.estimate), shown.interval)
        return Entry(text(getattr(shown, cell["show"])))

    def source_of(self, section: Stored) -> str:
        """The population that a section's charts are of. An early record tells that only if it has no other."""
        populations = self.record["populations"]
        named = [one for one in populations if one["name"] == section.get("population") or len(populations) == 1]
        return f"Drawn from {size_of(named[0])}. " if named else ""

    def _note(self, words: str, bearer: Target) -> Text:
        first = self._notes.setdefault(words, bearer)
        is_repeated = first is not bearer and len(words) >= _SHORTEST_NOTE_REFERRED_TO
        return text("The note to ", first, " applies.") if is_repeated else text(words)


def _only_repeats_a_table(chart: Stored, beside: Sequence[Stored]) -> bool:
    """A few dots with no tolerance to set them against show nothing that their table does not."""
    if chart["shape"] != "dots" or any(panel["band"] for panel in chart["panels"]):
        return False
    drawn = {name for panel in chart["panels"] for name in panel["figures"]}
    cells = (cell for block in beside if block["shape"] == "table" for row in block["rows"] for cell in row)
    with_intervals = {cell["figure"] for cell in cells if not isinstance(cell, str) and cell["show"] == "stacked"}
    return len(drawn) <= _MOST_DOTS_LEFT_TO_A_TABLE and drawn <= with_intervals


def _said_once(blocks: Sequence[Stored], figures: dict[str, Stored]) -> Iterator[Stored]:
    """An answer with no verdict has its summary printed too. What only adds to its finding follows that."""
    waiting: list[Stored] = []
    for block, following in zip(blocks, [*blocks[1:], None], strict=False):
        yield from (block, *waiting)
        waiting = []
        if block["shape"] == "answer" and block["findings"] and not block["verdict"]:
            lead, summary = figures[block["findings"][0]], block["summary"]
            has_card = following and following["shape"] == "finding" and following["figure"] == lead["id"]
            if has_card and summary.startswith(lead["statement"]):
                rest = summary.removeprefix(lead["statement"]).strip().removeprefix(lead["interpretation"]).strip()
                waiting = [vars(Paragraph(rest))] if rest else []
            else:
                yield vars(Paragraph(summary))


def headcount(population: Stored) -> str:
    kept, unit = population["kept"], population["unit"]
    return unit["many"] if kept is None else wording.counted(kept, unit["one"], unit["many"])


def size_of(population: Stored) -> str:
    return f"the population of {headcount(population)}"


def _listed(targets: Iterable[Target]) -> list[str | Span]:
    spans = [Span(target=target) for target in targets]
    joins = ["", *[", "] * (len(spans) - 2), " and "]
    return [piece for join, span in zip(joins, spans, strict=False) for piece in (join, span)]


def _five_parts(finding: Stored) -> FiveParts:
    parts = [
        ("Estimate", finding["statement"]),
        ("Standard error", finding["precision"]),
        ("Robustness", finding["robustness"]["summary"]),
        ("Power", finding["power"]["summary"]),
        ("Interpretation", finding["interpretation"]),
    ]
    return FiveParts(finding["subject"], parts)
