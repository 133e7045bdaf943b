"""An audit's answers and findings as text. It holds only sentences, whose rounded numbers are alike on any machine."""

from pathlib import Path

from tests.snapshots.audits import AUDITS

EXPECTED = Path(__file__).parent / "expected"


def snapshot(name):
    full, public = (AUDITS[name].run(public) for public in (False, True))
    return "\n".join(["# Full", *_lines(full), "", "# Public", *_lines(public), "", *_withheld(public), ""])


def _lines(results):
    for answer in results.answers:
        yield f"\n[{answer.verdict}] {answer.question}\n  {answer.summary}"
    for figure in results.record["figures"]:
        if "power" in figure:
            yield f"\n[{figure['verdict']}] {figure['id']}"
            yield f"  statement: {figure['statement']}"
            yield f"  precision: {figure['precision']}"
            yield f"  robustness: {figure['robustness']['summary']}"
            yield from ("    {name}, {status}: {detail}".format(**check) for check in figure["robustness"]["checks"])
            yield f"  power: {figure['power']['summary']}"
            yield f"  interpretation: {figure['interpretation']}"


def _withheld(public):
    """The figures that are not findings, and so have no sentences but this."""
    for figure in public.values():
        if figure.withheld and not figure.power:
            yield f"{figure.id}: {figure.reason}"
