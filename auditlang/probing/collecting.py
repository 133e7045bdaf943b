"""Sending queries on schedule until a stop is reached."""

from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from auditlang.diagnostics import AuditError, error
from auditlang.probing.client import Client, Reply
from auditlang.probing.clock import Clock, timestamp
from auditlang.probing.endpoint import Endpoint
from auditlang.probing.fields import MAX_FIELDS, Redactor, Unusable, extract
from auditlang.probing.output import ENDPOINT, Output, open_output
from auditlang.probing.queries import Queries
from auditlang.probing.schedule import Pace, Request, Schedule, leaving_at
from auditlang.probing.table import Table
from auditlang.text.wording import brief, count, counted, listed

MAX_ATTEMPTS = 3
MAX_FAILURES_IN_A_ROW = 10
_LONGEST_BACKOFF_SECONDS = 60
_SECONDS_BETWEEN_NOTES = 60
_REFUSED, _THROTTLED = (401, 403), 429
_FIXES = {
    "redirect not followed": "give the URL that the endpoint redirects to",
    "no field found": "correct the paths in `--field`; without that option, every field is kept",
    f"over {MAX_FIELDS} fields": "choose the fields to keep with `--field NAME=PATH`",
    "certificate not trusted": "check the URL, or name your authority's certificate in SSL_CERT_FILE",
    "timed out": "check that the endpoint is up, or raise `--timeout`",
    "HTTP 429": "lower `--rate`, and run the command again",
}


@dataclass(frozen=True)
class Probe:
    endpoint: Endpoint
    queries: Queries
    fields: Mapping[str, str]
    pace: Pace
    timeout: float
    out: Path

    def __post_init__(self) -> None:
        for column in self.queries.sent_columns:
            if column in self.endpoint.url.params or column == self.endpoint.token_parameter:
                fix = f"remove one, or keep the column unsent with `--label {column}`"
                raise error(f"`{column}` is both a parameter of the URL and a column of the queries", fix)
        needed = len(self.queries.rows) * self.pace.seconds_apart
        if self.pace.every and round(needed, 6) > self.pace.every:
            cause = f"a round takes {brief(needed)} seconds at this `--rate`, which is longer than `--every`"
            raise error(cause, "lengthen `--every`, raise `--rate`, or use fewer queries")

    @property
    def lasting_settings(self) -> dict[str, object]:
        return {
            ENDPOINT: self.endpoint.identity,
            "the queries": self.queries.rows,
            "`--label` or `--pair`": [self.queries.sent_columns, self.queries.pair_column],
            "`--field`": list(self.fields.items()),
            "`--every`": self.pace.every,
            "`--seed`": self.pace.seed,
        }


def collect(probe: Probe, clock: Clock, note: Callable[[str], None]) -> str:
    """Runs the probe, and says how it ended."""
    redactor = Redactor([*probe.endpoint.secrets, *probe.queries.secrets])
    table = Table(probe.out, probe.queries, probe.fields, redactor)
    with (
        closing(Client(probe.endpoint, probe.timeout, clock)) as client,
        open_output(probe.out, table, probe.lasting_settings) as output,
    ):
        note(f"Sending these columns: {listed(probe.queries.sent_columns, most=20) or 'none'}.")
        if output.sent:
            note(f"Resuming after {_tally(output)}.")
        reason = _Collector(probe, client, output, redactor, clock, note).run()
    if output.last and not output.answered:
        raise _failed("no request was answered", output.last, probe.out)
    for name in probe.fields:
        if output.answered and name not in output.fields_seen:
            note(f"Note: `{name}` is blank in every row, because no response had a value at its path.")
    return f"Stopped: {reason}. {probe.out} holds {_tally(output)}."


@dataclass
class _Collector:
    probe: Probe
    client: Client
    output: Output
    redactor: Redactor
    clock: Clock
    note: Callable[[str], None]
    failures_in_a_row: int = 0

    def run(self) -> str:
        schedule, output = Schedule(self.probe.queries, self.probe.pace), self.output
        next_note_at = self.clock.now()
        if (not_before := output.journal.not_before()) > self.clock.now() + self.probe.pace.seconds_apart:
            self.note(f"An earlier wait lasts until {timestamp(not_before)}.")
        while True:
            request = schedule.after(output.last, max(self.clock.now(), output.journal.not_before()))
            started_at = output.first.sent_at if output.first else self.clock.now()
            if reason := schedule.reason_to_stop(request, started_at):
                return reason
            self.clock.sleep_until(request.sent_at)
            if self.clock.now() > request.sent_at + _SECONDS_BETWEEN_NOTES:
                continue  # the computer was suspended, and the schedule has moved on
            self._send(leaving_at(request, self.clock.now()))
            if self.clock.now() >= next_note_at:
                self.note(f"Round {count(request.round)}: {_tally(output)} so far.")
                next_note_at = self.clock.now() + _SECONDS_BETWEEN_NOTES

    def _send(self, request: Request) -> None:
        seconds_apart = self.probe.pace.seconds_apart
        with self.output.sending(request, request.sent_at + seconds_apart):
            reply = self.client.send(self.probe.queries.parameters(request.query))
            request = self._answered(request, reply)
            self.failures_in_a_row = self.failures_in_a_row + 1 if request.failure else 0
            backoff = min(2 ** (self.failures_in_a_row - 1), _LONGEST_BACKOFF_SECONDS) if _may_pass(reply) else 0
            not_before = max(reply.left_at + seconds_apart, self.clock.now() + max(reply.retry_after, backoff))
            self.output.add(request, not_before)
        if reply.status in _REFUSED:
            fix = "check your permission and the token that `--token-env` names, then run the command again to resume"
            raise error(f"the endpoint refused access with HTTP {reply.status}", fix, place=str(self.probe.out))
        if self.failures_in_a_row >= MAX_FAILURES_IN_A_ROW:
            raise _failed(f"{MAX_FAILURES_IN_A_ROW} requests in a row failed", request, self.probe.out)
        if reply.retry_after:
            self.note(f"The server asks for no requests until {timestamp(not_before)}.")

    def _answered(self, request: Request, reply: Reply) -> Request:
        cells, failure = {}, reply.failure
        if not failure:
            try:
                cells = extract(reply.body, self.probe.fields, self.redactor)
            except Unusable as problem:
                failure = str(problem)
        if not self.output.table.has_room_for(cells):
            cells, failure = {}, f"over {MAX_FIELDS} fields"
        ask_again = reply.status in (*_REFUSED, _THROTTLED) or (_may_pass(reply) and request.attempt < MAX_ATTEMPTS)
        return replace(request, status=reply.status, failure=failure, ask_again=ask_again, cells=cells)


def _may_pass(reply: Reply) -> bool:
    """Whether the request failed in a way that a later one might not."""
    cut_off = reply.failure in ("timed out", "could not connect", "broken response")
    return cut_off or reply.status in (408, _THROTTLED) or (reply.status or 0) >= 500


def _failed(cause: str, last: Request, out: Path) -> AuditError:
    fix = _FIXES.get(last.failure, "check the URL and the queries, and that the endpoint is up and answers in JSON")
    return error(f"{cause} (the last: {last.failure}, for query {last.query + 1})", fix, place=str(out))


def _tally(output: Output) -> str:
    return f"{counted(output.sent, 'request')} ({count(output.sent - output.answered)} failed)"
