"""One request, and what came of it."""

import ssl
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC
from email.utils import parsedate_to_datetime

import httpx

from auditlang.diagnostics import error
from auditlang.probing.clock import Clock
from auditlang.probing.endpoint import Endpoint

MAX_RESPONSE_BYTES = 1_000_000
_LONGEST_WAIT_SECONDS = 10 * 365 * 86_400


@dataclass(frozen=True)
class Reply:
    """`failure` is in our own words, because a server's or a library's could quote a credential."""

    left_at: float
    status: int | None
    body: bytes
    failure: str
    retry_after: float


class Client:
    def __init__(self, endpoint: Endpoint, timeout: float, clock: Clock) -> None:
        self._endpoint, self._timeout, self._clock = endpoint, timeout, clock
        try:
            # A proxy would take a loopback address for its own.
            self._http = httpx.Client(timeout=timeout, follow_redirects=False, trust_env=not endpoint.is_loopback)
        except (ImportError, OSError, ValueError, httpx.InvalidURL):
            fix = "correct or unset HTTPS_PROXY, HTTP_PROXY, ALL_PROXY, SSL_CERT_FILE and SSL_CERT_DIR"
            raise error("the environment names a proxy or certificates that cannot be used", fix) from None

    def close(self) -> None:
        self._http.close()

    def send(self, parameters: Mapping[str, str]) -> Reply:
        self._http.cookies.clear()  # or one query of a pair could shape the answer to the other
        left_at, status, wait = self._clock.now(), None, 0.0
        deadline = left_at + self._timeout

        def trace(event: str, _details: object) -> None:
            """The rate counts from here, or a slow handshake would bring two requests too close together."""
            nonlocal left_at
            if event.endswith("send_request_headers.complete"):
                left_at = self._clock.now()

        try:
            with self._http.stream(**self._endpoint.request(parameters), extensions={"trace": trace}) as response:
                status, wait = response.status_code, seconds_to_wait(response.headers, self._clock.now())
                body, failure = self._read(response, deadline)
        except (httpx.HTTPError, httpx.InvalidURL) as problem:
            body, failure = b"", _describe(problem)
        return Reply(left_at, status, body, failure, wait)

    def _read(self, response: httpx.Response, deadline: float) -> tuple[bytes, str]:
        if not response.is_success:
            return b"", "redirect not followed" if response.is_redirect else f"HTTP {response.status_code}"
        body = bytearray()
        for chunk in response.iter_bytes():
            body += chunk
            if len(body) > MAX_RESPONSE_BYTES:
                return b"", "response over 1 MB"
            if self._clock.now() > deadline:
                return b"", "timed out"
        return bytes(body), ""


def seconds_to_wait(headers: Mapping[str, str], now: float) -> float:
    """From Retry-After. A date is compared with the server's own, since its clock may differ from ours."""
    asked = headers.get("retry-after", "")
    try:
        seconds = float(asked)
    except ValueError:
        until = _http_date(asked)
        seconds = until - (_http_date(headers.get("date", "")) or now) if until else 0
    return min(seconds, _LONGEST_WAIT_SECONDS) if seconds > 0 else 0


def _http_date(text: str) -> float | None:
    try:
        moment = parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _describe(problem: BaseException) -> str:
    if isinstance(problem, httpx.TimeoutException):
        return "timed out"
    if isinstance(problem, httpx.InvalidURL):
        return "query too long for a URL"
    cause: BaseException | None = problem
    while cause := cause and (cause.__cause__ or cause.__context__):
        if isinstance(cause, ssl.SSLCertVerificationError):
            return "certificate not trusted"
    return "could not connect" if isinstance(problem, httpx.ConnectError | httpx.ProxyError) else "broken response"
