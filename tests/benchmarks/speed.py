"""Times every analysis through the command line and the API, beside a hand-written query and any peer.

python -m tests.benchmarks.speed --help
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click
from pypdf import PdfReader

from tests.benchmarks.work import FILES, MOST_ROWS, POPULATIONS, WORK

SPECS = Path(__file__).parents[2] / "specs"
PEERS = Path(__file__).with_name("peers")
HEAD = 'audit "A benchmark (synthetic data)"\ndata rows = "{path}"\npopulation {{\nfrom: rows\n{more}\n}}\n'
# As in a notebook that has run an audit before: only the second call is timed.
THROUGH_THE_API = """
import sys, time, auditlang.runner
from auditlang.engines.connection import Connection
class Profile(auditlang.runner.Progress):
    scans, is_scanning, seconds = 0, False, [0, 0]
    def begin(self, activity):
        self.is_scanning = activity.startswith("Scan")
        self.scans += self.is_scanning
def timed(connection, work, run=Connection._run):
    started = time.perf_counter()
    try: return run(connection, work)
    finally: profile.seconds[profile.is_scanning] += time.perf_counter() - started
auditlang.run(sys.argv[1], data={"rows": sys.argv[2]})
started, profile, Connection._run = time.perf_counter(), Profile(), timed
auditlang.run(sys.argv[1], progress=profile)
whole = time.perf_counter() - started
print(*(f"{each:.2f}" for each in (whole, *profile.seconds, whole - sum(profile.seconds))), profile.scans)
"""
COLUMNS = ["Work", "Rows", "File", "Command, s", "MB", "API, s", "Reading", "Scanning", "Python", "Scans"]
COLUMNS += ["Query, s", "Ratio", "Peer"]
_WORTH_REPEATING = 8  # seconds
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package is not compiled anew for each run


def measure(*command):
    """Seconds, peak megabytes and what was printed. A short run is the quickest of up to three."""
    runs = []
    while len(runs) < 3 and sum(seconds for seconds, _, _ in runs) < _WORTH_REPEATING:
        started = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
            printed = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"failed: {command}\n{printed}")
        megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        runs.append((time.perf_counter() - started, megabytes, printed))
    return min(runs)


def written(root, rows, name, kind):
    """In another process, or this one's memory would be counted in each run's."""
    path = root / str(rows) / f"{FILES.get(name, 'rows')}.{kind}"
    if not path.exists():
        subprocess.run(
            [sys.executable, "-m", "tests.benchmarks.data", str(rows), path], check=True, capture_output=True
        )
    return path


def cells(name, path, small, peers, with_api):
    with path.open("rb") as stream:  # or whichever ran first would be alone in waiting for the disk
        while stream.read(1 << 24):
            pass
    body, query = WORK[name]
    spec = path.with_name(f"{name}.audit")
    spec.write_text(HEAD.format(path=path.name, more=POPULATIONS.get(name, "")) + body)
    seconds, memory, _ = measure(
        sys.executable, "-m", "auditlang", "run", spec, "--format", "json", "--out", path.parent
    )
    api = measure(sys.executable, "-c", THROUGH_THE_API, spec, small)[2].split()[-5:] if with_api else ["–"] * 5
    sql = query.replace("from rows", f"from '{path}'").replace("FOLDER", str(path.parent))
    floor, _, _ = measure(sys.executable, "-c", f"import duckdb; duckdb.execute({sql!r}).fetchnumpy()")
    peer = "–"
    if found := peers.get((name.removesuffix("-trips"), path.suffix)):
        title, *command = found
        theirs, their_memory, _ = measure(*command, path)
        peer = f"{title}: {theirs:.1f} s, {their_memory:,.0f} MB, {theirs / seconds:.1f} times as long"
    return f"{seconds:.2f}", f"{memory:,.0f}", *api, f"{floor:.2f}", f"{seconds / floor:.1f}", peer


def time_examples(out):
    print("| Example | `check`, s | To PDF, s | Pages |\n" + "|---" * 4 + "|")
    for spec in sorted(SPECS.glob("*.audit")):
        checking, *_ = measure(sys.executable, "-m", "auditlang", "check", spec)
        running, *_ = measure(sys.executable, "-m", "auditlang", "run", spec, "--out", out / spec.stem)
        pages = len(PdfReader(out / spec.stem / "report.pdf").pages)
        print(f"| `{spec.stem}` | {checking:.2f} | {running:.2f} | {pages} |", flush=True)


@click.command(context_settings={"show_default": True})
@click.argument("names", nargs=-1, type=click.Choice(list(WORK)), metavar="[WORK]...")
@click.option("--rows", multiple=True, type=float, default=[1e3, 1e6, 5e7])
@click.option("--file", "kinds", multiple=True, type=click.Choice(["parquet", "csv"]), default=["parquet", "csv"])
@click.option("--api/--no-api", default=True, help="Also time the Python API, and say where its time goes.")
@click.option("--examples/--no-examples", default=True, help="Also time `check` and the PDF of each example.")
@click.option("--python", help="A Python that has pyfixest, fairlearn and pyarrow.")
@click.option("--rscript", help="An Rscript that has fixest and data.table.")
@click.option("--keep", type=click.Path(path_type=Path), help="A folder in which to keep the data between runs.")
def main(names, rows, kinds, api, examples, python, rscript, keep):
    peers = {
        ("price", ".csv"): rscript and ("fixest", rscript, PEERS / "fixest.R"),
        ("price", ".parquet"): python and ("pyfixest", python, PEERS / "with_pyfixest.py"),
        ("criteria", ".parquet"): python and ("fairlearn", python, PEERS / "with_fairlearn.py"),
    }
    print(f"| {' | '.join(COLUMNS)} |\n" + "|---" * len(COLUMNS) + "|")
    with tempfile.TemporaryDirectory() as scratch:
        root = keep or Path(scratch)
        for count in map(int, rows):
            for kind in kinds:
                for name in (name for name in names or WORK if count <= MOST_ROWS.get(name, count)):
                    path, small = written(root, count, name, kind), written(root, 1000, name, "parquet")
                    row = name, f"{count:,}", kind, *cells(name, path, small, peers, api)
                    print(f"| {' | '.join(row)} |", flush=True)
        if examples:
            print()
            time_examples(Path(scratch))


if __name__ == "__main__":
    main()
