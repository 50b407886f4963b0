"""What a server keeps in memory of a home, and renews when the home changes."""

from governance_assets.catalog.assist.assistant import Assistant
from governance_assets.catalog.compliance.copies import Copies
from governance_assets.catalog.compliance.review.review import Reviewer
from governance_assets.home import Home
from governance_assets.pipeline.masking_rules import masking_rules
from governance_assets.web.cache import ReadModelCache, View


class Session:
    def __init__(self, home: Home) -> None:
        self.home, self._cache = home, ReadModelCache(home)
        self._reviewer: Reviewer | None = None

    @property
    def now(self) -> View:
        return self._cache.now()

    @property
    def assistant(self) -> Assistant:
        now = self.now
        self._cache.assistant.at(now.model, wait=True)
        return now.assistant

    @property
    def reviewer(self) -> Reviewer:
        model = self.now.model
        if not (held := self._reviewer) or held.model is not model:
            held = self._reviewer = Reviewer(Copies(model, masking_rules()))
        return held
