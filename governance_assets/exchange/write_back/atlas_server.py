"""Brings an Atlas server's classifications in line with the graph's tags.

Atlas's bulk endpoint takes classifications only for the entities that it creates, so those of the others are
added and removed one by one.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import requests

from governance_assets.errors import GovernanceError
from governance_assets.exchange.atlas import asset_type, classification
from governance_assets.exchange.sending import retrying_session
from governance_assets.exchange.write_back.ledger import Record
from governance_assets.exchange.write_back.metadata import Metadata, is_within, metadata_of
from governance_assets.exchange.write_back.outcome import Outcome
from governance_assets.formatting import first_few
from governance_assets.graph.model import ReadModel
from governance_assets.ingest.connectors.connector import without_secrets

_TIMEOUT_SECONDS = 30


def update_atlas(
    model: ReadModel, record: Record, url: str, namespace: str, types: str, only: list[str], *, dry_run: bool
) -> Outcome:
    """`record` lists the classifications that were added here, which are the only ones ever removed."""
    wanted = {uid: one for uid, one in metadata_of(model).items() if one.all_tags and is_within(uid, only)}
    changed, missing = list[str](), list[str]()
    with record.lock, retrying_session(url) as session:
        atlas, ours = _Atlas(session, url, dry_run), record.read({})

        def save() -> None:
            if not dry_run:
                record.write({uid: names for uid, names in ours.items() if names})

        try:
            for uid in sorted(uid for uid in {*wanted, *ours} if is_within(uid, only) and model.label(uid)):
                name = f"{model.name(uid)}@{namespace}"
                if not (entity := atlas.entity(asset_type(model.label(uid), types), name)):
                    missing += [name] * (uid in wanted)
                    continue
                tags = wanted.get(uid, Metadata()).all_tags.values()
                changed += [
                    f"{name}: {one}" for one in atlas.classify(entity, tags, ours.setdefault(uid, []), save)
                ]
        finally:
            save()
    advice = "Check the namespace and the entity types."
    return Outcome(changed, [f"Not in Atlas: {first_few(missing, 5)}. {advice}"] if missing else [])


class _Atlas:
    def __init__(self, session: requests.Session, url: str, dry_run: bool) -> None:
        self._session, self._url, self._dry_run = session, url, dry_run
        self._root = f"{url.rstrip('/').partition('/api/atlas')[0]}/api/atlas/v2"
        self._types: set[str] = set()
        if user := os.environ.get("ATLAS_USERNAME"):
            session.auth = (user, os.environ.get("ATLAS_PASSWORD", ""))

    def _call(self, method: str, path: str, **more: Any) -> Any:
        """None for what does not exist."""
        if self._dry_run and method != "GET":
            return None
        try:
            answer = self._session.request(
                method, f"{self._root}/{path}", timeout=_TIMEOUT_SECONDS, allow_redirects=False, **more
            )
            if answer.status_code < 300 or (method, answer.status_code) == ("GET", 404):
                return answer.json() if (method, answer.status_code) == ("GET", 200) else None
            problem = f"it answered {answer.status_code} to {method} {path}"
        except requests.RequestException as error:
            problem = f"it cannot be reached, or is not Atlas ({type(error).__name__})"
        raise GovernanceError(
            f"{without_secrets(self._url)}: {problem}. Check the URL, ATLAS_USERNAME and ATLAS_PASSWORD."
        )

    def entity(self, type: str, name: str) -> Any:
        query = {"attr:qualifiedName": name, "minExtInfo": "true", "ignoreRelationships": "true"}
        return (self._call("GET", f"entity/uniqueAttribute/type/{type}", params=query) or {}).get("entity")

    def classify(
        self, entity: Any, tags: Iterable[str], ours: list[str], save: Callable[[], None]
    ) -> Iterator[str]:
        """Keeps `ours` up to date, and saves it before each addition, whose answer may never come."""
        guid, wanted = entity["guid"], {classification(tag)["typeName"] for tag in tags}
        held = {
            one["typeName"]
            for one in entity.get("classifications") or ()
            if one.get("entityGuid", guid) == guid
        }
        for name in sorted(set(ours) - wanted):
            if name in held:
                self._call("DELETE", f"entity/guid/{guid}/classification/{name}")
                yield f"-{name}"
            ours.remove(name)
        for name in sorted(wanted - held):
            if name not in self._types and not self._call("GET", f"types/classificationdef/name/{name}"):
                self._call("POST", "types/typedefs", json={"classificationDefs": [{"name": name}]})
            self._types.add(name)
            ours += [name] * (name not in ours)
            save()
            # Atlas would copy it to masked data too. Each asset that inherits it gets it from here.
            self._call(
                "POST", f"entity/guid/{guid}/classifications", json=[{"typeName": name, "propagate": False}]
            )
            yield f"+{name}"
