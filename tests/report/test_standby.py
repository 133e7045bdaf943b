import os

import pytest

from auditlang.diagnostics import AuditError
from auditlang.report import standby
from auditlang.report.style import load_style


@pytest.fixture(autouse=True)
def a_spare_core(monkeypatch, pages_set_in_this_process):
    monkeypatch.setattr(standby, "_HAS_SPARE_CORE", True)


def test_one_call_is_made_in_the_other_process_which_leaves_nothing_behind(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with standby.standing_by(True):
        assert standby.call(os.getppid) == os.getpid() == standby.call(os.getpid)
    assert not list(tmp_path.iterdir())


def test_what_fails_there_is_explained_here():
    with standby.standing_by(True), pytest.raises(AuditError, match="no paper named"):
        standby.call(load_style, "legal")


def test_a_process_that_is_not_called_is_ended():
    with standby.standing_by(True):
        [process] = standby._waiting
    assert process.returncode is not None
    assert standby.call(os.getpid) == os.getpid()
