"""A mock pricing server on loopback, a clock that never waits, and the command wired to both."""

import csv
import json
import threading
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest
from click.testing import CliRunner

from auditlang.cli import probe as probe_options
from auditlang.cli.main import main

START = 1_777_874_400  # 2026-05-04 06:00 UTC


class FakeClock:
    moment = START

    def now(self):
        return self.moment

    def sleep_until(self, moment):
        self.moment = max(self.moment, moment)


@dataclass
class Received:
    at: float
    parameters: dict
    headers: Message
    body: bytes


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Received(server.clock.now() - START, dict(parse_qsl(urlsplit(self.path).query)), self.headers, body)
        server.received.append(request)
        answer = server.script.get(len(server.received), server.answer)
        answer = answer(request) if callable(answer) else answer
        if answer is None:
            return
        status, headers, content = answer if isinstance(answer, tuple) else (200, {}, answer)
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        with suppress(ConnectionError):
            self.send_response_only(status)
            for name, value in {"Content-Length": len(content), **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

    do_POST = do_GET


class PricingServer(HTTPServer):
    """An answer is content, (status, headers, content), None to hang up, or a function of the request."""

    def __init__(self, clock):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/price"
        self.clock, self.received = clock, []
        self.answer = {"multiplier": 1.5}
        self.script = {}  # other answers, by the request's number

    def times(self):
        return [request.at for request in self.received]

    def asked(self, parameter="lat"):
        return "".join(request.parameters[parameter] for request in self.received)


class Prober:
    def __init__(self, folder, server):
        self.server, self.queries, self.out = server, folder / "queries.csv", folder / "polls.csv"
        self.queries.write_text("point,lat\na,1\nb,2\nc,3\n")

    def arguments(self, options="", url=None):
        files = ["--queries", str(self.queries), "--out", str(self.out)]
        return ["probe", url or self.server.url, *files, *options.split()]

    def __call__(self, options="", url=None, exits=0):
        result = CliRunner().invoke(main, self.arguments(options, url), catch_exceptions=False)
        assert result.exit_code == exits, result.output
        return result.output

    def refusal(self, options="", url=None):
        return self(options, url, exits=2)

    def rows(self):
        with self.out.open(encoding="utf-8", newline="") as stream:
            return list(csv.DictReader(stream))

    def column(self, name):
        return [row[name] for row in self.rows()]


@pytest.fixture
def clock(monkeypatch):
    fake = FakeClock()
    monkeypatch.setattr(probe_options, "Clock", lambda: fake)
    return fake


@pytest.fixture
def start_server(clock):
    def start():
        server = running.enter_context(PricingServer(clock))
        threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        running.callback(server.shutdown)
        return server

    with ExitStack() as running:
        yield start


@pytest.fixture
def server(start_server):
    return start_server()


@pytest.fixture
def probe(tmp_path, server):
    return Prober(tmp_path, server)
