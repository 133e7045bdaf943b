"""A record to one self-contained HTML page. The PDF is printed from the same page."""

import math
from collections import Counter
from functools import partial
from itertools import count
from typing import Any

from auditlang.report import charts
from auditlang.report.cells import Stored
from auditlang.report.style import STANDARD, Style
from auditlang.report.templating import fill
from auditlang.results.figures import Verdict
from auditlang.results.migration import is_on_page_one
from auditlang.results.stored import answers, figures_by_id, gravity, posted_topics, topics
from auditlang.text import wording
from auditlang.text.verdicts import can_pass, verbs

MOST_FINDINGS_LISTED = 30  # for one question, in the appendix
_LINES_ON_PAGE_ONE = 51
_UNJUDGED = ("asks only for an estimate", "ask only for estimates")


def render_html(record: dict[str, Any], style: Style = STANDARD) -> str:
    figures = figures_by_id(record)
    ranked = answers(record)
    headline = _headline_chart(record, ranked, figures)
    names = {
        "answers": ranked,
        "tally": _tally(ranked),
        "origins": _origins(record),
        "anchors": {id(answer): f"question-{number}" for number, answer in enumerate(ranked, 1)},
        "headline_chart": headline,
        "sentences": _sentences_that_fit(record, ranked, headline[0] if headline else None, style),
        "identity": id,
        "listed_findings": partial(_listed_findings, figures),
        "dot_panels": lambda chart, only=(): charts.dot_panels(chart, figures, only),
        "plane": charts.plane,
        "heat_layout": charts.heat_layout,
        "placed_labels": charts.placed_labels,
        "next_figure": count(1).__next__,
    }
    return fill("report.html", record, style, names)


def render_summary(record: dict[str, Any], style: Style = STANDARD) -> str:
    """What a rule requires to be posted."""
    return fill("summary.html", record, style, {"topics": posted_topics(record)})


def _tally(ranked: list[dict[str, Any]]) -> str:
    counts = Counter(
        verbs(Verdict(answer["verdict"]), can_pass(answer)) if answer["verdict"] else _UNJUDGED for answer in ranked
    )
    return wording.listed(wording.counted(number, *words) for words, number in counts.items())


def _origins(record: Stored) -> list[str]:
    """Where each gap entered, if the evidence tells. That is nobody's question, so it has no verdict and no row."""
    return [block["text"] for topic in topics(record) for block in topic["blocks"] if is_on_page_one(block)]


def _headline_chart(record: Stored, ranked: list[dict[str, Any]], figures: Stored) -> tuple[Stored, Stored] | None:
    """A chart beside the gravest answer that has one, with that answer. One that shows its finding comes first."""

    def rank(answer: Stored) -> tuple[int, float]:
        """A standard's ratios have no verdict, so the clearest disparity stands for them."""
        ratios = [figures[name] for name in answer["findings"] if figures[name]["scale"] == "ratio"]
        chances = [ratio["p"] for ratio in ratios if ratio.get("p") is not None and not answer["verdict"]]
        return gravity(answer), min(chances, default=1)

    for answer in sorted((answer for answer in ranked if answer["verdict"] != Verdict.NOT_ESTIMABLE), key=rank):
        blocks = next(topic["blocks"] for topic in topics(record) if any(block is answer for block in topic["blocks"]))
        drawn = [block for block in blocks if block["shape"] in ("dots", "plane", "heat")]
        lead = set(answer["findings"][:1])
        showing = (
            chart
            for chart in drawn
            if chart["shape"] != "dots" or any(lead & set(panel["figures"]) for panel in chart["panels"])
        )
        if drawn:
            return next(showing, drawn[0]), answer
    return None


def _sentences_that_fit(record: Stored, ranked: list[dict[str, Any]], chart: Stored | None, style: Style) -> int:
    """How many answers keep their sentences on page one, by a rough count of its lines."""
    facts = sum(len(str(value)) + 12 for value in record["audit"].values() if isinstance(value, str))
    lines = 2.3 * math.ceil(len(record["audit"]["title"]) / 42) + math.ceil(facts / 90)
    lines += (3 if style.logo else 0) + (2 if "public" in record else 0)
    lines += 1 + math.ceil(len(record["since"]["summary"]) / 90) if "since" in record else 0
    lines += sum(1 + math.ceil(len(text) / 90) for text in _origins(record))
    lines += 0 if chart is None else 8 + 1.3 * len(chart["rows"]) if chart["shape"] == "dots" else 18
    lines += sum(0.7 + math.ceil(len(answer["headline"] or answer["question"]) / 88) for answer in ranked)
    for number, answer in enumerate(ranked):
        lines += math.ceil((len(answer["summary"]) + len(answer["tolerance"] or "") + 12) / 98)
        if lines > _LINES_ON_PAGE_ONE:
            return number
    return len(ranked)


def _listed_findings(figures: dict[str, Stored], answer: Stored) -> list[Stored]:
    """In their own order or, where there are too many, the gravest."""
    findings = [figures[name] for name in answer["findings"]]
    gravest = sorted(findings, key=gravity)[:MOST_FINDINGS_LISTED]
    return sorted(gravest, key=lambda finding: finding["id"])
