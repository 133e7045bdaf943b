"""An earlier record's ids, under the names that a later spec gives to the same groups."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product

from auditlang.diagnostics import AuditError
from auditlang.language.labels import declared_groups
from auditlang.lookalikes import comparable
from auditlang.results.keys import StoredKey, group_id, group_parts
from auditlang.results.layout import Digest
from auditlang.results.migration import possible_keys
from auditlang.syntax.parser import parse


def with_later_names(old: Digest, new: Digest) -> Digest:
    """A figure follows its group only where that is one to one: two groups that were merged are neither of them."""
    if not (names := _later_names(_groups(old["spec"]["lines"]), _groups(new["spec"]["lines"]))):
        return old
    come = {comparable(identity): identity for identity in new["figures"]}
    sources = defaultdict(list)
    for identity, figure in old["figures"].items():
        renamings = (comparable(later.id) for key in possible_keys(identity, figure) for later in _keys(key, names))
        matches = {come[renaming] for renaming in renamings if renaming in come}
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


def _keys(key: StoredKey, names: Mapping[str, set[str]]) -> Iterator[StoredKey]:
    """The key with any of its groups renamed."""
    choices = (_ids(group, names) if group else [None] for group in (key.arm, key.group, key.reference))
    return (replace(key, arm=arm, group=group, reference=reference) for arm, group, reference in product(*choices))


def _ids(group: str, names: Mapping[str, set[str]]) -> list[str]:
    attribute, labels = group_parts(group)
    choices = ([label, *names.get(comparable(label), ())] for label in labels)
    return [group_id(attribute, later) for later in product(*choices)]
