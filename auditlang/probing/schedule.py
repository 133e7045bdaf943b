"""Which query goes next and when. It follows from the last request alone, so a restart changes nothing."""

import math
import random
from dataclasses import dataclass, field, replace

from auditlang.probing.queries import Queries

_TOLERATED_LATENESS = 0.1  # of the time between rounds


@dataclass(frozen=True)
class Pace:
    seconds_apart: float
    every: float | None = None
    count: int | None = None
    rounds: int | None = None
    duration: float | None = None
    seed: int = 0


@dataclass(frozen=True)
class Request:
    """One row of the output. Until its reply is recorded, it stands as interrupted."""

    number: int
    round: int
    batch: int
    turn: int  # within its batch
    attempt: int
    query: int
    sent_at: float
    batch_at: float
    round_at: float
    status: int | None = None
    failure: str = "interrupted"
    ask_again: bool = True
    cells: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Schedule:
    queries: Queries
    pace: Pace

    def after(self, last: Request | None, earliest: float) -> Request:
        if last is None:
            return Request(1, 1, 0, 0, 1, self._query(1, 0, 0), earliest, earliest, earliest)
        round_, batch, turn, attempt = last.round, last.batch, last.turn, 1
        sent_at, batch_at, round_at = earliest, last.batch_at, last.round_at
        if last.ask_again:
            attempt = last.attempt + 1
        elif turn + 1 < len(self.queries.batches[batch]):
            turn += 1
        elif batch + 1 < len(self.queries.batches):
            batch, turn = batch + 1, 0
        else:
            round_, batch, turn = round_ + 1, 0, 0
            round_at = self._next_round_at(round_at, earliest)
            sent_at = max(earliest, round_at)
        query = self._query(round_, batch, turn)
        return Request(last.number + 1, round_, batch, turn, attempt, query, sent_at, batch_at, round_at)

    def reason_to_stop(self, request: Request, started_at: float) -> str | None:
        """A pair that could not be finished is not begun."""
        pace = self.pace
        followers = len(self.queries.batches[request.batch]) - 1 if request.turn == 0 else 0
        if pace.rounds and request.round > pace.rounds:
            return "the last round is done"
        if pace.count and request.number + followers > pace.count:
            return "`--count` is reached" if request.number > pace.count else "another pair would exceed `--count`"
        if pace.duration and request.sent_at + followers * pace.seconds_apart >= started_at + pace.duration:
            return "`--for` leaves no time for more"
        return None

    def _query(self, round_: int, batch: int, turn: int) -> int:
        # Only `random()` is promised to give the same numbers in every version of Python.
        chance = random.Random(f"{self.pace.seed} {round_} {batch}")
        return sorted(self.queries.batches[batch], key=lambda _: chance.random())[turn]

    def _next_round_at(self, previous: float, earliest: float) -> float:
        """Rounds keep to a grid. Those whose time has passed are skipped, not made up in a burst."""
        if not (every := self.pace.every):
            return earliest
        return previous + every * max(1, math.ceil((earliest - previous) / every - _TOLERATED_LATENESS))


def leaving_at(request: Request, moment: float) -> Request:
    return replace(request, sent_at=moment, batch_at=request.batch_at if request.turn else moment)
