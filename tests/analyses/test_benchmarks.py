"""Which group the others are set against."""

from fractions import Fraction
from itertools import product

import pytest

from auditlang.aggregates.unknown_labels import LabelKind, label_kinds
from auditlang.analyses.criteria.standards.four_fifths import AgainstHighest
from tests.analyses.test_standards import counted, spec

UNFAMILIAR = ["U", "x", "ZZ", "99", "-1", "N.A.", "Opted out", "Don't know", "Desconocido", "Keine Angabe", "不明"]
FOUR_FIFTHS = spec("standard: four_fifths", by="sex")


def by_sex(**others):
    groups = {"Female": (620, 1000), "Male": (640, 1000), **others}
    return counted({(label,): counts for label, counts in groups.items()}, ["sex"])


@pytest.mark.parametrize(
    "labels",
    [
        ["Female", "Male", "Opted out"],
        ["F", "M", "U"],
        ["Female", "Male", "X"],
        ["F", "M", "X"],
        ["White", "Black", "Did not choose one"],
        ["White", "Black", "Other or not stated"],
        *(["Tamil", "Hindi", label] for label in UNFAMILIAR),
        ["Hombre", "Mujer", "Sin especificar"],
        ["White", "Black or African American", "Two or More Races", "Other", "Left blank by the applicant"],
        ["W", "B", "H", "Z"],
        ["Hispanic or Latino", "Not Hispanic or Latino", "ZZZ"],
        ["Yes", "No", "Skipped"],
        ["Protected veteran", "Not a protected veteran", "Pending"],
        ["Under 40", "40 and over", "Blank"],
        ["1", "2", "9"],
        ["1", "2", "-1"],
        ["Tamil", "Hindi", "Other or unknown"],
        ["Tamil", "Hindi", "--"],
        ["Tamil", "Hindi", "Not captured"],
    ],
)
def test_the_label_that_is_unlike_the_others_is_in_doubt(labels):
    *groups, last = label_kinds(labels)
    assert set(groups) == {LabelKind.GROUP}
    assert last in (LabelKind.DOUBTFUL, LabelKind.CODE)
    assert set(label_kinds(labels, declared=labels[-1:])) == {LabelKind.GROUP}


@pytest.mark.parametrize(
    "labels",
    [
        list("ABCDEFGHIJKLMN"),
        list("123456789"),
        ["-1", "0", "1"],
        ["M", "Not male"],
        ["Yes", "No", "Both"],
        ["White", "Black", "Non-Hispanic Asian"],
        ["Female", "Male", "Non-binary", "Other"],
        ["Married", "Unmarried", "Widowed"],
        ["Married", "Not married", "Divorced", "Widowed"],
        ["X", "Y", "Z"],
        ["UK", "USA", "India"],
        ["UK", "US", "Canada", "Mexico"],
        ["Physical", "Sensory", "No disability"],
        ["Catholic", "Muslim", "No religion", "None"],
        ["White", "Black", "Asian-Pac-Islander", "Amer-Indian-Eskimo", "Māori", "Hispanic, all races"],
        ["White", "Black", "Two or more", "Mixed or multiple ethnic groups", "Any other ethnic background"],
        ["Female", "Male", "Gender non-conforming", "Non-binary / third gender"],
        ["African-American", "Caucasian", "Hispanic", "Native American", "Asian", "Other"],
    ],
)
def test_ordinary_labels_are_all_groups(labels):
    assert set(label_kinds(labels)) == {LabelKind.GROUP}


def test_to_lack_what_the_attribute_names_is_a_group(bench):
    rows = counted({("Tamil",): (40, 100), ("Hindi",): (50, 100), ("No accent",): (80, 100)}, ["accent"])
    results = bench.run(spec("standard: four_fifths", by="accent"), **rows)
    assert results.estimate("c/d/four_fifths_ratio/accent=Tamil") == 0.5


@pytest.mark.parametrize("label", ["Not Declared", "Sex Not Available", "Gender unknown"])
def test_a_plain_label_for_the_unknown_is_passed_over(bench, label):
    results = bench.run(FOUR_FIFTHS, **by_sex(**{label: (190, 200)}))
    assert results.estimate("c/d/four_fifths_ratio/sex=Female") == 620 / 640


def test_a_doubtful_highest_rate_is_refused_until_the_spec_settles_it(bench):
    rows = by_sex(Skipped=(190, 200))
    assert 'unknown: "Skipped"' in bench.refusal(FOUR_FIFTHS, **rows)
    for line, ratio in (("unknown", 620 / 640), ("group", 0.62 / 0.95), ("reference", 0.62 / 0.95)):
        results = bench.run(f'protected sex {{ {line}: "Skipped" }}\n{FOUR_FIFTHS}', **rows)
        assert results.estimate("c/d/four_fifths_ratio/sex=Female") == pytest.approx(ratio)
    assert bench.run(FOUR_FIFTHS, **by_sex(Skipped=(10, 200))).estimate("c/d/four_fifths_ratio/sex=Male") == 1


@pytest.mark.parametrize("label", ["Unknown", "Skipped"])
def test_the_default_reference_is_a_known_group_though_the_unknown_are_most_and_fare_best(bench, label):
    body = (
        spec("independence: ratio >= 80%", by="sex") + "\ncomparison m {\ndesign: cross_section\noutcome: d\nby: sex\n}"
    )
    results = bench.run(body, **by_sex(Male=(1280, 2000), **{label: (4750, 5000)}))
    assert results.estimate("c/d/impact_ratio/sex=Female") == 620 / 640
    assert results.estimate("c/d/selection_rate_gap/sex=Female") == pytest.approx(-0.02)
    assert results.estimate("m/d/total/sex=Female") == pytest.approx(-0.02)
    assert not any(f"against/sex={label}" in name for name in results)


@pytest.mark.parametrize(("size", "highest"), [(40, 0.64), (41, 1)])
def test_a_group_under_two_percent_is_not_the_highest(bench, size, highest):
    results = bench.run(FOUR_FIFTHS, **by_sex(Nonbinary=(size, size)))
    assert results.estimate("c/d/four_fifths_ratio/sex=Female") == pytest.approx(0.62 / highest)
    assert results.estimate("c/d/four_fifths_ratio/sex=Nonbinary") == pytest.approx(1 / highest)


def test_one_person_reverses_only_if_the_group_would_then_be_higher():
    for size, best_size in product(range(1, 6), repeat=2):
        for hits, best_hits in product(range(size + 1), range(1, best_size + 1)):
            group, best = [1] * hits + [0] * (size - hits), [1] * best_hits + [0] * (best_size - best_hits)
            could_gain = 0 in group and sum(group) / size <= sum(best) / best_size
            group[-1], best[0] = 1, 0
            expected = could_gain and sum(group) / size > sum(best) / best_size
            assert AgainstHighest(Fraction(hits), size, Fraction(best_hits), best_size).reverses == expected


def test_crossing_four_fifths_is_not_reversing(bench):
    results = bench.run(FOUR_FIFTHS, **by_sex(Female=(399, 1000), Male=(500, 1000)))
    assert [results[f"c/d/one_person_{name}/sex=Female"]["value"] for name in ("flips", "reverses")] == [True, False]
