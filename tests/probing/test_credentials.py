import base64
import json
from urllib.parse import quote

import pytest

from auditlang.diagnostics import AuditError
from auditlang.probing.endpoint import Endpoint, parse_url

TOKEN = "made-up/Token+0123456789=&"


@pytest.fixture(autouse=True)
def token(monkeypatch):
    monkeypatch.setenv("PRICES", TOKEN)


def everything_written(probe, terminal):
    files = [path.read_bytes().decode("latin-1") for path in probe.out.parent.glob("polls*")]
    return "".join([terminal, *files])


def test_the_token_goes_where_it_is_told(probe, server):
    for number, option in enumerate(["", "--token-header X-Key", "--token-param key"], 1):
        probe(f"--token-env PRICES --count {number} {option}")
    sent = [(one.headers["Authorization"], one.headers["X-Key"], one.parameters.get("key")) for one in server.received]
    assert sent == [(f"Bearer {TOKEN}", None, None), (None, TOKEN, None), (None, None, TOKEN)]


def test_an_echoed_token_is_withheld_in_any_common_encoding(probe, server):
    raw = TOKEN.encode()
    echoes = [
        f"Bearer {TOKEN}",
        TOKEN.upper(),
        TOKEN[:14],
        quote(quote(TOKEN, safe="")),
        "".join(f"%{byte:02x}" for byte in raw),
        "".join(f"&#{byte};" for byte in raw),
        "".join(f"\\u{byte:04x}" for byte in raw),
        json.dumps(TOKEN).replace("/", "\\/"),
        raw.hex(),
        *(base64.b64encode(b"x" * offset + raw + b"y").decode() for offset in range(3)),
    ]
    server.answer = {"echo": echoes, TOKEN: 1, "refresh_token": "another", "fare": 7}
    server.script[3] = 401, {"WWW-Authenticate": TOKEN}, {"message": TOKEN}
    written = everything_written(probe, probe.refusal("--token-env PRICES"))
    row = probe.rows()[0]
    assert {row[f"echo_{number}"] for number in range(len(echoes))} == {"[redacted]"}
    assert row["fare"] == "7"
    assert "0123456789" not in written
    assert "another" not in written


def test_credentials_in_the_url_or_the_queries_are_withheld(probe, server):
    probe.queries.write_text("lat,session_token\n1,rider-secret\n")
    server.answer = lambda request: {"basic": request.headers["Authorization"], "echo": [*request.parameters.values()]}
    terminal = probe(url=server.url.replace("//", "//me:hunter22@") + "?city=nyc&key=abc123")
    assert list(probe.rows()[0].values())[-6:] == ["[redacted]"] * 2 + ["nyc", "[redacted]", "1", "[redacted]"]
    assert not any(secret in everything_written(probe, terminal) for secret in ("hunter22", "abc123", "rider-secret"))


def test_a_key_is_known_by_its_shape_and_a_long_word_is_not_one(probe, server):
    server.answer = {"surge_multiplier": 2, "self": "/price/9f8e7d6c5b4a39281706"}
    probe(url=f"{server.url}/9f8e7d6c5b4a39281706?fields=surge_multiplier")
    assert (probe.column("surge_multiplier")[0], probe.column("self")[0]) == ("2", "[redacted]")


def test_mistakes_do_not_quote_credentials(probe, server, monkeypatch):
    monkeypatch.setenv("BROKEN", f"{TOKEN}\nmore")
    messages = [
        probe.refusal(f"--token-env {TOKEN}"),
        probe.refusal("--token-env BROKEN"),
        probe.refusal(TOKEN),
        probe.refusal(f"--token={TOKEN}"),
        probe.refusal(f"--token-env PRICES --token-header X-Key:{TOKEN}"),
        probe.refusal(url=f"{server.url.replace('http', 'htp')}?key={TOKEN}"),
    ]
    assert "0123456789" not in "".join(messages)
    assert server.received == []


def test_a_token_needs_https_beyond_loopback():
    with pytest.raises(AuditError, match="unencrypted"):
        Endpoint(parse_url("http://prices.invalid/"), TOKEN)
