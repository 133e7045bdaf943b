import pytest

from auditlang.text import phrases
from auditlang.text.phrases import Says, Trait
from auditlang.text.wording import Format


def trait(attribute, value):
    return Trait(attribute, value, value if isinstance(value, str) else attribute if value else f"not {attribute}")


@pytest.mark.parametrize(
    ("traits", "units", "expected"),
    [
        ({"race": "black"}, "applicants", "Black applicants"),
        ({"sex": "Female", "race": "Black"}, "applicants", "Black female applicants"),
        ({"sex": "Women", "race": "Black"}, "applicants", "Black women"),
        ({"sex": "F"}, "applicants", "applicants whose sex is “F”"),
        ({"code": "1"}, "loans", "loans whose code is “1”"),
        ({"group": "B"}, "loans", "loans in group B"),
        ({"cohort": "Group B"}, "loans", "loans in Group B"),
        ({"race": "Black"}, "offers", "offers in the Black group"),
        ({"race": "Black"}, "records", "those in the Black group"),
        ({"age": "40 or over"}, "applicants", "applicants aged 40 or over"),
        ({"with a disability": False}, "applicants", "applicants without a disability"),
        ({"minority": False}, "customers", "non-minority customers"),
        ({"sex": "F", "race": "B"}, "applicants", "applicants in the F & B group"),
    ],
)
def test_a_group_is_named_as_far_as_its_label_allows(traits, units, expected):
    assert phrases.people([trait(*pair) for pair in traits.items()], units) == expected


def test_an_area_is_never_spoken_of_as_its_people():
    assert phrases.people([trait("race", "Black")], "riders", is_area=True) == "riders in Black neighborhoods"


def test_what_happened_has_words_where_the_spec_gives_none():
    assert Says.of_decision("hired", False)(False) == "were not hired"
    assert Says.of_decision("planned", False)() == "were selected by “planned”"
    assert Says.of_outcome("repaid")(False) == "did not repay"


def test_a_size_without_its_sign_turns_its_interval_too():
    dollars = Format("number", 0, "dollars")
    assert phrases.size(-0.16, -0.2, -0.12, Format("points", 0)) == "16 points (12 to 20)"
    assert phrases.directed(-19, -26, -12, dollars) == "19 dollars lower (12 to 26)"
    assert phrases.directed(-3, -9, 2, dollars) == "3 dollars lower (from 9 lower to 2 higher)"


@pytest.mark.parametrize(
    ("estimate", "se", "shown"), [(0.26891, 0.0083, "0.269"), (0.01402, 0.0022, "0.0140"), (29.061, 0.3, "29.06")]
)
def test_a_fourth_digit_of_noise_is_not_printed(estimate, se, shown):
    assert Format.suited_to("number", estimate, se).bare(estimate) == shown


def test_a_standard_error_keeps_two_digits():
    assert Format.suited_to("number", 2.104, 0.013).for_error(0.013).bare(0.013) == "0.013"
