"""The private temporary folder that holds a run's copies of rows, and its removal however the run ends."""

import errno
import os
import shutil
import signal
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from tempfile import gettempdir, mkdtemp

from auditlang.diagnostics import error

ENDING_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP", "SIGQUIT") if hasattr(signal, name)]
_PREFIX, _LOCK, _ROWS = "auditlang-rows-", "lock", "rows"
_NO_ROOM = [os.strerror(code) for code in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)]
_process_of: dict[Path, int] = {}  # a forked child inherits these folders, and does not own them


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with ExitStack() as stack:
        try:
            _remove_abandoned()
            folder = Path(mkdtemp(prefix=_PREFIX))
            stack.enter_context(_removed_afterward(folder))
            (folder / _LOCK).touch()
            try:
                stack.enter_context(_locked(folder))
            except sqlite3.Error:  # on a file system with no locks, no other run may judge this folder
                (folder / _LOCK).unlink()
            stack.callback(shutil.rmtree, folder / _ROWS, ignore_errors=True)
            (folder / _ROWS).mkdir()
        except OSError as problem:
            cause = f"no temporary folder can be made: {problem.strerror}"
            raise error(cause, "free some disk space, or set TMPDIR to a folder with room") from None
        yield folder / _ROWS


def refuse_if_out_of_room(problem: object) -> None:
    """The engine and the readers pass on the system's words for a failed write, but not its number."""
    for words in _NO_ROOM:
        if words in str(problem):
            cause = f"the temporary folder {gettempdir()} cannot hold the run's copy of the rows: {words}"
            raise error(cause, "free some disk space, or set TMPDIR to a folder with more room") from None


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """SQLite's lock works on every system, also between threads, and ends when its process does."""
    with closing(sqlite3.connect(f"{(folder / _LOCK).as_uri()}?mode=rw", timeout=0, uri=True)) as lock:
        lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
        yield


def _remove_abandoned() -> None:
    for folder in Path(gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError, sqlite3.Error):
            is_ours = not hasattr(os, "getuid") or folder.lstat().st_uid == os.getuid()
            # A run makes its folder of rows only once it holds the lock.
            if is_ours and not folder.is_symlink() and folder not in _process_of and (folder / _ROWS).is_dir():
                with _locked(folder):
                    shutil.rmtree(folder / _ROWS)
                shutil.rmtree(folder)


@contextmanager
def _removed_afterward(folder: Path) -> Iterator[None]:
    """Also at a signal that would end the process on the spot. A program's own handlers are left alone."""
    may_handle = threading.current_thread() is threading.main_thread()
    unhandled = [number for number in ENDING_SIGNALS if may_handle and signal.getsignal(number) is signal.SIG_DFL]
    _process_of[folder] = os.getpid()
    for number in unhandled:
        signal.signal(number, _remove_and_end)
    try:
        yield
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        del _process_of[folder]
        for number in unhandled:
            if signal.getsignal(number) is _remove_and_end:
                signal.signal(number, signal.SIG_DFL)


def _remove_and_end(number: int, _frame: object) -> None:
    for folder, process in list(_process_of.items()):
        if process == os.getpid():
            shutil.rmtree(folder, ignore_errors=True)
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
