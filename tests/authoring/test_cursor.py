from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from auditlang.authoring.editor.cursor import cursor_at, term_at, terms_at
from auditlang.authoring.editor.draft import Draft, Schemas

SPECS = Path(__file__).parents[2] / "specs"
TEXT = (SPECS / "hiring.audit").read_text(encoding="utf-8")
SCHEMAS = Schemas()


@settings(max_examples=150)
@given(st.integers(0, len(TEXT)), st.sampled_from([0, 1, 9, 10_000]), st.text(' \n{}():.,="`#a1', max_size=3))
def test_any_half_typed_spec_gets_an_answer(at, cut, typed):
    draft = Draft(TEXT[:at] + typed + TEXT[at + cut :], SPECS, SCHEMAS)
    for offset in (at, at + len(typed)):
        cursor = cursor_at(draft.text, offset)
        assert cursor.span.start <= offset <= cursor.span.end
        assert all(term.text for term in terms_at(cursor, draft))
        found = term_at(cursor, draft)
        assert found is None or found.text.strip("`").lower() == cursor.word.strip("` _").lower()


def test_a_table_in_a_database_is_no_error_in_the_editor():
    spec = 'audit "T"\ndata rows { table: "a.b" }\npopulation { from: rows }\nprotected sex\n'
    assert Draft(spec, SPECS, SCHEMAS).errors == ()
