"""Which texts mean "missing" in a column of text. `NA` usually does, but it is also a code for people and places."""

import re
from collections.abc import Collection

from auditlang.engines.readers.notation import BLANKS, apparent_type, blanks_of
from auditlang.expressions import Type
from auditlang.language.outline import Source
from auditlang.syntax.tree import normal_name

NA = "na"


def blanks_in(source: Source, header: str, sample: Collection[str]) -> tuple[str, ...]:
    """An `NA` that is in doubt is kept, so that the run can find it on any row and refuse."""
    kept = {label for column, label in source.grouped if column == normal_name(header) and label in BLANKS}
    kept |= {NA} if doubts_na(source, header, sample) else set()
    return tuple(blank for blank in blanks_of(source.settings.blanks) if blank not in kept)


def doubts_na(source: Source, header: str, sample: Collection[str]) -> bool:
    """Whether the column holds short codes, and the spec does not say what `NA` would mean among them."""
    declared = (blank.strip().lower() for blank in source.settings.blanks or ())
    if NA in declared or (normal_name(header), NA) in (*source.grouped, *source.unknown):
        return False
    values = {value.strip() for value in sample if value and value.strip().lower() not in ("", *BLANKS)}
    codes = [value for value in values if re.fullmatch("[A-Z]{2}|[a-z]{2}", value)]
    are_races = {"W", "B"} <= {value.upper() for value in values}  # beside which Native American needs two letters
    return (are_races or 3 * len(codes) > len(values)) and apparent_type(values) is Type.TEXT
