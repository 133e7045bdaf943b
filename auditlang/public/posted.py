"""What a public version owes to a summary that a rule requires to be posted."""

from collections.abc import Iterator, Mapping, Sequence

from auditlang.analyses.criteria.profiles import NYC_LL144
from auditlang.analyses.criteria.settings import Criteria
from auditlang.analyses.criteria.standards.ll144 import UNKNOWN_LEFT_OUT, statements
from auditlang.language.model import Question
from auditlang.language.outline import Outline
from auditlang.public.accounts import Account, agrees
from auditlang.public.crossing import Crossing
from auditlang.public.identities import Identity, Member
from auditlang.results.blocks import Grid, Paragraph
from auditlang.results.layout import Stored

_WITHHELD = (
    "The rule asks for the number of people, the rate and the impact ratio of every category, and for the number in "
    "an unknown category. To protect small groups, this version withholds some of them, so it is not the whole summary "
    "that the rule asks for. The full version has them all."
)


def posted_phrases(questions: Sequence[Question], outline: Outline) -> Iterator[str]:
    """The statements that follow from the spec and the rule alone, so that no number in them is of the data."""
    for question in questions:
        if isinstance(question, Criteria) and question.standard is NYC_LL144:
            yield from (NYC_LL144.source, f"text of {NYC_LL144.date}", "EEO-1 report")
            yield from (paragraph.text for paragraph in statements(question, outline, ()))


def left_out_account(crossing: Crossing, members: Sequence[Member], figure: Stored, about: Identity) -> Account | None:
    """Of the unknown whom a population's rules leave out. The figure is withheld unless they are whole cells."""
    if about.measure != UNKNOWN_LEFT_OUT:
        return None
    for member in (member for member in members if member.groups.attribute.name == about.names[-1]):
        cells = ~crossing.kept(member.census.population) & (crossing.group_of(member.groups) < 0)
        if agrees(figure["estimate"], crossing.count(cells)):
            return Account(crossing, [crossing.watch(cells)], about, bounds=lambda counts: counts[0])
    return Account(crossing, [], about, is_exact=False)


def about_withholding(
    full: Sequence[Stored], public: Sequence[Grid], figures: Mapping[str, Stored], counted_as_one: str
) -> Iterator[Paragraph]:
    cited = (cell["figure"] for table in full for row in table["rows"] for cell in row if isinstance(cell, dict))
    texts = (cell for table in public for row in table.rows for cell in row[1:] if isinstance(cell, str))
    if any(name not in figures for name in cited) or any(text.startswith("withheld") for text in texts):
        yield Paragraph(f"{_WITHHELD} {counted_as_one}".strip(), "Required figures are withheld")
