"""What a check of a PDF found."""

from dataclasses import dataclass, field


@dataclass
class PdfCheck:
    """Whole sentences, ready to print."""

    agreed: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    unsettled: list[str] = field(default_factory=list)  # differences that another release might explain
    lacking: list[str] = field(default_factory=list)  # not checked, which leaves the PDF unverified
    unchecked: list[str] = field(default_factory=list)  # not checked, but no result rests on it
