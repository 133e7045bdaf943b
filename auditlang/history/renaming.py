"""An earlier record's ids, under the names that a later spec gives to the same groups."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import product

from auditlang.diagnostics import AuditError
from auditlang.language.labels import declared_groups
from auditlang.lookalikes import comparable
from auditlang.results.layout import Digest
from auditlang.syntax.parser import parse


def with_later_names(old: Digest, new: Digest) -> Digest:
    """A figure follows its group only where that is one to one: two groups that were merged are neither of them."""
    if not (names := _later_names(_groups(old["spec"]["lines"]), _groups(new["spec"]["lines"]))):
        return old
    come = {comparable(identity): identity for identity in new["figures"]}
    sources = defaultdict(list)
    for identity in old["figures"]:
        matches = {come[key] for key in map(comparable, _renamings(identity, names)) if key in come}
        for match in [identity] if identity in new["figures"] else matches if len(matches) == 1 else ():
            sources[match].append(identity)
    moved = {earlier[0]: later for later, earlier in sources.items() if len(earlier) == 1}
    renamed = old.copy()
    renamed["figures"] = {moved.get(identity, identity): figure for identity, figure in old["figures"].items()}
    renamed["questions"] = [question.copy() for question in old["questions"]]
    for question in renamed["questions"]:
        question["findings"] = [moved.get(identity, identity) for identity in question["findings"]]
    return renamed


def _groups(lines: Sequence[str]) -> dict[str, list[tuple[str, ...]]]:
    with suppress(AuditError):
        declarations = parse("\n".join(lines) + "\n")[0]
        return {found.name.key: groups for found in declarations if found.name and (groups := declared_groups(found))}
    return {}


def _later_names(
    old: Mapping[str, list[tuple[str, ...]]], new: Mapping[str, list[tuple[str, ...]]]
) -> dict[str, set[str]]:
    """For each name that a group may have had, those that it may have now."""
    names = defaultdict(set)
    for definition in {*old, *new}:
        before, after = (
            {comparable(label): labels[0] for labels in side.get(definition, ()) for label in labels}
            for side in (old, new)
        )
        for label in {*before, *after}:
            was, now = comparable(before.get(label, label)), after.get(label, label)
            if was != comparable(now):
                names[was].add(now)
    return names


def _renamings(identity: str, names: Mapping[str, set[str]]) -> Iterator[str]:
    """The id with any of its labels renamed."""
    pieces = re.split("(=| & )", identity)
    choices = []
    for piece in pieces:
        # A label may hold slashes, and may be followed by the rest of the id.
        ends = [at for at, char in enumerate(f"{piece}/") if char == "/"]
        choices.append(
            [piece, *(name + piece[end:] for end in ends for name in names.get(comparable(piece[:end]), ()))]
        )
    return map("".join, product(*choices))
