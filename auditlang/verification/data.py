"""Finding the data that a record was computed from, and checking its fingerprints."""

import hashlib
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatch
from pathlib import Path, PureWindowsPath

from auditlang.api.filed import as_path
from auditlang.diagnostics import AuditError, error, suggest
from auditlang.engines.sources import files_named
from auditlang.history.inputs import content_changes
from auditlang.results.layout import Data, has_fingerprints
from auditlang.syntax.parser import parse
from auditlang.syntax.tree import Literal, normal_name
from auditlang.text import wording
from auditlang.verification.outcome import Evidence, Outcome
from auditlang.verification.spec import FoundSpec

_ON_AN_ENGINE, _FRAME = re.compile("table:|[a-z][a-z0-9+]+://"), "(in memory)"


@dataclass
class FoundData:
    substitutes: dict[str, object] = field(default_factory=dict)  # for what is not where the spec says
    files: dict[str, list[Path]] = field(default_factory=dict)
    is_complete: bool = True

    def fingerprints(self) -> list[Data]:
        """For when the audit cannot be run. A run takes its own."""
        return [
            Data(name=name, file=path.name, sha256=_sha256(path))
            for name, paths in self.files.items()
            for path in paths
        ]


def find_data(stored: Sequence[Data], spec: FoundSpec, evidence: Evidence, near: Path, outcome: Outcome) -> FoundData:
    found, declared = FoundData(), _declared(spec.lines)
    given: dict[str, object] = {}
    for place in evidence.places:
        held = _held_by(place, stored, declared)
        for name in held.keys() & given.keys():
            raise error(f"`--data` gives both {given[name]} and {held[name]} for `{name}`", "keep one of them")
        given |= held
    given |= {normal_name(name): source for name, source in evidence.data.items()}
    for name in given.keys() - declared.keys():
        raise error(f"the spec declares no data named `{name}`", suggest(name, declared, "it declares"))
    for name, written in declared.items():
        recorded = [file for file in stored if file["name"] == name]
        source = given.get(name)
        if source is None and recorded and _ON_AN_ENGINE.match(recorded[0]["file"]):
            if evidence.engine is not None:
                found.substitutes[name] = recorded[0]["file"]
            else:
                found.is_complete = False
                outcome.absent.append(f"The data “{name}” is {recorded[0]['file']}. Pass `--engine URL`.")
        elif source is not None and (not isinstance(source, str | os.PathLike) or _ON_AN_ENGINE.match(str(source))):
            found.substitutes[name] = source
        elif source is not None:
            path = found.substitutes[name] = as_path(source, "the data").absolute()
            if not (files := _matching(path.parent, path.name)):
                raise error(f"there is no file {path}", "correct the path given with `--data`")
            found.files[name] = files
        elif all(_is_declared(file["file"], written) for file in recorded) and (
            files := _matching(spec.folder, written)
        ):
            found.files[name] = files
        elif moved := _nearby(recorded, spec.folder / written, near):
            found.files[name], found.substitutes[name] = [moved], moved.absolute()
        elif recorded:
            found.is_complete = False
            names = wording.listed(file["file"] for file in recorded)
            outcome.absent.append(f"The data “{name}” ({names}) was not found. Pass `--data {name}=PATH`.")
    return found


def check_data(stored: Sequence[Data], present: Sequence[Data], found: FoundData, outcome: Outcome) -> bool:
    """Whether any of it has changed."""
    known = len(outcome.changed)
    for name in dict.fromkeys(file["name"] for file in (*stored, *(present if outcome.is_recomputed else ()))):
        before, after = ([file for file in side if file["name"] == name] for side in (stored, present))
        if not after and not outcome.is_recomputed:
            continue
        read = wording.listed(
            [os.path.relpath(path) for path in found.files.get(name, [])] or _names(after or before), 3
        )
        if has_fingerprints(before) and not has_fingerprints(after):  # public versions once had them
            after = [file for file in found.fingerprints() if file["name"] == name] or after
        if before and after and not has_fingerprints(before, after):
            outcome.unchecked.append(
                f"Whether the data “{name}” in {read} is the same to the byte: a public version is checked by its "
                "figures, and not by a fingerprint."
            )
        elif not has_fingerprints(before, after):
            outcome.changed.append(f"The record and its spec disagree on whether the data “{name}” is read.")
        elif before and after and _kind(before[0]) != _kind(after[0]) and before[0]["sha256"] != after[0]["sha256"]:
            outcome.lacking.append(
                f"The data “{name}” was read from {_kind(before[0])} and is now {_kind(after[0])}, so the fingerprints "
                "cannot be compared."
            )
        elif changes := list(content_changes(before, after)):
            outcome.changed += [f"In the data “{name}”, {change}." for change in changes]
        elif _rows(before) != _rows(after):
            outcome.changed.append(f"The record’s count of the rows in the data “{name}” was altered.")
        else:
            was = wording.listed(_names(before), 3)
            renamed = f", which the record calls {was}," if _names(before) != _names(after) else ""
            outcome.agreed.append(f"The data “{name}” in {read}{renamed} has the recorded fingerprint.")
    return len(outcome.changed) > known


def _names(files: Sequence[Data]) -> list[str]:
    return [PureWindowsPath(file["file"]).name for file in files]


def _rows(files: Sequence[Data]) -> int:
    return sum(file.get("rows", 0) for file in files)


def _kind(data: Data) -> str:
    if _ON_AN_ENGINE.match(data["file"]):
        return "an engine’s table"
    return "a frame in memory" if data["file"].endswith(_FRAME) else "a file"


def _declared(lines: Sequence[str]) -> dict[str, str]:
    """Each `data` declaration's path. A table has none."""
    try:
        declarations, _ = parse("\n".join(lines) + "\n")
    except AuditError:
        return {}  # the run will say what is wrong
    return {
        declaration.name.key: str(declaration.expression.value).replace("\\", "/")
        if isinstance(declaration.expression, Literal)
        else ""
        for declaration in declarations
        if declaration.kind.key == "data" and declaration.name
    }


def _is_declared(file: str, written: str) -> bool:
    written = PureWindowsPath(written).name if PureWindowsPath(written).root else written
    return file == written or fnmatch(file, written)


def _matching(folder: Path, written: str) -> list[Path]:
    try:
        return [folder / name for name in files_named(written, folder)]
    except (OSError, ValueError):  # no file can have such a name
        return []


def _held_by(place: Path, stored: Sequence[Data], declared: Mapping[str, str]) -> dict[str, Path]:
    """The data that a file or a folder stands for, going by the names of the recorded files."""
    if not place.is_dir() and len(declared) == 1:
        return dict.fromkeys(declared, place)
    held: dict[str, Path] = {}
    for name, written in declared.items():
        files = [file["file"] for file in stored if file["name"] == name]
        path = PureWindowsPath(files[0] if len(files) == 1 else written)
        if not place.is_dir():
            held |= {name: place} if place.name == path.name else {}
        elif files := [tail for tail in (path.name, path.as_posix()) if not path.root and _matching(place, tail)]:
            held[name] = place / files[0]
    if not held:
        fix = f"write `--data NAME=PATH`, where NAME is {' or '.join(declared) or 'a `data` declaration of the spec'}"
        raise error(f"{place} has no file by a name that the record gives", fix)
    return held


def _nearby(recorded: Sequence[Data], declared: Path, near: Path) -> Path | None:
    """A file that `run --data` named, or that was sent along with the record, is known by its name."""
    if len(recorded) != 1:
        return None
    names = dict.fromkeys([recorded[0]["file"], *_names(recorded)])
    places = [folder / name for name in names for folder in (Path(), near, near / os.pardir, declared.parent)]
    if path := next(filter(os.path.isfile, places), None):
        return path
    is_there = os.path.isfile(declared)  # noqa: PTH113
    return declared if is_there and _sha256(declared) == recorded[0].get("sha256") else None


def _sha256(path: Path) -> str:
    try:
        with path.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError as problem:
        raise error(f"{path} cannot be read: {problem.strerror}", "check the file and its permissions") from None
