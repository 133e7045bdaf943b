"""What the other side's statistician reads."""

from collections.abc import Iterator

from auditlang.report.cells import Shown, Stored
from auditlang.report.outline.blocks import Outliner
from auditlang.report.outline.nodes import (
    Code,
    Columns,
    Entry,
    Items,
    Node,
    Part,
    Prose,
    Row,
    Span,
    Table,
    strong,
    text,
)
from auditlang.results.blocks import OPTIONAL_PARTS, Grid
from auditlang.results.stored import answers, files_read, gravity, to_plain, topics
from auditlang.syntax.highlighting import highlighted
from auditlang.text import wording

MOST_FINDINGS_LISTED = 30  # for one question
_JUDGED = ("policy", "outcome")


def methods(record: Stored) -> Part:
    audit = record["audit"]
    levels = (
        f"Intervals are at {wording.percent(audit['confidence'])} confidence, and statements of power at "
        f"{wording.percent(audit['power'])}. Any resampling uses the seed {audit['seed']}."
    )
    if (looks := audit.get("looks", 1)) > 1:
        levels += f" That confidence spreads the error rate over {looks:,} looks at the data."
    titles = {method["text"]: method["title"] for method in reversed(record["methods"])}
    nodes: list[Node] = [Prose(text(levels))]
    nodes += [Prose(text(strong(f"{titles[words]}."), f" {words}")) for words in _texts(record)]
    cited = sorted({reference for method in record["methods"] for reference in method["references"]})
    nodes.append(Part("References", [Prose(text(reference), "reference") for reference in cited], is_numbered=False))
    return Part("Methods", [Columns(nodes)], anchor="methods")


def _texts(record: Stored) -> list[str]:
    return list(dict.fromkeys(method["text"] for method in record["methods"]))


def checks(outliner: Outliner) -> Part:
    record, rows = outliner.record, []
    for answer in (block for topic in topics(record) for block in topic["blocks"] if block["shape"] == "answer"):
        findings = [outliner.figures[name] for name in answer["findings"]]
        if findings:
            rows.append(Row([Entry(text(answer["question"]))], "heading"))
        for finding in sorted(sorted(findings, key=gravity)[:MOST_FINDINGS_LISTED], key=lambda found: found["id"]):
            rows += _finding_rows(finding)
        if len(findings) > MOST_FINDINGS_LISTED:
            listed = f"These are the gravest {MOST_FINDINGS_LISTED} of {wording.count(len(findings))}."
            rows.append(Row([Entry(text(f"{listed} All are in results.json."))], "remark"))
    note = (
        "Gaps between rates are in points. A ratio’s standard error (SE) is that of its logarithm. The p-value tests "
        "equality, is not adjusted, and decides nothing. “Detectable” is the nearest true value that would be found to "
        f"fail (or, with no tolerance, to differ) {wording.percent(record['audit']['power'])} of the time; a dash "
        "means that none can be given."
    )
    if any(answer.get("is_search") for answer in answers(dict(record))):
        note += " In a search for a fairer rule, the p-value is that of the weakest test, which does decide."
    header = ["Finding", "Estimate", "SE", "Interval", "Adjusted", "p", "Detectable", "Verdict"]
    table = Table("Each question’s findings", header, rows, text(note))
    return Part("The findings and their checks", [table] if rows and outliner.prints("checks") else [], anchor="checks")


def _finding_rows(finding: Stored) -> Iterator[Row]:
    shown, robustness = Shown(finding, finding["factor"]), finding["robustness"]
    figures = (shown.estimate, shown.se, shown.interval, shown.adjusted, shown.p, shown.detectable, shown.verdict)
    yield Row([Entry(text(words)) for words in (finding["subject"], *figures)])
    if robustness["checks"] or finding["reason"]:
        lack = finding["reason"] and (
            finding["reason"] if finding.get("withheld") else f"Undefined: {finding['reason']}"
        )
        results = (
            f"{check['name']}: {check['status']}" + f" ({check['detail']})" * (check["detail"] != "details withheld")
            for check in robustness["checks"]
        )
        said = (f"{wording.capitalized(words)}." for words in (lack, robustness["label"], *results) if words)
        yield Row([Entry(text(" ".join(said)))], "remark")


def definitions(outliner: Outliner) -> list[Node]:
    rows = [
        [
            choice["subject"] + ("" if choice["kind"] in ("let", choice["subject"]) else f" ({choice['kind']})"),
            choice["choice"],
            choice["reason"] or "–",
        ]
        for choice in outliner.record["choices"]
        if choice["reason"] or choice["kind"] in _JUDGED or not outliner.prints("spec")  # the spec has the others
    ]
    grid = Grid("Definitions, and the auditor’s reasons", ["Term", "As the spec defines it", "Reason given"], rows)
    table = outliner.table(to_plain(grid))
    table.columns_of_words = len(grid.header)
    return [table] if rows and outliner.prints("definitions") else []


def spec(outliner: Outliner) -> Part:
    listing = Code(highlighted("\n".join(outliner.record["spec"]["lines"])))
    return Part("The spec", [Columns([listing])] if outliner.prints("spec") else [], anchor="spec")


def reproducing(outliner: Outliner) -> Part:
    record = outliner.record
    rows = [Row([Entry(text(file["file"])), Entry(text(_fingerprint(file)))]) for file in files_read(record)]
    versions = ", ".join(f"{name} {version}" for name, version in sorted(record["versions"].items()))
    how = text(
        f"This report is rendered from results.json (format {record['format_version']}) alone, which was computed with "
        f"{versions}. The PDF has that record and the spec attached. To check it, obtain the files above and run ",
        _code("auditlang verify report.pdf"),
        ", adding ",
        _code("--spec PATH"),
        " or ",
        _code("--data NAME=PATH"),
        " for files that have moved. That computes every figure again, and compares the pages with the record. Figures "
        "are stored to ten significant digits, and the last may differ between machines.",
    )
    nodes: list[Node] = [Table("", ["File", "SHA-256"], rows, columns_of_words=2), Prose(how)]
    if outliner.prints("spec"):
        steps = [[Prose(text(strong(f"{step['title']}."), " ", " ".join(step["actions"])))] for step in record["plan"]]
        nodes[:0] = [Prose(text("The spec was run in these steps.")), Items(steps, is_numbered=True)]
    if omitted := [words for name, words in OPTIONAL_PARTS.items() if not outliner.prints(name)]:
        nodes.append(Prose(text(f"The auditor chose to leave out {'; '.join(omitted)}. The record is whole.")))
    return Part("Reproducing this report", nodes, anchor="reproduce")


def _fingerprint(file: Stored) -> str | Span:
    return _code(file["sha256"]) if "sha256" in file else "Withheld, because it would confirm a guess at the data"


def _code(words: str) -> Span:
    return Span(words, ("code",))
