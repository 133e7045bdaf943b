import click
import pytest
from click.testing import CliRunner

from auditlang.cli.main import main
from tests.cli.commands import SMALL, invoke

SINGLE_VALUED = [
    (name, option.opts[0])
    for name, command in main.commands.items()
    for option in command.params
    if isinstance(option, click.Option) and not (option.multiple or option.is_flag)
]


@pytest.mark.parametrize(("command", "option"), SINGLE_VALUED)
def test_an_option_that_takes_one_value_is_refused_twice(command, option):
    result = invoke(command, option, "first-secret", f"{option}=second-secret")
    assert result.exit_code == 2 and f"`{option}` takes one value, and was given 2 times" in result.stderr
    assert "secret" not in result.output


@pytest.mark.parametrize("command", ["run", "check", "explain", "verify"])
def test_one_data_cannot_be_given_two_files(command):
    result = invoke(command, SMALL, "--data", "rows=a.csv", "--data", "Rows=b.csv")
    assert result.exit_code == 2 and "names `rows` 2 times" in result.stderr


def test_a_flag_may_be_repeated():
    assert invoke("explain", SMALL, "--sql", "--sql").exit_code == 0


@pytest.mark.parametrize("encoding", ["cp1252", "cp437", "latin-1"])
def test_output_in_a_narrow_encoding_keeps_signs_and_names(tmp_path, monkeypatch, encoding):
    def said(*arguments, exits=0):
        result = CliRunner(charset=encoding).invoke(main, arguments, catch_exceptions=False)
        assert result.exit_code == exits
        return result.output

    monkeypatch.chdir(tmp_path)
    for name, hired in (("old", 100), ("new", 200)):
        rows = f"team,hired,people\na,1,300\na,0,100\nŁódź,1,{hired}\nŁódź,0,{400 - hired}\n"
        (tmp_path / "Łódź.csv").write_text(rows, encoding="utf-8")
        assert "\\u0141ód\\u017a" in said("explain", SMALL, "--data", "rows=Łódź.csv")
        said("run", SMALL, "--data", "rows=Łódź.csv", "--out", name, "--format", "json")
    assert "-50.0 points -> -25.0 points" in said("diff", "old", "new", "--all")
    assert "\\u0141ód\\u017a.csv" in said("verify", "new")
    assert "\\u0141ód\\u017a.audit" in said("check", "Łódź.audit", exits=2)
