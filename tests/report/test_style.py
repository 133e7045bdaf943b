import pytest
from PIL import Image

from auditlang.diagnostics import AuditError
from auditlang.report.attachments import attachments_of
from auditlang.report.pages import render_html
from auditlang.report.pdf import render_pdf
from auditlang.report.proofreading import proofread
from auditlang.report.style import Style, load_style
from tests.filing import assert_conform, pages_of, pdf_of, small_pdf, small_record
from tests.proofs import opening

SVG = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 90 30">{}</svg>'


@pytest.fixture
def brand(tmp_path):
    def write(settings="", files=()):
        (folder := tmp_path / "brand").mkdir(exist_ok=True)
        for name, text in {"brand.toml": settings, **dict(files)}.items():
            (folder / name).write_text(text, encoding="utf-8")
        return folder

    return write


def test_a_brand_shows_on_a4_and_travels_in_a_pdf_that_conforms(brand, tmp_path):
    folder = brand('name = "<Smith> & \\"Co\\""\nlogo = "logo.jpg"\ncolor = "#6b1d3a"')
    Image.new("CMYK", (90, 30), (0, 200, 100, 0)).save(folder / "logo.jpg")
    style = load_style("A4", folder)
    pdf = pdf_of(small_record(), style)
    pages = pages_of(pdf)
    assert [round(page.mediabox.width) for page in (pages[0], pages_of(small_pdf())[0])] == [595, 612]
    assert all('<Smith> & "Co"' in page.extract_text() for page in pages)
    assert len(pages[0].images) == 1
    assert "color: #6b1d3a" in render_html(small_record(), style)
    assert Style.from_bytes(attachments_of(pdf).style) == style
    assert proofread(pdf, small_record()).changed == []
    drawn = brand('logo = "logo.svg"', {"logo.svg": SVG.format('<circle r="9" opacity=".5"/><text y="20">Co</text>')})
    assert_conform(tmp_path, {"jpeg": pdf, "svg": opening(small_record(), load_style(None, drawn))})


@pytest.mark.parametrize(
    ("settings", "files", "expected"),
    [
        ('colour = "#000000"', {}, "did you mean `color`"),
        ("name = Acme", {}, "not TOML"),
        ("name = 3", {}, "not text"),
        ('color = "red; } body { display: none"', {}, "not a color"),
        ('color = "#ffffff"', {}, "too faint"),
        ('tint = "#1b2733"', {}, "hard to read"),
        ('paper = "legal"', {}, "no paper"),
        ('logo = "none.png"', {}, "no file"),
        ('logo = "a.png"', {"a.png": "text"}, "cannot be read as an image"),
        ('logo = "a.svg"', {"a.svg": "x" * 2_000_001}, "larger than"),
        ('logo = "../outside.png"', {}, "leads out"),
        ("", {"page-one.html": ""}, r"did you mean `page_one\.html`"),
    ],
)
def test_a_faulty_brand_is_refused_with_its_place(brand, settings, files, expected):
    with pytest.raises(AuditError, match=f"(?s)brand.*: error: .*{expected}"):
        load_style(None, brand(settings, files))


def test_a_link_cannot_bring_in_a_file_from_outside(brand, tmp_path):
    (tmp_path / "private.txt").write_text("private")
    (brand() / "brand.css").symlink_to(tmp_path / "private.txt")
    with pytest.raises(AuditError, match="leads out"):
        load_style(None, brand())


@pytest.mark.parametrize(
    "text",
    [
        "{{ show.__globals__ }}",
        "{{ record.clear() }}",
        '{% include "../pyproject.toml" %}',
        "{{ record.no_such_key }}",
        "{% if %}",
        "{{ 'x' * 10 ** 12 }}",
        "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}",
    ],
)
def test_a_template_reaches_only_the_record_and_its_faults_have_a_line(text):
    with pytest.raises(AuditError, match=r"appendix\.html:2: error"):
        render_html(small_record(), Style(templates={"appendix.html": f"<p>\n{text}"}))


@pytest.mark.parametrize(
    "markup",
    [
        '<img alt="a" src="{}">',
        '<link rel="stylesheet" href="{}">',
        '<a rel="attachment" href="{}">a</a>',
        SVG.format('<image href="{}" width="9" height="9"/>'),
    ],
)
def test_a_page_reads_no_file(tmp_path, markup):
    Image.new("RGB", (9, 9)).save(tmp_path / "private.png")
    with pytest.raises(AuditError, match="reads no other file"):
        render_pdf(markup.format((tmp_path / "private.png").as_uri()))


@pytest.mark.parametrize("stored", [b"[]", b"{", b'{"templates": {"a": 1}}', b'{"color": 1}', b'{"logo": "file:a"}'])
def test_a_damaged_attached_style_is_refused(stored):
    with pytest.raises(AuditError):
        Style.from_bytes(stored)
