"""What a commissioner needs, on one page: every answer with its figures, the gravest first, and the gravest caveat."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from posixpath import basename

from auditlang.report.cells import NOT_GIVEN, Shown, Stored
from auditlang.report.outline import measuring
from auditlang.report.outline.blocks import Outliner, headcount
from auditlang.report.outline.nodes import (
    Chart,
    Entry,
    Node,
    Part,
    Prose,
    Result,
    Results,
    Row,
    Span,
    Table,
    plain,
    quiet,
    strong,
    text,
)
from auditlang.report.pictures import CHART_SHAPES, pictures
from auditlang.results.figures import DECIDED, Verdict
from auditlang.results.migration import is_on_page_one
from auditlang.results.stored import answers, gravity, topics
from auditlang.text import wording
from auditlang.text.verdicts import NAMES_WITHOUT_TOLERANCE, as_judged, tolerated, verbs_of

_MOST_IN_SENTENCES = 8
_MOST_ASIDES = 3
_MOST_NAMED = 3  # populations and files
_WIDE_RATIO = math.log(1.25)
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth")
_UNJUDGED = ("has no verdict", "have no verdict")


def facts(record: Stored) -> list[tuple[str, str]]:
    audit, populations, files = record["audit"], record["populations"], record["data"]
    sizes = list(dict.fromkeys(map(headcount, populations)))
    counted = "populations of " * bool(sizes[1:]) + wording.listed(sizes, _MOST_NAMED + 1)
    named = ", ".join(basename(file["file"]) for file in files[:_MOST_NAMED])
    given = [
        ("Auditor", audit["auditor"] or "not stated"),
        ("Auditee", audit["auditee"]),
        ("System", audit["system"]),
        ("Date", wording.long_date(audit["date"] or "not stated")),
        ("Period", " to ".join(map(wording.long_date, audit["period"]))),
        ("Access", audit["access"] or "not stated"),
        ("Data", f"{counted}, from {named}{' and more' if files[_MOST_NAMED:] else ''}"),
    ]
    return [(label, value) for label, value in given if value]


@dataclass(frozen=True)
class Answered:
    answer: Stored
    topic: Stored
    section: Stored
    lead: Stored | None  # the finding that the answer rests on

    @property
    def rank(self) -> tuple[float, bool, float]:
        """Of ratios that fail or have no verdict, the furthest from parity is the gravest, and may precede a pass."""
        lead, verdict, distance = self.lead, self.answer["verdict"], 0.0
        if verdict in (None, Verdict.FAIL) and lead and lead["scale"] == "ratio" and lead["estimate"] is not None:
            distance = abs(math.log(lead["estimate"])) if lead["estimate"] > 0 else math.inf
        is_wide = not verdict and distance > _WIDE_RATIO
        place = gravity({"verdict": Verdict.PASS}) - 0.5 if is_wide else gravity(self.answer)
        return place, not self.answer.get("differs"), -distance


@dataclass(frozen=True)
class PageOne:
    outliner: Outliner

    @property
    def record(self) -> Stored:
        return self.outliner.record

    @cached_property
    def ranked(self) -> list[Answered]:
        found = [
            Answered(block, topic, section, self._lead(block, topic))
            for section in self.record["analyses"]
            for topic in section["topics"]
            for block in topic["blocks"]
            if block["shape"] == "answer"
        ]
        return sorted(found, key=lambda one: one.rank)

    def _lead(self, answer: Stored, topic: Stored) -> Stored | None:
        findings = [self.outliner.figures[name] for name in answer["findings"]]
        if "public" in self.record:  # where the deciding finding is withheld, another comes first and has no card
            in_full = {block["figure"] for block in topic["blocks"] if block["shape"] == "finding"}
            return findings[0] if findings and findings[0]["id"] in in_full else None
        if not answer.get("has_lead", True):
            return None
        if answer.get("differs") and findings and not findings[0].get("objection"):
            findings.sort(key=lambda found: not (found.get("differs") and found["verdict"] == answer["verdict"]))
        return min(findings, key=lambda found: found["statement"] != answer["headline"], default=None)

    def fitted(self, room: float) -> tuple[list[Node], list[Node]]:
        """The fullest page that fits in so many points, and the answers for which even a grid has no room."""
        before, after, chart = list(self._edition()), list(self._asides()), self._chart()
        if not self.ranked:
            nothing = "The audit sets no tolerance and makes no comparison, so this report gives no verdict."
            return [*before, Prose(text(nothing), "lead"), *after], []
        results = list(map(self._result, self.ranked))
        lead_in = list(self._lead_in(in_grid=True))
        in_sentences = list(self._in_sentences(results)) if len(results) <= _MOST_IN_SENTENCES else []
        in_grid: list[Node] = [*lead_in, self._grid(results)]
        for choices in (in_sentences, [in_grid]):
            for drawn, answered in product([chart, []], choices):
                page = [*before, *answered, *self._caveat(answered), *after, *drawn]
                if measuring.height(page) <= room:
                    return page, []
        after = [*self._caveat(lead_in), *after]
        room -= measuring.height([*before, *lead_in, *after]) + measuring.NOTE_HEIGHT
        count = 1
        while count < len(results) and measuring.height([self._grid(results[: count + 1])]) <= room:
            count += 1
        grid, rest = self._grid(results[:count]), []
        if results[count:]:
            rest = [Part("The other answers", [self._grid(results[count:])], is_numbered=False)]
            others = Span("The findings open with the rest.", target=rest[0])
            grid.note = text(f"These are the gravest {count} of {wording.count(len(results))}. ", others)
        return [*before, *lead_in, grid, *after], [*rest]

    def _in_sentences(self, results: Sequence[Result]) -> Iterator[list[Node]]:
        """Each with its sentence, and then with figures alone for the passes of which there is no doubt."""
        ranges = f" (with {self._interval_name}s in parentheses)" * any(result.interval for result in results)
        header, lead_in = ("Result", f"Question and answer{ranges}"), list(self._lead_in(in_grid=False))
        yield [*lead_in, Results(results, header)]
        briefly = [
            replace(result, summary="", adds_figures=True)
            if index and self._passes_plainly(one.answer) and one.lead
            else result
            for index, (one, result) in enumerate(zip(self.ranked, results, strict=True))
        ]
        yield [*lead_in, Results(briefly, header)]

    def _passes_plainly(self, answer: Stored) -> bool:
        labels = {self.outliner.figures[name]["robustness"]["label"] for name in answer["findings"]}
        is_all_told = "public" not in self.record and not answer.get("caveat")
        return answer["verdict"] == Verdict.PASS and labels == {"robust"} and is_all_told

    @property
    def _interval_name(self) -> str:
        return f"{wording.percent(self.record['audit']['confidence'])} interval"

    def _edition(self) -> Iterator[Prose]:
        if public := self.record.get("public"):
            withheld = f"Counts under {wording.count(public['smallest_cell'])}, and figures that could reveal them"
            words = [f"{withheld}, are withheld.", public.get("note"), "Every pass and fail is that of the full audit."]
            yield Prose(text(" ".join(filter(None, words))), "aside")

    def _lead_in(self, in_grid: bool) -> Iterator[Prose]:
        """The count of verdicts and, before a grid, the gravest answer in words."""
        if in_grid:
            gravest = self.ranked[0].answer
            yield Prose(text(quiet(gravest["question"]), " ", gravest["summary"]), "lead")
        names = {self.outliner.badge(one.answer).name for one in self.ranked if one.answer["verdict"]}
        if names:
            words = [self._tally] if self.ranked[1:] else []
            has_tolerance = any(tolerated(one.answer) for one in self.ranked)
            own = "The tolerances are the auditor’s own, and no" if has_tolerance else "No"
            words.append(f"{own} verdict is a finding of law.")
            if NAMES_WITHOUT_TOLERANCE[Verdict.INCONCLUSIVE] in names:
                words.append("“No gap shown” does not mean that there is none.")
            yield Prose(text(" ".join(words)), "aside")

    @property
    def _tally(self) -> str:
        judged = (as_judged(answer, self.outliner.figures) for answer in answers(dict(self.record)))
        counts = Counter(verbs_of(one) if one["verdict"] else _UNJUDGED for one in judged)
        total = wording.count(len(self.ranked))
        if len(counts) == 1:
            return f"{'Both' if len(self.ranked) == 2 else f'All {total}'} questions {next(iter(counts))[1]}."
        return f"Of {total} questions, {wording.listed(wording.counted(n, *words) for words, n in counts.items())}."

    def _result(self, one: Answered) -> Result:
        answer, lead = one.answer, one.lead
        estimate, interval = "withheld" if answer["findings"] and answer.get("has_lead", True) else "", ""
        if answer.get("is_search") and answer["verdict"] != Verdict.FAIL:
            estimate = ""  # what an unproved rule would gain is no result
        elif lead:
            shown = Shown(lead, lead.get("factor", 1))
            units = (tolerance.get("unit") for tolerance in answer.get("tolerances", ()))
            estimate, interval = (
                shown.with_unit(next(filter(None, [lead.get("estimate_unit"), *units]), None)),
                shown.interval,
            )
        return Result(
            self.outliner.badge(answer),
            Span(answer["question"], target=self.outliner.questions[id(answer)]),
            answer["summary"],
            lead["subject"] if lead else "",
            estimate,
            interval,
            _worse_off(one),
            tolerated(answer),
            adds_figures=bool(lead and lead["statement"] not in answer["summary"]),
        )

    def _grid(self, results: Sequence[Result]) -> Table:
        asked = {id(self.outliner.questions[id(one.answer)]): one for one in self.ranked}
        header = ["Question", "Worse off", "Estimate", self._interval_name, "Verdict"]
        rows = [_grid_row(asked[id(result.question.target)], result) for result in results]
        of_figures = [row.entries for row in rows if row.role == "figures"]
        filled = [at for at in range(len(header)) if not at or any(entries[at].text for entries in of_figures)]
        rows = [
            Row([Entry(row.entries[at].text or text(NOT_GIVEN)) for at in filled]) if row.role == "figures" else row
            for row in rows
        ]
        return Table("", [header[at] for at in filled], rows, columns_of_words=1 + (1 in filled))

    def _caveat(self, shown: Sequence[Node]) -> Iterator[Prose]:
        """The gravest that the page does not give already."""
        said = [plain(node.text) for node in shown if isinstance(node, Prose)]
        said += [result.summary for node in shown if isinstance(node, Results) for result in node.results]
        for about, words in self._caveats():
            if not any(words in sentence for sentence in said):
                yield Prose(text(strong(f"The main caveat{about if self.ranked[1:] else ''}. "), words), "aside")
                return

    def _caveats(self) -> Iterator[tuple[str, str]]:
        """Each with the answer that it is about, unless that is every answer. The gravest come first."""
        for place, one in enumerate(self.ranked):
            about = f", on the {_ORDINALS[place]} answer" if place < len(_ORDINALS) else f", on answer {place + 1}"
            if one.lead and one.answer["verdict"] in DECIDED and one.lead["robustness"]["label"] == "fragile":
                yield about, one.lead["robustness"]["summary"]
            if one.answer.get("caveat"):
                is_general = all(other.answer.get("caveat") == one.answer["caveat"] for other in self.ranked)
                yield "" if is_general else about, one.answer["caveat"]
        for population in self.record["populations"]:
            yield from (("", block["text"]) for block in population["framing"] if block.get("is_on_page_one"))
        limits = self.record["does_not_show"][1 if "public" in self.record else 0 :]
        for limit in sorted(limits, key=lambda limit: limit != self.ranked[0].section.get("main_limit")):
            yield "", f"This audit does not show {limit[0].lower()}{limit[1:]}"

    def _asides(self) -> Iterator[Prose]:
        """Such as where a gap entered. That is nobody's question, so it has no verdict and no row."""
        blocks = (block for topic in topics(self.record) for block in topic["blocks"] if is_on_page_one(block))
        words = list(dict.fromkeys(block["text"] for block in blocks))[:_MOST_ASIDES]
        words += [self.record["since"]["summary"]] if "since" in self.record else []
        return (Prose(text(sentence), "aside") for sentence in words)

    def _chart(self) -> list[Chart]:
        """From beside the gravest answer that has one. One that shows its finding comes first."""
        for one in self.ranked:
            body, _ = self.outliner.placed(one.topic["blocks"], one.topic)
            drawn = [block for block in body if block["shape"] in CHART_SHAPES]
            if drawn and one.answer["verdict"] != Verdict.NOT_ESTIMABLE:
                lead = one.lead and one.lead["id"]
                showing = (
                    chart
                    for chart in drawn
                    if chart["shape"] != "dots" or any(lead in panel["figures"] for panel in chart["panels"])
                )
                block = next(showing, drawn[0])
                drawing = pictures(block, self.outliner.figures, one.answer["findings"])
                question = self.outliner.questions[id(one.answer)]
                note = text(self.outliner.source_of(one.section), block.get("note", ""))
                captions = [other.get("caption") for topic in topics(self.record) for other in topic["blocks"]]
                if one is not self.ranked[0] or (self.ranked[1:] and captions.count(block["caption"]) > 1):
                    note += text(" It bears on this question: ", Span(question.question, target=question))
                return [Chart(block["caption"], drawing, note)]
        return []


def _worse_off(one: Answered) -> str:
    lead = one.lead or {}
    group = lead.get("worse_off") or one.answer.get("worse_off") or ""
    is_doubtful = lead.get("differs") is False and lead["verdict"] != Verdict.FAIL
    if is_doubtful and one.answer["verdict"] == Verdict.PASS:
        return ""
    return f"perhaps {group}" if group and is_doubtful else group


def _grid_row(one: Answered, result: Result) -> Row:
    """Where neither a verdict nor a ratio answers the question, its answer is in words."""
    answer, lead = one.answer, one.lead
    question = replace(result.question, looks=("strong",))
    in_words = str(answer["headline"] or answer["summary"])
    if not answer["verdict"] and (lead is None or (answer["headline"] and lead["scale"] != "ratio")):
        return Row([Entry(text(question, " ", in_words))], "words")
    finding = f"{lead['subject']}." if lead and result.estimate else in_words
    if lead and answer["verdict"] and lead["verdict"] == Verdict.PASS != answer["verdict"]:
        finding += " That passes, but another comparison does not."
    cells = (result.worse_off, result.estimate and strong(result.estimate), result.interval, _verdict(result))
    return Row([Entry(text(question, " ", finding)), *(Entry(text(cell)) for cell in cells)])


def _verdict(result: Result) -> Span | str:
    if result.badge.verdict == "estimate":
        return ""
    return strong(result.badge.name) if result.badge.verdict == Verdict.FAIL else result.badge.name
