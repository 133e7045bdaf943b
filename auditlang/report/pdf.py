"""The HTML page, printed."""

import io
import logging
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from importlib.resources import files
from typing import Any

from auditlang.diagnostics import error, some_of

_FONTS = (
    ("Source Sans Pro", 400, "font_source_sans_pro", "SourceSansPro-Regular.ttf"),
    ("Source Sans Pro", 600, "font_source_sans_pro", "SourceSansPro-Semibold.ttf"),
    ("Source Serif Pro", 400, "font_source_serif_pro", "SourceSerifPro-Regular.ttf"),
)
_INSTALL_PANGO = {
    "darwin": "brew install pango",
    "win32": "pacman -S mingw-w64-x86_64-pango (in MSYS2)",
}.get(sys.platform, "sudo apt-get install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0")


class PangoMissing(Exception):
    pass


def render_pdf(html: str) -> bytes:
    try:
        with redirect_stdout(io.StringIO()):  # WeasyPrint prints its own advice, which is longer than ours
            import weasyprint
    except OSError:
        raise PangoMissing(
            f"error: no PDF was written, because Pango cannot be loaded. Install it: {_INSTALL_PANGO}"
        ) from None
    from weasyprint.text.fonts import FontConfiguration
    from weasyprint.urls import URLFetcher, URLFetcherResponse

    class OwnFontsOnly(URLFetcher):  # type: ignore[misc]
        def fetch(self, url: str, headers: Any = None) -> Any:
            package, name = next((package, name) for _, _, package, name in _FONTS if url == f"font:{name}")
            return URLFetcherResponse(url, (files(package) / "files" / name).read_bytes())

    fonts, fetcher = FontConfiguration(), OwnFontsOnly()
    faces = "".join(
        f'@font-face {{ font-family: "{family}"; font-weight: {weight}; src: url("font:{name}") }}'
        for family, weight, _, name in _FONTS
    )
    with _refusing_empty_boxes(), ExitStack() as cleanup:
        cleanup.callback(fonts.__del__)  # removes its temporary folder, which otherwise waits for garbage collection
        stylesheet = weasyprint.CSS(string=faces, font_config=fonts, url_fetcher=fetcher)
        page = weasyprint.HTML(string=html, url_fetcher=fetcher)
        pdf: bytes = page.write_pdf(stylesheets=[stylesheet], font_config=fonts)
    return pdf


class _MissingGlyphs(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.codes: dict[str, None] = {}

    def emit(self, record: logging.LogRecord) -> None:
        if ".notdef glyph" in (message := record.getMessage()):
            self.codes |= dict.fromkeys(re.findall(r"U\+[0-9A-F]{4,6}", message))


@contextmanager
def _refusing_empty_boxes() -> Iterator[None]:
    logger, missing = logging.getLogger("weasyprint"), _MissingGlyphs()
    logger.addHandler(missing)
    try:
        yield
    finally:
        logger.removeHandler(missing)
    if missing.codes:
        characters = some_of(f"{chr(int(code[2:], 16))} ({code})" for code in missing.codes)
        fix = "install a font that has them, such as Noto, or pass `--format json,html`"
        raise error(f"no font on this machine can draw {characters}, so the PDF would show empty boxes", fix)
