"""Writing a run's files whole, or not at all."""

import json
import os
import signal
from collections.abc import Iterable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from auditlang.diagnostics import AuditError, error

FILE_NAMES = {"json": "results.json", "html": "report.html", "pdf": "report.pdf"}


def check_destination(folder: Path | None, spec: Path, formats: Iterable[str]) -> Path:
    """The folder to write to. Without `--out`, another audit's files are never replaced."""
    if folder is None:
        folder = Path()
        taken = [FILE_NAMES[kind] for kind in formats if (folder / FILE_NAMES[kind]).exists()]
        if taken and _recorded_spec(folder) != spec.name:
            cause = f"{taken[0]} is already here, and nothing shows that {spec.name} wrote it"
            raise error(cause, "choose a folder with `--out DIR`; `--out .` replaces it")
    for path in (folder / FILE_NAMES[kind] for kind in formats):
        if path.is_dir():
            raise error(f"{path} is a folder", "move it, or choose another place with `--out DIR`")
    return folder


def write_all(folder: Path, contents: Mapping[str, bytes]) -> list[Path]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".auditlang-", dir=folder) as staging:
            for kind, content in contents.items():
                with Path(staging, kind).open("wb") as stream:
                    stream.write(content)
                    stream.flush()
                    os.fsync(stream.fileno())
            # From here on, Ctrl-C would leave a new record beside an old report.
            handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
            try:
                # The PDF goes first: it is the one that a viewer may hold open.
                for kind in sorted(contents, key=lambda kind: kind != "pdf"):
                    Path(staging, kind).replace(folder / FILE_NAMES[kind])
            finally:
                signal.signal(signal.SIGINT, handler)
    except OSError as problem:
        raise _unwritable(folder, problem) from None
    return [folder / FILE_NAMES[kind] for kind in contents]


def left_over(folder: Path, written: Iterable[str]) -> list[Path]:
    return [folder / name for kind, name in FILE_NAMES.items() if kind not in written and (folder / name).exists()]


def _unwritable(folder: Path, problem: OSError) -> AuditError:
    return error(f"cannot write to {folder}: {problem.strerror}", "choose another folder with `--out DIR`")


def _recorded_spec(folder: Path) -> object:
    try:
        return json.loads((folder / FILE_NAMES["json"]).read_bytes())["spec"]["file"]
    except (OSError, ValueError, LookupError, TypeError):
        return None
