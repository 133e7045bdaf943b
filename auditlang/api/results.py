"""What `run` and `load` return."""

from collections.abc import Iterable, Iterator, Mapping
from copy import deepcopy
from dataclasses import fields
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from auditlang.api import display, outputs
from auditlang.api.arguments import as_path
from auditlang.api.destination import check_folder
from auditlang.api.entries import Answer, Result
from auditlang.api.formats import DEFAULT_FORMATS, PdfNotWritten, choose_formats, render
from auditlang.diagnostics import AuditError, Diagnostic, shown, suggest
from auditlang.report.style import load_style
from auditlang.results.figures import Verdict
from auditlang.results.stored import answers, figures_by_id

if TYPE_CHECKING:
    import pandas

_NUMBERS = ("estimate", "se", "low", "high", "adjusted_low", "adjusted_high", "p", "rounded_to")


class UnknownResult(AuditError, KeyError):
    pass


class Results(Mapping[str, Result]):
    """An audit's figures by id. It holds no rows."""

    def __init__(self, record: dict[str, Any], spec: bytes | None = None) -> None:
        self._record, self._spec = record, spec
        self._figures = figures_by_id(record)

    def __getitem__(self, identity: str) -> Result:
        if identity not in self:
            fix = suggest(str(identity), self._figures, "the ids are")
            raise UnknownResult(Diagnostic(f"no result has the id {shown(identity)}", fix))
        return Result.of(deepcopy(self._figures[identity]))

    def __contains__(self, identity: object) -> bool:
        return identity in self._figures

    def __iter__(self) -> Iterator[str]:
        return iter(self._figures)

    def __len__(self) -> int:
        return len(self._figures)

    @property
    def record(self) -> dict[str, Any]:
        """A copy of what `results.json` holds."""
        return deepcopy(self._record)

    @property
    def answers(self) -> list[Answer]:
        """The declared questions, the gravest first."""
        return [
            Answer(
                verdict=answer["verdict"],
                question=answer["question"],
                summary=answer["summary"],
                tolerance=answer["tolerance"],
                findings=tuple(self[identity] for identity in answer["findings"]),
            )
            for answer in answers(self._record)
        ]

    @property
    def passed(self) -> bool:
        """Whether something was judged, and every verdict is a pass."""
        return {answer["verdict"] for answer in answers(self._record)} - {None} == {Verdict.PASS}

    def since(self, previous: "Results | str | PathLike[str]") -> "Results":
        """These results, with a section of the report on what has changed since an earlier audit."""
        from auditlang.api.filed import open_filed
        from auditlang.history.since import with_previous

        earlier = previous if isinstance(previous, Results) else open_filed(as_path(previous, "the previous record"))
        return Results(with_previous(self._record, earlier.record), self._spec)

    def to_frame(self) -> "pandas.DataFrame":
        """One row for each result. Robustness and power are given by their summaries."""
        import pandas

        rows = [
            vars(result)
            | {part: detail["summary"] for part in ("robustness", "power") if (detail := getattr(result, part))}
            for result in self.values()
        ]
        columns = [part.name for part in fields(Result) if part.name != "key"]
        return pandas.DataFrame(rows, columns=columns).astype(dict.fromkeys(_NUMBERS, float))

    def write(
        self,
        folder: str | PathLike[str],
        formats: str | Iterable[str] = DEFAULT_FORMATS,
        *,
        paper: str | None = None,
        brand: str | PathLike[str] | None = None,
    ) -> list[Path]:
        """Writes the record and the report, each file whole or not at all, and returns their paths."""
        folder = as_path(folder, "the folder to write to")
        style = load_style(paper, as_path(brand, "the brand") if brand else None)
        contents, no_pdf = render(self._record, choose_formats(formats), self._spec, style)
        check_folder(folder, contents, "public" in self._record)
        written = outputs.write_all(folder, contents)
        if no_pdf:
            raise PdfNotWritten(no_pdf, written)
        return written

    def __repr__(self) -> str:
        return f"{self._record['audit']['title']}\n{display.as_text(self._record)}"

    def _repr_html_(self) -> str:
        return display.as_html(self._record)
