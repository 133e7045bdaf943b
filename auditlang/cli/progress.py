"""Progress on standard error, once a run has taken long enough to need it."""

import sys
import time
from typing import Any

from auditlang.diagnostics import printable
from auditlang.runner import Progress

_QUIET_SECONDS = 2
_SECONDS_BETWEEN_LOG_LINES = 5


class TerminalProgress(Progress):
    """A bar in a terminal, and an occasional line in a log."""

    def __init__(self) -> None:
        self._next_report = time.monotonic() + _QUIET_SECONDS
        self._activity = ""
        self._bar: Any = None

    def begin(self, activity: str) -> None:
        self._activity = printable(activity)
        self.advance(0)

    def advance(self, fraction: float) -> None:
        if time.monotonic() < self._next_report:
            return
        if not sys.stderr.isatty():
            print(self._activity + (f": {fraction:.0%}" if fraction else "…"), file=sys.stderr)
            self._next_report = time.monotonic() + _SECONDS_BETWEEN_LOG_LINES
            return
        if self._bar is None:
            from tqdm import tqdm

            self._bar = tqdm(total=1, leave=False, bar_format="{desc} {percentage:3.0f}% |{bar}| {elapsed}")
        self._bar.n = min(fraction, 1)
        self._bar.set_description_str(self._activity)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
