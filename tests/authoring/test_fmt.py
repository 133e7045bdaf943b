import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
LOOSE, TIDY = 'audit   "Résumé"{ }# naïve €\nlet a=1\n', 'audit "Résumé"  # naïve €\n\nlet a = 1\n'


@pytest.mark.parametrize(
    ("encoding", "mark", "line_end"),
    [
        ("utf-8", "", "\n"),
        ("utf-8", "\ufeff", "\r\n"),
        ("cp1252", "", "\r\n"),
        ("utf-16-le", "\ufeff", "\r\n"),
        ("utf-16-be", "\ufeff", "\n"),
    ],
)
def test_a_file_keeps_its_encoding_and_line_ends(command, encoding, mark, line_end):
    loose, tidy = ((mark + text.replace("\n", line_end)).encode(encoding) for text in (LOOSE, TIDY))
    Path("a.audit").write_bytes(loose)
    assert command("fmt", "--check", "a.audit").exit_code == 1
    assert Path("a.audit").read_bytes() == loose
    assert command("fmt", "a.audit").exit_code == 0
    assert Path("a.audit").read_bytes() == tidy
    assert command("fmt", "--check", "a.audit").exit_code == 0


@pytest.mark.parametrize(
    "content",
    [
        b"let a = (",
        b"let  a # \xc5\x8d \xe9\x81\n\0",
        b"\xef\xbb\xbflet  a # \xe9",
        b"\xff\xfel\0e\0t\0 \0 \0a\0#\0\0\xd8",
    ],
)
def test_what_cannot_be_rewritten_safely_is_left_and_the_rest_is_done(command, content):
    Path("bad.audit").write_bytes(content)
    Path("good.audit").write_text("let a=1")
    result = command("fmt", ".")
    assert result.exit_code == 2 and "bad.audit" in result.stderr
    assert (Path("bad.audit").read_bytes(), Path("good.audit").read_text()) == (content, "let a = 1\n")


def test_links_permissions_and_pipes(command):
    Path("real").write_text("let a=1")
    Path("real").chmod(0o600)
    Path("link.audit").symlink_to("real")
    command("fmt", "link.audit")
    assert Path("link.audit").is_symlink()
    assert (Path("real").read_text(), Path("real").stat().st_mode & 0o777) == ("let a = 1\n", 0o600)
    assert command("fmt", "-", input=LOOSE).stdout == TIDY


def test_formatting_changes_no_result(bench, command):
    body = "comparison c{design:cross_section\noutcome:LOG( y )\nby:( x>=2 # or so\n)}"
    rows = "x,y\n" + "".join(f"{at % 4},{at + 1}\n" for at in range(40))
    spec = bench.write(body, rows)
    before = bench.run(body, rows)
    command("fmt", spec)
    after = bench.run(spec.read_text().partition("population { from: rows }")[2], rows)
    assert {key: figure.get("estimate") for key, figure in before.items()} == {
        key: figure.get("estimate") for key, figure in after.items()
    }


def test_the_hooks_accept_several_specs(command):
    entries = re.findall("entry: auditlang (.*)", (ROOT / ".pre-commit-hooks.yaml").read_text())
    for name in ("a.audit", "b.audit"):
        command("init", "--template", "pricing", "--out", name)
    assert [command(*shlex.split(entry), "a.audit", "b.audit").exit_code for entry in entries] == [0, 0]
