"""The public record's pages. Of the full record's blocks, only the questions and what they cite are taken over."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from auditlang.findings.answers import chart_key
from auditlang.population.census import Census
from auditlang.public.accounts import Account
from auditlang.public.identities import beside
from auditlang.public.posted import about_withholding
from auditlang.public.tables import Tables
from auditlang.public.verdicts import public_verdict
from auditlang.public.vocabulary import Vocabulary
from auditlang.results.blocks import Answer, Block, Card, DotChart, Grid, Panel, Paragraph, Topic
from auditlang.results.figures import Verdict
from auditlang.results.layout import Stored
from auditlang.text.wording import Format, capitalized


@dataclass(frozen=True)
class Pages:
    figures: Mapping[str, Stored]  # the public ones
    accounts: Mapping[str, Account]
    doubted: set[str]  # the findings that some check does not confirm
    small: set[str]  # the figures that rest on a small count
    words: Vocabulary
    smallest: int
    confidence: float
    counted_as_one: str  # which rows, if any

    def population(self, full: Stored, census: Census) -> Stored:
        name, blocks = census.population.name, list(self._tables.of_population(census))
        kept = self.figures.get(f"{name}/kept", {}).get("estimate")
        return {key: full[key] for key in ("name", "title", "unit")} | {"kept": kept, "framing": blocks, "topics": []}

    def analysis(self, full: Stored) -> Stored:
        texts = (block["text"] for block in full["framing"] if block["shape"] == Paragraph.shape)
        framing = (" ".join(filter(self.words.allows, _sentences(text))) for text in texts)
        topics = [
            Topic(self.words.declared(topic["title"], "Findings"), blocks, topic["is_posted"])
            for topic in full["topics"]
            if (blocks := list(self._blocks(topic)))
        ]
        return {
            "name": full["name"],
            "title": self.words.declared(full["title"], capitalized(full["name"])),
            "framing": [Paragraph(text) for text in framing if text],
            "topics": topics or [Topic("Findings", [Paragraph("Only the full report has this analysis’s figures.")])],
        }

    @property
    def _tables(self) -> Tables:
        return Tables(self.figures, self.accounts, self.smallest, self.confidence)

    def _blocks(self, topic: Stored) -> Iterator[Block]:
        grids = [block for block in topic["blocks"] if block["shape"] == Grid.shape]
        tables = list(self._tables.in_place_of(grids))
        # Elsewhere, even a paragraph with no number may tell how a withheld group fares.
        if topic["is_posted"]:
            for block in topic["blocks"]:
                if block["shape"] == Paragraph.shape and self.words.allows(f"{block['heading']} {block['text']}"):
                    yield Paragraph(block["text"], block["heading"])
            yield from about_withholding(grids, tables, self.figures, self.counted_as_one)
        yield from tables
        for block in topic["blocks"]:
            if block["shape"] == DotChart.shape:
                yield from self._chart(block)
            elif block["shape"] == Answer.shape:
                yield from self._answer(block)

    def _answer(self, full: Stored) -> Iterator[Block]:
        names = full["findings"]
        verdict = public_verdict(full["verdict"], names, self.figures)
        listed = [self.figures[name] for name in names if name in self.figures]
        deciding = [own for own in listed if own["verdict"] == verdict and (verdict or own["id"] == names[0])]
        lead = min(deciding, key=lambda own: "withheld" in own, default=None)
        if lead and not verdict and lead["id"] in self.small and self.small.intersection(names[1:]):
            lead = None  # it would tell which of the small counts is least
        is_partial = len(listed) < len(names) or any("withheld" in own for own in listed)
        if not names:
            summary = self._without_figures(full["summary"])
        elif lead is None:
            summary = "The figure that answers this is withheld, so that no small count can be worked out."
        elif verdict == Verdict.INCONCLUSIVE:
            summary = "The data settle this neither way. That is not a pass."
        else:
            summary = lead["statement"] if verdict or "withheld" in lead else self._in_context(lead)
        if verdict and self.doubted.intersection(names if verdict == Verdict.PASS else names[:1]):
            summary += " Not every check confirms this verdict."
        if lead and verdict == Verdict.FAIL and is_partial:  # said whether or not one is, so that it tells nothing
            summary += " A comparison that is not shown may be worse."
        if verdict and is_partial:
            summary += " The verdict covers every group and comparison, shown or not."
        heading, question = (self.words.declared(full[key], "A question") for key in ("heading", "question"))
        # Their order would tell which of the withheld findings decides.
        ordered = [own["id"] for own in sorted(listed, key=lambda own: (own is not lead, own["id"]))]
        yield Answer(heading, question, full["tolerance"], verdict, summary, ordered)
        if lead:
            yield Card(lead["id"])
        elif listed and verdict:
            yield Paragraph(summary)

    def _without_figures(self, text: str) -> str:
        """Its first sentence answers the question, and the rest mean little without that."""
        sentences = _sentences(re.sub(r" \([^()]*\d[^()]*\)", "", text))
        if not self.words.allows(sentences[0]):
            return "The answer quotes figures that only the full report has."
        kept = " ".join(filter(self.words.allows, sentences))
        return kept if kept == text else f"{kept} The full report gives the figures and says more."

    def _in_context(self, finding: Stored) -> str:
        """With no verdict beside it, a bare ratio would hide that chance or the strata explain it."""
        text, identity = f"{finding['statement']} {finding['interpretation']}", self.accounts[finding["id"]].identity
        if identity.measure in ("four_fifths_ratio", "impact_ratio") and identity.members:
            name = beside(finding["id"], identity, "adjusted_impact_ratio")
            if adjusted := self.figures.get(name):
                value, lacking = adjusted["estimate"], "withheld" if "withheld" in adjusted else "undefined"
                size = lacking if value is None else f"about {Format('ratio', 2).bare(value)}"
                text += f" With the strata held equal, the ratio is {size}."
        return text

    def _chart(self, full: Stored) -> Iterator[DotChart]:
        def is_shown(row: int) -> bool:
            figures = (self.figures.get(panel["figures"][row]) for panel in full["panels"])
            return self.words.allows_label(full["rows"][row]) and all(own and "withheld" not in own for own in figures)

        rows = list(filter(is_shown, range(len(full["rows"]))))
        if rows and all(self.words.allows_label(panel["title"]) for panel in full["panels"]):
            panels = [
                Panel(own["title"], [own["figures"][row] for row in rows], own["parity"], own["band"], own["factor"])
                for own in full["panels"]
            ]
            note = chart_key(self.confidence, any(panel.band for panel in panels))
            note += " Withheld comparisons are not drawn." * (len(rows) < len(full["rows"]))
            caption = self.words.label(full["caption"], "The findings")
            yield DotChart(caption, [full["rows"][row] for row in rows], panels, note)


def _sentences(text: str) -> list[str]:
    return re.split(r"(?<=\.) ", text)
