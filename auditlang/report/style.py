"""How a report looks: its paper, and a firm's name, logo, colors and templates. A spec has no say in it."""

import base64
import io
import json
import re
import tomllib
from dataclasses import asdict, dataclass, field, replace
from importlib.resources import files
from pathlib import Path
from xml.etree import ElementTree

from auditlang.diagnostics import AuditError, error, shown, suggest

PAPERS = ("letter", "a4")
SETTINGS_FILE = "brand.toml"
MAX_FILE_BYTES = 2_000_000
_SETTINGS = ("name", "logo", "color", "tint", "paper")
_LONGEST_NAME = 80
_LOGO_PIXELS = (1200, 400)
_DATA_URL = re.compile(r"data:image/(png|svg\+xml);base64,[A-Za-z0-9+/=]+")


def _contrast_with_white(color: str) -> float:
    """As WCAG 2 defines it."""
    if not re.fullmatch("#[0-9a-fA-F]{6}", color):
        raise error(f"{shown(color)} is not a color", 'write it with six hexadecimal digits, as in "#16395a"')
    red, green, blue = (
        part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4
        for part in (byte / 255 for byte in bytes.fromhex(color[1:]))
    )
    return 1.05 / (0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05)


@dataclass(frozen=True)
class Style:
    """It holds contents and no paths, so it can be attached to the PDF, and the pages set again anywhere."""

    paper: str = "letter"
    name: str | None = None
    logo: str | None = None  # a data URL
    color: str = "#16395a"  # of headings and rules
    tint: str = "#eef2f5"  # behind a finding's title
    templates: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.paper not in PAPERS:
            raise error(f"there is no paper named {shown(self.paper)}", 'choose "letter" or "a4"')
        if len(self.name or "") > _LONGEST_NAME:
            raise error(f"the name is longer than {_LONGEST_NAME} characters", "shorten it")
        if self.logo and not _DATA_URL.fullmatch(self.logo):
            raise error("the logo is not an image", "use a PNG, JPEG or SVG file")
        if _contrast_with_white(self.color) < 3:
            raise error(f"headings in {self.color} would be too faint to read", "choose a darker `color`")
        if _contrast_with_white(self.tint) > 2:
            raise error(f"text on {self.tint} would be hard to read", "choose a lighter `tint`")

    def to_bytes(self) -> bytes:
        return json.dumps(asdict(self), indent=1, sort_keys=True).encode()

    @staticmethod
    def from_bytes(stored: bytes) -> "Style":
        try:
            style = Style(**json.loads(stored))
            "".join([style.name or "", *style.templates.values()])  # fails unless all are text
        except (ValueError, TypeError, AttributeError, RecursionError):
            raise error("the style attached to the PDF is damaged", "ask for the PDF as it was written") from None
        return style


STANDARD = Style()


def standard_templates() -> dict[str, str]:
    return {file.name: file.read_text(encoding="utf-8") for file in (files("auditlang") / "templates").iterdir()}


def load_style(paper: str | None = None, brand: Path | None = None) -> Style:
    style = _read_brand(brand) if brand else STANDARD
    return replace(style, paper=str(paper).lower()) if paper else style


def _read_brand(folder: Path) -> Style:
    try:
        settings = _read_settings(folder)
        if "logo" in settings:
            settings["logo"] = _data_url(_read(folder, settings["logo"]), settings["logo"])
        return Style(**settings, templates=_read_templates(folder))
    except AuditError as problem:
        place = str(folder / SETTINGS_FILE)
        raise AuditError(
            *(replace(diagnostic, place=diagnostic.place or place) for diagnostic in problem.diagnostics)
        ) from None


def _read_settings(folder: Path) -> dict[str, str]:
    try:
        settings = tomllib.loads(_text(folder, SETTINGS_FILE))
    except tomllib.TOMLDecodeError as problem:
        raise error(f"this is not TOML: {problem}", 'write one setting to a line, as in `name = "Our firm"`') from None
    for key, value in settings.items():
        if key not in _SETTINGS:
            raise error(f"a brand has no setting {shown(key)}", suggest(key, _SETTINGS, "it has"))
        if not isinstance(value, str):
            raise error(f"`{key}` is not text", "put its value in quotation marks")
    return settings


def _read_templates(folder: Path) -> dict[str, str]:
    known = sorted(standard_templates())
    names = sorted(path.name for path in folder.iterdir() if path.suffix in (".html", ".css") and path.name[0] != ".")
    for name in names:
        if name not in known:
            raise error("no template has this name", suggest(name, known, "they are"), place=str(folder / name))
    return {name: _text(folder, name) for name in names}


def _read(folder: Path, name: str) -> bytes:
    path = folder / name
    try:
        if not path.resolve().is_relative_to(folder.resolve()):
            raise error(f"{shown(name)} leads out of the brand's folder", f"copy the file into {folder}")
        if not path.is_file():
            raise error(f"there is no file {shown(name)} in {folder}", "add it, or check the name")
        if path.stat().st_size > MAX_FILE_BYTES:
            raise error(f"{shown(name)} is larger than {MAX_FILE_BYTES:,} bytes", "use a smaller file")
        return path.read_bytes()
    except (OSError, ValueError, RuntimeError) as problem:
        raise error(f"{shown(name)} cannot be read: {problem}", "check its name and permissions") from None


def _text(folder: Path, name: str) -> str:
    try:
        return _read(folder, name).decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError:
        raise error("this file is not in UTF-8", "save it as UTF-8", place=str(folder / name)) from None


def _data_url(content: bytes, name: str) -> str:
    from PIL import Image, ImageOps

    try:
        if name.lower().endswith(".svg"):
            ElementTree.fromstring(content)
            return f"data:image/svg+xml;base64,{base64.b64encode(content).decode()}"
        # Redrawn in RGB and without its metadata, since PDF/A would not take a printer's CMYK.
        image = ImageOps.exif_transpose(Image.open(io.BytesIO(content), formats=("PNG", "JPEG"))).convert("RGBA")
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
        raise error(f"the logo {shown(name)} cannot be read as an image", "use a PNG, JPEG or SVG file") from None
    image.thumbnail(_LOGO_PIXELS)
    image.save(png := io.BytesIO(), "PNG", icc_profile=None)
    return f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
