"""Telling whether a file is still the one that was opened. Its rows and its fingerprint are read at different times."""

from pathlib import Path

from auditlang.diagnostics import error


class Stamp:
    def __init__(self, path: Path, name: str) -> None:
        self._path, self._name = path, name
        self._opened = self._state()

    def confirm(self) -> None:
        if (state := self._state()) != self._opened:
            cause = f"{self._name} was {'changed' if state else 'removed'} during the audit"
            fix = (
                "run the audit again on a copy that nothing writes to, so that figures and fingerprint are of one file"
            )
            raise error(cause, fix) from None

    def _state(self) -> tuple[int, ...] | None:
        """A program can put back a file's time of modification, but not its time of change."""
        try:
            about = self._path.stat()
        except OSError:
            return None
        return about.st_dev, about.st_ino, about.st_size, about.st_mtime_ns, about.st_ctime_ns
