"""Each standard as data: what it measures, which text it follows, and that text's standing."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Profile:
    name: str
    title: str
    measures: str
    source: str
    date: str
    status: str
    counts_people: bool  # so it takes neither weights nor probabilities


NYC_LL144 = Profile(
    "nyc_ll144",
    "New York City Local Law 144",
    "each category’s selection or scoring rate, and its impact ratio against the highest, by sex, by race or "
    "ethnicity, and by both",
    "the Rules of the City of New York, title 6, sections 5-300 to 5-303",
    "2023",
    "The rule requires these figures to be published. It sets no pass mark.",
    counts_people=True,
)
FOUR_FIFTHS = Profile(
    "four_fifths",
    "The four-fifths rule",
    "each group’s ratio to the highest selection rate, tests of significance, the shortfall, and whether one person "
    "would reverse the result",
    "the Uniform Guidelines on Employee Selection Procedures, 29 CFR 1607.4(D), and the tests that are customary "
    "beside them",
    "1978",
    "The Guidelines offer the ratio as a rule of thumb, not as a legal test, and their rescission is under way.",
    counts_people=True,
)
FAIR_LENDING = Profile(
    "fair_lending",
    "Fair lending measures",
    "the adverse impact ratio, the denial odds ratio, the marginal effect, the standardized mean difference, and the "
    "search for a fairer alternative",
    "Insurance Circular Letter No. 7 of the New York Department of Financial Services",
    "2024",
    "The letter is guidance to insurers in New York. Federal treatment of disparate impact in credit is changing, so "
    "no legal test is stated here.",
    counts_people=False,
)
PROFILES = {profile.name: profile for profile in (NYC_LL144, FOUR_FIFTHS, FAIR_LENDING)}
