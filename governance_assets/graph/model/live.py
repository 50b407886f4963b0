"""The read model for a process that answers many questions: it keeps the journal in memory."""

from governance_assets.graph.model.read_model import ReadModel
from governance_assets.graph.snapshot import Snapshot
from governance_assets.home import Home


class LiveModel(ReadModel):
    def __init__(self, home: Home, earlier: "LiveModel | None" = None) -> None:
        """With an `earlier` one, only the change sets since then are read."""
        self._snapshot: Snapshot = Snapshot(home, earlier._snapshot if earlier else None)
        super().__init__(self._snapshot)

    @property
    def is_current(self) -> bool:
        return self._snapshot.is_current

    @property
    def size(self) -> int:
        """How many facts it holds."""
        return self._snapshot.size

    def continues(self, other: "LiveModel") -> bool:
        """False if the home was restored or emptied between the two."""
        return self._snapshot.lineage is other._snapshot.lineage
