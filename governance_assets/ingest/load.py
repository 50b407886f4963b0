"""Loads files and URLs: each is read, counted and stored, and then names are resolved once."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from governance_assets.errors import GovernanceError
from governance_assets.graph.change_set import Provenance
from governance_assets.graph.context_graph import ContextGraph
from governance_assets.ingest.connectors.connector import Unrecognised
from governance_assets.ingest.connectors.events.topic import Topic
from governance_assets.ingest.connectors.registry import read
from governance_assets.ingest.files.pipes import save_pipe
from governance_assets.ingest.kafka_load import confirmed, consume
from governance_assets.ingest.parsed_files import FileParser, parsed_from
from governance_assets.ingest.request import COUNTS, Ingested, Location, Report, Request, locations
from governance_assets.ingest.resolution.default_schema import on_default_schema
from governance_assets.ingest.resolution.resolve import resolve_sources
from governance_assets.ingest.store import appended
from governance_assets.ingest.store.appended import fingerprint
from governance_assets.ingest.store.connector_output import ConnectorOutput
from governance_assets.ingest.store.purging import purge_sensitive
from governance_assets.ingest.store.reparse import reparsed
from governance_assets.ingest.store.source_store import Manifest, Source, Store
from governance_assets.ingest.store.writer import Prepared, StoreWriter
from governance_assets.ingest.unknown_names import with_unknown_names

__all__ = ["Ingested", "Location", "Report", "Request", "ingest", "locations"]


def ingest(graph: ContextGraph, request: Request, parser: FileParser | None = None) -> Report:
    # A source spec would wait for ever on a pipe, so there it stays an error.
    if request.resume or not any(one.pipe for one in request.locations):
        return _ingest(graph, request, parser)
    with TemporaryDirectory() as folder:
        copies = {
            one.pipe: Path(folder, f"pipe{n}.saved") for n, one in enumerate(request.locations) if one.pipe
        }
        saved = [
            replace(one, place=copies[one.pipe], content=save_pipe(one.pipe, copies[one.pipe]))
            if one.pipe
            else one
            for one in request.locations
        ]
        report = _ingest(graph, replace(request, locations=saved))
    inputs = [
        replace(one, error=one.error.replace(str(copies[one.path]), one.path))
        if one.error and one.path in copies
        else one
        for one in report.inputs
    ]
    return replace(report, inputs=inputs)


def _ingest(graph: ContextGraph, request: Request, parser: FileParser | None = None) -> Report:
    store = Store(graph.home)
    # Writing begins by reaching the graph, so nothing is stored while the server is away.
    with graph.home.lock("writer") if request.dry_run else graph.writing():
        if not request.dry_run:
            reparsed(store)
        writer = StoreWriter(store, graph.progress)
        _keep_the_sample_apart(writer, request, graph)
        try:
            done = {one.path: one for one in _take(writer, request, parser)}
            if request.sample and request.source in writer.manifest.sources:
                writer.manifest.sources[request.source].sample = True
            if not request.dry_run:
                writer.commit()
        finally:
            store.commit(store.manifest())
        inputs = [done[one.label] for one in request.locations if one.label in done]
        if inputs and not any(one.kind or one.error for one in inputs) and not request.resume:
            inputs = [replace(one, error=one.notes[0], notes=()) for one in inputs]
        names = ", ".join(dict.fromkeys(one.source for one in inputs if one.source))
        if request.dry_run:
            return Report(inputs, 0)
        written = resolve_sources(graph, Provenance(f"ingested {names}", request.actor))
        purge_sensitive(graph)
        checked = {one.label: one.key for one in request.locations if writer.checks.get(one.key)}
        inputs = [
            with_unknown_names(one, key, writer.checks[key], graph.model(), store)
            if (key := checked.get(one.path)) and one.source
            else one
            for one in inputs
        ]
        if written and (note := on_default_schema(graph.model(), request.options.default_schema)):
            inputs = [replace(one, notes=[*one.notes, note]) if one.source else one for one in inputs]
    topics = {one.label: one.place for one in request.locations if isinstance(one.place, Topic)}
    return Report([confirmed(one, topics.get(one.path), writer.manifest) for one in inputs], written)


def _keep_the_sample_apart(writer: StoreWriter, request: Request, graph: ContextGraph) -> None:
    samples = [name for name, source in writer.manifest.sources.items() if source.sample]
    if request.sample:
        if len(samples) < len(writer.manifest.sources):
            raise GovernanceError(
                f"{graph.home.path} holds your own data, and the sample would mix with it. "
                "Give the demo a home of its own: GOVERNANCE_HOME=demo-home governance demo"
            )
        for name in samples:
            writer.forget(name)
    elif samples and not request.keep_sample:
        raise GovernanceError(
            f"{graph.home.path} holds the synthetic sample, and your data would mix with it. Clear it with "
            "`governance reset`, set GOVERNANCE_HOME to another folder, or mix them with --keep-sample."
        )


def _holds_snapshot(source: Source, key: str) -> bool:
    return key in source.loads and source.loads[key].kind in source.snapshots


def _pending(manifest: Manifest, request: Request) -> Sequence[Location]:
    if not request.resume or not (source := manifest.sources.get(request.source or "")):
        return request.locations

    snapshots = {key for key in source.loads if _holds_snapshot(source, key)}
    stamps = {one.key: one.stamp(request.options) for one in request.locations}
    changed = {
        key
        for key, now in stamps.items()
        if not now or key not in source.loads or source.loads[key].stamp != now
    }
    gone = snapshots - stamps.keys()
    # A source's snapshots are replaced together, so one change means reading them all.
    return [
        one for one in request.locations if one.key in changed or ((changed or gone) and one.key in snapshots)
    ]


def _prepared(writer: StoreWriter, one: Location, request: Request, stamp: str) -> Prepared:
    assert not isinstance(one.place, Topic)
    source = writer.manifest.sources.get(request.source or writer.name_for(one.key), Source())
    earlier, prefix, passed = source.loads.get(one.key), None, 0
    may_grow = not request.options.scope and (not earlier or earlier.kind in appended.KINDS)
    if may_grow and isinstance(one.place, Path) and one.place.is_file():
        with suppress(OSError):
            settings = request.options.model_dump_json()
            prefix, passed = fingerprint(one.place, settings, earlier.prefix if earlier else None)
    output = read(one.place, request.options, earlier.watermarks if earlier else {}, passed)
    prepared = writer.prepare(one.key, output, stamp, earlier)
    if writer.repeats_passed_row(source, prepared):
        prepared = writer.prepare(one.key, output := read(one.place, request.options), stamp)
    if not prefix or output.kind not in appended.KINDS or prepared.accepted < appended.LEAST_ROWS:
        return prepared
    return replace(
        prepared, prefix=prefix.settled(prepared.executions.lazy(), output.event_lines, prepared.accepted)
    )


def _take(writer: StoreWriter, request: Request, parser: FileParser | None) -> Iterator[Ingested]:
    snapshots: list[tuple[Location, Prepared]] = []
    missing = None
    pending = _pending(writer.manifest, request)
    stamps = {one.key: one.stamp(request.options) for one in pending}
    files = [one.place for one in pending if isinstance(one.place, Path) and one.place.is_file()]
    parsed = parser(files, request.options) if parser else {}
    for one in pending:
        if isinstance(one.place, Topic):
            yield consume(writer, one.place, request)
            continue
        held = _holds_snapshot(writer.manifest.sources.get(request.source or "", Source()), one.key)
        try:
            if isinstance(one.place, Path) and one.place in parsed:
                prepared = writer.prepare_parsed(one.key, parsed_from(parsed[one.place]), stamps[one.key])
            else:
                prepared = _prepared(writer, one, request, stamps[one.key])
        except GovernanceError as error:
            if isinstance(error, Unrecognised) and not one.named and not held:
                yield Ingested(one.label, notes=[str(error)])
            else:
                missing = one.label if held else missing
                yield Ingested(one.label, error=str(error))
            continue
        if prepared.output.rejects and not prepared.accepted:
            # Its rejects are worth keeping, but it must not replace what the source holds.
            prepared.output.snapshot = False
            missing = one.label if held else missing
        if request.source and prepared.output.snapshot and (prepared.hashes or held):
            snapshots.append((one, prepared))
        else:
            yield from _add(writer, request.source or writer.name_for(one.key), [(one, prepared)], request)
    if missing:
        for one, _ in snapshots:
            why = f"{one.label}: not loaded, since the source would lose what {missing} held. Fix that first."
            yield Ingested(one.label, error=why)
    elif snapshots:
        yield from _add(writer, request.source or "", snapshots, request)


def _postdated(prepared: Prepared) -> Iterator[str]:
    """No partition sees past today, so these would go unused without a word."""
    is_ahead = pl.col("day") > datetime.now(UTC).date()
    if ahead := prepared.executions.lazy().select(is_ahead.sum()).collect().item():
        yield (
            f"Statements dated after today (UTC): {ahead:,}. No spec sees them before their day. "
            "If that is wrong, check --date-order and --timezone."
        )


def _skips(output: ConnectorOutput) -> Iterator[str]:
    reasons = output.skip_reasons.copy()
    reasons["statements with nothing to load, such as settings"] = output.skipped - reasons.total()
    if output.skipped:
        yield f"Skipped: {'; '.join(f'{why} ({count:,})' for why, count in reasons.most_common() if count)}."


def _add(
    writer: StoreWriter, name: str, inputs: Sequence[tuple[Location, Prepared]], request: Request
) -> Iterator[Ingested]:
    try:
        loads = writer.add(name, [one for _, one in inputs], named=bool(request.source), force=request.force)
    except GovernanceError as error:
        yield from (Ingested(one.label, prepared.output.kind, error=str(error)) for one, prepared in inputs)
        return
    for (one, prepared), load in zip(inputs, loads, strict=True):
        first = sorted(prepared.output.rejects, key=lambda reject: reject.line)[:3]
        nothing = load.rejected and load.rejected == load.read
        yield Ingested(
            one.label,
            **load.model_dump(include={"kind", *COUNTS}),
            source=name,
            notes=[*_skips(prepared.output), *prepared.output.notes, *_postdated(prepared)],
            first_rejects=first,
            error=f"{one.label}:{first[0].line}: {first[0].reason.removesuffix('.')}. "
            "No record could be loaded; `governance rejects` lists the reasons."
            if nothing
            else None,
        )
