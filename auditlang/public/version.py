"""The full record to the public one. Nothing is carried over unless it is named here or has an account."""

import re
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from auditlang.planner import Plan
from auditlang.population.census import Census
from auditlang.public.accounts import Account, population_accounts
from auditlang.public.crossing import Crossing, take_crossings
from auditlang.public.figures import Publisher
from auditlang.public.identities import Identity, IdReader, Member, members_of
from auditlang.public.models import ModelAccounts
from auditlang.public.pages import Pages
from auditlang.public.parts import Parts
from auditlang.public.posted import left_out_account, posted_phrases
from auditlang.public.rates import TESTS, RateAccounts
from auditlang.public.shares import fixed_sums
from auditlang.public.strata import HeldEqual, take_strata
from auditlang.public.suppression import Protection, protect
from auditlang.public.verdicts import judgments
from auditlang.public.vocabulary import Vocabulary
from auditlang.query.asking import Ask, together
from auditlang.results.blocks import Method
from auditlang.results.figures import Verdict
from auditlang.results.layout import Stored, without_fingerprints
from auditlang.results.stored import answers, figures_by_id, to_plain
from auditlang.text.wording import long_date

_FROM_THE_SPEC = ("format_version", "versions", "audit", "spec", "choices", "plan")
_LIMIT = (
    "All that the full report says. This public version withholds counts under {0}, figures that could reveal them, "
    "and any sentence, table or caution that quotes the data in ways that cannot be checked for that."
)
_METHOD = (
    "Every verdict is that of the full audit, on all rows, except that a question reads inconclusive where a withheld "
    "figure leaves it not estimable. A group of fewer than {0} is not named. A count from 1 to "
    "{1} is withheld with every figure that rests on it, and so is a zero that would tell what became of everyone in a "
    "group. Further figures are withheld until the rest, and the shares that the spec fixes, are consistent with other "
    "values of it. Rows that share a cluster, a pair or the unit of a comparison count as one person. Estimates from "
    "models are rounded."
)


def public_version(full: Stored, plan: Plan, censuses: Sequence[Census], smallest: int) -> Ask[Stored]:
    analyses = [Parts.of(question) for question in plan.audit.questions]
    crossings = yield from take_crossings(censuses, analyses, smallest)
    figures = figures_by_id(full)
    crossing_of = {census.population.name: crossing for crossing in crossings for census in crossing.censuses}
    members = {
        census.population.name: list(members_of(census, crossing_of[census.population.name])) for census in censuses
    }
    held_equal = yield from together(
        take_strata(crossing_of[parts.question.population.name], parts, smallest) for parts in analyses
    )
    accounts: dict[str, Account] = {}
    for census in censuses:
        name = census.population.name
        accounts.update(population_accounts(crossing_of[name], census, members[name], figures))
    identities: list[dict[str, Identity]] = []
    for parts, strata in zip(analyses, held_equal, strict=True):
        compared = [
            member
            for population, attribute in parts.question.splits
            for member in members[population.name]
            if member.groups.attribute.name == attribute.name
        ]
        reader = IdReader(compared, parts)
        read = {name: identity for name in figures if name not in accounts and (identity := reader.read(name))}
        accounts.update(_analysis_accounts(parts, compared, read, crossing_of, figures, strata, smallest))
        identities.append(read)

    everyone = [member for own in members.values() for member in own]
    spec = "\n".join(full["spec"]["lines"])
    protections = {crossing: _protect(crossing, analyses, accounts, figures, smallest) for crossing in crossings}
    small = {
        name
        for name, account in accounts.items()
        if protections[account.crossing].counts.is_small[list(account.counts)].any()
    }
    guarded = {member for name in small for member in accounts[name].identity.members}
    phrases = [*_declared_phrases(full, spec, analyses), *posted_phrases(plan.audit.questions, plan.audit.outline)]
    words = Vocabulary(everyone, guarded, phrases, spec, smallest)
    publisher, barred = Publisher(words, full["audit"]), _repeating_rows(crossings, full)
    published = {
        name: figure
        for name, account in accounts.items()
        if all(member.people >= smallest for member in account.identity.members)
        and not (name in small and _depends_on_data_to_exist(account.identity))
        and (
            figure := publisher.figure(
                figures[name], account, protections[account.crossing], account.crossing in barred
            )
        )
    }
    verdicts: dict[str, Stored] = {}
    for read in identities:
        verdicts |= judgments(figures, read, published, smallest)
    published |= verdicts
    counted_as_one = (
        _counted_as_one(crossings, smallest) if any("withheld" in own for own in published.values()) else ""
    )
    pages = Pages(
        published, accounts, _doubted(figures), small, words, smallest, full["audit"]["confidence"], counted_as_one
    )
    record: Stored = to_plain(
        {key: full[key] for key in _FROM_THE_SPEC}
        | {
            "public": {"smallest_cell": smallest} | ({"note": counted_as_one} if counted_as_one else {}),
            "data": without_fingerprints(full["data"]),
            "populations": list(map(pages.population, full["populations"], censuses)),
            "analyses": list(map(pages.analysis, full["analyses"])),
            "shows": list(filter(words.allows, full["shows"])),
            "does_not_show": [_LIMIT.format(smallest), *filter(words.allows, full["does_not_show"])],
            "methods": [
                Method("The public version", _METHOD.format(smallest, smallest - 1)),
                *full["methods"],  # fixed texts
            ],
            "figures": [published[name] for name in sorted(published)],
        }
    )
    return record


def _analysis_accounts(
    parts: Parts,
    members: Sequence[Member],
    identities: Mapping[str, Identity],
    crossing_of: Mapping[str, Crossing],
    figures: Mapping[str, Stored],
    held_equal: HeldEqual,
    smallest: int,
) -> Iterator[tuple[str, Account]]:
    population = parts.question.population
    crossing = crossing_of[population.name]
    in_ids = {member for identity in identities.values() for member in identity.members}
    # A frontier is about two of an attribute's groups.
    compared = [member for member in members if member in in_ids] if parts.question.kind == "frontier" else members
    models = ModelAccounts(crossing, parts, compared, figures, held_equal, smallest)
    for name, identity in identities.items():
        figure = figures[name]
        is_a_number = "estimate" in figure or identity.measure in TESTS
        if is_a_number and all(own.census.population is population for own in identity.members):
            rates = RateAccounts.of(crossing, parts, members, figures, identity)
            left_out = left_out_account(crossing, members, figure, identity)
            if account := left_out or (rates and rates.account(figure, identity)) or models.account(figure, identity):
                yield name, account


def _protect(
    crossing: Crossing,
    analyses: Sequence[Parts],
    accounts: Mapping[str, Account],
    figures: Mapping[str, Stored],
    smallest: int,
) -> Protection:
    """Where there is a choice, failing findings are the last to be hidden, and smaller groups go before larger."""
    counts = crossing.watched(smallest)
    costs = 0.1 * counts.values / max(counts.values.max(), 1)
    for name, account in accounts.items():
        own = np.array(account.counts, dtype=np.intp)
        if account.crossing is crossing and not counts.is_small[own].any():
            worth = 30 if figures[name].get("verdict") == Verdict.FAIL else 5 if "power" in figures[name] else 1
            costs[own] += worth * (1 if account.is_exact else 0.2) / max(len(own), 1)
    return protect(counts, costs, fixed_sums(crossing, analyses))


def _depends_on_data_to_exist(identity: Identity) -> bool:
    """A test is made only of defined rates, and a pair without the reference is recorded only if it decides."""
    is_pair = len({id(member.groups) for member in identity.members}) < len(identity.members)
    return is_pair or identity.measure in TESTS


def _counted_as_one(crossings: Sequence[Crossing], smallest: int) -> str:
    """Why a figure of many rows may be withheld."""
    labels = dict.fromkeys(f"“{label}”" for crossing in crossings for label in crossing.person_labels)
    if not labels:
        return ""
    return (
        f"Rows with the same {' or '.join(labels)} may be one person’s, so they count once. A figure that rests on "
        f"fewer than {smallest} of those is withheld, however many rows it has."
    )


def _declared_phrases(full: Stored, spec: str, analyses: Sequence[Parts]) -> Iterator[str]:
    """Whatever numbers these hold are the auditor's, not the data's."""
    yield from (own.label for parts in analyses for own in parts.named)
    yield from (keep.text for parts in analyses for keep in parts.question.population.keeps)
    yield from (choice["reason"] for choice in full["choices"] if choice["reason"])
    yield from (answer["tolerance"] for answer in answers(full) if answer["tolerance"])
    yield from map(long_date, re.findall(r"\d{4}-\d\d-\d\d", spec))


def _doubted(figures: Mapping[str, Stored]) -> set[str]:
    labels = {name: figure["robustness"]["label"] for name, figure in figures.items() if "robustness" in figure}
    return {name for name, label in labels.items() if label in ("qualified", "fragile")}


def _repeating_rows(crossings: Sequence[Crossing], full: Stored) -> list[Crossing]:
    """Those that start from the same data as an earlier one, but join or count it in a way that cannot be crossed."""
    seen: set[str] = set()
    repeats = []
    for crossing in crossings:
        own = {source["sha256"] for source in full["data"] if source["name"] == crossing.censuses[0].population.table}
        repeats += [crossing] * bool(own & seen)
        seen |= own
    return repeats
