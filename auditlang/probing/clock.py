"""The time of day, which tests replace."""

import time
from datetime import UTC, datetime


class Clock:
    def now(self) -> float:
        return time.time()

    def sleep_until(self, moment: float) -> None:
        # In short naps, because one long sleep would not count the time that a laptop spends suspended.
        while (remaining := moment - self.now()) > 0:
            time.sleep(min(remaining, 1))


def timestamp(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
