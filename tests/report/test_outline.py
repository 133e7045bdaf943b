from copy import deepcopy

import numpy as np
import pandas as pd
import pytest

from auditlang.api.display import as_text
from auditlang.report.outline import nodes
from auditlang.report.outline.measuring import LINE_WIDTH, slabs
from auditlang.report.outline.report import outline_report
from auditlang.report.pages import render_html
from auditlang.report.printing.passages import passages
from auditlang.results.blocks import Grid, Paragraph, Topic
from auditlang.results.stored import answers, figures_by_id, to_plain, topics
from tests.filing import EXAMPLES, example_record, small_record

CRITERIA = "policy d { effect: benefit }\ncriteria c {\npolicy: d\nby: group\nindependence: ratio >= 80%\n}"


def among(given, kind):
    return [node for node in dict.fromkeys(nodes.walk(given)) if isinstance(node, kind)]


def sentences(given):
    return [nodes.plain(node.text) for node in among(given, nodes.Prose)]


def results_of(record):
    return among(outline_report(record).page_one, nodes.Results)[0].results


def with_topics(*added):
    record = small_record()
    record["analyses"][0]["topics"] += to_plain(list(added))
    return record


def asking(times):
    """The small audit's question, asked many times and passed but for the last."""
    record = small_record()
    [answer] = answers(record)
    passed = deepcopy(figures_by_id(record)[answer["findings"][0]]) | {"id": "passed", "verdict": "pass", "estimate": 1}
    record["figures"].append(passed)
    topics(record)[0]["blocks"][:0] = [
        answer | {"question": f"{answer['question']} No. {number}", "verdict": "pass", "findings": ["passed"]}
        for number in range(times - 1)
    ]
    return record


def test_page_one_gives_the_estimate_and_its_interval_whatever_the_verdict(bench):
    [failed] = results_of(small_record())
    assert (failed.badge.name, failed.estimate, failed.interval) == ("fail", "0.40", "0.25 to 0.64")
    [unsure] = results_of(bench.run(CRITERIA, "group,d\n" + "A,1\nA,0\nB,1\nB,0\nB,0\nB,0\n" * 6).record)
    assert (unsure.badge.name, float(unsure.estimate)) == ("inconclusive", 0.5) and " to " in unsure.interval
    assert (failed.worse_off, unsure.worse_off) == ("North", "perhaps B")


@pytest.mark.parametrize("times", [5, 8, 18, 70])
def test_many_questions_keep_their_figures_on_one_page_with_the_gravest_first(times):
    record = asking(times)
    outline = outline_report(record)
    assert {passage.page for passage in passages(render_html(record).partition("</header>")[0])} == {1}
    if shown := among(outline.page_one, nodes.Results):
        estimates = [result.estimate for result in shown[0].results]
    else:
        grids = [table for table in among(outline, nodes.Table) if table.header[0] == "Question"]
        estimates = [nodes.plain(row.entries[one.header.index("Estimate")].text) for one in grids for row in one.rows]
        assert len(grids) == 1 + (times > 30)
    assert list(map(float, estimates)) == [0.4] + [1] * (times - 1)


def test_a_standards_report_leads_with_its_lowest_ratio():
    record = example_record(next(spec for spec in EXAMPLES if spec.stem == "local_law_144"))
    lowest = min(figures_by_id(record)[answer["findings"][0]]["estimate"] for answer in answers(record))
    assert results_of(record)[0].estimate == f"{lowest:.2f}"
    assert not any("questions" in sentence for sentence in sentences(outline_report(record).page_one))


def test_a_public_version_shows_no_other_figure_in_place_of_a_withheld_one():
    record = small_record() | {"public": {"smallest_cell": 10}}
    topics(record)[0]["blocks"] = [block for block in topics(record)[0]["blocks"] if block["shape"] != "finding"]
    assert [(result.estimate, result.interval) for result in results_of(record)] == [("withheld", "")]


def test_the_gravest_caveat_is_on_page_one(bench):
    def caveat(record):
        return next(
            words for words in sentences(outline_report(record).page_one) if words.startswith("The main caveat")
        )

    assert "This audit does not show" in caveat(small_record())
    record = bench.run(CRITERIA, "group,d\n" + "A,1\nA,0\nB,1\n,0\n" * 50).record
    lead = figures_by_id(record)[answers(record)[0]["findings"][0]]
    lead["robustness"] |= {"label": "fragile", "summary": "It is fragile."}
    answers(record)[0]["verdict"] = "fail"
    assert caveat(record).endswith("It is fragile.")
    lead["robustness"]["label"] = "robust"
    assert "leave out 25.0% of the 200 records: 50 with unknown group" in caveat(record)
    answers(record)[0]["caveat"] = "Graver."
    assert caveat(record).endswith("Graver.")


@pytest.mark.parametrize(
    ("finding", "name"),
    [
        ({"can_pass": False}, "no gap shown"),
        ({"can_pass": False, "objection": "too_few_clusters"}, "inconclusive"),
        ({}, "inconclusive"),  # as an earlier release stored it
    ],
)
def test_a_verdict_has_one_name_everywhere(finding, name):
    record = small_record()
    [answer] = answers(record)
    answer |= {"verdict": "inconclusive", "tolerances": [{"scale": "ratio", "limit": 1}]}
    lead = figures_by_id(record)[answer["findings"][0]]
    del lead["can_pass"]
    lead |= {"verdict": "inconclusive", **finding}
    outline = outline_report(record)
    ledger = next(table for table in among(outline, nodes.Table) if "Detectable" in table.header)
    assert nodes.plain(ledger.rows[1].entries[-1].text) == results_of(record)[0].badge.name == name
    assert among(outline, nodes.Question)[0].badge.name == name and as_text(record).splitlines()[1].startswith(name)


def test_counts_are_in_the_appendix_unless_groups_were_left_out_unevenly(bench):
    def captions(part):
        return {table.caption for table in among(part, nodes.Table)}

    assert "Records by group" in captions(outline_report(small_record()).appendices)
    number = np.arange(800)
    rows = pd.DataFrame({"group": np.where(number < 400, "A", "B"), "d": number % 2, "n": number})
    outline = outline_report(bench.run(CRITERIA, rows, population="keep: n >= 100").record)
    assert "Records by group" in captions(outline.body) - captions(outline.appendices)
    assert "From rows read to rows analyzed" in captions(outline.appendices)


def test_a_topic_can_go_to_the_appendix_or_be_omitted_but_an_answer_cannot():
    record = with_topics(
        Topic("Moved", [Paragraph("Detail.")], is_in_appendix=True),
        Topic("Optional", [Paragraph("Extra.")], optional_part="counts"),
    )
    record["audit"]["omit"] = ["counts"]
    topics(record)[0].update(is_in_appendix=True, optional_part="counts")
    outline = outline_report(record)
    assert "Detail." in sentences(outline.appendices) and "Extra." not in sentences(outline)
    assert not {"Moved", "Optional"} & {part.title for part in among(outline.body, nodes.Part)}
    assert len(among(outline.body, nodes.FiveParts)) == 1


def test_what_is_repeated_is_said_once_with_the_places_where_it_holds():
    tables = {title: Grid("A table", ["A", "B"], [[title, "1"]], "A long note. " * 9) for title in "XYZ"}
    outline = outline_report(with_topics(*(Topic(title, [Paragraph("The same."), tables[title]]) for title in "XYZ")))
    first, *others = (table for table in among(outline, nodes.Table) if table.caption == "A table")
    assert [nodes.plain(table.note) for table in others] == [f"The note to Table {first.number} applies."] * 2
    assert [words for words in sentences(outline) if "The same." in words] == [
        "The same. This also holds for section 2.1.3 and section 2.1.4."
    ]


def test_a_table_too_wide_for_the_page_is_continued_and_splits_no_word():
    header = ["Group", *(f"Disproportionality{number}" for number in range(12))]
    record = with_topics(Topic("Wide", [Grid("Wide", header, [["a", *["1,234,567"] * 12]])]))
    cut = slabs(next(table for table in among(outline_report(record), nodes.Table) if table.caption == "Wide"))
    assert [title for slab in cut for title in slab.header[1:]] == header[1:]
    assert len(cut) > 1 and all(slab.width <= LINE_WIDTH + 1 and slab.header[0] == "Group" for slab in cut)


def test_a_table_or_chart_that_two_analyses_share_is_printed_once():
    outline = outline_report(example_record("specs/fair_lending.audit"))
    captions = [node.caption for node in among(outline, nodes.Table | nodes.Chart)]
    for start in ("ROC curves", "How well the score"):
        [caption] = [caption for caption in captions if caption.startswith(start)]
        assert any(said.startswith(f"{caption}: the same as ") for said in sentences(outline))


def test_a_few_dots_with_no_tolerance_are_left_to_their_table():
    outline = outline_report(example_record("specs/coupons.audit"))
    charts = [chart.caption for chart in among(outline, nodes.Chart)]
    assert "The change in revenue" in charts and not any(caption.startswith("What carries") for caption in charts)
