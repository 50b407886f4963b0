"""The home's record of what it has exported to a system that it cannot read, so that it can take it back."""

import json
from collections.abc import Mapping
from datetime import date, timedelta
from typing import Any

from governance_assets.catalog.recommend.listing import today
from governance_assets.errors import GovernanceError
from governance_assets.graph.facts import digest
from governance_assets.home import Home, replacing

REPEATED_DAYS = 14
"""Nothing says whether an export was applied, so what is taken back stays in the exports for this long."""
Item = tuple[str, str, str]
"""An asset's uid, the kind of thing that was written on it, and which one."""


class Record:
    """A small JSON value in the home. Its name is a hash, since a target's address may hold a secret."""

    def __init__(self, home: Home, *target: object) -> None:
        self._name = f"sent-{digest(home.identity(), *target)}"
        self._path = home.folder("exchange") / f"{self._name}.json"
        self.lock = home.lock(self._name)

    def read(self, otherwise: Any) -> Any:
        try:
            return json.loads(self._path.read_bytes()) if self._path.exists() else otherwise
        except ValueError:
            raise GovernanceError(f"{self._path} is damaged. Delete it to start that record anew.") from None

    def write(self, value: Any) -> None:
        with replacing(self._path) as draft:
            draft.write_text(json.dumps(value), encoding="utf-8")


class Ledger:
    def __init__(self, home: Home, *target: object) -> None:
        self._record = Record(home, *target)
        rows, oldest = self._record.read([]), today() - timedelta(REPEATED_DAYS)
        current = [row for row in rows if not row[4] or date.fromisoformat(row[4]) >= oldest]
        self.written: dict[Item, str] = {(uid, kind, key): note for uid, kind, key, note, _ in current}
        """With what is needed to take each back."""
        self._withdrawn: dict[Item, str] = {
            (uid, kind, key): day for uid, kind, key, _, day in current if day
        }

    def replace(self, items: Mapping[Item, str]) -> dict[Item, str]:
        """Notes what is written now, and returns what is to be taken back."""
        gone = {item: note for item, note in sorted(self.written.items()) if item not in items}
        self._withdrawn = {item: self._withdrawn.get(item, str(today())) for item in gone}
        self.written = {**gone, **items}
        return gone

    def save(self) -> None:
        self._record.write([[*item, note, self._withdrawn.get(item)] for item, note in self.written.items()])
