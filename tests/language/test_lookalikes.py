import re

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from auditlang.lookalikes import MAY_CHANGE, PLAIN_FORMS, plain_form

CRITERIA = "policy d { effect: benefit }\ncriteria c {\npolicy: d\nby: g\n}"
ALIKE = [
    ("Not male", "Not  male"),
    ("Not male", "Not\u00a0male"),
    ("Not male", "Not\nmale"),
    ("Not male", "Not male."),
    ("Not male", "\uff2e\uff4f\uff54\u3000male"),
    ("Not male", "No\u00adt\u200b male\u200e"),
    ("St Louis", "St. Louis"),
    ("Métis", "Me\u0301tis"),
    ("Non-binary", "Non\u2011binary"),
    ("18-24", "18 \u2013 24"),
    ("Asian/Pacific", "Asian / Pacific"),
    ("Hawai'ian", "Hawai\u2019ian"),
]


@pytest.mark.parametrize("file", ["rows.csv", "rows.parquet"])
def test_labels_that_look_alike_are_one_group(bench, file):
    rows = pd.DataFrame([row for usual, odd in ALIKE for row in ((usual, 1), (usual, 1), (odd, 0))], columns=["g", "d"])
    results = bench.run(CRITERIA, rows, file=file)
    rates = {name: figure["estimate"] for name, figure in results.items() if "/selection_rate/" in name}
    assert rates == pytest.approx({f"c/d/selection_rate/g={usual}": 2 / 3 for usual, _ in ALIKE})


def test_labels_that_differ_stay_apart(bench):
    labels = ["A+", "A-", "A", "1.5", "15", "1 5", "<20", ">20", "-1", "1", "a.b", "ab", "a b", "m²", "m2", "e", "é"]
    results = bench.run(CRITERIA, pd.DataFrame({"g": labels * 2, "d": 1}))
    assert [results.estimate(f"population/size/g={label}") for label in labels] == [2] * len(labels)


@pytest.mark.parametrize("odd_in_spec", [False, True])
def test_they_match_in_a_comparison_a_reference_and_a_join(bench, odd_in_spec):
    held, written = ("St Anne's - North", "St.\u00a0Anne\u2019s\u2013North.")[:: 1 if odd_in_spec else -1]
    rows = pd.DataFrame({"g": [held, held, "Other"], "d": [1, 0, 1]})
    body = f'protected g {{ reference: "{written}" }}\nprotected there = g == "{written}"\n{CRITERIA}'
    results = bench.run(body, rows, "join: g == places.name", places=pd.DataFrame({"name": [written], "x": [1]}))
    assert results.estimate("c/d/impact_ratio/g=Other") == 2
    assert results.estimate("population/size/there=true") == 2
    assert results.estimate("population/unmatched/places") == 1


@given(
    st.text([*"aa1  ..-/\t\n\u00a0\u00ad\u061c\u200b\u2066\u3000\ufe0f\ufeff", *list(PLAIN_FORMS)[-24:]], max_size=6)
)
def test_the_quick_look_misses_nothing_and_a_plain_form_is_final(text):
    plain = plain_form(text)
    assert plain_form(plain) == plain
    assert plain == text.strip(" ") or re.search(MAY_CHANGE, text)
