"""A second process that gets ready to set pages while this one runs the audit.

Loading WeasyPrint, the fonts and the templates takes about as long as a small audit, and a thread would only take turns
with it.
"""

import gc
import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

_Made = TypeVar("_Made")
_HAS_SPARE_CORE = (os.cpu_count() or 1) > 1
_waiting: list["subprocess.Popen[bytes]"] = []


@contextmanager
def standing_by(is_needed: bool) -> Iterator[None]:
    if not (is_needed and _HAS_SPARE_CORE):
        yield
        return
    with subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
    ) as process:
        _waiting.append(process)
        try:
            yield
        finally:
            _waiting.clear()
            process.terminate()


def call(function: Callable[..., _Made], *arguments: Any) -> _Made:
    """In the process that stands by, if one does. Whatever fails there is done again here, where it can say why."""
    if _waiting:
        process = _waiting.pop()
        answer, _ = process.communicate(pickle.dumps((function, arguments)))
        if process.returncode == 0:
            made: _Made = pickle.loads(answer)
            return made
    return function(*arguments)


def _answer_one_call() -> None:
    gc.set_threshold(200_000, 20, 100)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the fonts' temporary folder is removed
    answer, sys.stdout = sys.stdout.buffer, sys.stderr

    from auditlang.report import pdf, templating

    pdf.render_pdf("<title>A rehearsal</title><p>A rehearsal")
    templating.compile_ahead()
    gc.freeze()
    function, arguments = pickle.load(sys.stdin.buffer)
    pickle.dump(function(*arguments), answer)
    answer.flush()
    os._exit(0)  # taking the pages apart would keep the caller waiting


if __name__ == "__main__":
    _answer_one_call()
