"""As much of a record as a comparison needs, which is also what a later record keeps of it."""

import hashlib

from auditlang.results.blocks import Answer
from auditlang.results.layout import Digest, Figured, Question, Stored, has_fingerprints, without_fingerprints
from auditlang.results.stored import to_json

_ASKED = ("question", "tolerance", "tolerances", "verdict", "findings")
_KEPT = (
    "key",
    "subject",
    "scale",
    "estimate",
    "se",
    "low",
    "high",
    "factor",
    "verdict",
    "can_pass",
    "value",
    "withheld",
)


def quotation(previous: Stored, record: Stored) -> Digest:
    """A record that has no fingerprints of its data quotes none, nor anything that was computed from one."""
    if has_fingerprints(previous["data"]) and not has_fingerprints(record["data"]):
        previous = {key: part for key, part in previous.items() if key not in ("previous", "since")}
        previous["data"] = without_fingerprints(previous["data"])
    return digest(previous)


def digest(record: Stored, every_figure: bool = False) -> Digest:
    """Without `every_figure` it has only the findings."""
    questions: list[Question] = [
        {"analysis": section["name"]} | {key: block[key] for key in _ASKED if key in block}  # type: ignore[misc]
        for section in record["analyses"]
        for topic in section["topics"]
        for block in topic["blocks"]
        if block["shape"] == Answer.shape
    ]
    figures: dict[str, Figured] = {
        figure["id"]: {key: figure[key] for key in _KEPT if key in figure}  # type: ignore[misc]
        for figure in record["figures"]
        if every_figure or "subject" in figure
    }
    return Digest(
        sha256=hashlib.sha256(to_json(record).encode(errors="replace")).hexdigest(),
        audit=record["audit"],
        spec=record["spec"],
        data=record["data"],
        versions=record["versions"],
        populations={population["name"]: population["kept"] for population in record["populations"]},
        questions=questions,
        figures=figures,
    )
