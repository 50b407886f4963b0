"""The Language Server Protocol: completion, hover and the findings of a review. It never runs SQL."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from importlib.metadata import version
from pathlib import PurePosixPath

from lsprotocol import types as lsp
from pygls.lsp.server import LanguageServer
from pygls.workspace import TextDocument

from governance_assets.catalog.compliance.review.finding import Finding
from governance_assets.catalog.compliance.review.proposals import of_text
from governance_assets.errors import GovernanceError
from governance_assets.protocols.dbt_templates import Model, as_sql, is_in_template, name_being_typed
from governance_assets.protocols.hover import hover_text
from governance_assets.protocols.session import Session

_KINDS = {
    "table": lsp.CompletionItemKind.Class,
    "column": lsp.CompletionItemKind.Field,
    "grouping": lsp.CompletionItemKind.Field,
    "function": lsp.CompletionItemKind.Function,
    "keyword": lsp.CompletionItemKind.Keyword,
    "literal": lsp.CompletionItemKind.Value,
}
_MOST_ITEMS, _PAUSE_SECONDS = 25, 0.3
MOST_CHARACTERS = 500_000


class SqlServer(LanguageServer):
    def __init__(self, session: Session, dialect: str | None, user: str | None) -> None:
        super().__init__("governance", version("governance-assets"))
        self._session, self._dialect, self._user = session, dialect, user

    def document(self, uri: str) -> TextDocument:
        return self.workspace.get_text_document(uri)

    def completions(self, document: TextDocument, offset: int) -> list[lsp.CompletionItem]:
        assistant, text = self._session.assistant, document.source
        if (typed := name_being_typed(text, offset)) is not None:
            tables = assistant.suggest(f"SELECT * FROM {typed}", top=_MOST_ITEMS, dialect=self._dialect)
            start = offset - len(typed)
            found = [
                replace(t, text=t.refers_to[0].rpartition(".")[2], start=start, end=offset) for t in tables
            ]
        elif is_in_template(text, offset):
            found = []
        else:
            sql = self._model(document).sql
            found = assistant.suggest(sql, offset, top=_MOST_ITEMS, dialect=self._dialect, user=self._user)
        return [
            lsp.CompletionItem(
                one.text.strip(),
                kind=_KINDS.get(one.kind, lsp.CompletionItemKind.Snippet),
                detail=one.evidence[0],
                documentation="\n".join(one.evidence[1:]) or None,
                sort_text=f"{rank:03}",
                # The editor would else drop a match inside a name, which was made here.
                filter_text=text[one.start : offset] + one.text,
                text_edit=lsp.TextEdit(_range(document, one.start, one.end), one.text),
            )
            for rank, one in enumerate(found)
            # An edit must lie on one line.
            if "\n" not in text[one.start : one.end]
        ]

    def hover(self, document: TextDocument, offset: int) -> lsp.Hover | None:
        uid = self._session.assistant.asset_at(self._model(document).sql, offset, self._dialect)
        if uid is None:
            return None
        return lsp.Hover(lsp.MarkupContent(lsp.MarkupKind.Markdown, hover_text(self._session.now.model, uid)))

    def findings(self, document: TextDocument) -> list[Finding]:
        """Text that is being typed is seldom whole, so what could not be checked is left unsaid."""
        assistant, model = self._session.assistant, self._model(document)
        if assistant.is_empty:
            return []
        proposals = of_text(model.sql, document.uri, assistant.context(self._dialect))
        if model.is_dbt and len(proposals) == 1 and proposals[0].parsed.status == "whole" and model.is_whole:
            table = assistant.table_named(PurePosixPath(document.path).stem)
            proposals = [replace(proposals[0], table=table)]
        user = self._user if self._user and assistant.knows(self._user) else None
        hidden = ("unchecked",) if model.is_whole else ("unchecked", "break")
        return [one for one in self._session.reviewer.review(proposals, user) if one.kind not in hidden]

    async def publish_findings(self, uri: str, pause: float = 0) -> None:
        """Only for the version that is still there after the pause, and after the review."""
        document = self.document(uri)
        text, seen = document.source, document.version

        def is_current() -> bool:
            return uri in self.workspace.text_documents and self.document(uri).version == seen

        await asyncio.sleep(pause)
        if not is_current():
            return
        still, found = TextDocument(uri, text, position_codec=document.position_codec), []
        try:
            found = await asyncio.to_thread(self.findings, still)
        except GovernanceError as error:
            self.window_log_message(lsp.LogMessageParams(lsp.MessageType.Warning, str(error)))
        if is_current():
            diagnostics = [_diagnostic(still, one) for one in found]
            self.text_document_publish_diagnostics(lsp.PublishDiagnosticsParams(uri, diagnostics, seen))

    def _model(self, document: TextDocument) -> Model:
        if len(document.source) > MOST_CHARACTERS:
            raise GovernanceError(f"{document.filename} is longer than {MOST_CHARACTERS:,} characters.")
        return as_sql(document.source, lambda name: self._session.assistant.table_named(name) is not None)


def language_server(session: Session, dialect: str | None, user: str | None) -> SqlServer:
    server = SqlServer(session, dialect, user)

    @server.feature(lsp.INITIALIZED)
    async def started(_: lsp.InitializedParams) -> None:
        assistant = await asyncio.to_thread(lambda: session.assistant)
        if assistant.is_empty:
            message = f"Nothing is loaded in {session.home.path}. Set GOVERNANCE_HOME for `governance lsp`."
            server.window_show_message(lsp.ShowMessageParams(lsp.MessageType.Warning, message))

    @server.feature(
        lsp.TEXT_DOCUMENT_COMPLETION, lsp.CompletionOptions(trigger_characters=[".", " ", "(", "'"])
    )
    def completion(asked: lsp.CompletionParams) -> lsp.CompletionList:
        document, items = server.document(asked.text_document.uri), []
        with suppress(GovernanceError):
            items = server.completions(document, _offset(document, asked.position))
        return lsp.CompletionList(is_incomplete=True, items=items)

    @server.feature(lsp.TEXT_DOCUMENT_HOVER)
    def hover(asked: lsp.HoverParams) -> lsp.Hover | None:
        document = server.document(asked.text_document.uri)
        with suppress(GovernanceError):
            return server.hover(document, _offset(document, asked.position))
        return None

    @server.feature(lsp.TEXT_DOCUMENT_DID_OPEN)
    async def opened(event: lsp.DidOpenTextDocumentParams) -> None:
        await server.publish_findings(event.text_document.uri)

    @server.feature(lsp.TEXT_DOCUMENT_DID_CHANGE)
    async def changed(event: lsp.DidChangeTextDocumentParams) -> None:
        await server.publish_findings(event.text_document.uri, _PAUSE_SECONDS)

    @server.feature(lsp.TEXT_DOCUMENT_DID_SAVE)
    async def saved(event: lsp.DidSaveTextDocumentParams) -> None:
        await server.publish_findings(event.text_document.uri)

    @server.feature(lsp.TEXT_DOCUMENT_DID_CLOSE)
    def closed(event: lsp.DidCloseTextDocumentParams) -> None:
        server.text_document_publish_diagnostics(lsp.PublishDiagnosticsParams(event.text_document.uri, []))

    return server


def _offset(document: TextDocument, position: lsp.Position) -> int:
    return min(document.offset_at_position(position), len(document.source))


def _range(document: TextDocument, start: int, end: int) -> lsp.Range:
    return lsp.Range(_position(document, start), _position(document, end))


def _position(document: TextDocument, offset: int) -> lsp.Position:
    before = document.source[:offset]
    line = before.rpartition("\n")[2]
    return lsp.Position(before.count("\n"), document.position_codec.client_num_units(line))


def _diagnostic(document: TextDocument, finding: Finding) -> lsp.Diagnostic:
    lines = document.source.split("\n")
    line = min(finding.line, len(lines)) - 1
    text, units = lines[line].rstrip(), document.position_codec.client_num_units
    span = lsp.Range(lsp.Position(line, len(text) - len(text.lstrip())), lsp.Position(line, units(text)))
    severity = lsp.DiagnosticSeverity.Error if finding.severity == "error" else lsp.DiagnosticSeverity.Warning
    return lsp.Diagnostic(span, finding.message, severity, finding.kind, source="governance")
