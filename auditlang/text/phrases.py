"""The phrases that every analysis builds its sentences from: who, what happened to them, and a figure's range."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from auditlang.text.wording import Format, listed

# Only these words are known to fit their place in a sentence. Any other label is quoted, which is always safe.
_PERSONS = (
    "people adults applicants borrowers buyers candidates cardholders children claimants clients customers defendants "
    "drivers employees hires members participants passengers patients pupils renters residents respondents riders "
    "shoppers staff students tenants users voters workers"
)
_PROPER_ADJECTIVES = (
    "african american|african-american|american indian|american indian or alaska native|arab|asian|black|"
    "black or african american|caucasian|hispanic|hispanic or latino|indigenous|latino|native american|"
    "native hawaiian or pacific islander|native hawaiian or other pacific islander|pacific islander|white"
)
_ADJECTIVES = "disabled|married|minority|multiracial|older|pregnant|rural|suburban|unmarried|urban|veteran|younger"
_SEXES = ("female", "male", "nonbinary", "non-binary")
_NOUNS = {"woman": "women", "women": "women", "man": "men", "men": "men"}
_DECISIONS = (
    "accepted|admitted|approved|arrested|called back|denied|detained|dismissed|fired|flagged|hired|interviewed|invited|"
    "kept|laid off|promoted|referred|refused|rejected|released|searched|selected|shortlisted|stopped|terminated"
)
HARMS = {
    "arrested": "arrest",
    "declined": "denial",
    "denied": "denial",
    "detained": "detention",
    "dismissed": "dismissal",
    "fired": "dismissal",
    "laid off": "layoff",
    "refused": "refusal",
    "rejected": "rejection",
    "terminated": "termination",
}
_STATES = "eligible|qualified|readmitted|rearrested"
_DEEDS = {
    "bought": "buy",
    "defaulted": "default",
    "graduated": "graduate",
    "reoffended": "reoffend",
    "repaid": "repay",
}


@dataclass(frozen=True)
class Trait:
    """What a group's members share in one attribute."""

    attribute: str
    value: str | bool  # its label in the data, or whether they have what the attribute names
    name: str  # as tables give it
    is_plain: bool = True  # and not a band of numbers


def those(units: str) -> str:
    """Such as "applicants". Nothing happens to a record or a row."""
    return "those" if units in ("records", "rows") else units


def group(name: str, is_area: bool = False) -> str:
    """Such as "the Black group". An area attribute speaks of places, never of the people in them."""
    if not is_area and re.fullmatch(r"[Gg]roup \w+", name):
        return name
    name = name if re.fullmatch(r"[^\W\d_][\w&\-/ ]*", name) and name[0].isupper() else f"“{name}”"
    return f"{name} neighborhoods" if is_area else f"the {name} group"


def people(traits: Sequence[Trait], units: str, is_area: bool = False) -> str:
    """A plural, such as "Black female applicants", "women", "applicants aged 40 or over" or "loans in group B"."""
    name, noun = " & ".join(trait.name for trait in traits), those(units)
    if is_area:
        return group(name, True) if units == "neighborhoods" else f"{noun} in {group(name, True)}"
    are_persons = units.rpartition(" ")[2] in _PERSONS.split()
    before, after = [], []
    for trait in traits:
        word = trait.name.casefold()
        if (are_persons or noun == "those") and word in _NOUNS:
            noun = _NOUNS[word]
        elif are_persons and (adjective := _adjective(trait)):
            before.append(adjective)
        else:
            after.append(_qualifier(trait, are_persons))
    if len(after) > 1:
        return f"{those(units)} in {group(name)}"
    return " ".join([*sorted(before, key=lambda word: word in _SEXES), noun, *after])


def described(traits: Sequence[Trait], units: str) -> str:
    """As `people`, but it spells every trait out, as in "Black women with age from 50 and site “North”"."""
    are_persons = units.rpartition(" ")[2] in _PERSONS.split()
    plain = [trait for trait in traits if are_persons and (trait.name.casefold() in _NOUNS or _adjective(trait))]
    others = [trait for trait in traits if trait not in plain]
    clauses = [_qualifier(trait, are_persons) for trait in others if isinstance(trait.value, bool)]
    values = [
        f"{trait.attribute} “{trait.value}”" if trait.is_plain else trait.name
        for trait in others
        if not isinstance(trait.value, bool)
    ]
    return f"{people(plain, units)} {listed([*clauses, *([f'with {listed(values)}'] if values else [])])}".strip()


def _adjective(trait: Trait) -> str | None:
    word = (trait.attribute if isinstance(trait.value, bool) else trait.name).casefold()
    if word in _PROPER_ADJECTIVES.split("|"):
        word = word.title().replace(" Or ", " or ")
    elif word not in (*_ADJECTIVES.split("|"), *_SEXES):
        return None
    return f"non-{word}" if trait.value is False else word


def _qualifier(trait: Trait, are_persons: bool) -> str:
    attribute, value = trait.attribute, trait.value
    if isinstance(value, bool):
        if attribute.startswith("with "):
            return attribute if value else attribute.replace("with", "without", 1)
        if attribute.startswith(("aged ", "born ", "living ")):
            return attribute if value else f"not {attribute}"
        return f"{'in' if value else 'outside'} {group(attribute)}"
    if are_persons and value.casefold() == "two or more races":
        return "of two or more races"
    is_age = are_persons and attribute.casefold() in ("age", "age band", "age group")
    if is_age and trait.is_plain and re.match(r"(?i)(under |over )?\d\d(?!\d|s)", value):
        return f"aged {value.lower()}"
    if not trait.is_plain or (len(value) > 2 and any(map(str.isalpha, value))):
        return f"in {group(trait.name)}"
    return f"in group {value}" if attribute.casefold() == "group" else f"whose {attribute} is “{value}”"


@dataclass(frozen=True)
class Says:
    """What happened to several people, and its opposite: "were interviewed" and "were not interviewed"."""

    yes: str
    no: str

    def __call__(self, happened: bool = True) -> str:
        return self.yes if happened else self.no

    @property
    def harm(self) -> str | None:
        """Which of `HARMS` the spec's words name."""
        return next((done for done in HARMS if f"{self.yes} ".startswith(f"were {done} ")), None)

    def under(self, rule: str) -> "Says":
        return Says(f"{self.yes} under “{rule}”", f"{self.no} under “{rule}”")

    def which(self, units: str) -> str:
        """Such as "which applicants were interviewed"."""
        return f"which {'people' if those(units) == 'those' else units} {self.yes}"

    def at_similar_rates(self, units: str) -> str:
        """The start of a question, such as "were applicants interviewed at similar rates"."""
        who = "people" if those(units) == "those" else units
        verb, _, rest = self.yes.partition(" ")
        if verb in ("were", "are") and rest:
            return f"{verb} {who} {rest} at similar rates"
        return f"is the share of {who} who {self.yes} similar"

    @classmethod
    def of_decision(cls, label: str, is_harm: bool, names_rule: bool = True) -> "Says":
        """Where the spec gives no words."""
        done = label.casefold()
        if done not in _DECISIONS.split("|"):
            done = ("flagged" if is_harm else "selected") + f" by “{label}”" * names_rule
        return cls(f"were {done}", f"were not {done}")

    @classmethod
    def of_outcome(cls, label: str) -> "Says":
        """Where the spec gives no words."""
        word = label.casefold()
        if word in _DEEDS:
            return cls(word, f"did not {_DEEDS[word]}")
        if word in (*_DECISIONS.split("|"), *_STATES.split("|")):
            return cls(f"were {word}", f"were not {word}")
        return cls(f"had the outcome “{label}”", f"did not have the outcome “{label}”")


def _within(low: float | None, high: float | None, number: Format) -> str:
    return "" if low is None or high is None or math.isnan(low) or math.isnan(high) else f" ({number.range(low, high)})"


def ranged(estimate: float, low: float | None, high: float | None, number: Format) -> str:
    """Such as "0.67 (0.55 to 0.81)" or "−16 points (−20 to −12)"."""
    return number.full(estimate) + _within(low, high, number)


def times_as_often(estimate: float, low: float | None, high: float | None, number: Format, others: str = "") -> str:
    """Such as "0.67 times as often as men (0.55 to 0.81)"."""
    return f"{number.bare(estimate)} times as often{others and f' as {others}'}{_within(low, high, number)}"


def size(estimate: float, low: float | None, high: float | None, number: Format) -> str:
    """Of a gap whose direction the sentence has given: "16 points (12 to 20)"."""
    if estimate < 0 and low is not None and high is not None:
        low, high = -high, -low
    return ranged(abs(estimate), low, high, number)


def directed(
    estimate: float, low: float | None, high: float | None, number: Format, words: tuple[str, str] = ("lower", "higher")
) -> str:
    """Such as "1,900 dollars lower (1,200 to 2,600)" or "300 dollars lower (from 900 lower to 300 higher)"."""
    said = f"{number.full(number.magnitude(estimate))} {words[0 if estimate < 0 else 1]}"
    if low is None or high is None or not low < high:
        return said
    if low < 0 < high:
        return f"{said} (from {number.bare(number.magnitude(low))} {words[0]} to {number.bare(high)} {words[1]})"
    low, high = sorted(map(number.magnitude, (low, high)))
    return said + _within(low, high, number)
