import pypdfium2
import pytest

from auditlang.diagnostics import AuditError
from auditlang.report.pdf import render_pdf
from auditlang.report.printing import labels
from tests.filing import assert_conform, pages_of, pdf_of, small_record

ARABIC, CHINESE = "مجموعة", "汉族"


def printed(render):
    try:
        return render()
    except AuditError as problem:
        if "no font" not in str(problem):
            raise
        pytest.skip("this machine has no font for Arabic or Chinese")


def page(body):
    return f'<html lang="en"><body>{body}</body></html>'


def label(text, more=""):
    return f'<svg width="300" height="60" font-size="20"><text x="150" y="40"{more}>{text}</text></svg>'


def ink(html):
    """What is drawn on the page, and where."""
    image = pypdfium2.PdfDocument(printed(lambda: render_pdf(page(html))))[0].render(2).to_pil().convert("L")
    box = image.point(lambda level: level < 128).getbbox()
    return image.crop(box), box


def test_arabic_is_joined_in_a_chart_as_it_is_in_a_paragraph():
    (drawn, _), (written, _) = ink(label(ARABIC)), ink(f'<p style="font: 20px sans-serif">{ARABIC}</p>')
    assert drawn.size == pytest.approx(written.size, abs=1)


def test_a_label_stands_where_its_anchor_says():
    start, middle, end = (ink(label("HH", f' text-anchor="{anchor}"'))[1] for anchor in ("start", "middle", "end"))
    assert end[2] == pytest.approx(start[0], abs=5)
    assert (middle[0] + middle[2]) / 2 == pytest.approx(start[0], abs=3)


def test_a_number_stays_after_the_arabic_label_that_it_follows():
    text = pypdfium2.PdfDocument(printed(lambda: render_pdf(page(f"<p>Rate for {ARABIC}: 45%</p>"))))[0].get_textpage()
    lefts = {text.get_text_range(index, 1): text.get_charbox(index)[0] for index in range(text.count_chars())}
    assert lefts["r"] < lefts[ARABIC[0]] < lefts["4"] < lefts["%"]


def test_a_report_in_other_scripts_conforms(tmp_path):
    record = small_record((ARABIC, CHINESE))
    record["audit"]["title"] = f"{CHINESE} {ARABIC} 2025"
    pdf = printed(lambda: pdf_of(record))
    assert pages_of(pdf)[0].extract_text().count(CHINESE) >= 2
    assert_conform(tmp_path, {"scripts": pdf})


@pytest.mark.parametrize("html", ["<p>\U0010fff0</p>", label("\U0010fff0")], ids=["text", "chart"])
def test_a_character_that_no_font_has_is_an_error_and_not_an_empty_box(html):
    with pytest.raises(AuditError, match=r"U\+10FFF0.*\n.*install a font"):
        render_pdf(page(html))


@pytest.mark.parametrize(("fault", "seen"), [(ValueError, AuditError), (KeyboardInterrupt, KeyboardInterrupt)])
def test_a_chart_is_never_left_half_drawn(monkeypatch, fault, seen):
    def fail(*_):
        raise fault

    monkeypatch.setattr(labels, "draw_first_line", fail)
    with pytest.raises(seen):
        render_pdf(page(label("North")))
