"""The language server, as a real client sees it."""

import sys

import pytest
import pytest_lsp
from lsprotocol import types

from auditlang.syntax.formatting import formatted

pytestmark = pytest.mark.asyncio(loop_scope="module")
SPEC = """audit "Test"
data rows = "rows.csv"
population { from: rows }
protected sex
let senior = years_worked > 3 because "By contract."
policy hired = senior { effect: benefit }
criteria c {
  policy: hired
  by: sex
  independence: ratio >= 80%
}
"""
ROWS = "Sex,Years Worked,2019\n" + "F,2,1\nM,5,1\n" * 5


@pytest_lsp.fixture(
    scope="module",
    loop_scope="module",
    config=pytest_lsp.ClientServerConfig(server_command=[sys.executable, "-m", "auditlang", "lsp", "--stdio"]),
)
async def client(lsp_client: pytest_lsp.LanguageClient):
    await lsp_client.initialize_session(types.InitializeParams(pytest_lsp.client_capabilities("visual-studio-code")))
    yield
    await lsp_client.shutdown_session()


class Editor:
    def __init__(self, client, folder):
        self.client, self.path = client, folder / "a spec.audit"
        self.document = types.TextDocumentIdentifier(self.path.as_uri())
        (folder / "rows.csv").write_text(ROWS)

    async def open(self, text):
        self.path.write_bytes(text.encode())
        item = types.TextDocumentItem(self.document.uri, "audit", 1, text)
        self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        return await self._diagnostics()

    async def type(self, text):
        document = types.VersionedTextDocumentIdentifier(2, self.document.uri)
        changes = [types.TextDocumentContentChangeWholeDocument(text)]
        self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, changes))
        return await self._diagnostics()

    async def point(self, old, new):
        """Edits the spec, and gives the position of the | in the new text."""
        before, _, after = SPEC.replace(old, new).partition("|")
        await self.type(before + after)
        return types.Position(before.count("\n"), len(before.rpartition("\n")[2].encode("utf-16-le")) // 2)

    async def _diagnostics(self):
        await self.client.wait_for_notification(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        return list(self.client.diagnostics[self.document.uri])


@pytest.fixture
def editor(client, tmp_path):
    return Editor(client, tmp_path)


async def test_errors_come_and_go_as_one_types(editor):
    (warning,) = await editor.open(SPEC)
    assert warning.severity == types.DiagnosticSeverity.Warning and "too small" in warning.message
    (fault,) = await editor.type(
        SPEC.replace("years_worked", '"😀" == yeers_worked').replace("> 3", "").replace("\n", "\r\n")
    )
    assert "did you mean `years_worked`" in fault.message
    assert fault.range == types.Range(types.Position(4, 21), types.Position(4, 33))
    assert await editor.type(SPEC) == []
    (fault,) = await editor.type(SPEC.replace("rows.csv", "absent.csv"))
    assert "no file" in fault.message and fault.range.start.line == 1


async def test_values_are_checked_when_a_spec_is_opened(editor):
    (fault,) = await editor.open(SPEC.replace("protected sex", 'protected sex { reference: "X" }'))
    assert "is not among" in fault.message


async def test_a_table_of_a_database_is_no_error(editor):
    assert await editor.open(SPEC.replace('= "rows.csv"', '{ table: "hr.rows" }')) == []


@pytest.mark.parametrize(
    ("old", "new", "offered", "absent"),
    [
        ("protected sex", "prot|", {"protected", "criteria"}, "sex"),
        ("protected sex", "protected |", {"sex", "years_worked", "`2019`"}, "log"),
        ("  by: sex", "  |", {"by", "separation", "population"}, "policy"),
        ("  by: sex", "  by: sex,\n  |senior", {"senior", "years_worked", "cross"}, "by"),
        ("benefit", "|", {"benefit", "harm"}, "sex"),
        ("policy: hired", "policy: |", {"hired"}, "senior"),
        ("from: rows", "from: |", {"rows"}, "sex"),
        ("years_worked > 3", '"😀" == rows.|', {"years_worked"}, "senior"),
        ("criteria c {", "comparison d {\n design: |\n}\ncriteria c {", {"within", "experiment"}, "caps"),
        ("criteria c {", "surge d {\n |\n design: caps\ncriteria c {", {"elasticity"}, "supply"),
        ("By contract.", "By |", set(), "sex"),
        ("protected sex", "# |", set(), "protected"),
    ],
)
async def test_completion(editor, old, new, offered, absent):
    await editor.open("")
    found = await editor.client.text_document_completion_async(
        types.CompletionParams(editor.document, await editor.point(old, new))
    )
    labels = {item.label for item in found.items}
    assert offered <= labels and absent not in labels


@pytest.mark.parametrize(
    ("old", "new", "said", "line"),
    [
        ("independence", "indep|endence", "selection rates", None),
        ("criteria", "|criteria", "treat groups alike", None),
        ("= senior", "= senior|", "By contract.", 4),
        ("years_worked", "Years_|worked", "“Years Worked” of rows", 1),
        ("years_worked", "l|og(years_worked)", "logarithm", None),
        ("from: rows", "from: r|ows", "rows.csv", 1),
    ],
)
async def test_hover_and_definition(editor, old, new, said, line):
    await editor.open("")
    place = editor.document, await editor.point(old, new)
    assert said in (await editor.client.text_document_hover_async(types.HoverParams(*place))).contents.value
    found = await editor.client.text_document_definition_async(types.DefinitionParams(*place))
    assert (found and found.range.start.line) == line


async def test_formatting_and_colors(editor):
    request = types.DocumentFormattingParams(editor.document, types.FormattingOptions(2, True))
    await editor.open(SPEC)
    (edit,) = await editor.client.text_document_formatting_async(request)
    assert (edit.new_text, edit.range.end) == (formatted(SPEC), types.Position(11, 0))
    await editor.type('let a = ("😀" # b\n 1')
    assert await editor.client.text_document_formatting_async(request) is None
    colors = await editor.client.text_document_semantic_tokens_full_async(types.SemanticTokensParams(editor.document))
    assert list(colors.data) == [0, 0, 3, 0, 0, 0, 9, 4, 4, 0, 0, 5, 3, 6, 0, 1, 1, 1, 5, 0]
